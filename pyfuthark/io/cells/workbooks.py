"""Excel workbooks, as the same rows of text that their CSV files would give."""

import datetime
import warnings
import zipfile
from contextlib import closing
from pathlib import Path
from typing import Any

from pyfuthark.errors import notice
from pyfuthark.io.cells.numbers import is_number
from pyfuthark.io.cells.row import Row
from pyfuthark.io.cells.rows import Rows, spread
from pyfuthark.io.choices import argument
from pyfuthark.io.failures import parsing
from pyfuthark.io.limits import check_text_size
from pyfuthark.support.extras import require
from pyfuthark.support.wording import listed, quoted

SUFFIXES = (".xlsx", ".xlsm")

_KIND = "an Excel workbook"


def read_worksheets(path: Path, only: str | None = None) -> dict[str, Rows]:
    """The visible worksheets that are not empty, or `only` the one of that name."""
    openpyxl = require("openpyxl", "formats")
    with parsing(_KIND), zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
    check_text_size(size)
    with parsing(_KIND), path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about styles and extensions, which are not read
        with closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as book:
            titles = [sheet.title for sheet in book.worksheets]
            if only is None:
                wanted = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            else:
                wanted = [book[title] for title in titles if title.casefold() == only.casefold()]
            sheets = {sheet.title: _rows(sheet) for sheet in wanted}
    if only is not None and not sheets:
        raise ValueError(f"it has no worksheet {quoted(only)}, only {listed(titles)}")
    if not any(sheets.values()):
        raise ValueError("it is empty")
    return {title: Rows.of(rows) for title, rows in sheets.items() if rows}


def matrix_worksheet(path: Path, name: str | None) -> Rows:
    """The worksheet of that name, or else the only one that is mostly numbers."""
    sheets = read_worksheets(path, name)
    if len(sheets) == 1:
        return next(iter(sheets.values()))
    numeric = [title for title, table in sheets.items() if _is_mostly_numbers(table)]
    if len(numeric) != 1:
        raise ValueError(
            f"the matrix could be in any of the worksheets {listed(numeric or sheets)}. "
            f"Name one with {argument('worksheet')}"
        )
    others = listed(title for title in sheets if title != numeric[0])
    notice(
        f"read the worksheet {quoted(numeric[0])}, and set aside {others}. "
        f"Name another with {argument('worksheet')}"
    )
    return sheets[numeric[0]]


def _is_mostly_numbers(rows: Rows) -> bool:
    sample = rows.part(spread(len(rows), 100))
    cells = [cell for row in sample for cell in row.cells()[1:] if cell]
    return 2 * sum(map(is_number, cells)) > len(cells)


def _rows(sheet: Any) -> list[Row]:
    sheet.reset_dimensions()  # the stored size is often wrong, in either direction
    stored = (
        Row.of(line, map(_as_text, cells))
        for line, cells in enumerate(sheet.iter_rows(values_only=True), start=1)
    )
    # A worksheet does not store the blank cells at the end of a row.
    rows = [Row(row.line, row.text.rstrip("\t")) for row in stored if row.text.strip()]
    width = max((row.width for row in rows), default=0)
    check_text_size(len(rows) * width)
    return [Row(row.line, row.text + "\t" * (width - row.width)) for row in rows]


def _as_text(value: object) -> str:
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return "" if value is None else str(value)
