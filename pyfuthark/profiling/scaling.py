"""`pf.scaling`: measured and predicted speed-up over thread counts.

In a rehearsal, one thread runs the very parts that the scheduler would make for many, and the
probe times each. A loop would last as long as its longest part, or an even share of its work.
"""

import statistics
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple

import pandas as pd

from pyfuthark.binding.context import thread_count
from pyfuthark.binding.program import Entry, context_of, reopened
from pyfuthark.binding.recording.recorder import Recordable, Recorder
from pyfuthark.binding.recording.rows import Recording
from pyfuthark.errors import notice
from pyfuthark.profiling.frames import typed_table
from pyfuthark.toolchain.cpu import usable_cores

CAVEAT = (
    "The prediction comes from the cost of each part of the iteration ranges, timed on one thread."
    " It leaves out memory bandwidth, shared caches and contention for locks and atomics."
)
# A prediction stands if some measured turn comes within this factor of it.
AGREEMENT = 1.25
_USUAL_THREADS = (1, 2, 4, 8, 16, 32)
_REHEARSALS = 3
_TYPES = {"threads": "int64", "wall_ns": "Int64"} | dict.fromkeys(
    ["speedup", "speedup_low", "speedup_high", "predicted_speedup"], "float64"
)

# What the scheduler itself reckons that a launch costs: its `kappa`.
LAUNCH_NS = 5100


class Rehearsal(NamedTuple):
    work_ns: int
    wall_ns: int  # on the rehearsed number of threads


def rehearsal_of(recording: Recording) -> Rehearsal:
    tables = recording.tables
    calls, losses = tables["calls"], tables["losses"]
    serial_ns = calls["own_ns"].sum() - tables["gaps"]["preempted_ns"].sum()
    parallel_ns = calls["work_ns"].sum() - tables["counters"]["preempted_ns"].sum()
    loops_ns = losses["ideal_ns"].sum() + LAUNCH_NS * losses["launches"].sum()
    return Rehearsal(int(serial_ns + parallel_ns), int(serial_ns + loops_ns))


def predicted_speedup(on_one: list[Rehearsal], on_many: list[Rehearsal]) -> float:
    """From repeated rehearsals of one thread and of many. Noise only adds, so the best counts."""
    # More threads can mean more work, as in a scan's last stage, but less is only noise.
    work_ns = min(rehearsal.work_ns for rehearsal in on_one + on_many)
    return work_ns / max(min(rehearsal.wall_ns for rehearsal in on_many), 1)


def scaling(
    entry: Entry, *arguments: Any, threads: Iterable[int] | None = None, repeats: int = 5
) -> pd.DataFrame:
    """How much faster `entry(*arguments)` runs on each number of threads than on one.

    Counts that the machine has are measured, taking turns `repeats` times. Every count is
    predicted, from calls on one thread; the prediction leaves out memory bandwidth. If the
    measurements refute it, the counts that were not measured get none.
    """
    if not isinstance(entry, Entry):
        raise TypeError(f"scaling needs an entry point, such as program.main, not {entry!r}")
    if repeats < 1:
        raise ValueError(f"repeats must be at least 1, not {repeats}")
    counts = _counts(threads)
    cores = usable_cores()
    # A prediction beyond the machine is put to the test on all of its cores.
    tried = sorted({1, *counts, min(counts[-1], cores)})
    walls: dict[int, list[int]] = {n: [] for n in tried if n <= cores}
    rehearsals: dict[int, list[Rehearsal]] = {n: [] for n in tried}

    with ExitStack() as opened:

        def entry_on(threads: int, split: int | None) -> Callable[[], object]:
            program = opened.enter_context(reopened(entry.program, threads, split))
            call = lambda: program[entry.name](*arguments)  # noqa: E731
            timed_ns(call)  # warms the memory, and teaches the scheduler what tasks cost
            return call

        # Splitting can only cost a single thread time, which would flatter the others.
        split = context_of(entry.program).split
        calls = {n: entry_on(n, split if n > 1 else None) for n in walls}
        stage = entry_on(1, split) if split else calls[1]
        try:
            for turn in range(repeats):
                timed = {n: timed_ns(call) for n, call in calls.items()}
                for n, wall_ns in timed.items():
                    walls[n].append(wall_ns)
                for n in rehearsals if turn < _REHEARSALS else ():
                    rehearsals[n].append(_rehearse(stage if n > 1 else calls[1], n))
        except KeyboardInterrupt:
            if not all(rehearsals.values()):
                raise
            notice(f"interrupted: the speed-ups are from {len(walls[1])} of {repeats} repeats")
    table = scaling_table([_row(n, walls, rehearsals) for n in tried])
    refuting = _refuting(table).tail(1)
    if len(refuting):
        table["predicted_speedup"] = table["predicted_speedup"].where(table["speedup"].notna())
    # The count that refutes the prediction is shown even if it was not asked for.
    shown = table["threads"].isin([*counts, *refuting["threads"]])
    return scaling_table(table[shown].to_dict("records"))


