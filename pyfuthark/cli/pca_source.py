"""The matrix that `pca` or `verify` was pointed at."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyfuthark.cli.pca_progress import stage
from pyfuthark.matrices.reading import existing, numbered, read_matrix
from pyfuthark.matrices.simulated import simulated_matrix
from pyfuthark.matrices.stored import fits_in_memory, needs_blocks, open_blocks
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

    @property
    def in_blocks(self) -> bool:
        return not isinstance(self.values, pd.DataFrame)

    @property
    def has_feature_ids(self) -> bool:
        return self.features != numbered("feature", len(self.features))

    def rows(self, positions: NDArray[np.intp]) -> NDArray[Any]:
        values = self.values if self.in_blocks else self.values.to_numpy()
        return np.asarray(values[positions])

    def check_verifiable(self) -> None:
        if self.in_blocks and not fits_in_memory(self.values.shape):
            raise ValueError(
                f"NumPy cannot verify {self.size}, which do not fit in memory: verify a part"
            )


def read_source(file: Path | None, reading: dict[str, Any], in_blocks: bool = False) -> Source:
    """The matrix in `file` or, without one, a simulated matrix."""
    if file is None:
        return _in_memory("Simulated matrix (seeded, not real data)", simulated_matrix())
    file = existing(file)
    name = click.format_filename(file.absolute().name)
    if in_blocks or needs_blocks(file):
        blocks = open_blocks(file, reading["samples_in_rows"])
        samples, features = blocks.shape
        return Source(name, blocks, numbered("sample", samples), numbered("feature", features))
    with stage(f"Reading {name}"):
        return _in_memory(name, read_matrix(file, **reading))


def _in_memory(title: str, table: pd.DataFrame) -> Source:
    return Source(title, table, table.index.tolist(), table.columns.tolist())
