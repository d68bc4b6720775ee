"""What a reader must know before trusting a profile."""

from collections.abc import Iterable, Iterator

import pandas as pd

from pyfuthark.profiling.frames import Frames
from pyfuthark.support.wording import listed
from pyfuthark.toolchain.compilers.versions import is_before

BUSY_SHARE = 0.1
# With fewer, a line's share is uncertain by 10 points either way.
FEW_SAMPLES = 100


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
        yield (
            f"{failed:,} of {calls['count'].sum():,} calls failed"
            f"{_on_datasets(calls.loc[calls['failed'] > 0, 'dataset'], calls)}, and count up to"
            " the failure."
        )
    if dropped := dropped_events(frames):
        yield (
            f"The timeline was thinned: it keeps the first chunks, and lacks {dropped:,} later ones"
            f"{_on_datasets(_with_dropped_events(frames), calls)}. Every other table counts them"
            " all. Record fewer calls or a smaller input to see a timeline's end."
        )
    if summed := calls.loc[calls["count"] > 1, "count"].sum():
        yield f"The last {summed:,} calls are summed, in one row for each entry point."
    yield from _on_the_samples(frames)
    yield from _on_the_machine(frames, programs)
    for program, version in programs[["program", "futhark_version"]].to_numpy():
        if is_before(version, "0.25.32") and (calls["program"] == program).any():
            yield (
                f"Futhark {version} gave no source locations for {program}, so neither tasks nor"
                " samples have lines; 0.25.32 and later do."
            )


def _on_datasets(names: Iterable[str], calls: pd.DataFrame) -> str:
    """Words that say which data sets are meant, if there are several."""
    return f" (on {listed(dict.fromkeys(names))})" if calls["dataset"].nunique() > 1 else ""


def _with_dropped_events(frames: Frames) -> Iterable[str]:
    chunks = frames.counters[frames.counters["level"] == "parloop"].groupby("dataset")["runs"].sum()
    kept = frames.events["call"].map(frames.calls["dataset"]).value_counts()
    return chunks.index[chunks > kept.reindex(chunks.index, fill_value=0)]


def _on_the_samples(frames: Frames) -> Iterator[str]:
    calls = frames.calls
    sampled = calls.loc[calls["sampled"] & (calls["failed"] == 0), "dataset"].unique()
    counts = frames.ticks.groupby("dataset")["samples"].sum().reindex(sampled, fill_value=0)
    if len(few := counts[counts < FEW_SAMPLES]):
        yield (
            f"There are too few samples to say where the time went: {few.sum():,}"
            f"{_on_datasets(few.index, calls)}. For more, use a larger input or repeat the call."
            " `pf.diagnose` and `pyfuthark profile PROGRAM.fut` repeat a short one themselves."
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
