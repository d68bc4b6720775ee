"""A table's rows. `csv` splits the few that are looked at one by one, and Arrow the rest."""

import csv
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pyfuthark.io.cells.numbers import PLAIN, NumberFormat, convert_columns
from pyfuthark.io.matrix import Floats, Mask, Positions, in_parallel, mask, texts
from pyfuthark.support.wording import quoted

COMMENT_MARKS = ("#", "!", "```")

_BYTES_IN_A_BLOCK = 2**20  # small enough for the cache
_BREAK = re.compile("\r\n|[\t\n\r]")
_INVISIBLE = re.compile("[\0\ufeff\u200b]|\x1b\\[[0-9;]*m")  # the last is a terminal's colour


class Row(NamedTuple):
    line: int
    text: str  # its tidied cells, joined by tabs

    @classmethod
    def of(cls, line: int, cells: list[str]) -> "Row":
        is_tidy = not re.search("[^!-~]", "".join(cells))
        return cls(line, "\t".join(cells if is_tidy else map(tidy, cells)))

    @property
    def width(self) -> int:
        return self.text.count("\t") + 1

    @property
    def is_comment(self) -> bool:
        return self.text.startswith(COMMENT_MARKS)

    def cells(self, width: int = 0) -> list[str]:
        """The cells, with blank ones added to reach `width`."""
        return self.text.split("\t") + [""] * (width - self.width)

    def __str__(self) -> str:
        return f"line {self.line} ({quoted(' '.join(self.text[:200].split()))})"


class Columns(NamedTuple):
    values: Floats  # rows x columns
    faults: Mask | None  # the cells that are neither numbers nor missing, if there are any
    strings: dict[Any, pa.Array]  # by column


