"""The matrix that a command was pointed at."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
import pandas as pd
import pyarrow as pa

from pyfuthark.cli.progress import stage
from pyfuthark.io.reading import existing, load_matrix, numbered
from pyfuthark.io.simulated import simulated_matrix
from pyfuthark.io.stored import fits_in_memory, needs_blocks, open_blocks
from pyfuthark.support.wording import counted


@dataclass(frozen=True)
class Source:
    title: str
    values: Any  # samples x features: a DataFrame, or a Dask array
    samples: "pd.Index[str]"
    features: "pd.Index[str]"
    has_feature_ids: bool = False  # or else we numbered them
    left_out: Sequence[str] = ()  # by --only or --exclude

    @property
    def size(self) -> str:
        return f"{counted(len(self.samples), 'sample')} x {counted(len(self.features), 'feature')}"

    @property
    def in_blocks(self) -> bool:
        return not isinstance(self.values, pd.DataFrame)

    def check_fits_in_memory(self, task: str) -> None:
        if self.in_blocks and not fits_in_memory(self.values.shape):
            raise ValueError(f"cannot {task} {self.size}, which do not fit in memory")


def read_source(
    files: Sequence[Path],
    reading: dict[str, Any],
    threads: int | None,
    in_blocks: bool = False,
    in_sheet: Callable[[list[str]], Sequence[bool]] | None = None,
) -> Source:
    """The matrix in `files` or, without any, a simulated matrix."""
    if threads is not None:
        usual = pa.cpu_count()
        click.get_current_context().call_on_close(lambda: pa.set_cpu_count(usual))
        pa.set_cpu_count(threads)
    if not files:
        table = simulated_matrix()
        return Source(
            "Simulated matrix (seeded, not real data)", table, table.index, table.columns, True
        )
    first, *others = [existing(file) for file in files]
    name = click.format_filename(first.absolute().name)
    if others:
        if in_blocks:
            raise click.UsageError("--scheduler takes one FILE: a Zarr store or a .npy file")
        name = f"{name} and {counted(len(others), 'other file')}"
    elif in_blocks or needs_blocks(first):
        blocks = open_blocks(first, **reading)
        samples, features = map(numbered, ("sample", "feature"), blocks.shape)
        return Source(name, blocks, pd.Index(samples), pd.Index(features))
    with stage(f"Reading {name}"):
        loaded = load_matrix([first, *others] if others else first, in_sheet, **reading)
    table = loaded.table
    return Source(name, table, table.index, table.columns, loaded.has_feature_ids, loaded.left_out)


def files_within(paths: Sequence[Path]) -> list[Path]:
    """These paths, and the files in those that are folders: what no output may overwrite."""
    folders = [path for path in paths if path.is_dir()]
    return [*paths, *(file for folder in folders for file in folder.iterdir())]
