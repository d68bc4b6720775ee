"""Refusing, before the work, an output that cannot be written or that would cost an input."""

import os
from collections.abc import Iterable, Sequence
from itertools import product
from pathlib import Path


def refuse_overwriting(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Raise if an output is one of the inputs, by any name or link."""
    for output, source in product(outputs, inputs):
        if output.exists() and source.exists() and output.samefile(source):
            raise ValueError(
                f"writing {output} would overwrite the input {source}: choose another name"
            )


def check_directory(directory: Path, names: Sequence[str], inputs: Iterable[Path | None]) -> None:
    """Refuse now what would go wrong after the work is done."""
    nearest = next(path for path in (directory, *directory.parents) if path.exists())
    if not nearest.is_dir():
        raise NotADirectoryError(f"cannot write to {directory}: {nearest} is not a directory")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise PermissionError(f"cannot write to {directory}: {nearest} is not writable")
    refuse_overwriting((directory / name for name in names), filter(None, inputs))
