"""Reading, step 1: text, workbooks and Parquet as grids of cells."""

from pathlib import Path

from pyfuthark.io.cells import parquet, workbooks
from pyfuthark.io.cells.delimited import read_rows
from pyfuthark.io.cells.numbers import MISSING
from pyfuthark.io.cells.row import Row
from pyfuthark.io.cells.rows import Rows as Grid

__all__ = ["MISSING", "Grid", "read_grids"]


def read_grids(
    path: Path, worksheet: str | None = None, encoding: str | None = None
) -> dict[str, Grid]:
    """A workbook's worksheets by title, or any other file's one table under ""."""
    if path.suffix.lower() in workbooks.SUFFIXES:
        return workbooks.read_worksheets(path, worksheet)
    if path.suffix.lower() in parquet.SUFFIXES:
        names, body = parquet.read_parquet(path)
        return {"": Grid.of([Row.of(1, names), *body])}
    return {"": read_rows(path)}
