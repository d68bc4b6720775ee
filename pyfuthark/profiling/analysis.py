"""Everything that follows from one recording."""

import dataclasses

import pandas as pd

from pyfuthark.binding.recording.rows import Recording
from pyfuthark.profiling import tables
from pyfuthark.profiling.data import ProfileData
from pyfuthark.profiling.findings import findings_table
from pyfuthark.profiling.frames import Frames, frames_of, published
from pyfuthark.profiling.inflation import baselines_table
from pyfuthark.profiling.lines import lines_table, samples_table
from pyfuthark.profiling.notes import dropped_events, notes_on
from pyfuthark.profiling.serial import serial_stretches, serial_table
from pyfuthark.profiling.stacks import functions_table, stacks_table

_OF_A_DATASET = (
    *("counters", "tasks", "events", "calls", "breakdown", "serial", "lines", "findings"),
    *("samples", "stacks", "functions", "baselines", "loops"),
)


def analyse(recording: Recording) -> ProfileData:
    """Data sets are analysed one by one, and their tables put end to end."""
    names = dict.fromkeys(group.dataset for group in recording.groups)
    whole = frames_of(recording)
    if not any(names):
        return _analysed(whole, recording)
    parts = {name: _analysed(frames_of(recording, name), recording) for name in names}
    first = next(iter(parts.values()))
    return dataclasses.replace(
        first,
        **{table: _joined(table, parts) for table in _OF_A_DATASET},  # type: ignore[arg-type]
        dropped_events=dropped_events(whole),
        notes=[*notes_on(whole, first.programs), *recording.notes],
        datasets=parts,
    )


def _joined(table: str, parts: dict[str, ProfileData]) -> pd.DataFrame:
    pieces = [getattr(part, table).assign(dataset=name) for name, part in parts.items()]
    joined: pd.DataFrame = pd.concat([piece for piece in pieces if len(piece)] or pieces[:1])
    if "call" in joined:
        joined = joined.sort_values("call", kind="stable")
    return published(joined, optional=("dataset",))


def _analysed(frames: Frames, recording: Recording) -> ProfileData:
    tasks = tables.tasks_table(frames)
    stretches = serial_stretches(frames)
    stacks = stacks_table(frames)
    programs = tables.programs_table(recording)
    has_workers = any(group.worker for group in recording.groups)

    def by_worker(table: pd.DataFrame, optional: tuple[str, ...] = ()) -> pd.DataFrame:
        return published(table if has_workers else table.drop(columns="worker"), optional)

    return ProfileData(
        counters=by_worker(tables.counters_table(frames)),
        tasks=by_worker(tasks),
        events=by_worker(tables.events_table(frames)),
        calls=by_worker(tables.calls_table(frames)),
        breakdown=by_worker(tables.breakdown_table(frames.calls)),
        serial=by_worker(serial_table(stretches)),
        lines=published(lines_table(tasks, stretches, frames)),
        findings=published(findings_table(frames, stretches), optional=("task",)),
        programs=programs,
        sources=frames.sources,
        dropped_events=dropped_events(frames),
        notes=[*notes_on(frames, programs), *recording.notes],
        scaling=None,
        samples=by_worker(samples_table(frames), optional=("task",)),
        stacks=published(stacks, optional=("task",)),
        functions=published(functions_table(stacks, frames.sources)),
        baselines=published(baselines_table(frames)),
        loops=published(tables.loops_table(frames)),
    )
