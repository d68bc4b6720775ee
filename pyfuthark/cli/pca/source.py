"""The matrix that a command was pointed at."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
import pandas as pd
import pyarrow as pa

from pyfuthark.cli.progress import stage
from pyfuthark.io.reading import existing, numbered, read_matrix
from pyfuthark.io.simulated import simulated_matrix
from pyfuthark.io.stored import fits_in_memory, needs_blocks, open_blocks
from pyfuthark.support.wording import counted


@dataclass(frozen=True)
class Source:
    title: str
    values: Any  # samples x features: a DataFrame, or a Dask array
    samples: list[str]
    features: "pd.Index[str]"

    @property
    def size(self) -> str:
        return f"{counted(len(self.samples), 'sample')} x {counted(len(self.features), 'feature')}"

    @property
    def in_blocks(self) -> bool:
        return not isinstance(self.values, pd.DataFrame)

    @property
    def has_feature_ids(self) -> bool:
        return any(
            self.features[:count].tolist() != numbered("feature", count)
            for count in (1, len(self.features))
        )

    def check_fits_in_memory(self, task: str) -> None:
        if self.in_blocks and not fits_in_memory(self.values.shape):
            raise ValueError(f"cannot {task} {self.size}, which do not fit in memory")


def read_source(
    files: Sequence[Path], reading: dict[str, Any], threads: int | None, in_blocks: bool = False
) -> Source:
    """The matrix in `files` or, without any, a simulated matrix."""
    if threads is not None:
        usual = pa.cpu_count()
        click.get_current_context().call_on_close(lambda: pa.set_cpu_count(usual))
        pa.set_cpu_count(threads)
    if not files:
        return _in_memory("Simulated matrix (seeded, not real data)", simulated_matrix())
    first, *others = [existing(file) for file in files]
    name = click.format_filename(first.absolute().name)
    if others:
        if in_blocks:
            raise click.UsageError("--scheduler takes one FILE: a Zarr store or a .npy file")
        name = f"{name} and {counted(len(others), 'other file')}"
    elif in_blocks or needs_blocks(first):
        blocks = open_blocks(first, **reading)
        samples, features = blocks.shape
        return Source(
            name, blocks, numbered("sample", samples), pd.Index(numbered("feature", features))
        )
    with stage(f"Reading {name}"):
        return _in_memory(name, read_matrix([first, *others] if others else first, **reading))


def files_within(paths: Sequence[Path]) -> list[Path]:
    """These paths, and the files in those that are folders: what no output may overwrite."""
    folders = [path for path in paths if path.is_dir()]
    return [*paths, *(file for folder in folders for file in folder.iterdir())]


def _in_memory(title: str, table: pd.DataFrame) -> Source:
    return Source(title, table, table.index.tolist(), table.columns)
