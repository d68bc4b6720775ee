"""The parts of a table, as every kind of table has them."""

import fnmatch
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pyfuthark.io.cells.grid import Grid, Row, tidy_all
from pyfuthark.io.cells.numbers import NumberFormat, are_missing, are_values, convert, find_format
from pyfuthark.io.choices import Choices, argument
from pyfuthark.io.layout import names as known
from pyfuthark.io.layout.axes import EMPTY, IDS, TEXT, Reasons
from pyfuthark.io.layout.names import all_named, is_named, plain
from pyfuthark.io.matrix import Floats, Positions, mask, spread, texts
from pyfuthark.support.wording import listed, quoted


class Frame(NamedTuple):
    """A table's header and its rows of data."""

    header: list[str] | None  # a name for each column
    width: int
    body: Grid
    skipped: Sequence[Row] = ()

    def find(self, name: str) -> int | None:
        """The first column of that name, as written or else in any case and punctuation."""
        header = self.header or []
        if name in header:
            return header.index(name)
        words = list(map(plain, header))
        return words.index(plain(name)) if plain(name) and plain(name) in words else None

    def given_column(self, given: str, as_argument: str) -> int:
        """The column that the user gave by its name or its number."""
        if (named := self.find(given)) is not None:
            return named
        if given.isdecimal() and 1 <= int(given) <= self.width:
            return int(given) - 1
        names = f", or one of {listed(self.header, most=12)}," if self.header else ""
        raise ValueError(
            f"it has no column {quoted(given)}. Give a number from 1 to {self.width}{names} as "
            f"{argument(as_argument)}"
        )


