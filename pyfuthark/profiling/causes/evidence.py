"""What every cause draws on: each task's sums, the samples taken in it, and words for both."""

from typing import Any, NamedTuple

import pandas as pd

from pyfuthark.profiling.frames import Frames
from pyfuthark.profiling.inflation import inflation_table
from pyfuthark.profiling.locations import spans

# Fewer samples than this say too little about where the time went.
FEWEST_SAMPLES = 10

_ACTIVITIES = {
    "atomic": "atomic updates",
    "page_fault": "page faults",
    "allocation": "allocating",
    "copy": "copying",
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
        return with_samples(loss, ticks_under(self.frames, task.program, task.task))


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
    """Add the line on which most of these samples fell, and what they caught it doing."""
    total = ticks["samples"].sum()
    if total < FEWEST_SAMPLES:
        return loss
    shares, hot_line = [], ""
    by_line = ticks[ticks["line"] > 0].groupby(["file", "line"])["samples"].sum()
    if len(by_line):
        file, line = by_line.index[int(by_line.argmax())]
        hot_line = f"{file}:{line}"
        shares.append(f"{by_line.max():,} are on its hottest line, {hot_line}")
    by_activity = ticks.groupby("activity")["samples"].sum()
    shares += [
        f"{by_activity[activity]:,} are in {words}"
        for activity, words in _ACTIVITIES.items()
        if by_activity.get(activity, 0) >= total / 4
    ]
    if not shares:
        return loss
    sentence = f"Of {total:,} samples, {'; '.join(shares)}."
    return loss._replace(evidence=f"{loss.evidence} {sentence}", hot_line=hot_line)


def innermost(location: object) -> str:
    return "".join(f"{span.file}:{span.line}" for span in spans(location)[-1:])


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
