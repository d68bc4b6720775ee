"""Drive every path of the probe in a built counted.fut. test_probe.py runs it under sanitizers."""

import contextlib
import itertools
import sys
from pathlib import Path

import numpy as np

from pyfuthark import FutharkError
from pyfuthark.binding.library import open_library
from pyfuthark.binding.program import Program
from pyfuthark.binding.recording import recorder as recording
from pyfuthark.toolchain.artifact import open_build

library = open_library(open_build(Path(sys.argv[1])))
recording.MAX_CALLS, recording.MAX_TASK_TIMES = 15, 50

for threads, split, rehearsed in [*itertools.product([1, 3], [None, 2000], [0]), (1, None, 32)]:
    for recorder in [contextlib.nullcontext(), recording.Recorder(100, rehearsed, sampling=True)]:
        with Program(library, threads, split) as program, recorder:
            for size in [6000, 0, 2]:
                xs = np.arange(size)
                assert program.summed(xs) == xs.sum()
                assert (program.scanned(xs) == xs.cumsum()).all()
                program.centred(xs.reshape(1, size))
                program.centred(xs.reshape(2, size // 2))
                program.flipped(xs.reshape(2, size // 2))
                program.binned(10, xs % 10)
                program.halved(xs)
                program.repeated(20, xs)
                with contextlib.suppress(FutharkError):
                    program.gathered(xs, xs + 1)

# Long enough for signals to land in libc, the allocator and page faults, and to be unwound.
with Program(library, 2) as program, recording.Recorder(100, sampling=True) as recorder:
    while recorder.snapshot().tables["ticks"]["samples"].sum() < 150:
        program.repeated(2000, np.arange(3000))
        program.flipped(np.ones((1000, 1000), np.int64))
