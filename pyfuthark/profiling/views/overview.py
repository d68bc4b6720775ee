"""What the terminal, the notebook and the page all say about a recording."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd
from rich.filesize import decimal

from pyfuthark.profiling.data import ProfileData
from pyfuthark.profiling.views.names import activity_words, chain, text_of
from pyfuthark.support.wording import counted, duration

Row = dict[Hashable, Any]

PARTS = {
    "work": "Work",
    "imbalance": "Idle: imbalance",
    "serial": "Idle: serial code",
    "overhead": "Scheduling overhead",
    "conversion": "Converting values",
}
_CAUSES = {
    "imbalance": "Uneven work",
    "serial": "Serial code",
    "fine_grain": "Tasks too small",
    "too_few_iterations": "Too few iterations",
    "copy": "Copying",
    "contention": "Threads hinder each other",
    "slower_than_sequential": "Slower than sequential C",
    "conversion": "Converting values",
    "strided": "Reading across rows",
    "scalar_loop": "Loop not vectorised",
    "library": "Time in libm",
}
_WORTH_A_FIGURE = 0.01


@dataclass(frozen=True)
class Part:
    """One of the parts of threads x wall time."""

    key: str
    label: str
    ns: int
    share: float


def rows(table: pd.DataFrame) -> list[Row]:
    return with_worker(table).to_dict("records")


def with_worker(table: pd.DataFrame) -> pd.DataFrame:
    """The table with a `worker` column, which only recordings with Dask workers come with."""
    return table if "worker" in table else table.assign(worker="")


def datasets(data: ProfileData) -> dict[str, ProfileData]:
    """A profile for each data set, by its name. Calls that have none go by the empty name."""
    named = data.datasets.items()
    return {text_of(name): replace(own, scaling=data.scaling) for name, own in named} or {"": data}


def dataset_title(name: str, data: ProfileData) -> str:
    failed = " (failed)" if data.calls["failed"].any() else ""
    return (f"Data set {name}" if name else "Other calls") + failed


def title(data: ProfileData) -> str:
    """The programs, and their entry points if they are few."""
    names = []
    for program, calls in data.calls.groupby("program", sort=False):
        entries = calls["entry"].unique()
        names.append(f"{program}: {', '.join(entries)}" if len(entries) <= 3 else str(program))
    return text_of("; ".join(names[:3]) + ("; …" if len(names) > 3 else "")) or "Empty profile"


def figures(data: ProfileData) -> list[tuple[str, str]]:
    """The headline numbers, each with the words that follow it."""
    if data.calls.empty:
        return []
    calls, threads = int(data.calls["count"].sum()), data.calls["threads"]
    fewest, most = threads.min(), threads.max()
    converting, wall = data.calls["binding_ns"].sum(), _whole_ns(data.calls)
    peak = int(data.calls["peak_bytes"].max())
    return [
        (duration(wall), "wall time"),
        *([(duration(converting), "of it converting")] * int(converting > _WORTH_A_FIGURE * wall)),
        (f"{calls:,}", "call" if calls == 1 else "calls"),
        (f"{most}" if fewest == most else f"{fewest}-{most}", "thread" if most == 1 else "threads"),
        (f"{parts(data)[0].share:.0%}", "busy"),
        *([(decimal(peak), "peak memory")] if peak else []),
        *_against_baselines(data),
    ]


def _whole_ns(calls: pd.DataFrame) -> int:
    return int(calls["wall_ns"].sum() + calls["binding_ns"].sum())


def _against_baselines(data: ProfileData) -> list[tuple[str, str]]:
    rivals = {"one_thread_ns": "one thread", "sequential_ns": "sequential C"}
    raced = {name: data.baselines.dropna(subset=[column]) for column, name in rivals.items()}
    return [
        (f"{raced[name][column].sum() / raced[name]['wall_ns'].sum():.2f}x", f"the speed of {name}")
        for column, name in rivals.items()
        if len(raced[name])
    ]


def failures(data: ProfileData, most: int = 3) -> list[tuple[str, str]]:
    """A sentence for each way in which calls failed, and the error if it was recorded."""
    failed = data.calls[data.calls["failed"] > 0]
    errors = failed.assign(error=failed["error"].map(text_of))
    counts = errors.groupby(["entry", "error"], sort=False, as_index=False)[["failed"]].sum()
    return [
        (f"{counted(row['failed'], 'call')} of {text_of(row['entry'])} failed", row["error"])
        for row in rows(counts.head(most))
    ]


def in_calls(calls: int) -> str:
    """What follows a time that is a sum over several calls."""
    return f" in {calls:,} calls" if calls > 1 else ""


def parts(data: ProfileData) -> list[Part]:
    return _parts(data.calls.merge(data.breakdown, on="call"))


def _parts(calls: pd.DataFrame) -> list[Part]:
    """While one thread converts values, the others wait. Older profiles did not time that."""
    calls = calls.assign(conversion_ns=calls["threads"] * calls["binding_ns"])
    times = {key: int(calls[f"{key}_ns"].sum()) for key in PARTS}
    total = max(sum(times.values()), 1)
    return [
        Part(key, PARTS[key], ns, ns / total)
        for key, ns in times.items()
        if ns or key != "conversion"
    ]


def entries(data: ProfileData) -> list[Row]:
    """The breakdown of each entry point on each number of threads, longest first."""
    calls = data.calls.merge(data.breakdown, on="call")
    groups = calls.groupby(["program", "entry", "threads"], sort=False)
    found: list[Row] = [
        {
            **dict(zip(("program", "entry", "threads"), key, strict=True)),
            "calls": int(group["count"].sum()),
            "wall_ns": _whole_ns(group),
            "parts": _parts(group),
        }
        for key, group in groups
    ]
    return sorted(found, key=lambda entry: -entry["wall_ns"])


def callers(data: ProfileData) -> list[Row]:
    """What each Python line spent on each entry point, longest first."""
    calls = data.calls.assign(wall_ns=data.calls["wall_ns"] + data.calls["binding_ns"])
    sums = calls.groupby(["caller", "entry"], as_index=False)[["count", "wall_ns", "binding_ns"]]
    return rows(sums.sum().sort_values("wall_ns", ascending=False, kind="stable"))


def findings(data: ProfileData, most: int) -> list[Row]:
    """Each with its `title`, its `chain` of lines, and words for what was `doing` there."""
    several = data.calls["entry"].nunique() > 1
    return [
        {
            **row,
            "title": _CAUSES.get(row["cause"], row["cause"]),
            "chain": chain(row["program"], row["stack"]),
            "doing": activity_words(row["activity"]),
            "of_entry": f", in entry {text_of(row['entry'])}" if several else "",
        }
        for row in rows(data.findings.head(most))
    ]


def hottest_tasks(data: ProfileData, most: int) -> list[Row]:
    """The tasks with the most work, each with its `share` of all work and its `counters`."""
    tasks = rows(data.tasks.head(most))
    counters = with_worker(data.counters).groupby(["worker", "program", "task"], sort=False)
    work = max(int(data.breakdown["work_ns"].sum()), 1)
    for task in tasks:
        places = counters.indices.get((task["worker"], task["program"], task["name"]), [])
        task["counters"] = rows(data.counters.iloc[places])
        task["share"] = task["work_ns"] / work
    return tasks


def task_extras(task: Row) -> list[str]:
    """What sampling and a baseline add to a task's counters, where they were taken."""
    extras = []
    if line := text_of(task["hottest_line"]):
        extras.append(f"hottest line {line}")
    if pd.notna(task["page_faults"]):
        extras.append(counted(task["page_faults"], "page fault"))
    if pd.notna(task["inflation"]):
        extras.append(f"{task['inflation']:.2f}x the work of one thread")
    return extras
