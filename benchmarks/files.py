"""Reading a text file against Polars: the time, and the peak memory.

python -m benchmarks.files [DIRECTORY]

The files are written to DIRECTORY, unless they are there already.
"""

import multiprocessing
import sys
import tempfile
from functools import partial
from pathlib import Path

import polars as pl

from benchmarks.timing import judge, race, status_bytes
from benchmarks.workloads import workload
from pyfuthark.io.reading import read_matrix

WORKLOADS = ("cohort", "methyl")
MOST_OF_POLARS = 2


def file_of(name: str, directory: Path) -> Path:
    """The workload as text with a row for each feature, rounded to four decimals."""
    path = directory / f"{name}.tsv"
    if not path.exists():
        x, _ = workload(name)
        table = pl.DataFrame(x.round(4), [f"S{number}" for number in range(len(x))], orient="col")
        ids = pl.Series("feature", [f"G{number:08}" for number in range(x.shape[1])])
        table.insert_column(0, ids).write_csv(path, separator="\t")
    return path


def peak_and_matrix(path: Path) -> tuple[int, int]:
    """In a fresh process: the bytes that reading adds at its peak, and the matrix's."""
    before = status_bytes("VmRSS")
    table = read_matrix(path)
    return status_bytes("VmHWM") - before, 8 * table.size


def compare(path: Path) -> None:
    polars = partial(pl.read_csv, path, separator="\t")
    seconds = race({"ours": partial(read_matrix, path), "polars": polars})
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        peak, matrix = pool.apply(peak_and_matrix, [path])
    text = path.stat().st_size
    print(f"{path.stem}: {text / 1e6:,.0f} MB of text, and a matrix of {matrix / 1e6:,.0f} MB")
    print(f"  read_matrix {seconds['ours']:6.2f} s, and {peak / 1e6:,.0f} MB at its peak")
    print(f"  Polars      {seconds['polars']:6.2f} s")
    judge("time over Polars'", seconds["ours"] / seconds["polars"], most=MOST_OF_POLARS)
    judge("peak over the text and twice the matrix", peak / (text + 2 * matrix), most=1)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        directory = Path(sys.argv[1] if len(sys.argv) > 1 else scratch)
        for name in WORKLOADS:
            compare(file_of(name, directory))


if __name__ == "__main__":
    main()
