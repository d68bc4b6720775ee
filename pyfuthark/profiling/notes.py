"""What a reader must know before trusting a profile."""

from collections.abc import Iterator

import pandas as pd

from pyfuthark.profiling.frames import Frames
from pyfuthark.toolchain.compilers.versions import is_before

BUSY_SHARE = 0.1


def dropped_events(frames: Frames) -> int:
    chunks = frames.counters[frames.counters["level"] == "parloop"]["runs"].sum()
    return int(chunks) - len(frames.events)


def notes_on(frames: Frames, programs: pd.DataFrame) -> Iterator[str]:
    calls, counters = frames.calls, frames.counters
    if calls.empty:
        yield (
            "The profile is empty: no Futhark entry point was called while it recorded. It sees"
            " only the thread or asyncio task that opened it, and only programs that pyfuthark"
            " calls."
        )
        return
    if counters.empty:
        yield (
            "The profile has no tasks: the calls ran only sequential code. The compiler makes tasks"
            " of map, reduce, scan, hist and copies, but not of loops, iota or replicate."
        )
    if failed := calls["failed"].sum():
        yield f"{failed:,} of {calls['count'].sum():,} calls failed, and count up to the failure."
    if dropped := dropped_events(frames):
        yield (
            f"Events were thinned: the first {len(frames.events):,} chunks were kept and"
            f" {dropped:,} dropped (see max_events). Every other table counts all of them."
        )
    if summed := calls.loc[calls["count"] > 1, "count"].sum():
        yield f"The last {summed:,} calls are summed, in one row for each entry point."
    yield from _on_the_machine(frames, programs)
    for program, version in programs[["program", "futhark_version"]].to_numpy():
        if is_before(version, "0.25.32") and (calls["program"] == program).any():
            yield (
                f"Futhark {version} gave no source locations for {program}, so neither tasks nor"
                " samples have lines; 0.25.32 and later do."
            )


def _on_the_machine(frames: Frames, programs: pd.DataFrame) -> Iterator[str]:
    threads, cores = frames.calls["threads"].max(), programs["cores"].max()
    preempted_ns = frames.counters["preempted_ns"].sum() + frames.gaps["preempted_ns"].sum()
    work_ns = frames.calls["work_ns"].sum() + frames.calls["own_ns"].sum()
    if threads > cores:
        yield f"{threads} threads shared {cores} cores, so times include waiting for a core."
    elif preempted_ns > BUSY_SHARE * work_ns:
        yield (
            f"The machine was busy: threads were off their cores for {preempted_ns / work_ns:.0%}"
            " of their work. The findings allow for that; the other tables show it as measured."
        )
