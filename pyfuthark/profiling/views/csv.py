"""A recording's tables as CSV files, one a table."""

from dataclasses import fields
from pathlib import Path

import pandas as pd

from pyfuthark.profiling.data import ProfileData
from pyfuthark.support.files import StrPath, written_together
from pyfuthark.support.spreadsheets import as_text


def csv_files(data: ProfileData, directory: StrPath) -> dict[Path, pd.DataFrame]:
    """The files that `write_csv` makes, each with its table."""
    values = {field.name: getattr(data, field.name) for field in fields(data)}
    return {
        Path(directory, f"{name}.csv"): value
        for name, value in values.items()
        if isinstance(value, pd.DataFrame)
    }


def write_csv(data: ProfileData, directory: StrPath) -> None:
    """Write counters.csv, tasks.csv and so on. Source text that looks like a formula gets a '."""
    tables = {path.name: table for path, table in csv_files(data, directory).items()}
    with written_together(Path(directory), list(tables)) as drafts:
        for name, table in tables.items():
            _neutralised(table).to_csv(drafts[name], index=False, lineterminator="\r\n")


def _neutralised(table: pd.DataFrame) -> pd.DataFrame:
    texts = table.select_dtypes(exclude=["number", "bool"])
    safe = {str(name): cells.map(_cell_as_text) for name, cells in texts.items()}
    return table.assign(**safe)


def _cell_as_text(cell: object) -> object:
    return as_text(cell) if isinstance(cell, str) else cell
