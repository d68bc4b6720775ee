"""A table's rows: any few can be looked at, and whole columns are converted in bulk."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, Protocol, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pyfuthark.io.cells.numbers import NumberFormat
from pyfuthark.io.cells.row import Row, tidy_all
from pyfuthark.io.cells.splitting import Block, between, split
from pyfuthark.io.cells.text import Bytes
from pyfuthark.io.matrix import Floats, Mask, Positions, mask
from pyfuthark.io.threads import in_parallel

Order = Literal["C", "F"]

_BYTES_IN_A_BLOCK = 2**20


class Columns(NamedTuple):
    values: Floats  # rows x columns
    faults: Mask | None  # the cells that are neither numbers nor missing, if there are any
    strings: list[pa.Array]


class Body(Protocol):
    """Rows of data, from text or from Parquet."""

    @property
    def separator(self) -> str | None: ...
    @property
    def lines(self) -> Positions: ...
    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[Row]: ...
    def part(self, which: Any) -> Self: ...

    def with_marked_numbers(self) -> Self:
        """The rows that may have a point or a comma in a number."""

    def read(
        self,
        width: int,
        numbers: Sequence[int],
        strings: Sequence[int],
        style: NumberFormat,
        order: Order = "F",
    ) -> Columns:
        """Some columns, in rising order, as numbers, and some as tidied text."""


def spread(count: int, most: int) -> Positions:
    """The positions of at most `most` of `count` items, evenly spaced from first to last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)


@dataclass(frozen=True)
class Rows:
    """Rows of text that are not blank. A `Row` is made only when it is asked for."""

    data: Bytes
    spans: Positions  # rows x (start, stop), without the line's end
    lines: Positions
    separator: str | None  # None if the cells were joined by tabs here, as a worksheet's are
    has_quotes: bool = False
    missing: frozenset[str] = frozenset()  # the user's words for it, which a `Row` shows as NA
    least_width: int = 0  # to which a whole line is filled up with blank cells

    @classmethod
    def of(cls, rows: Iterable[Row]) -> "Rows":
        rows = list(rows)
        encoded = [row.text.encode() for row in rows]
        lengths = np.array(list(map(len, encoded)), np.intp)
        stops = (lengths + 1).cumsum() - 1
        data = np.frombuffer(b"\n".join([*encoded, b""]), np.uint8)
        lines = np.array([row.line for row in rows], np.intp)
        return cls(data, np.stack([stops - lengths, stops], axis=1), lines, None)

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, index: int) -> Row:
        line, text = int(self.lines[index]), self.raw(index).decode()
        row = Row.parsed(line, text, self.separator) if self.separator else Row(line, text)
        if self.least_width > row.width and self.spans[index, 1] < len(self.data):
            row = Row(line, row.text + "\t" * (self.least_width - row.width))
        if not self.missing:
            return row
        return Row.of(line, ("NA" if c.lower() in self.missing else c for c in row.cells()))

    def __iter__(self) -> Iterator[Row]:
        return map(self.__getitem__, range(len(self)))

    def cells(self) -> list[list[str]]:
        return [row.cells() for row in self]

    def raw(self, index: int) -> bytes:
        start, stop = self.spans[index]
        return self.data[start:stop].tobytes()

    def part(self, which: Any) -> "Rows":
        return replace(self, spans=self.spans[which], lines=self.lines[which])

    def without(self, positions: Any) -> "Rows":
        return self.part(np.delete(np.arange(len(self)), positions)) if len(positions) else self

    def starting_with(self, *prefixes: bytes) -> Positions:
        found = []
        for prefix in prefixes:
            left = np.arange(len(self))
            for offset, byte in enumerate(prefix):
                left = left[self.data.take(self.spans[left, 0] + offset, mode="clip") == byte]
            found.append(left)
        return np.sort(np.concatenate(found))

    def matching(self, pattern: str) -> Mask:
        """Which rows have the regular expression in them, as they are written."""

        def match(block: slice) -> Mask:
            return mask(pc.match_substring_regex(between(self.data, self.spans[block]), pattern))

        return np.concatenate([np.zeros(0, bool), *in_parallel(match, self._blocks())])

    def with_marked_numbers(self) -> "Rows":
        separator = self.separator or "\t"
        mark = r'(\.|"[-+]?\d+,)' if separator == "," else "[.,]"
        return self.part(self.matching(f"[{separator}].*{mark}"))

    def read(
        self,
        width: int,
        numbers: Sequence[int],
        strings: Sequence[int],
        style: NumberFormat,
        order: Order = "F",
    ) -> Columns:
        values = np.empty((len(self), len(numbers)), order=order)
        wanted, faulty = np.array(numbers, np.intp), []

        def read_block(block: slice) -> list[pa.Array]:
            cells = self.part(block)._split(width)
            if len(numbers):
                values[block], faults = cells.numbers(wanted, style)
                if faults is not None:
                    faulty.append((block, faults))
            return [tidy_all(cells.strings(column)) for column in strings]

        pieces = zip(*in_parallel(read_block, self._blocks()), strict=True)
        joined = [pa.concat_arrays(column) for column in pieces]
        all_faults = np.zeros(values.shape, dtype=bool)
        for block, faults in faulty:
            all_faults[block] = faults
        return Columns(values, all_faults if faulty else None, joined)

    def _blocks(self) -> list[slice]:
        """Runs of rows small enough for the cache."""
        firsts = np.flatnonzero(np.diff(self.spans[:, 0] // _BYTES_IN_A_BLOCK, prepend=-1))
        return list(map(slice, firsts, [*firsts[1:], len(self)]))

    def _split(self, width: int) -> Block:
        block = split(self.data, self.spans, self.separator or "\t", width, self.has_quotes)
        if block is None:  # a stray quote, columns aligned with spaces, or a fault to name
            exact = replace(self, missing=frozenset())
            return Rows.of(row.fitted(width) for row in exact)._split(width)
        return block
