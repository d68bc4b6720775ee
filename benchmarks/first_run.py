"""A cold `make run`, against that of an earlier commit: a fresh clone, and an empty cache.

make bench BENCH=first_run ARGS=23e3ce0
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.timing import judge

ROOT = Path(__file__).parent.parent


def cold_run_seconds(commit: str) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        clone = Path(scratch, "clone")
        subprocess.run(["git", "clone", "--quiet", "--no-checkout", ROOT, clone], check=True)
        subprocess.run(["git", "checkout", "--quiet", "--detach", commit], cwd=clone, check=True)
        environment = os.environ | {"PYFUTHARK_CACHE": f"{scratch}/cache"}
        began = time.perf_counter()
        subprocess.run(["make", "run"], cwd=clone, env=environment, check=True, capture_output=True)
        return time.perf_counter() - began


def main(earlier: str) -> None:
    seconds = {commit: cold_run_seconds(commit) for commit in (earlier, "HEAD")}
    print(", ".join(f"{commit}: {taken:.0f} s" for commit, taken in seconds.items()))
    judge(f"time as a share of {earlier}'s", seconds["HEAD"] / seconds[earlier], most=0.6)


if __name__ == "__main__":
    main(sys.argv[1] if sys.argv[1:] else "23e3ce0")
