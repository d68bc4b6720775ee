"""The matrix that `pca` or `verify` was pointed at."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
import pandas as pd

from pyfuthark.cli.pca_progress import stage
from pyfuthark.matrices.reading import read_matrix
from pyfuthark.matrices.simulated import simulated_matrix
from pyfuthark.wording import counted


@dataclass(frozen=True)
class Source:
    title: str
    values: Any  # samples x features: a DataFrame, or a Dask array
    samples: list[str]
    features: list[str]

    @property
    def size(self) -> str:
        return f"{counted(len(self.samples), 'sample')} x {counted(len(self.features), 'feature')}"


def read_source(file: Path | None, **reading: Any) -> Source:
    """The matrix in `file` or, without one, a simulated matrix."""
    if file is None:
        return _in_memory("Simulated matrix (seeded, not real data)", simulated_matrix())
    name = click.format_filename(file.absolute().name)
    with stage(f"Reading {name}"):
        return _in_memory(name, read_matrix(file, **reading))


def _in_memory(title: str, table: pd.DataFrame) -> Source:
    return Source(title, table, table.index.tolist(), table.columns.tolist())
