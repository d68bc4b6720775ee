"""From file to results against a script, and how reading grows with the file.

python -m benchmarks.files [MATRIX.tsv.gz]
"""

import gzip
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import pyfuthark as pf
from benchmarks.timing import judge, race
from pyfuthark.matrices.simulated import simulated_matrix

LEUKAEMIA = Path(__file__).parents[2] / "shared" / "data" / "all" / "matrix.tsv.gz"
PEER = Path(__file__).with_name("files_peer.py")

MOST_OF_THE_PEER = 0.5
MOST_GROWTH = 12


def whole_process(matrix: Path, scratch: Path) -> None:
    # Both get cached bytecode, as after an install. The warm-up round writes it.
    environment = os.environ | {"PYTHONPYCACHEPREFIX": str(scratch / "bytecode")}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    run = partial(subprocess.run, check=True, capture_output=True, env=environment)
    ours = [sys.executable, "-m", "pyfuthark", "pca", matrix, "-k", "5", "-o", scratch / "out"]
    theirs = [sys.executable, PEER, matrix, scratch]
    seconds = race({"ours": partial(run, ours), "peer": partial(run, theirs)}, rounds=5)
    ratio = seconds["ours"] / seconds["peer"]
    print(f"  pyfuthark pca, with model and report  {seconds['ours']:6.2f} s")
    print(f"  pandas, qnorm and scikit-learn        {seconds['peer']:6.2f} s")
    judge("ours over theirs", ratio, most=MOST_OF_THE_PEER)


def growth(matrix: Path, scratch: Path) -> None:
    """Read the file, and the same with ten times the features and ten times the samples."""
    header, *rows = gzip.decompress(matrix.read_bytes()).decode().splitlines()
    corner, *samples = header.split("\t")
    more_samples = "\t".join([corner, *(f"{n}_{name}" for n in range(10) for name in samples)])
    files = {
        "the file": [header, *rows],
        "10 times the features": [header, *(f"{n}_{row}" for n in range(10) for row in rows)],
        "10 times the samples": [more_samples, *(row + row[row.find("\t") :] * 9 for row in rows)],
    }
    readers = {}
    for name, lines in files.items():
        path = scratch / f"{name}.tsv"
        path.write_text("\n".join(lines), encoding="utf-8")
        readers[name] = partial(pf.read_matrix, path)
    seconds = race(readers)
    for name, taken in seconds.items():
        print(f"  read_matrix, {name:<24} {taken:6.2f} s")
    judge("growth", max(seconds.values()) / seconds["the file"], most=MOST_GROWTH)


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        scratch = Path(directory)
        matrix = Path(sys.argv[1]) if len(sys.argv) > 1 else LEUKAEMIA
        if matrix == LEUKAEMIA and not matrix.exists():
            matrix = scratch / "simulated.tsv.gz"
            simulated_matrix(128, 12_625).T.to_csv(matrix, sep="\t", float_format="%.3f")
        print(f"From file to results, whole process: {matrix}")
        whole_process(matrix, scratch)
        print("Reading, uncompressed")
        growth(matrix, scratch)


if __name__ == "__main__":
    main()
