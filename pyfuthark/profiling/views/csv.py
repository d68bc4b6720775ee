"""A recording's tables as CSV files, one a table."""

from contextlib import ExitStack
from dataclasses import fields
from pathlib import Path

import pandas as pd

from pyfuthark.files import StrPath, written_whole
from pyfuthark.profiling.data import ProfileData
from pyfuthark.spreadsheets import as_text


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
    Path(directory).mkdir(parents=True, exist_ok=True)
    with ExitStack() as drafts:
        for path, table in csv_files(data, directory).items():
            draft = drafts.enter_context(written_whole(path))
            _neutralised(table).to_csv(draft, index=False, lineterminator="\r\n")


def _neutralised(table: pd.DataFrame) -> pd.DataFrame:
    texts = table.select_dtypes(exclude=["number", "bool"])
    safe = {str(name): cells.map(_cell_as_text) for name, cells in texts.items()}
    return table.assign(**safe)


def _cell_as_text(cell: object) -> object:
    return as_text(cell) if isinstance(cell, str) else cell
