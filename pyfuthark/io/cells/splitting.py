"""Many lines at once as cells, which pyarrow converts where they lie in the file's bytes.

pyarrow's own CSV reader always starts a thread, and slows down with the number of columns.
"""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pyfuthark.io.cells.numbers import NumberFormat, convert
from pyfuthark.io.cells.text import Bytes
from pyfuthark.io.matrix import Floats, Mask, Positions

QUOTE, LINE_FEED, RETURN = b'"\n\r'

_MARKS_SWAPPED = np.frombuffer(bytes.maketrans(b".,", b",."), np.uint8)


class Block(NamedTuple):
    text: Bytes
    bounds: Positions  # rows x columns x (start, stop)
    has_quotes: bool

    def strings(self, column: int) -> pa.Array:
        cells = between(self.text, self.bounds[:, column])
        return pc.replace_substring(cells, '""', '"') if self.has_quotes else cells

    def numbers(self, columns: Positions, style: NumberFormat) -> tuple[Floats, Mask | None]:
        """The values of these columns, in rising order, and which cells are not numbers."""
        shape = len(self.bounds), len(columns)
        bounds = self.bounds.take(columns, axis=1).reshape(-1, 2)
        # Nearly every cell that ends in a digit needs only a cast. NA and the like repeat.
        last = self.text.take(bounds[:, 1] - 1, mode="clip")
        usual = (last - np.uint8(ord("0")) < 10) & (bounds[:, 1] > bounds[:, 0])
        text = self.text if style.decimal == "." else _MARKS_SWAPPED.take(self.text)
        values, others = np.empty(len(bounds)), np.ones(len(bounds), dtype=bool)
        with suppress(pa.ArrowInvalid):
            cells = _with_gaps(text, bounds, usual)
            cells[:200].cast(pa.float64())  # a cast is slow to fail on many cells
            values = np.frombuffer(cells.cast(pa.float64()).buffers()[1])[: len(cells) : 2]
            others = ~usual
        if not others.any():
            return values.reshape(shape), None
        encoded = between(self.text, bounds[others]).dictionary_encode()
        numbers, bad = convert(encoded.dictionary, style)
        values, faults = values.copy(), np.zeros(len(bounds), dtype=bool)
        which = encoded.indices.to_numpy()
        values[others], faults[others] = numbers[which], bad[which]
        return values.reshape(shape), faults.reshape(shape) if bad.any() else None


def split(
    data: Bytes, spans: Positions, separator: str, width: int, has_quotes: bool
) -> Block | None:
    """The lines at `spans` as `width` cells each, unless one needs a closer look."""
    text = data[spans[0, 0] : spans[-1, 1]]
    starts, stops = (spans - spans[0, 0]).T
    marks: Positions = np.flatnonzero(text == ord(separator))
    if has_quotes:
        quotes = np.flatnonzero(text == QUOTE)
        if not _are_regular(quotes, text, starts, separator):
            return None
        marks = _outside(quotes, marks)
    first = np.searchsorted(marks, starts)
    surplus = np.searchsorted(marks, stops) - first - (width - 1)
    if surplus.min() < 0:
        return None
    if len(marks) > len(spans) * (width - 1):
        ends = np.where(surplus > 0, marks.take(first + width - 1, mode="clip"), stops)
        if (stops - ends != surplus).any():  # the cells past the last column are not blank
            return None
        marks, stops = marks[first[:, None] + np.arange(width - 1)], ends
    marks = marks.reshape(len(spans), width - 1)
    bounds = np.empty((len(spans), width, 2), np.intp)
    bounds[:, 0, 0], bounds[:, :-1, 1], bounds[:, -1, 1] = starts, marks, stops
    np.add(marks, 1, out=bounds[:, 1:, 0])
    if separator == " " and (bounds[..., 0] == bounds[..., 1]).any():
        return None  # a run of spaces is one separator
    if has_quotes:
        bounds[text.take(bounds[..., 0], mode="clip") == QUOTE] += (1, -1)
    return Block(text, bounds, has_quotes)


def between(text: Bytes, bounds: Positions) -> pa.Array:
    """The text from each start to its stop. They are in rising order and do not overlap."""
    return _with_gaps(text, bounds, np.ones(len(bounds), dtype=bool)).drop_null()


def _with_gaps(text: Bytes, bounds: Positions, wanted: Mask) -> pa.Array:
    """A view of the text in which every second item is a cell, and the others are null."""
    # Each pair of bytes is a flag and then a zero, for a cell and the gap after it.
    valid = np.packbits(wanted.astype("<u2").view(np.uint8), bitorder="little")
    offsets = np.ascontiguousarray(bounds, np.int64) if len(bounds) else np.zeros(1, np.int64)
    buffers = map(pa.py_buffer, (offsets, text, valid))
    return pa.LargeStringArray.from_buffers(offsets.size - 1, *buffers)


def _are_regular(quotes: Positions, text: Bytes, starts: Positions, separator: str) -> bool:
    """Whether quotes only enclose whole cells, or stand doubled within them."""
    if len(quotes) % 2 or (np.searchsorted(quotes, starts) % 2).any():
        return False
    neighbours = text.take(np.concatenate([quotes[::2] - 1, quotes[1::2] + 1]), mode="clip")
    return bool(np.isin(neighbours, (ord(separator), QUOTE, LINE_FEED, RETURN)).all())


def _outside(quotes: Positions, marks: Positions) -> Positions:
    before = np.searchsorted(marks, quotes)
    if (before[::2] == before[1::2]).all():
        return marks
    return marks.compress(np.searchsorted(quotes, marks) % 2 == 0)
