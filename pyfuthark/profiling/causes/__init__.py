"""Estimate the wall time that each cause cost at each place, and say what would cure it.

The estimates rest on the cost of each part of a loop, not on which thread happened to run it,
and leave out the time that a thread was off its core. A busy machine therefore hardly moves them.
Each piece of advice has a program and its cured twin in examples/faults.fut.
"""

from collections.abc import Iterator

import pandas as pd

from pyfuthark.profiling.causes.baselines import baseline_losses
from pyfuthark.profiling.causes.copying import copying_losses
from pyfuthark.profiling.causes.evidence import Evidence, Loss
from pyfuthark.profiling.causes.one_thread import one_thread_losses
from pyfuthark.profiling.causes.scheduling import scheduling_losses
from pyfuthark.profiling.frames import Frames

__all__ = ["Loss", "losses_of"]


def losses_of(frames: Frames, stretches: pd.DataFrame) -> Iterator[Loss]:
    evidence = Evidence(frames)
    yield from scheduling_losses(evidence, stretches)
    yield from copying_losses(evidence, stretches)
    yield from one_thread_losses(evidence)
    yield from baseline_losses(evidence)
