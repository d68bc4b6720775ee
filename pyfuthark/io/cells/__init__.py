"""Reading, step 1: text, workbooks and Parquet as grids of cells, each parsed by a library."""

import re
import zipfile
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np

from pyfuthark.errors import notice
from pyfuthark.io.cells.grid import Grid, Row
from pyfuthark.io.cells.numbers import MISSING, is_number
from pyfuthark.io.cells.parquet import PARQUET_SUFFIXES, read_parquet
from pyfuthark.io.cells.text import read_text
from pyfuthark.io.choices import Choices, advice, argument
from pyfuthark.io.failures import MAX_WORKBOOK_BYTES, parsing
from pyfuthark.io.matrix import spread, texts
from pyfuthark.support.limits import check_archive, check_unpacked
from pyfuthark.support.wording import listed, quoted

__all__ = ["MISSING", "Grid", "read_grids"]

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls")

_WORKBOOK = "an Excel workbook without a password"
_BYTES_IN_A_CELL = 32  # to calamine, even if the cell is empty


def read_grids(
    path: Path, worksheet: str | None = None, encoding: str | None = None
) -> dict[str, Grid]:
    """A workbook's worksheets by title, or any other file's one table under ""."""
    suffix = path.suffix.lower()
    if suffix in WORKBOOK_SUFFIXES:
        return _read_worksheets(path, worksheet)
    return {"": read_parquet(path) if suffix in PARQUET_SUFFIXES else read_text(path, encoding)}


def matrix_grid(path: Path, choices: Choices) -> Grid:
    """The file's only table, or else the only worksheet that is mostly numbers."""
    grids = read_grids(path, choices.worksheet, choices.encoding)
    titles = [title for title in grids if len(grids) == 1 or _is_mostly_numbers(grids[title])]
    if len(titles) != 1:
        ways = " or ".join(advice(worksheet=title) for title in (titles or list(grids))[:12])
        raise ValueError(f"the matrix could be in any of several worksheets. Give {ways}")
    if others := listed(title for title in grids if title not in titles):
        notice(
            f"read the worksheet {quoted(titles[0])}, and set aside {others}. "
            f"Name another with {argument('worksheet')}"
        )
    return grids[titles[0]]


def _is_mostly_numbers(grid: Grid) -> bool:
    cells = [cell for row in grid.part(spread(len(grid), 100)).cells() for cell in row[1:] if cell]
    return 2 * sum(map(is_number, cells)) > len(cells)


def _read_worksheets(path: Path, only: str | None) -> dict[str, Grid]:
    """The visible ones that are not empty, or `only` one, as their CSV files would be."""
    import python_calamine as calamine

    if zipfile.is_zipfile(path):
        with parsing(_WORKBOOK, unless=ValueError):
            check_archive(path, most=MAX_WORKBOOK_BYTES)
            _check_extents(path)
    with parsing(_WORKBOOK), path.open("rb") as file:
        book = calamine.CalamineWorkbook.from_filelike(file)
    stored = [each for each in book.sheets_metadata if each.typ == calamine.SheetTypeEnum.WorkSheet]
    titles = [each.name for each in stored if each.visible == calamine.SheetVisibleEnum.Visible]
    if only and not (titles := [e.name for e in stored if e.name.casefold() == only.casefold()]):
        raise ValueError(f"it has no worksheet {quoted(only)}, only {listed(book.sheet_names)}")
    grids, size, file_size = {}, 0, path.stat().st_size
    for title in titles:
        with parsing(_WORKBOOK):
            sheet = book.get_sheet_by_name(title, load_merged_cells=False)
        (last_row, last_column), lines = sheet.end or (0, 0), []
        check_unpacked(size := size + _BYTES_IN_A_CELL * last_row * last_column, file_size)
        for cells in sheet.to_python(skip_empty_area=False, preserve_errors=True):
            lines.append(Row.of(0, list(map(_cell_text, cells))).text)
            check_unpacked(size := size + len(lines[-1]), file_size)
        if filled := [number for number, line in enumerate(lines, start=1) if line.strip()]:
            grids[title] = Grid(texts([*lines, ""]), np.array(filled))
    if not grids:
        raise ValueError("it is empty")
    return grids


def _check_extents(path: Path) -> None:
    """calamine makes room for every cell up to the farthest, so that is looked for first."""
    with zipfile.ZipFile(path) as archive:
        for xml in (archive.read(name) for name in archive.namelist() if "worksheets/" in name):
            rows = max(map(int, re.findall(rb'row [^>]*?\br="(\d+)"[^/>]*>', xml)), default=0)
            labels = {match[1] for match in re.finditer(rb' r="([A-Z]+)\d+"[^/>]*>', xml)}
            widths = (reduce(lambda n, letter: 26 * n + letter - 64, each, 0) for each in labels)
            check_unpacked(_BYTES_IN_A_CELL * rows * max(widths, default=0), path.stat().st_size)


def _cell_text(value: Any) -> str:
    if isinstance(value, float):  # as all numbers are, even ids such as 7157
        return repr(value).removesuffix(".0")
    return str(getattr(value, "value", value))  # an error's value is its text, such as #REF!
