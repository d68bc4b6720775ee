"""The rule that no command writes over what it reads."""

from collections.abc import Iterable
from itertools import product
from pathlib import Path


def refuse_overwriting(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Raise if an output is one of the inputs, by any name or link."""
    for output, source in product(outputs, inputs):
        if output.exists() and source.exists() and output.samefile(source):
            raise ValueError(
                f"writing {output} would overwrite the input {source}: choose another name"
            )
