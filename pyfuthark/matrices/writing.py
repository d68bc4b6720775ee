"""Labelled tables as TSV files that R, pandas and spreadsheets all read alike."""

import csv
from pathlib import Path

import pandas as pd
import pyarrow as pa

from pyfuthark.errors import notice
from pyfuthark.spreadsheets import as_text, looks_like_formula
from pyfuthark.wording import counted, listed


def write_table(path: Path, table: pd.DataFrame, noun: str, keep_ids: bool = False) -> None:
    """Write a table of numbers under a first column called `noun`, with every digit they have."""
    ids = [str(name) for name in table.index.tolist()]
    if not keep_ids and (formulas := list(filter(looks_like_formula, ids))):
        notice(
            f"put an apostrophe before {counted(len(formulas), f'{noun} id')} that a spreadsheet "
            f"would run as a formula (--keep-ids leaves them as they are): {listed(formulas)}"
        )
        ids = list(map(as_text, ids))
    # Arrow finds the shortest exact digits several times faster than Python's repr.
    columns = [pa.array(column).cast(pa.string()).to_pylist() for column in table.to_numpy().T]
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter="\t", lineterminator="\n")
        writer.writerow([noun, *table.columns])
        writer.writerows(zip(ids, *columns, strict=True))
