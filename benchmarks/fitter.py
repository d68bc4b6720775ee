"""A process that fits one matrix on request, with whichever pyfuthark it imports.

python fitter.py FILE.npy K prints the first fit's peak memory, then fits for each line of input.
It uses only what every release has, so that `speed` can race an earlier checkout.
"""

import ctypes
import sys
from pathlib import Path

import numpy as np

import pyfuthark as pf
from benchmarks.timing import status_bytes


def main(file: str, k: int) -> None:
    x = np.load(file)
    pf.pca(x[:10, :20])
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # restarts the peak
    before = status_bytes("VmRSS")
    pf.pca(x, k)
    print(status_bytes("VmHWM") - before, flush=True)
    for _ in sys.stdin:
        pf.pca(x, k)
        print(flush=True)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
