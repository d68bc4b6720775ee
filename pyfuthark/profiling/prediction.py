"""Speed-up on threads that the machine need not have.

In a rehearsal, one thread runs the very parts that the scheduler would make for many, and the
probe times each. A loop would last as long as its longest part, or an even share of its work.
"""

from typing import NamedTuple

from pyfuthark.binding.recording.rows import Recording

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
