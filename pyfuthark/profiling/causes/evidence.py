"""What every cause draws on: each task's sums, the samples taken in it, and words for both."""

from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

import pandas as pd

from pyfuthark.profiling.frames import Frames
from pyfuthark.profiling.inflation import inflation_table
from pyfuthark.profiling.placing import with_callers
from pyfuthark.profiling.stacks import entry_point
from pyfuthark.toolchain.locations import links, own_link, spans, stack_of

# Fewer samples than this say too little about where the time went.
FEWEST_SAMPLES = 10
# A line with less of a finding's samples gives way to the call that holds most of them.
_LEADING_SHARE = 1 / 3

# What a sample can catch a thread doing, besides computing.
ACTIVITIES = {
    "atomic": "atomic updates",
    "page_fault": "page faults",
    "allocation": "allocating",
    "copy": "copying",
    "library": "libm",
}


class Loss(NamedTuple):
    cause: str
    task: str
    location: str
    recoverable_ns: int
    advice: str
    program: str
    evidence: str
    place: str  # losses of one cause at one place are one finding
    hot_line: str = ""
    stack: str = ""  # the calls that lead to the line to look at, if that is not at `location`
    activity: str = ""  # what the samples caught that line doing
    group: int = -1  # the calls that it is a sum over
    after: str = ""  # the tasks on either side of serial code
    before: str = ""


class Evidence:
    def __init__(self, frames: Frames) -> None:
        self.frames = frames
        self.tasks = _tasks_by_group(frames)  # a row for each task on each group
        self._calls = frames.calls.groupby("group")["count"].sum().to_dict()

    def in_calls(self, *groups: int) -> str:
        """Words for the end of a sum, if it is over several calls."""
        calls = sum(self._calls.get(group, 0) for group in groups)
        return f" in {calls:,} calls" if calls > 1 else ""

    def at_task(self, cause: str, task: Any, lost_ns: float, seen: str, advice: str) -> Loss:
        place = task.location or task.task
        loss = Loss(
            cause, task.task, task.location, int(lost_ns), advice, task.program, seen, place
        )
        ticks = ticks_under(self.frames, task.program, task.task)
        return with_samples(loss._replace(group=task.group), ticks)


def at_its_location(loss: Loss, frames: Frames) -> Loss:
    """Lead with where the task is written, if that is known, and not with its hottest line."""
    if not loss.location:
        return loss
    ticks = ticks_under(frames, loss.program, loss.task)
    sampled = ticks["stack"].iloc[int(ticks["samples"].argmax())] if len(ticks) else ""
    stack = with_callers(loss.location, sampled, frames.sources[loss.program])
    return loss._replace(stack=stack, activity="")


def family(frames: Frames, program: str, task: str) -> set[str]:
    """A task, and those that are launched inside it."""
    sites = frames.sites[frames.sites["program"] == program]
    tasks = {task}
    while inner := set(sites.loc[sites["parent"].isin(tasks), "task"]) - tasks:
        tasks |= inner
    return tasks


def ticks_under(frames: Frames, program: str, task: str) -> pd.DataFrame:
    ticks = frames.ticks
    if ticks.empty:
        return ticks
    return ticks[(ticks["program"] == program) & ticks["task"].isin(family(frames, program, task))]


def with_samples(loss: Loss, ticks: pd.DataFrame) -> Loss:
    """Add the user's line under which most of these samples fell, and what it was doing."""
    total = ticks["samples"].sum()
    if total < FEWEST_SAMPLES:
        return loss
    shares = [f"{count:,} are in {ACTIVITIES[name]}" for name, count in _activities(ticks).items()]
    located = ticks[ticks["stack"] != ""]
    if len(located):
        hot = _most_sampled(located, _own_line)
        innermost_hot = _most_sampled(hot, lambda stack: stack.rpartition("->")[2])
        stack = _most_sampled(innermost_hot, str)["stack"].iloc[0]
        hot_line = _own_line(stack)
        shares.insert(0, f"{hot['samples'].sum():,} are on its hottest line, {hot_line}")
        if hot["samples"].sum() < _LEADING_SHARE * total and (call := _call_with_most(located)):
            stack, hot = call, located
        activity = next(iter(_activities(hot)), "")
        loss = loss._replace(hot_line=hot_line, stack=stack, activity=activity)
    if not shares:
        return loss
    return loss._replace(evidence=f"{loss.evidence} Of {total:,} samples, {'; '.join(shares)}.")


def _call_with_most(ticks: pd.DataFrame) -> str:
    """The longest stack under which over half of the samples fell."""
    under: Counter[str] = Counter()
    for stack, samples in ticks[["stack", "samples"]].to_numpy():
        chain = links(stack)
        under.update({stack_of(chain[:end]): samples for end in range(1, len(chain) + 1)})
    half = ticks["samples"].sum() / 2
    return max((stack for stack, samples in under.items() if samples > half), key=len, default="")


def _own_line(stack: str) -> str:
    return stack_of(filter(None, [own_link(stack)]))


def _most_sampled(ticks: pd.DataFrame, key: Callable[[str], str]) -> pd.DataFrame:
    """The largest group of the samples whose stacks have the same key."""
    keys = ticks["stack"].map(key)
    return ticks[keys == ticks.groupby(keys)["samples"].sum().idxmax()]


def _activities(ticks: pd.DataFrame) -> dict[Any, int]:
    """Those that have a quarter of the samples, most first."""
    counts = ticks.groupby("activity")["samples"].sum().sort_values(ascending=False)
    return {name: n for name, n in counts.items() if name in ACTIVITIES and n >= counts.sum() / 4}


def entry_line(frames: Frames, group: int) -> str:
    """Where the entry point of these calls is defined, if that is known."""
    calls = frames.calls[frames.calls["group"] == group]
    if calls.empty:
        return ""
    program, entry = calls[["program", "entry"]].iloc[0]
    _, file, line, _ = entry_point(frames.sources[program], entry, program)
    return f"{file}:{line}" if line else ""


def innermost(location: object) -> str:
    return stack_of(spans(location)[-1:])


def _tasks_by_group(frames: Frames) -> pd.DataFrame:
    keys = ["group", "task"]
    counters = frames.counters
    facts = ["program", "threads", "split", "spin", "kind", "location", "cutting", "traits"]
    lost = ["ideal_ns", "launches", "uneven_ns", "fine_ns", "fine_runs"]
    lost += ["starved_ns", "starved_runs", "starved_iterations"]
    launches = counters[counters["level"] != "parloop"]
    parts = [
        counters.groupby(keys)[["work_ns", "preempted_ns", "total_runs"]].sum(),
        launches.groupby(keys)[["runs", "iterations", "dynamic_runs"]].sum(),
        frames.losses.groupby(keys)[lost].sum(),
    ]
    tasks = counters.groupby(keys)[facts].first()
    tasks = pd.concat([tasks, *(p.reindex(tasks.index, fill_value=0) for p in parts)], axis=1)
    tasks["work_ns"] -= tasks["preempted_ns"]
    # A task that never ran in parts idled the other threads because it was judged too small.
    whole = (tasks["launches"] == 0) & (tasks["uneven_ns"] > 0)
    tasks["fine_ns"] += tasks["uneven_ns"] * whole
    tasks["fine_runs"] = tasks["fine_runs"].mask(whole, tasks["total_runs"] - tasks["starved_runs"])
    tasks["uneven_ns"] *= ~whole
    inflation = inflation_table(frames).rename(columns={"work_ns": "inclusive_ns"})
    return (
        tasks.reset_index().merge(inflation, "left", ["program", "task"]).fillna({"inflation": 1})
    )
