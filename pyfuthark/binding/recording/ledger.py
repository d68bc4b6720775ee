"""What a recorder has gathered, in bounded memory, and how other recordings are added to it."""

import dataclasses
import time
from collections.abc import Iterable

import numpy as np

from pyfuthark.binding.recording.buffers import GroupBuffers, Log
from pyfuthark.binding.recording.rows import (
    CALL,
    DTYPES,
    KEYS,
    PLACES,
    CallGroup,
    ProgramFacts,
    Recording,
    Rows,
    summed,
)

MAX_ERRORS = 1000


class Ledger:
    def __init__(self, capacities: dict[str, int]) -> None:
        self.logs = {name: Log(DTYPES[name], size) for name, size in capacities.items()}
        self.notes: dict[str, None] = {}  # a set that keeps its order
        self.origin_ns = time.clock_gettime_ns(time.CLOCK_MONOTONIC)
        self._began_unix_ns = time.time_ns()
        self._programs: list[ProgramFacts] = []
        self._groups: dict[CallGroup, int] = {}
        self._places = {"": 0}
        self._errors: dict[int, str] = {}
        self._absorbed = {name: np.zeros(0, DTYPES[name]) for name in KEYS}
        self._absorbed_surplus = np.zeros(0, CALL)

    def program_number(self, facts: ProgramFacts) -> int:
        for number, known in enumerate(self._programs):
            if (known.name, known.digest) == (facts.name, facts.digest):
                return number
        self._programs.append(facts)
        return len(self._programs) - 1

    def group_number(self, group: CallGroup) -> int:
        return self._groups.setdefault(group, len(self._groups))

    def place_number(self, place: str) -> int:
        return self._places.setdefault(place, len(self._places))

    def add_error(self, call: int, message: str) -> None:
        if len(self._errors) < MAX_ERRORS:
            self._errors[call] = message

    def absorb(self, recording: Recording, worker: str, dataset: str) -> None:
        """`worker` and `dataset` go to the groups that have none."""
        programs = [self.program_number(facts) for facts in recording.programs]
        relabelled = [
            dataclasses.replace(
                group,
                program=programs[group.program],
                worker=group.worker or worker,
                dataset=group.dataset or dataset,
            )
            for group in recording.groups
        ]
        groups = np.array([self.group_number(group) for group in relabelled], np.int64)
        tables = {name: rows.copy() for name, rows in recording.tables.items()}
        for name in [*KEYS, "calls"]:
            tables[name]["group"] = groups[tables[name]["group"]]
        places = np.array([self.place_number(place) for place in recording.places], np.int64)
        for name, column in PLACES.items():
            tables[name][column] = places[tables[name][column]]
        for name in KEYS:
            self._absorbed[name] = summed(name, [self._absorbed[name], tables[name]])

        for rows in tables.values():
            for moment in {"start_ns", "end_ns"}.intersection(rows.dtype.names or ()):
                rows[moment] += recording.began_unix_ns - self._began_unix_ns
        self._absorb_logs(tables, recording.errors)
        self.notes |= dict.fromkeys(recording.notes)

    def snapshot(self, live: Iterable[GroupBuffers], lengths: dict[str, int]) -> Recording:
        """A copy of it all, with the sums in `live`, and no log longer than `lengths` says."""
        live = list(live)
        sums = [buffers.sums(self.place_number) for buffers in live]
        tables = {name: log.rows()[: lengths.get(name)] for name, log in self.logs.items()}
        for name in KEYS:
            tables[name] = summed(name, [self._absorbed[name], *(own[name] for own in sums)])
        surplus = [self._absorbed_surplus, *(buffers.surplus for buffers in live)]
        tables["calls"] = np.concatenate([tables["calls"], _one_row_a_group(surplus)])
        programs, groups = list(self._programs), list(self._groups)
        places, errors, notes = list(self._places), dict(self._errors), list(self.notes)
        return Recording(self._began_unix_ns, programs, groups, tables, places, errors, notes)

    def _absorb_logs(self, tables: dict[str, Rows], errors: dict[int, str]) -> None:
        calls = self.logs["calls"]
        first, room = len(calls), calls.room
        calls.extend(tables["calls"])
        self._absorbed_surplus = _one_row_a_group([self._absorbed_surplus, tables["calls"][room:]])
        for call, message in errors.items():
            if call < room:
                self.add_error(first + call, message)
        for name in ("loops", "events", "task_times"):
            rows = tables[name][tables[name]["call"] < room]
            rows["call"] += first
            # A call with only some of its tasks' times would seem to have skipped tasks.
            if name != "task_times" or len(rows) <= self.logs[name].room:
                self.logs[name].extend(rows)


def _one_row_a_group(parts: list[Rows]) -> Rows:
    """Add up the calls of each group."""
    calls = np.concatenate(parts)
    calls = calls[calls["count"] > 0]
    groups = np.unique(calls["group"])
    sums = np.zeros(len(groups), CALL)
    combine = {"group": np.min, "start_ns": np.min, "peak_bytes": np.max, "caller": np.min}
    for row, group in enumerate(groups):
        own = calls[calls["group"] == group]
        for name in CALL.names or ():
            sums[name][row] = combine.get(name, np.sum)(own[name])
    return sums