class Preview:
    """What some evenly spaced rows show of each column."""

    def __init__(self, frame: Frame, missing: frozenset[str]) -> None:
        count = max(min(20_000 // frame.width, 400), 24 if frame.width < 5000 else 8)
        self.rows = frame.body.part(spread(len(frame.body), count))
        self.flat = tidy_all(self.rows.fitted(frame.width))
        self._frame, shape = frame, (len(self.rows), frame.width)
        gaps = are_missing(self.flat, missing).reshape(shape)
        self.numbers = (are_values(self.flat).reshape(shape) & ~gaps).sum(axis=0)
        self.words = len(self.rows) - self.numbers - gaps.sum(axis=0)

    @cached_property
    def values(self) -> Floats:
        """Columns x rows, to judge them by before the decimal mark is settled. Text gives NaN."""
        values, failed = convert(self.flat, NumberFormat(".", grouped=True))
        if failed.sum() > self.words.sum():
            with_comma = convert(self.flat, NumberFormat(",", grouped=True))[0]
            is_usual = failed.sum() - self.words.sum() > len(values) / 10
            values = np.where(failed | is_usual, with_comma, values)
        return values.reshape(len(self.rows), -1).T

    def cells(self, column: int) -> list[str]:
        places = np.arange(column, len(self.flat), self._frame.width)
        return list(self.flat.take(places).to_pylist())

    def is_textual(self, column: int) -> bool:
        return bool(0 < self.words[column] >= self.numbers[column])

    def textual(self) -> list[int]:
        return list(filter(self.is_textual, np.flatnonzero(self.words).tolist()))

    def counts_the_rows(self, column: int) -> bool:
        values = self.values[column]
        has_ends = values[0] in (0, 1) and values[-1] - values[0] == len(self._frame.body) - 1
        return bool(has_ends and (values[1:] >= values[:-1] + 1).all())

    def next_unique_text(self, column: int) -> int | None:
        later = (at for at in self.textual() if at > column)
        return next((at for at in later if len({*self.cells(at)} - {""}) == len(self.rows)), None)


@dataclass
class Layout:
    """The part that each column of a frame plays."""

    frame: Frame
    choices: Choices
    exporter: str = ""
    samples_in_rows: bool = False
    id_column: int | None = None
    id_parts: Sequence[tuple[str, int]] = ()  # more columns of the ids, each after a joining mark
    flags: list[tuple[int, str, str]] = field(default_factory=list)  # as an exporter has them
    is_declared: bool = False  # whether the format says which columns hold values
    is_one_sample: bool = False  # whether the header names measures, and the file the sample
    aside: Reasons = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not len(self.frame.body):
            raise ValueError("it has no rows of data")
        self.written = self.frame.header or [""] * self.frame.width
        self.names = list(self.written)  # as they are read, without a measure's name
        self.preview = Preview(self.frame, self.choices.missing_words)
        self.samples_in_rows = self.samples_in_rows or bool(self.choices.samples_in_rows)

    @property
    def kept(self) -> list[int]:
        return [at for at in range(self.frame.width) if at not in self.aside]

    def label(self, column: int) -> str:
        return self.written[column] or f"column {column + 1}"

    def possible_samples(self) -> list[int]:
        """The kept columns, but for those that their names or the user will set aside."""
        is_fact = all_named(
            f"{known.FEATURE_FACT}|{known.PLACE}|{known.PROBABILITY}", texts(self.written)
        )
        names = {self.label(at) for at in self.kept if not is_fact[at]}
        for pattern in self.choices.exclude or ():
            names -= {pattern, *fnmatch.filter(names, pattern)}
        return [at for at in self.kept if self.label(at) in names]

    def id_copies(self) -> list[int]:
        """The other columns that are named as the ids are, as in tables pasted side by side."""
        own = None if self.id_column is None else self.written[self.id_column]
        return [at for at, name in enumerate(self.written) if own and name == own][1:]

    def symbol_column(self) -> int | None:
        if self.id_column is None or self.samples_in_rows:
            return None
        names = self.written
        worded = [at for at in self.preview.textual() if names[at] != names[self.id_column]]
        sure = [at for at in worded if is_named(known.SYMBOLS, names[at])]
        likely = [at for at in worded if is_named("genes?|name|description", names[at])]
        likely = [at for at in likely if " " not in "".join(self.preview.cells(at))]
        return next(iter(sure + likely), None)

    def number_format(self, numbers: Positions) -> NumberFormat:
        body, width, missing = self.frame.body, self.frame.width, self.choices.missing_words
        columns = np.setdiff1d(numbers[spread(len(numbers), 600)], list(body.numeric))
        if self.choices.decimal or not len(columns):
            return NumberFormat(self.choices.decimal or ".", True, missing)
        most = 5000 // len(columns)

        def cells_on(lines: Positions) -> pa.Array:
            places = np.add.outer(width * np.arange(len(lines)), columns).ravel()
            return tidy_all(replace(body, lines=lines).fitted(width).take(places))

        lines = self.preview.rows.lines[spread(len(self.preview.rows), most)]
        if pc.match_substring_regex(cells_on(lines), "[.,]").true_count < 30:  # so look for more
            gap = body.separator or "\t"
            mark = r'(\.|"[-+]?\d+,)' if gap == "," else "[.,]"
            marked = body.lines[body.matching(f"[{gap}].*{mark}" if columns[0] else mark)]
            lines = np.union1d(lines, marked[spread(len(marked), most)])
        style = find_format(cells_on(lines), body.separator, lines.repeat(len(columns)))
        return style._replace(missing=missing)

    def take_ids_from(self, column: int | None) -> None:
        self.id_column = column
        if column is not None:
            self.aside[column] = IDS

    def take_given_ids(self) -> bool:
        """Follow the user's `id_column`, if there is one."""
        given = self.choices.id_column
        if given is None:
            return False
        is_none = str(given).lower() in ("false", "none") and self.frame.find(str(given)) is None
        self.take_ids_from(None if is_none else self.frame.given_column(str(given), "id_column"))
        return True

    def declare(self, columns: Sequence[int]) -> None:
        """Take the format's word that these columns, and no others, hold the values."""
        self.is_declared = True
        for at in sorted({*self.kept} - {*columns}):
            is_text = self.preview.is_textual(at)
            self.aside[at] = TEXT if is_text else "that the file declares to be annotation"

    def set_aside_text(self) -> None:
        """Set aside the columns that cannot be data. Text in any other is a fault, found later."""
        preview, is_leading, unseen = self.preview, True, []
        for at in self.kept:
            numbers, words = preview.numbers[at], preview.words[at]
            # Left of the data, a number among names is a name. Elsewhere it shows a faulty sample.
            if words and (not numbers or (is_leading and 4 * numbers < words)):
                self.aside[at] = TEXT
            elif not numbers:
                unseen.append(at)
            elif is_leading and at < (self.id_column or 0) and preview.counts_the_rows(at):
                self.aside[at] = "that numbers the rows"
            else:
                is_leading = False
        if not unseen:
            return
        style = NumberFormat(missing=self.choices.missing_words)
        _, faults, columns = self.frame.body.read(self.frame.width, unseen, unseen, style)
        for index, (at, cells) in enumerate(columns.items()):
            # A column of NA is a sample that failed, but tools write - and . for "does not apply".
            if mask(pc.is_in(cells, texts(["", "-", "--", "."]))).all():
                self.aside[at] = EMPTY
            elif faults is not None and faults[:, index].any() and not are_values(cells).any():
                self.aside[at] = TEXT
