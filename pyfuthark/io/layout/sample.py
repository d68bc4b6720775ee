"""What some evenly spaced rows show of each column."""

from typing import NamedTuple

import numpy as np

from pyfuthark.io.cells.numbers import are_missing, are_values, rough_values
from pyfuthark.io.cells.rows import spread
from pyfuthark.io.layout.header import Frame
from pyfuthark.io.matrix import Floats, Positions, texts

_CELLS = 20_000
_MOST_ROWS = 400
_WIDE = 5000


class Sample(NamedTuple):
    total: int  # the table's rows
    lines: list[int]
    cells: list[tuple[str, ...]]  # for each column
    values: Floats  # columns x rows
    numbers: Positions  # how many of each column's cells are numbers
    words: Positions  # and how many are text, which a missing value is not

    def is_textual(self, column: int) -> bool:
        return bool(0 < self.words[column] >= self.numbers[column])

    def numbers_the_rows(self, column: int) -> bool:
        values = self.values[column]
        has_ends = values[0] in (0, 1) and values[-1] - values[0] == self.total - 1
        return bool(has_ends and (np.diff(values) >= 1).all())


def sample_of(frame: Frame) -> Sample:
    count = max(min(_CELLS // frame.width, _MOST_ROWS), 24 if frame.width < _WIDE else 8)
    rows = [row.fitted(frame.width) for row in frame.body.part(spread(len(frame.body), count))]
    columns = list(zip(*(row.cells() for row in rows), strict=True))
    cells = texts(np.array(columns, dtype=object).ravel())
    shape = frame.width, len(rows)
    numbers = are_values(cells).reshape(shape).sum(axis=1)
    words = len(rows) - numbers - are_missing(cells).reshape(shape).sum(axis=1)
    values = rough_values(cells).reshape(shape)
    return Sample(len(frame.body), [row.line for row in rows], columns, values, numbers, words)
