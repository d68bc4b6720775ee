"""One row of cells at a time, for the few rows that the layout is found from."""

import csv
import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from pyfuthark.io.matrix import texts
from pyfuthark.support.wording import quoted

COMMENT_MARKS = ("#", "!", "```")

_BREAKS = re.compile("\r\n|[\t\n\r]")
_SPACE_OR_UNUSUAL = re.compile("[^\t!-~]")
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*m")
_INVISIBLE = dict.fromkeys(map(ord, "\0\ufeff\u200b"))


class Row(NamedTuple):
    """A row that is not blank, with its cells joined by tabs."""

    line: int
    text: str

    @classmethod
    def of(cls, line: int, cells: Iterable[str]) -> "Row":
        tame = (cell if cell.isprintable() else _BREAKS.sub(" ", cell) for cell in cells)
        return cls(line, "\t".join(tame))

    @classmethod
    def parsed(cls, line: int, text: str, separator: str) -> "Row":
        if '"' in text:
            text = text.strip() if separator == " " else text
            # Failing strict rules, the quotes have spaces after them or are part of the text.
            record = parse_record([text], separator)
            if record is None and text.count('"') % 2 == 0:
                record = parse_record([text], separator, strict=False)
            if record:
                return cls.of(line, record[0])
        if separator == " ":
            return cls(line, "\t".join(text.split()))
        if separator != "\t":
            text = text.replace("\t", " ").replace(separator, "\t")
        return cls(line, text)

    @property
    def width(self) -> int:
        return self.text.count("\t") + 1

    @property
    def is_comment(self) -> bool:
        return self.text.startswith(COMMENT_MARKS)

    def cells(self, width: int = 0) -> list[str]:
        """The tidied cells, with blank ones added to reach `width`."""
        cells = self.text.split("\t")
        if _SPACE_OR_UNUSUAL.search(self.text):
            cells = list(map(tidy, cells))
        return cells + [""] * (width - len(cells))

    def cell(self, column: int) -> str:
        cells = self.text.split("\t", column + 1)
        return tidy(cells[column]) if column < len(cells) else ""

    def fitted(self, width: int) -> "Row":
        """The row with exactly `width` cells. Only blank cells are ever cut off."""
        if self.width == width:
            return self
        cells = self.text.split("\t")
        if len(cells) < width or any(cell.strip() for cell in cells[width:]):
            raise ValueError(f"{self} has {len(cells)} cells, but the table has {width} columns")
        return Row(self.line, "\t".join(cells[:width]))

    def __str__(self) -> str:
        return f"line {self.line} ({quoted(' '.join(self.text[:200].split()))})"


def parse_record(
    lines: Iterable[str], separator: str, strict: bool = True
) -> tuple[list[str], int] | None:
    """The cells of the first record, and how many of the lines it takes."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    try:
        return next(reader), reader.line_num
    except csv.Error:
        return None


def tidy(cell: str) -> str:
    """A cell's text without the differences that nobody can see."""
    if cell.isascii() and cell.isprintable():
        return cell.strip()
    visible = _COLOUR_CODE.sub("", _BREAKS.sub(" ", cell)).translate(_INVISIBLE)
    return unicodedata.normalize("NFC", visible).strip()


def tidy_all(cells: pa.Array) -> pa.Array:
    usual = pc.ascii_is_printable(cells)
    if usual.false_count:
        unusual = pc.invert(usual)
        tidied = texts(map(tidy, cells.filter(unusual).to_pylist()))
        cells = pc.replace_with_mask(cells, unusual, tidied)
    return pc.ascii_trim_whitespace(cells)
