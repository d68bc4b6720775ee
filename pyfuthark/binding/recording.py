"""Record the Futhark calls that a thread makes. The result is raw: see `profiling` for tables."""

import dataclasses
import functools
import operator
import platform
import re
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from pyfuthark.binding.recording_buffers import Log, SheetBuffers
from pyfuthark.binding.recording_rows import (
    CALL,
    DTYPES,
    KEYS,
    ProgramFacts,
    Recording,
    Rows,
    Sheet,
    summed,
)

if TYPE_CHECKING:
    from pyfuthark.binding.context import Context

MAX_EVENTS = 250_000
MAX_CALLS = 100_000
MAX_SAMPLES = 200_000


class _Active(threading.local):
    recorder: "Recorder | None" = None


_active = _Active()


def current() -> "Recorder | None":
    """The recorder that this thread's calls go through, if there is one."""
    return _active.recorder


class Recorder:
    """Records the calls that a thread makes inside a `with` block, in bounded memory.

    With `rehearsed_threads`, tasks are cut up as if there were that many threads.
    """

    def __init__(self, max_events: int = MAX_EVENTS, rehearsed_threads: int = 0) -> None:
        if operator.index(max_events) < 0:
            raise ValueError(f"max_events cannot be negative, but it is {max_events}")
        capacities = {"calls": MAX_CALLS, "events": max_events, "samples": MAX_SAMPLES}
        self._logs = {name: Log(DTYPES[name], size) for name, size in capacities.items()}
        self._rehearsed_threads = rehearsed_threads
        self._began_unix_ns = time.time_ns()
        self._origin_ns = time.clock_gettime_ns(time.CLOCK_MONOTONIC)
        self._programs: list[ProgramFacts] = []
        self._sheets: dict[Sheet, int] = {}
        self._buffers: dict[tuple[Any, ...], SheetBuffers] = {}
        self._absorbed = {name: np.zeros(0, DTYPES[name]) for name in KEYS}
        self._absorbed_surplus = np.zeros(0, CALL)
        self._outer: list[Recorder | None] = []

    def __enter__(self) -> Self:
        self._outer.append(_active.recorder)
        _active.recorder = self
        return self

    def __exit__(self, *exception: object) -> None:
        _active.recorder = self._outer.pop()

    def call(self, context: "Context", entry: str, run: Callable[[], int]) -> int:
        """Record `run()`, which calls `entry` and returns its status. Needs the context's lock."""
        lib = context.library.lib
        key = (context.library, entry, context.threads, context.split)
        buffers = self._buffers.get(key)
        if buffers is None:
            buffers = self._buffers[key] = self._new_buffers(context, entry)
        status = 1
        try:
            if lib.pf_probe_begin(context.pointer, buffers.struct):
                raise MemoryError("there is no memory left for the profiler")
            status = run()
        finally:
            lib.pf_probe_end(context.pointer, status)
        return status

    def absorb(self, recording: Recording, worker: str = "") -> None:
        """Add a recording that was made elsewhere, labelled with the worker that made it."""
        programs = [self._program_number(facts) for facts in recording.programs]
        relabelled = [
            dataclasses.replace(
                sheet, program=programs[sheet.program], worker=sheet.worker or worker
            )
            for sheet in recording.sheets
        ]
        sheets = np.array([self._sheet_number(sheet) for sheet in relabelled], np.int64)
        tables = {name: rows.copy() for name, rows in recording.tables.items()}
        for name in [*KEYS, "calls"]:
            tables[name]["sheet"] = sheets[tables[name]["sheet"]]
        for name in KEYS:
            self._absorbed[name] = summed(name, [self._absorbed[name], tables[name]])

        delay = recording.began_unix_ns - self._began_unix_ns
        tables["calls"]["start_ns"] += delay
        tables["events"]["start_ns"] += delay
        tables["events"]["end_ns"] += delay
        self._absorb_logs(tables)

    def snapshot(self) -> Recording:
        """A copy of what has been recorded so far."""
        live = [buffers.sums() for buffers in self._buffers.values()]
        tables = {name: log.rows() for name, log in self._logs.items()}
        for name in KEYS:
            tables[name] = summed(name, [self._absorbed[name], *(sums[name] for sums in live)])
        surplus = [self._absorbed_surplus, *(b.surplus for b in self._buffers.values())]
        tables["calls"] = np.concatenate([tables["calls"], _one_row_a_sheet(surplus)])
        return Recording(self._began_unix_ns, list(self._programs), list(self._sheets), tables)

    def _absorb_logs(self, tables: dict[str, Rows]) -> None:
        calls = self._logs["calls"]
        first, room = len(calls), calls.room
        calls.extend(tables["calls"])
        self._absorbed_surplus = _one_row_a_sheet([self._absorbed_surplus, tables["calls"][room:]])
        for name in ("events", "samples"):
            rows = tables[name][tables[name]["call"] < room]
            rows["call"] += first
            # A call with only some of its samples would seem to have skipped tasks.
            if name == "events" or len(rows) <= self._logs[name].room:
                self._logs[name].extend(rows)

    def _new_buffers(self, context: "Context", entry: str) -> SheetBuffers:
        facts = _facts(context.library.build)
        sheet = Sheet(self._program_number(facts), entry, context.threads, context.split or 0, "")
        number = self._sheet_number(sheet)
        buffers = SheetBuffers(
            context.library.ffi, number, context.threads, len(facts.sites), self._logs
        )
        buffers.struct.origin_ns = self._origin_ns
        buffers.struct.rehearsed_threads = self._rehearsed_threads
        return buffers

    def _program_number(self, facts: ProgramFacts) -> int:
        for number, known in enumerate(self._programs):
            if (known.name, known.digest) == (facts.name, facts.digest):
                return number
        self._programs.append(facts)
        return len(self._programs) - 1

    def _sheet_number(self, sheet: Sheet) -> int:
        return self._sheets.setdefault(sheet, len(self._sheets))


def _one_row_a_sheet(parts: list[Rows]) -> Rows:
    """Add up the calls of each sheet."""
    calls = np.concatenate(parts)
    calls = calls[calls["count"] > 0]
    sheets = np.unique(calls["sheet"])
    sums = np.zeros(len(sheets), CALL)
    combine = {"sheet": np.min, "start_ns": np.min, "peak_bytes": np.max}
    for row, sheet in enumerate(sheets):
        own = calls[calls["sheet"] == sheet]
        for name in CALL.names or ():
            sums[name][row] = combine.get(name, np.sum)(own[name])
    return sums


def _facts(build: Any) -> ProgramFacts:
    cpu, cores = _machine()
    return ProgramFacts(
        name=build.name,
        digest=build.sites["digest"],
        sites=build.sites["sites"],
        sources=dict(build.sources),
        futhark_version=str(build.futhark_version),
        c_compiler=str(build.c_compiler),
        flags=list(build.flags),
        cpu_level=str(build.cpu_level),
        cpu=cpu,
        cores=cores,
    )


@functools.cache
def _machine() -> tuple[str, int]:
    from pyfuthark.binding.context import usable_cores  # which imports this module

    cpuinfo = Path("/proc/cpuinfo")
    text = cpuinfo.read_text() if cpuinfo.exists() else ""
    model = re.search(r"^model name\s*: (.+)", text, re.MULTILINE)
    return model[1] if model else platform.machine(), usable_cores()
