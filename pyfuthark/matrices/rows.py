"""Lines of delimited text as rows of cells."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple, TypeVar

from pyfuthark.matrices.names import tidy
from pyfuthark.matrices.numbers import is_number
from pyfuthark.matrices.text import read_lines
from pyfuthark.wording import quoted

T = TypeVar("T")

_SEPARATORS = "\t;,| "
_QUOTED = re.compile('"[^"]*"')
_BREAKS = re.compile("[\t\n\r]")
_SPACE_OR_UNUSUAL = re.compile("[^\t!-~]")
_ENOUGH_OF_A_LINE = 1000


class Row(NamedTuple):
    """A row that is not blank. Its cells stay joined by tabs, as millions of strings are slow."""

    line: int
    text: str

    @classmethod
    def of(cls, line: int, cells: Iterable[str]) -> "Row":
        tame = (cell if cell.isprintable() else _BREAKS.sub(" ", cell) for cell in cells)
        return cls(line, "\t".join(tame))

    @property
    def width(self) -> int:
        return self.text.count("\t") + 1

    @property
    def is_comment(self) -> bool:
        return self.text.startswith(("#", "!", "```"))

    def cells(self, width: int = 0) -> list[str]:
        """The tidied cells, with blank ones added to reach `width`."""
        cells = self.text.split("\t")
        if _SPACE_OR_UNUSUAL.search(self.text):
            cells = list(map(tidy, cells))
        return cells + [""] * (width - len(cells))

    def cell(self, column: int) -> str:
        cells = self.text.split("\t", column + 1)
        return tidy(cells[column]) if column < len(cells) else ""

    def __str__(self) -> str:
        return f"line {self.line} ({quoted(' '.join(self.text[:200].split()))})"


class Table(NamedTuple):
    rows: list[Row]
    separator: str | None  # None for a worksheet


def read_table(path: Path) -> Table:
    lines = read_lines(path)
    separator = _find_separator(lines)
    rows = without_blanks(_split(lines, separator))
    if not rows:
        raise ValueError("it is empty")
    return Table(rows, separator)


def without_blanks(rows: Iterable[Row]) -> list[Row]:
    return [row for row in rows if row.text and not row.text.isspace()]


def spread(items: Sequence[T], count: int) -> Sequence[T]:
    """About `count` items, evenly spaced, or all of them."""
    return items[:: max(1, len(items) // count)]


def _find_separator(lines: list[str]) -> str:
    content = [line for line in lines if line and line[0] not in "#!"] or lines
    sample = [_QUOTED.sub("q", line[:_ENOUGH_OF_A_LINE]) for line in spread(content, 30)]
    sample = [line for line in sample if line.strip()]
    uses = {mark: sum(mark in line for line in sample) for mark in _SEPARATORS}
    common = [mark for mark in _SEPARATORS if 3 * uses[mark] >= len(sample)]
    if not common or "\t" in common:
        return "\t"

    def merit(mark: str) -> tuple[bool, bool, int]:
        cells = [cell.strip() for line in sample for cell in line.split(mark)[1:] if cell.strip()]
        gives_numbers = 2 * sum(map(is_number, cells)) > len(cells)
        return gives_numbers, mark != " ", uses[mark]

    return max(common, key=merit)


def _split(lines: list[str], separator: str) -> Iterator[Row]:
    index = 0
    while index < len(lines):
        line = lines[index]
        if '"' in line:
            row, taken = _split_quoted(lines, index, separator)
        else:
            row, taken = Row(index + 1, _with_tabs(line, separator)), 1
        yield row
        index += taken


def _with_tabs(text: str, separator: str) -> str:
    if separator == " ":
        return "\t".join(text.split())
    return text if separator == "\t" else text.replace("\t", " ").replace(separator, "\t")


def _split_quoted(lines: list[str], index: int, separator: str) -> tuple[Row, int]:
    """The row that starts at `lines[index]`, and how many lines it takes."""
    line = lines[index].strip() if separator == " " else lines[index]
    # R quotes the ids alone. The numbers after the last quote need no parser.
    end = line.find(separator, line.rfind('"'))
    if end > 0 and line.count('"') % 2 == 0:
        record = _parse([line[:end]], separator)
        if record:
            head = Row.of(index + 1, record[0])
            return Row(head.line, f"{head.text}\t{_with_tabs(line[end + 1 :], separator)}"), 1

    following = (lines[later] + "\n" for later in range(index + 1, len(lines)))
    record = _parse(chain([line + "\n"], following), separator)
    if record:
        cells, taken = record
        whole_rows = len(cells) > 2 and all(
            part.count(separator) >= len(cells) - 1 for part in lines[index : index + taken]
        )
        if taken == 1 or not whole_rows:
            return Row.of(index + 1, cells), taken
    # The quotes are part of the text, as in a gene's description, or have spaces after them.
    record = _parse([line], separator, strict=False) if line.count('"') % 2 == 0 else None
    if record:
        return Row.of(index + 1, record[0]), 1
    return Row(index + 1, _with_tabs(line, separator)), 1


def _parse(
    lines: Iterable[str], separator: str, strict: bool = True
) -> tuple[list[str], int] | None:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    try:
        return next(reader), reader.line_num
    except csv.Error:
        return None
