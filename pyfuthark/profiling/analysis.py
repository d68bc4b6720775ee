"""Everything that follows from one recording."""

import pandas as pd

from pyfuthark.binding.recording_rows import Recording
from pyfuthark.profiling import tables
from pyfuthark.profiling.data import ProfileData
from pyfuthark.profiling.findings import findings_table
from pyfuthark.profiling.frames import frames_of, published
from pyfuthark.profiling.lines import lines_table
from pyfuthark.profiling.notes import dropped_events, notes_on
from pyfuthark.profiling.serial import serial_stretches, serial_table


def analyse(recording: Recording) -> ProfileData:
    frames = frames_of(recording)
    tasks = tables.tasks_table(frames)
    stretches = serial_stretches(frames)
    programs = tables.programs_table(recording)
    has_workers = any(sheet.worker for sheet in recording.sheets)

    def by_worker(table: pd.DataFrame) -> pd.DataFrame:
        return published(table if has_workers else table.drop(columns="worker"))

    return ProfileData(
        counters=by_worker(tables.counters_table(frames)),
        tasks=by_worker(tasks),
        events=by_worker(tables.events_table(frames)),
        calls=by_worker(tables.calls_table(frames)),
        breakdown=by_worker(tables.breakdown_table(frames.calls)),
        serial=by_worker(serial_table(stretches)),
        lines=published(lines_table(tasks, stretches, frames.sources)),
        findings=published(findings_table(frames, stretches), optional=("task",)),
        programs=programs,
        sources=frames.sources,
        dropped_events=dropped_events(frames),
        notes=list(notes_on(frames, programs)),
        scaling=None,
    )
