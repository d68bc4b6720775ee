"""Reading a text file against Polars and an earlier release, and a folder against pandas.

python -m benchmarks.files [--against CHECKOUT] [DIRECTORY]

CHECKOUT is a copy of the earlier release. The files are written to DIRECTORY, unless they are
there already.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

from benchmarks.timing import judge, race
from benchmarks.workloads import workload
from pyfuthark.io.reading import read_matrix

WORKLOADS = ("cohort", "methyl")
MOST_OF_POLARS, MOST_OF_PANDAS = 2, 2
MOST_OF_EARLIER_TIME, MOST_OF_EARLIER_MEMORY = 1.1, 1.3
FILES, GENES = 2000, 2000
ROUNDS = 5

# Run in a fresh process: the bytes that a first read adds at its peak, and the seconds and CPU
# seconds of a second. A virtual machine's cost for untouched memory swamps the first one's time.
_MEASURE = """
import sys, time
from pyfuthark.io.reading import read_matrix
def status(field):
    return 1024 * int(open("/proc/self/status").read().split(field + ":")[1].split()[0])
before = status("VmRSS")
read_matrix(sys.argv[1])
peak, began, used = status("VmHWM") - before, time.perf_counter(), time.process_time()
read_matrix(sys.argv[1])
print(time.perf_counter() - began, time.process_time() - used, peak)
"""


def file_of(name: str, directory: Path, missing: float = 0) -> Path:
    """The workload as text with a row for each feature, rounded to four decimals."""
    path = directory / f"{name}{'_na' if missing else ''}.tsv"
    if not path.exists():
        x = workload(name)[0].round(4)
        x[np.random.default_rng(0).random(x.shape) < missing] = np.nan
        samples = [f"S{number}" for number in range(len(x))]
        table = pl.DataFrame(x, samples, orient="col", nan_to_null=True).fill_nan(None)
        ids = pl.Series("feature", [f"G{number:08}" for number in range(x.shape[1])])
        table.insert_column(0, ids).write_csv(path, separator="\t", null_value="NA")
    return path


def measured(path: Path, checkout: Path) -> list[float]:
    environment = os.environ | {"PYTHONPATH": str(checkout)}
    command = [sys.executable, "-c", _MEASURE, str(path.absolute())]
    printed = subprocess.check_output(command, cwd=checkout, env=environment)
    return list(map(float, printed.split()))


def compare(path: Path, earlier: Path | None) -> None:
    checkouts = [Path(__file__).parent.parent, *filter(None, [earlier])]
    rounds = [[measured(path, checkout) for checkout in checkouts] for _ in range(ROUNDS)]
    best = np.min(rounds, axis=0)
    print(f"{path.stem}: {path.stat().st_size / 1e6:,.0f} MB of text")
    for name, (seconds, cpu, peak) in zip(("ours", "earlier"), best, strict=False):
        print(f"  {name:8}{seconds:6.2f} s, {cpu:.2f} s of CPU, {peak / 1e6:,.0f} MB at its peak")
    if earlier:
        seconds, cpu, peak = best[0] / best[1]
        judge("time over the earlier release's", seconds, most=MOST_OF_EARLIER_TIME)
        judge("CPU time over the earlier release's", cpu, most=MOST_OF_EARLIER_TIME)
        judge("memory over the earlier release's", peak, most=MOST_OF_EARLIER_MEMORY)
    else:
        polars = partial(pl.read_csv, path, separator="\t", null_values="NA")
        times = race({"ours": partial(read_matrix, path), "polars": polars})
        judge("time over Polars'", times["ours"] / times["polars"], most=MOST_OF_POLARS)


def compare_folder(folder: Path) -> None:
    if not folder.exists():
        folder.mkdir()
        for number, counts in enumerate(np.random.default_rng(0).poisson(50, (FILES, GENES))):
            rows = (f"G{gene}\t{count}\n" for gene, count in enumerate(counts))
            (folder / f"s{number}.counts.txt").write_text("".join(rows) + "__no_feature\t9\n")

    def with_pandas() -> pd.DataFrame:
        files = sorted(folder.iterdir())
        return pd.concat([pd.read_table(f, header=None, index_col=0) for f in files], axis=1)

    with warnings.catch_warnings(action="ignore"):
        times = race({"ours": partial(read_matrix, folder), "pandas": with_pandas}, rounds=2)
    print(
        f"{FILES:,} files of {GENES:,} genes: {times['ours']:.2f} s, pandas {times['pandas']:.2f}"
    )
    judge("time over pandas'", times["ours"] / times["pandas"], most=MOST_OF_PANDAS)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("directory", nargs="?", type=Path)
    parser.add_argument("--against", type=Path)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        directory = given.directory or Path(scratch)
        for name in WORKLOADS:
            for missing in (0, 0.1):
                compare(file_of(name, directory, missing), given.against)
        compare_folder(directory / "samples")


if __name__ == "__main__":
    main()
