"""The raw form of a recording: arrays of integers, and what is needed to read them."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from pyfuthark.toolchain.runtime.sites import Site

if TYPE_CHECKING:  # opening a built program needs none of the rewrites
    from pyfuthark.toolchain.runtime.slow_loops import SlowLoop

Rows = NDArray[np.void]


def _integers(names: str) -> np.dtype[np.void]:
    return np.dtype([(name, np.int64) for name in names.split()])


# The structs of toolchain/runtime/probe/rows.h, which says what the fields mean.
COUNTER = _integers(
    "runs iterations runtime_ns total_runs total_iterations total_ns work_ns preempted_ns"
    " static_runs dynamic_runs sequential_runs page_faults"
)
LOSS = _integers(
    "scheduler_time_ns scheduler_iterations serial_ns ideal_ns launches uneven_ns"
    " starved_ns starved_runs starved_iterations fine_ns fine_runs"
)
GAP = _integers("after runs wall_ns preempted_ns")
CALL = _integers(
    "group count failed start_ns wall_ns peak_bytes own_ns work_ns imbalance_ns iterations"
    " binding_ns arguments_ns caller"
)
EVENT = _integers("call site thread depth start_ns end_ns start stop")
TASK_TIME = _integers("call site wall_ns")
OUTER_LOOP = _integers("call site start_ns end_ns")
ALLOCATED = _integers("allocations allocated_bytes peak_bytes origin callers")
TALLY = _integers("key samples")
GAPS_PER_SITE = 8
CALLED_ORIGINS = 256
SPARE_ORIGINS = 2
TALLIES = 32768
PARENT_BITS = 16
STACK_BITS = 22
ACTIVITY_BITS = 3

# Tables that are sums, and the fields that say what a row is the sum for.
KEYS = {
    "counters": ["group", "site", "thread"],
    "losses": ["group", "site"],
    "gaps": ["group", "site", "after"],
    "ticks": ["group", "site", "after", "stack", "activity"],
    "allocations": ["group", "stack"],
}
DTYPES = {
    "counters": np.dtype(_integers("group thread site").descr + COUNTER.descr),
    "losses": np.dtype(_integers("group site").descr + LOSS.descr),
    "gaps": np.dtype(_integers("group site").descr + GAP.descr),
    # Tallies, unpacked. In serial code between tasks, `after` is the task before it; else -1.
    "ticks": _integers("group site after stack activity samples sampled_ns"),
    # `peak_bytes` is the stack's part of the group's `highest_peak`.
    "allocations": _integers("group stack highest_peak allocations allocated_bytes peak_bytes"),
    "calls": CALL,
    "events": EVENT,
    "loops": OUTER_LOOP,
    "task_times": TASK_TIME,
}
PLACES = {"ticks": "stack", "allocations": "stack", "calls": "caller"}  # see `Recording.places`


@dataclass(frozen=True)
class ProgramFacts:
    """One build of a program, and the machine that ran it."""

    name: str
    digest: str
    sites: list[Site]
    sources: dict[str, str]
    futhark_version: str
    c_compiler: str
    flags: list[str]
    cpu_level: str
    cpu: str
    cores: int
    slow_loops: list["SlowLoop"] = field(default_factory=list)


@dataclass(frozen=True)
class CallGroup:
    """What the calls whose counters are added up together have in common."""

    program: int
    entry: str
    threads: int
    split: int  # 0 if tasks were not split
    worker: str  # empty for this process
    spin: bool = False
    sampled: bool = False
    dataset: str = ""


@dataclass(frozen=True)
class SequentialTime:
    """How long one call takes when the program is compiled by `futhark c`."""

    program: int
    entry: str
    dataset: str
    wall_ns: int
    multicore_ns: int  # our own call, raced beside it and not recorded


@dataclass(frozen=True)
class Recording:
    """What the probe measured. A `group` or a `call` field is a position in that list or table."""

    began_unix_ns: int
    programs: list[ProgramFacts] = field(default_factory=list)
    groups: list[CallGroup] = field(default_factory=list)
    tables: dict[str, Rows] = field(
        default_factory=lambda: {name: np.zeros(0, dtype) for name, dtype in DTYPES.items()}
    )
    # What a `stack` or a `caller` is a position in: Futhark's stacks and Python's lines.
    places: list[str] = field(default_factory=lambda: [""])
    errors: dict[int, str] = field(default_factory=dict)  # by call
    notes: list[str] = field(default_factory=list)  # on what could not be measured
    baseline: "Recording | None" = None  # the same calls on one thread
    sequential: list[SequentialTime] = field(default_factory=list)


def summed(table: str, parts: list[Rows]) -> Rows:
    """Join parts of one of the tables in `KEYS`, adding up the rows that have the same key."""
    rows = np.concatenate([np.zeros(0, DTYPES[table]), *parts])
    _, first, places = np.unique(rows[KEYS[table]], return_index=True, return_inverse=True)
    if table == "allocations":
        highest = np.zeros(rows["group"].max(initial=0) + 1, np.int64)
        np.maximum.at(highest, rows["group"], rows["highest_peak"])
        rows["peak_bytes"] *= rows["highest_peak"] == highest[rows["group"]]
    result: Rows = rows[first]
    for name in set(rows.dtype.names or ()) - set(KEYS[table]):
        result[name] = 0
        (np.maximum if "peak" in name else np.add).at(result[name], places, rows[name])
    return result