@dataclass(frozen=True)
class Grid:
    """Some of a file's rows, none of them blank."""

    source: Any  # every line of the file, as an Arrow array
    lines: Positions  # the numbers of ours, rising, from 1
    separator: str | None = None  # None if the cells were joined by tabs here, as a worksheet's are
    has_quotes: bool = False
    missing: frozenset[str] = frozenset()  # the user's words for it, which a `Row` shows as NA
    least_width: int = 0  # to which rows are filled up, if they may lack their last blank cells
    numeric: frozenset[int] = frozenset()  # the columns that are stored as numbers, not written

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, at: int) -> Row:
        cells = split_line(self.part([at]).written()[0].as_py(), self.separator)
        if self.lines[at] < len(self.source):
            cells += [""] * (self.least_width - len(cells))
        if self.missing:
            cells = ["NA" if cell.strip().lower() in self.missing else cell for cell in cells]
        return Row.of(int(self.lines[at]), cells)

    def __iter__(self) -> Iterator[Row]:
        return map(self.__getitem__, range(len(self)))

    def part(self, which: Any) -> Self:
        return replace(self, lines=self.lines[which])

    def without(self, positions: Any) -> Self:
        return replace(self, lines=np.delete(self.lines, np.array(positions, np.intp)))

    def written(self) -> pa.Array:
        """The lines as the file has them."""
        if len(self) and self.lines[-1] - self.lines[0] == len(self) - 1:
            return self.source[self.lines[0] - 1 : self.lines[-1]]
        return self.source.take(self.lines - 1)

    def starting_with(self, *prefixes: str) -> Positions:
        found = in_parallel(lambda prefix: mask(pc.starts_with(self.source, prefix)), prefixes)
        return np.flatnonzero(np.any(list(found), axis=0)[self.lines - 1])

    def matching(self, pattern: str) -> Mask:
        """Which lines have the regular expression in them."""

        def match(block: slice) -> Mask:
            return mask(pc.match_substring_regex(self.part(block).written(), pattern))

        return np.concatenate([np.zeros(0, bool), *in_parallel(match, self.blocks())])

    def blocks(self, width: int = 1) -> list[slice]:
        sizes = np.maximum(self._sizes(), width).cumsum()
        firsts = np.flatnonzero(np.diff(sizes // _BYTES_IN_A_BLOCK, prepend=-1))
        return list(map(slice, firsts, [*firsts[1:], len(self)]))

    def cells(self) -> list[list[str]]:
        """Every row's tidied cells, however many it has."""
        found = []
        for block in self.blocks():
            rows = self.part(block)._split()
            found += pa.ListArray.from_arrays(rows.offsets, tidy_all(rows.values)).to_pylist()
        return found

    def fitted(self, width: int) -> pa.Array:
        """Exactly `width` cells of each row, in one array. Only blank cells are ever cut off."""
        rows = self._split()
        starts, counts = rows.offsets.to_numpy()[:-1], np.diff(rows.offsets)
        if (counts == width).all():
            return rows.values
        # A last line with no end may be where the file was cut.
        wrong = (counts < width) & ((width > self.least_width) | (self.lines == len(self.source)))
        surplus = pc.list_slice(rows, width)
        is_filled = pc.not_equal(pc.utf8_trim_whitespace(surplus.values), "")
        wrong[pc.list_parent_indices(surplus).filter(is_filled).to_numpy()] = True
        if wrong.any():
            at = int(wrong.argmax())
            raise ValueError(
                f"{self[at]} has {counts[at]} cells, but the table has {width} columns"
            )
        places, lacking = starts[:, None] + np.arange(width), np.arange(width) >= counts[:, None]
        return rows.values.take(pa.array(places.ravel(), mask=lacking.ravel())).fill_null("")

    def read(
        self, width: int, numbers: Any, strings: Any, style: NumberFormat = PLAIN, order: Any = "F"
    ) -> Columns:
        """Some columns, in rising order, as numbers, and some as tidied text."""
        values = np.empty((len(self), len(numbers)), order=order)
        faults, faulty = np.zeros(values.shape, bool), []
        wanted = np.array(numbers, np.intp)

        def read_block(block: slice) -> list[pa.Array]:
            cells = self.part(block).fitted(width)
            if len(wanted):
                values[block], bad = convert_columns(cells, width, wanted, style)
                if bad is not None:
                    faults[block] = bad
                    faulty.append(block)
            return [cells.take(np.arange(at, len(cells), width)) for at in strings]

        pieces = zip(*in_parallel(read_block, self.blocks(width)), strict=True)
        joined = {at: tidy_all(pa.concat_arrays(p)) for at, p in zip(strings, pieces, strict=True)}
        return Columns(values, faults if faulty else None, joined)

    def _sizes(self) -> Positions:
        return np.asarray(pc.binary_length(self.source))[self.lines - 1]

    def _split(self) -> pa.ListArray:
        lines, mark = pc.ascii_rtrim(self.written(), "\r\n"), self.separator or "\t"
        if mark == " ":
            lines = pc.ascii_trim_whitespace(lines)
        if self.has_quotes:  # often only the ids, which is quickly undone
            lines = pc.replace_substring_regex(lines, f'^"([^"{mark}]+)"([{mark}])', r"\1\2")
        split = (
            pc.ascii_split_whitespace if mark == " " else partial(pc.split_pattern, pattern=mark)
        )
        if not self.has_quotes or b'"' not in bytes(lines.buffers()[2] or b""):
            return split(lines)
        cell = r'("[^"\s]+"|[^" ]*)' if mark == " " else f'("[^"{mark}]*"|[^"{mark}]*)'
        is_simple = mask(pc.match_substring_regex(lines, f"^{cell}([{mark}]{cell})*$"))
        simple = split(pc.replace_substring(lines.filter(is_simple), '"', ""))
        others = [split_line(line, mark) for line in self.part(~is_simple).written().to_pylist()]
        rows = pa.concat_arrays([simple, pa.array(others, simple.type)])
        return rows.take(np.argsort(np.argsort(~is_simple, kind="stable")))


def split_line(line: str, separator: str | None) -> list[str]:
    """Quotes that do not enclose a cell, as in 5" end, are part of its text."""
    line = line.strip() if separator == " " else line.rstrip("\r\n")
    if separator and '"' in line:
        snug = line if separator == " " else re.sub(f'" +(?=[{separator}]|$)', '"', line)
        if record := parse_record([snug], separator):
            return record[0]
    return re.split(r"\s+", line, flags=re.A) if separator == " " else line.split(separator or "\t")


def parse_record(lines: Iterable[str], separator: str) -> tuple[list[str], int] | None:
    """The cells of the first record, and how many of the lines it takes."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        return next(reader), reader.line_num
    except csv.Error:
        return None


def tidy(cell: str) -> str:
    """A cell's text without the differences that nobody can see."""
    if cell.isascii() and cell.isprintable():
        return cell.strip()
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", _BREAK.sub(" ", cell))).strip()


def tidy_all(cells: pa.Array) -> pa.Array:
    usual = pc.ascii_is_printable(cells)
    if usual.false_count:
        unusual = pc.invert(usual)
        tidied = texts(map(tidy, cells.filter(unusual).to_pylist()))
        cells = pc.replace_with_mask(cells, unusual, tidied)
    return pc.ascii_trim_whitespace(cells)
