"""More samples for a short call, from further calls that count for nothing else."""

import dataclasses
import time
from collections.abc import Callable

import numpy as np

from pyfuthark.binding.recording.recorder import Recorder
from pyfuthark.binding.recording.rows import Recording
from pyfuthark.binding.recording.ticking import FASTEST_TICK_NS

ENOUGH_SAMPLES = 1000
LONGEST_S = 1.0


def repeats_of(call: Callable[[], object], samples: int) -> Recording | None:
    """A recording of further calls, unless the `samples` so far are enough.

    Their time is not reported, so they are sampled faster than its cost would otherwise allow.
    """
    if samples >= ENOUGH_SAMPLES:
        return None
    deadline = time.monotonic() + LONGEST_S
    with Recorder(max_events=0, sampling=True, tick_ns=FASTEST_TICK_NS) as recorder:
        call()
        while recorder.samples < ENOUGH_SAMPLES and time.monotonic() < deadline:
            call()
    return recorder.snapshot()


def with_samples_of(repeats: Recording, asked: Recording) -> Recording:
    """`asked`, with the samples of the same calls in `repeats`, scaled to its own calls' time."""
    places = {place: number for number, place in enumerate(asked.places)}
    renumbered = np.array([places.setdefault(place, len(places)) for place in repeats.places])
    known = {_identity(asked, group): group for group in range(len(asked.groups))}
    ticks = asked.tables["ticks"]
    for theirs in range(len(repeats.groups)):
        if (ours := known.get(_identity(repeats, theirs))) is None:
            continue
        rows = repeats.tables["ticks"][repeats.tables["ticks"]["group"] == theirs]
        own = ticks["group"] == ours
        if rows["samples"].sum() > ticks["samples"][own].sum():
            rows["sampled_ns"] = rows["samples"] * _busy_ns(asked, ours) // rows["samples"].sum()
            rows["group"], rows["stack"] = ours, renumbered[rows["stack"]]
            ticks = np.concatenate([ticks[~own], rows])
    return dataclasses.replace(asked, places=list(places), tables=asked.tables | {"ticks": ticks})


def _identity(recording: Recording, number: int) -> object:
    group = recording.groups[number]
    return recording.programs[group.program].digest, dataclasses.replace(group, program=0)


def _busy_ns(recording: Recording, group: int) -> int:
    """The time for which threads worked on their cores."""

    def total(table: str, column: str) -> int:
        rows = recording.tables[table]
        return int(rows[column][rows["group"] == group].sum())

    off_core = total("counters", "preempted_ns") + total("gaps", "preempted_ns")
    return max(total("calls", "work_ns") + total("calls", "own_ns") - off_core, 0)