def scaling_table(rows: Sequence[Mapping[Any, Any]]) -> pd.DataFrame:
    table = typed_table(rows, _TYPES)
    table.attrs["note"] = scaling_note(table)
    return table


def scaling_note(table: pd.DataFrame) -> str:
    """How far a sweep's prediction can be trusted."""
    for row in _refuting(table).tail(1).itertuples():
        return (
            f"On {row.threads} threads the measured speed-up, {row.speedup:.2f}, refutes the"
            f" predicted {row.predicted_speedup:.2f}, so none is given for more threads. The"
            " prediction leaves out memory bandwidth and contention, which `pyfuthark profile` and"
            " pf.diagnose look for, and any other load on the machine."
        )
    return CAVEAT


def _refuting(table: pd.DataFrame) -> pd.DataFrame:
    predicted = table["predicted_speedup"]
    too_high = predicted > AGREEMENT * table["speedup_high"]
    return table[too_high | (AGREEMENT * predicted < table["speedup_low"])]


def _counts(threads: Iterable[int] | None) -> list[int]:
    if threads is None:
        return sorted({*_USUAL_THREADS, usable_cores()})
    if not isinstance(threads, Iterable):
        raise TypeError(f"threads must be a list of counts, such as [1, 2, 8], not {threads!r}")
    counts = sorted({thread_count(count) for count in threads})
    if not counts:
        raise ValueError("threads must hold at least one count")
    return counts


def _row(
    threads: int, walls: Mapping[int, list[int]], rehearsals: Mapping[int, list[Rehearsal]]
) -> dict[str, float]:
    predicted = predicted_speedup(rehearsals[1], rehearsals[threads]) if threads > 1 else 1.0
    row = {"threads": threads, "predicted_speedup": predicted}
    if threads in walls:
        median_ns = statistics.median(walls[threads])
        turns = [one / many for one, many in zip(walls[1], walls[threads], strict=True)]
        row["wall_ns"] = round(median_ns)
        row["speedup"] = statistics.median(walls[1]) / median_ns
        row["speedup_low"], row["speedup_high"] = min(turns), max(turns)
    return row


class _Stopwatch(Recorder):
    """Times a call without its conversions, without the probe, and out of any open profile."""

    wall_ns = 0

    def call(self, context: Recordable, entry: str, run: Callable[[], int]) -> int:
        began = time.perf_counter_ns()
        status = run()
        self.wall_ns = max(time.perf_counter_ns() - began, 1)
        return status


def timed_ns(call: Callable[[], object]) -> int:
    """The time of the one Futhark call that `call` makes."""
    with _Stopwatch(max_events=0) as stopwatch:
        call()
    return stopwatch.wall_ns


def _rehearse(call: Callable[[], object], threads: int) -> Rehearsal:
    with Recorder(max_events=0, rehearsed_threads=threads) as recorder:
        call()
    return rehearsal_of(recorder.snapshot())
