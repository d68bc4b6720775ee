"""What the terminal, the notebook and the page all say about a recording."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd
from rich.filesize import decimal

from pyfuthark.profiling.data import ProfileData
from pyfuthark.profiling.views.hot_lines import HotLines
from pyfuthark.profiling.views.names import text_of
from pyfuthark.support.wording import counted, duration

Row = dict[Hashable, Any]

PARTS = {
    "work": "Work",
    "imbalance": "Idle: imbalance",
    "serial": "Idle: serial code",
    "overhead": "Scheduling overhead",
}
_CAUSES = {
    "imbalance": "Uneven work",
    "serial": "Serial code",
    "fine_grain": "Tasks too small",
    "too_few_iterations": "Too few iterations",
    "copy": "Copying",
    "contention": "Threads hinder each other",
    "slower_than_sequential": "Slower than sequential C",
}


@dataclass(frozen=True)
class Part:
    """One of the four parts of threads x wall time."""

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
    peak = int(data.calls["peak_bytes"].max())
    return [
        (duration(data.calls["wall_ns"].sum()), "wall time"),
        (f"{calls:,}", "call" if calls == 1 else "calls"),
        (f"{most}" if fewest == most else f"{fewest}-{most}", "thread" if most == 1 else "threads"),
        (f"{parts(data.breakdown)[0].share:.0%}", "busy"),
        *([(decimal(peak), "peak memory")] if peak else []),
        *_against_baselines(data),
    ]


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


def over_calls(data: ProfileData) -> str:
    """What follows a time that is a sum over several calls."""
    calls = int(data.calls["count"].sum())
    return f" in {calls:,} calls" if calls > 1 else ""


def parts(breakdown: pd.DataFrame) -> list[Part]:
    times = {key: int(breakdown[f"{key}_ns"].sum()) for key in PARTS}
    total = max(sum(times.values()), 1)
    return [Part(key, PARTS[key], ns, ns / total) for key, ns in times.items()]


def entries(data: ProfileData) -> list[Row]:
    """The breakdown of each entry point on each number of threads, longest first."""
    calls = data.calls.merge(data.breakdown, on="call")
    groups = calls.groupby(["program", "entry", "threads"], sort=False)
    found: list[Row] = [
        {
            **dict(zip(("program", "entry", "threads"), key, strict=True)),
            "calls": int(group["count"].sum()),
            "wall_ns": int(group["wall_ns"].sum()),
            "parts": parts(group),
        }
        for key, group in groups
    ]
    return sorted(found, key=lambda entry: -entry["wall_ns"])


def findings(data: ProfileData, most: int) -> list[Row]:
    found = rows(data.findings.head(most))
    return [{**row, "title": _CAUSES.get(row["cause"], row["cause"])} for row in found]


def no_findings(data: ProfileData) -> str:
    """What to say in place of findings."""
    if data.calls["failed"].any():
        return "No findings in what ran before the failure."
    if data.calls["threads"].max() == 1:
        return (
            "No findings. On one thread nothing can be idle: record on more to see how it scales."
        )
    return "No findings: nothing that the profiler looks for costs enough to be worth fixing."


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


def hottest_lines(lines: HotLines, most: int) -> list[Row]:
    """Leaves out those that would show as 0.0%."""
    return rows(lines.table[lines.table["own_share"] >= 0.0005].head(most))
