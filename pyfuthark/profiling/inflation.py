"""A profile against its baselines: the same calls on one thread, and under `futhark c`."""

import pandas as pd

from pyfuthark.profiling.frames import Frames, typed_table

_ENTRY = ["program", "entry"]
_TASK = ["program", "task"]
_TYPES = {"program": "str", "task": "str", "work_ns": "int64", "baseline_ns": "int64"}


def inflation_table(frames: Frames) -> pd.DataFrame:
    """Each outermost task's work, and what the same calls cost it on one thread.

    The tasks inside a task count as its own, since one thread does not launch them at all.
    """
    if frames.baseline is None:
        return typed_table([], _TYPES | {"inflation": "float64"})
    calls, baseline_calls = (
        f.calls.groupby(_ENTRY)["count"].sum() for f in (frames, frames.baseline)
    )
    both = _work(frames).merge(_work(frames.baseline), on=[*_ENTRY, "task"], suffixes=("", "_one"))
    both = both.join((calls / baseline_calls).rename("scale"), on=_ENTRY)
    both["baseline_ns"] = both["work_ns_one"] * both["scale"]
    table = both.groupby(_TASK, as_index=False)[["work_ns", "baseline_ns"]].sum().astype(_TYPES)
    table = table[table["baseline_ns"] > 0]
    return table.assign(inflation=table["work_ns"] / table["baseline_ns"])


def outermost_tasks(frames: Frames, rows: pd.DataFrame) -> list[str]:
    """For each of `rows`, which have a program and a task, the outermost task round that one."""
    parents = frames.sites.groupby(_TASK)["parent"].first().to_dict()

    def outermost(program: str, task: str) -> str:
        parent = parents.get((program, task))
        return outermost(program, parent) if parent else task

    return [outermost(program, task) for program, task in rows[_TASK].to_numpy()]


def _work(frames: Frames) -> pd.DataFrame:
    counters = frames.counters
    own = counters.assign(
        task=pd.Series(outermost_tasks(frames, counters), counters.index, dtype=str),
        work_ns=counters["work_ns"] - counters["preempted_ns"],
    )
    return own.groupby([*_ENTRY, "task"], as_index=False)[["work_ns"]].sum()


def baselines_table(frames: Frames) -> pd.DataFrame:
    """A call's median time as recorded, on one thread and under `futhark c`."""
    one_thread = frames.baseline.calls if frames.baseline else frames.calls[:0]
    times = {
        "wall_ns": _median_call(frames.calls),
        "one_thread_ns": _median_call(one_thread),
        "sequential_ns": frames.sequential.groupby(_ENTRY)["wall_ns"].median(),
    }
    table = pd.DataFrame(times).dropna(subset=["one_thread_ns", "sequential_ns"], how="all")
    return table.round().astype("Int64").reset_index()


def _median_call(calls: pd.DataFrame) -> "pd.Series[float]":
    each = calls.assign(wall_ns=calls["wall_ns"] / calls["count"])
    return each.groupby(_ENTRY)["wall_ns"].median()
