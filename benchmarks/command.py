"""`pyfuthark pca` as a whole process, against a script with Polars and an earlier checkout.

python -m benchmarks.command [small] [cohort] [methyl] [--against CHECKOUT] [--files DIR]
"""

import argparse
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from timeit import timeit

import numpy as np
import polars as pl

from benchmarks.files import file_of
from benchmarks.timing import judge, race
from benchmarks.workloads import SHAPES

ROOT = Path(__file__).parent.parent

# Our time over the script's, at most, and the rounds after a warm-up. The longest runs just once.
WORKLOADS = {"small": (1.25, 5), "cohort": (0.7, 2), "methyl": (0.7, 0)}


def compare(name: str, matrix: Path, earlier: Path | None, scratch: Path) -> None:
    # All get cached bytecode, as after an install. The first warm-up writes it.
    environment = os.environ | {"PYTHONPYCACHEPREFIX": str(matrix.with_name("bytecode"))}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    run = partial(subprocess.run, check=True, capture_output=True, env=environment, cwd=ROOT)
    samples, features, k = SHAPES[name]
    command = ["-m", "pyfuthark", "pca", str(matrix), "-k", str(k), "-o"]
    script = ["-m", "benchmarks.command_peer", str(matrix), str(k), str(scratch)]
    contenders = {
        "pyfuthark pca": partial(run, [sys.executable, *command, scratch / "ours"]),
        "the script": partial(run, [sys.executable, *script]),
    }
    if earlier:
        arguments = [earlier / ".venv/bin/python", *command, scratch / "earlier"]
        contenders["the earlier checkout"] = partial(run, arguments, cwd=earlier)
    most, rounds = WORKLOADS[name]
    if rounds:
        seconds = race(contenders, rounds)
    else:
        seconds = {who: timeit(contender, number=1) for who, contender in contenders.items()}
    _check_agreement(scratch / "ours" / "scores.tsv", scratch / "scores.tsv")

    print(f"{name}: {samples:,} x {features:,}, k = {k}, {matrix.stat().st_size / 1e6:,.0f} MB")
    for contender, taken in seconds.items():
        print(f"  {contender:<22}{taken:6.2f} s")
    judge("ours over the script", seconds["pyfuthark pca"] / seconds["the script"], most=most)


def _check_agreement(*paths: Path) -> None:
    """The race is fair only if both found the same scores, up to sign."""
    ours, theirs = (abs(pl.read_csv(path, separator="\t")[:, 1:].to_numpy()) for path in paths)
    np.testing.assert_allclose(ours, theirs, atol=1e-6 * theirs.max())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(WORKLOADS))
    parser.add_argument("--against", type=Path, help="a checkout with its own .venv")
    parser.add_argument(
        "--files", type=Path, help="keep the matrices and bytecode here for the next run"
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(WORKLOADS):
        parser.error(f"no such workload: {', '.join(unknown)}")
    with tempfile.TemporaryDirectory() as directory:
        for name in arguments.names:
            matrix = file_of(name, Path(arguments.files or directory).absolute())
            compare(
                name, matrix, arguments.against and arguments.against.absolute(), Path(directory)
            )


if __name__ == "__main__":
    main()
