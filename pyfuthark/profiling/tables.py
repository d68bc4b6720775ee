"""The tables that only rearrange what was measured."""

import pandas as pd

from pyfuthark.binding.recording.rows import Recording
from pyfuthark.profiling.frames import Frames, program_labels
from pyfuthark.profiling.inflation import inflation_table
from pyfuthark.profiling.lines import hottest_lines

SCHEDULES = ["static", "dynamic", "nested", "sequential"]
_TASK = ["worker", "program", "task"]
_TOTALS = {"total_ns": "runtime_ns", "total_runs": "runs", "total_iterations": "iterations"}


def counters_table(frames: Frames) -> pd.DataFrame:
    raw = frames.counters
    whole_loops = raw.drop(columns=list(_TOTALS.values())).rename(columns=_TOTALS)
    rows = pd.concat([raw, whole_loops.assign(level="parloop_total", work_ns=0)])
    keys = ["worker", "program", "task", "name", "level", "thread", "kind", "location"]
    sums = ["runtime_ns", "runs", "iterations", "work_ns"]
    table = rows[rows["runs"] > 0].groupby(keys, as_index=False)[sums].sum()
    return table[
        [
            *["program", "name", "kind", "level", "task", "thread", "runtime_ns", "runs"],
            *["iterations", "location", "work_ns", "worker"],
        ]
    ]


def tasks_table(frames: Frames) -> pd.DataFrame:
    launches = frames.counters[frames.counters["level"] != "parloop"]
    chunks = frames.counters[frames.counters["level"] == "parloop"]
    table = launches.groupby(_TASK).agg(
        kind=("kind", "first"),
        location=("location", "first"),
        parent=("parent", "first"),
        threads=("threads", "max"),
        runs=("runs", "sum"),
        iterations=("iterations", "sum"),
        wall_ns=("runtime_ns", "sum"),
        sampled=("sampled", "any"),
    )
    sums = [
        _schedule_runs(launches),
        chunks.groupby(_TASK)[["work_ns", "preempted_ns"]].sum(),
        chunks.groupby(_TASK)[["runs"]].sum().rename(columns={"runs": "chunks"}),
        frames.counters.groupby(_TASK)[["page_faults"]].sum(),
        frames.losses.groupby(_TASK)[["scheduler_time_ns", "scheduler_iterations"]].sum(),
    ]
    table = pd.concat([table, *(s.reindex(table.index, fill_value=0) for s in sums)], axis=1)
    by_schedule = [f"{schedule}_runs" for schedule in SCHEDULES]
    most_often = table[by_schedule].to_numpy().argmax(axis=1)
    table["schedule"] = pd.Series([SCHEDULES[i] for i in most_often], table.index, dtype=str)
    table["imbalance"] = _imbalance(chunks).reindex(table.index).fillna(1.0)
    table["page_faults"] = table["page_faults"].astype("Int64").where(table["sampled"].astype(bool))
    hottest = hottest_lines(frames.ticks, _TASK).set_index(_TASK)
    places = hottest["file"].astype(str) + ":" + hottest["line"].astype(str)
    table["hottest_line"] = places.reindex(table.index, fill_value="")
    inflation = inflation_table(frames)[["program", "task", "inflation"]]
    table = table.reset_index().merge(inflation, on=["program", "task"], how="left")
    table = table.rename(columns={"task": "name"})
    return table.sort_values("work_ns", ascending=False, kind="stable")[
        [
            *["program", "name", "kind", "location", "schedule", "runs", "iterations", "wall_ns"],
            *["work_ns", "imbalance", "scheduler_time_ns", "scheduler_iterations", "parent"],
            *["threads", "chunks", "preempted_ns", *by_schedule],
            *["page_faults", "hottest_line", "inflation", "worker"],
        ]
    ]


def _schedule_runs(launches: pd.DataFrame) -> pd.DataFrame:
    nested = launches["level"] == "nested_task"
    runs = launches[["static_runs", "dynamic_runs", "sequential_runs"]].mul(~nested, axis=0)
    runs["nested_runs"] = launches["runs"] * nested
    return runs.groupby([launches[key] for key in _TASK]).sum()


def _imbalance(chunks: pd.DataFrame) -> "pd.Series[float]":
    """The busiest thread's work over the mean thread's, counting threads that did none."""
    of_thread = chunks.groupby([*_TASK, "threads", "thread"], as_index=False)[["work_ns"]].sum()
    of_thread["mean_ns"] = of_thread["work_ns"] / of_thread["threads"]
    of_width = of_thread.groupby([*_TASK, "threads"]).agg({"work_ns": "max", "mean_ns": "sum"})
    of_task = of_width.groupby(_TASK).sum()
    return of_task["work_ns"] / of_task["mean_ns"]


def events_table(frames: Frames) -> pd.DataFrame:
    events = frames.events.sort_values(["start_ns", "depth"], kind="stable")
    events = events.join(frames.calls[["program", "worker"]], on="call")
    names = frames.sites[["program", "site", "name", "task", "kind"]]
    return events.merge(names, on=["program", "site"], how="left")[
        [
            *["call", "name", "task", "kind", "thread", "depth", "start_ns", "end_ns"],
            *["start", "stop", "program", "worker"],
        ]
    ]


def loops_table(frames: Frames) -> pd.DataFrame:
    loops = frames.loops.join(frames.calls[["program"]], on="call")
    loops = loops.merge(frames.sites[["program", "site", "task"]], on=["program", "site"])
    return loops.sort_values("start_ns", kind="stable")[["call", "task", "start_ns", "end_ns"]]


def calls_table(frames: Frames) -> pd.DataFrame:
    return frames.calls[
        [
            *["call", "program", "entry", "threads", "wall_ns", "peak_bytes"],
            *["start_ns", "split", "failed", "count", "spin", "error"],
            *["binding_ns", "arguments_ns", "caller", "worker"],
        ]
    ]


def breakdown_table(calls: pd.DataFrame) -> pd.DataFrame:
    """Divide each call's threads x wall. Overhead is what is left of the time in loops."""
    table = pd.DataFrame(
        {
            "call": calls["call"],
            "work_ns": calls["work_ns"] + calls["own_ns"],
            "imbalance_ns": calls["imbalance_ns"],
            "serial_ns": (calls["threads"] - 1) * calls["own_ns"],
        }
    )
    explained = table["work_ns"] + table["imbalance_ns"] + table["serial_ns"]
    table["overhead_ns"] = calls["threads"] * calls["wall_ns"] - explained
    table["worker"] = calls["worker"]
    return table


def programs_table(recording: Recording) -> pd.DataFrame:
    rows = [
        (label, p.futhark_version, p.c_compiler, " ".join(p.flags), p.cpu_level, p.cpu, p.cores)
        for label, p in zip(program_labels(recording), recording.programs, strict=True)
    ]
    columns = ["program", "futhark_version", "c_compiler", "flags", "cpu_level", "cpu", "cores"]
    return pd.DataFrame(rows, columns=columns)
