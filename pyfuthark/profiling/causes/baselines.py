"""Time that shows only against another run: on one thread, or compiled by `futhark c`."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from pyfuthark.profiling.causes.evidence import (
    FEWEST_SAMPLES,
    Evidence,
    Loss,
    family,
    ticks_under,
)
from pyfuthark.profiling.causes.scheduling import UNFUSE_SCAN
from pyfuthark.profiling.frames import Frames
from pyfuthark.support.wording import counted, duration

# Shared caches and lower clock speeds make a healthy task's work grow by up to a third.
LEAST_INFLATION = 1.5
# A scan whose elements cost more than this has a map fused into it.
COSTLY_ELEMENT_NS = 20
# A race that is closer than this is a tie.
TIE = 1.05

_ATOMICS = (
    "The threads update the same memory atomically, and wait for each other.",
    "Let each thread add to memory of its own: map over 64 blocks of the input, work out each"
    " block's result (for a gradient, with `vjp` inside that map), and add the results up.",
)
_SHARED_BINS = (
    "The threads share one histogram, since its bins times the threads outnumber the values, and"
    " wait for each other's atomic updates.",
    "Give the histogram only the bins that are used, so that each thread gets a copy of its own.",
)
_FUSE = "Store fewer large arrays: let the map or reduce that reads one compute its elements."
_EXPLANATIONS = {
    "atomic": _ATOMICS,
    "page_fault": (
        "The growth is in page faults: the threads touch fresh memory.",
        f"{_FUSE} In place of a reduce of arrays, map a reduce over the columns.",
    ),
    "allocation": (
        "The growth is in the allocator.",
        "Make each array once, at its full size, and update it in place with `with`.",
    ),
    "memory": (
        "The growth is not in atomics, page faults or the allocator, which leaves shared caches"
        " and memory bandwidth.",
        _FUSE,
    ),
    "unknown": (
        "It has no atomic updates. There are too few samples to tell page faults from shared"
        " caches and memory bandwidth.",
        _FUSE,
    ),
    "scan": (
        "On several threads, a scan computes most elements twice, with the map fused into it"
        " (unless that has a loop).",
        UNFUSE_SCAN,
    ),
}


def baseline_losses(evidence: Evidence) -> Iterator[Loss]:
    frames = evidence.frames
    if frames.baseline is not None:
        tasks = evidence.tasks
        grown = (tasks["inflation"] >= LEAST_INFLATION) & (tasks["kind"] != "copy")
        for task in tasks[grown].itertuples():
            yield from _contention(evidence, frames.baseline, task)
    for race in frames.sequential.itertuples():
        yield from _slower_than_sequential(frames, race)


def _contention(evidence: Evidence, baseline: Frames, task: Any) -> Iterator[Loss]:
    ticks = ticks_under(evidence.frames, task.program, task.task)
    reason = _reason(evidence.frames, baseline, task, ticks)
    if reason is None:
        return
    why, advice = _EXPLANATIONS[reason]
    lost_ns = task.inclusive_ns - task.baseline_ns
    if reason == "atomic":
        why, advice = _SHARED_BINS if task.kind == "seghist" else _ATOMICS
        # Atomic updates are slow on one thread too, and the cure saves most of that.
        lost_ns = max(lost_ns, task.inclusive_ns * _shares(ticks).get("atomic", 0))
    seen = (
        f"Its work is {task.inflation:.1f} times as much on {task.threads} threads as on one:"
        f" {duration(task.inclusive_ns)} against {duration(task.baseline_ns)}"
        f"{evidence.in_calls(task.group)}. {why}"
    )
    yield evidence.at_task("contention", task, lost_ns / task.threads, seen, advice)


def _reason(frames: Frames, baseline: Frames, task: Any, ticks: pd.DataFrame) -> str | None:
    """Why a task's work grew, or None if that is to be expected or has no known cure."""
    if task.kind == "segscan":
        # A scan in parts passes over its input twice.
        costly = task.baseline_ns > COSTLY_ELEMENT_NS * task.iterations
        return "scan" if "block" in task.traits and costly else None
    counters = frames.counters[frames.counters["group"] == task.group]
    ran = counters[counters["task"].isin(family(frames, task.program, task.task))]
    sampled = ticks["samples"].sum() >= FEWEST_SAMPLES
    if sampled:
        now, before = _shares(ticks), _shares(ticks_under(baseline, task.program, task.task))
        for activity in ("atomic", "page_fault", "allocation"):
            grown = now.get(activity, 0) * task.inflation - before.get(activity, 0)
            if grown >= (task.inflation - 1) / 2:
                return activity
    shares_bins = ran["name"].str.contains("atomic").any()
    has_atomics = shares_bins if task.kind == "seghist" else task.traits.get("atomics")
    if has_atomics and (not sampled or _shares(ticks).get("atomic", 0) >= 0.1):
        return "atomic"
    # A nested version is other code than one thread runs, and small tasks have their own finding.
    if (ran["level"] == "nested_task").any() or task.fine_runs > task.total_runs / 2:
        return None
    return "memory" if sampled else "unknown"


def _shares(ticks: pd.DataFrame) -> dict[Any, float]:
    """Each activity's share of the samples."""
    shares = ticks.groupby("activity")["samples"].sum() / max(ticks["samples"].sum(), 1)
    return shares.to_dict()


def _slower_than_sequential(frames: Frames, race: Any) -> Iterator[Loss]:
    if race.multicore_ns <= TIE * race.wall_ns:
        return
    calls = frames.calls
    calls = calls[(calls["program"] == race.program) & (calls["entry"] == race.entry)]
    seen = (
        f"Compiled by `futhark c`, a call of {race.entry} takes {duration(race.wall_ns)}. Here it"
        f" takes {duration(race.multicore_ns)} on {counted(calls['threads'].max(), 'thread')},"
        " when it is not recorded."
    )
    advice = "For inputs like this one, compile the program with `futhark c`."
    lost_ns = int(calls["wall_ns"].sum() * (1 - race.wall_ns / race.multicore_ns))
    loss = Loss("slower_than_sequential", "", "", lost_ns, advice, race.program, seen, race.entry)
    yield loss._replace(group=calls["group"].iloc[0])
