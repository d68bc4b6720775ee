"""Estimate the wall time that each cause cost at each place, and say what would cure it.

The estimates rest on the cost of each part of a loop, not on which thread happened to run it,
and leave out the time that a thread was off its core. A busy machine therefore hardly moves them.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import pandas as pd

from pyfuthark.profiling.frames import Frames
from pyfuthark.profiling.locations import spans
from pyfuthark.profiling.serial import SEVERAL_TASKS
from pyfuthark.profiling.views.units import duration

# Parts of equal cost still differ by about this factor, through caches and clock speeds.
EVEN_ENOUGH = 1.15
# Serial code this brief before a task is the task's launch: allocating and passing arguments.
LAUNCH_CODE_NS = 10_000


class Loss(NamedTuple):
    cause: str
    task: str
    location: str
    recoverable_ns: int
    advice: str
    program: str
    evidence: str
    place: str  # losses of one cause at one place are one finding


def losses_of(frames: Frames, stretches: pd.DataFrame) -> Iterator[Loss]:
    tasks = _tasks_by_sheet(frames)
    stretches = _with_launch_code(stretches, tasks)
    launch_ns = stretches.groupby(["sheet", "before"])["launch_ns"].sum().to_dict()
    neighbours = _neighbours(stretches)
    for task in tasks.itertuples():
        if task.fine_runs:
            yield _fine_grain(task, launch_ns.get((task.sheet, task.task), 0))
        if task.kind == "copy":
            yield _copy(task, neighbours.get((task.sheet, task.task), ""))
            continue
        if task.starved_ns:
            yield _too_few_iterations(task)
        if task.uneven_ns and _slowdown(task) >= EVEN_ENOUGH:
            yield _imbalance(task)
    yield from map(_serial, stretches.itertuples())


def _tasks_by_sheet(frames: Frames) -> pd.DataFrame:
    keys = ["sheet", "task"]
    counters = frames.counters
    facts = ["program", "threads", "split", "kind", "location", "cutting"]
    lost = ["ideal_ns", "uneven_ns", "starved_ns", "starved_runs", "starved_iterations"]
    lost += ["fine_ns", "fine_runs"]
    launches = counters[counters["level"] != "parloop"]
    parts = [
        counters.groupby(keys)[["work_ns", "preempted_ns", "total_runs"]].sum(),
        launches.groupby(keys)[["runs", "iterations", "dynamic_runs"]].sum(),
        frames.losses.groupby(keys)[lost].sum(),
    ]
    tasks = counters.groupby(keys)[facts].first()
    tasks = pd.concat([tasks, *(p.reindex(tasks.index, fill_value=0) for p in parts)], axis=1)
    tasks["work_ns"] -= tasks["preempted_ns"]
    return tasks.reset_index()


def _with_launch_code(stretches: pd.DataFrame, tasks: pd.DataFrame) -> pd.DataFrame:
    """Mark the serial time that would go with the next task, if that were no longer launched."""
    fine = tasks[["sheet"]].assign(
        before=tasks["task"], fine_share=tasks["fine_runs"] / tasks["total_runs"]
    )
    stretches = stretches.merge(fine, on=["sheet", "before"], how="left")
    stretches["wall_ns"] -= stretches["preempted_ns"]
    brief = stretches["wall_ns"] < LAUNCH_CODE_NS * stretches["runs"]
    launch_ns = stretches["wall_ns"] * brief * stretches["fine_share"].fillna(0)
    return stretches.assign(launch_ns=launch_ns.astype("int64"))


def _neighbours(stretches: pd.DataFrame) -> dict[tuple[Any, Any], str]:
    """Words that place a task by the ones around it."""
    words: dict[tuple[Any, Any], str] = {}
    for gap in stretches[~stretches["inside"]].sort_values("runs").itertuples():
        if gap.before_location:
            words.setdefault((gap.sheet, gap.after), f"before {_innermost(gap.before_location)}")
        if gap.after_location:
            words[gap.sheet, gap.before] = f"after {_innermost(gap.after_location)}"
    return words


def _innermost(location: object) -> str:
    return "".join(f"{span.file}:{span.line}" for span in spans(location)[-1:])


def _at_task(cause: str, task: Any, lost_ns: int, evidence: str, advice: str) -> Loss:
    place = task.location or task.task
    return Loss(cause, task.task, task.location, lost_ns, advice, task.program, evidence, place)


def _slowdown(task: Any) -> float:
    return float(task.ideal_ns / max(task.ideal_ns - task.uneven_ns, 1))


def _imbalance(task: Any) -> Loss:
    each = task.iterations // max(task.runs, 1)
    evidence = (
        f"Its parts differ in cost, so it takes {_slowdown(task):.2f} times as long as even parts"
        f" would ({each:,} iterations a run on {task.threads} threads)."
    )
    if each < 2 * task.threads or task.dynamic_runs or task.split:
        advice = (
            "A few iterations hold most of the work, and an iteration cannot be shared. Make them"
            " smaller: use more blocks, or flatten the inner map into this one."
        )
    elif task.cutting == "freely":
        advice = (
            f"Load the program with split={max(64, 8 * task.threads)}, so that idle threads can"
            " take over parts. In the source, interleave cheap and costly iterations."
        )
    else:
        advice = "Reorder the input so that cheap and costly iterations are interleaved."
    return _at_task("imbalance", task, task.uneven_ns, evidence, advice)


def _too_few_iterations(task: Any) -> Loss:
    each = task.starved_iterations / task.starved_runs
    evidence = f"Iterations a run: {each:.3g}. Threads: {task.threads}."
    advice = (
        "Give the outer map at least as many iterations as threads: use smaller blocks, batch"
        " several inputs, or write the loop inside it as a map, reduce or scan."
    )
    return _at_task("too_few_iterations", task, task.starved_ns, evidence, advice)


def _fine_grain(task: Any, launch_ns: int) -> Loss:
    evidence = (
        f"{task.fine_runs:,} of its {task.total_runs:,} loops were too small to pay for a launch;"
        f" the mean one has {duration(task.work_ns / task.total_runs)} of work."
    )
    advice = (
        "Launch it less often: put a map over independent inputs outside the loop, so that the"
        " loop runs inside one task, or mark this one #[sequential]."
    )
    return _at_task("fine_grain", task, task.fine_ns + launch_ns, evidence, advice)


def _copy(task: Any, neighbour: str) -> Loss:
    evidence = f"It moves {task.iterations:,} elements and computes nothing."
    if neighbour and not task.location:
        evidence += f" It runs {neighbour}."
    advice = (
        "Produce the array in the layout that is needed. A transpose, reverse, concat or slice"
        " is copied when its result is stored, but not when the map that uses it indexes into it."
    )
    lost_ns = task.work_ns // task.threads + task.uneven_ns + task.starved_ns
    return _at_task("copy", task, lost_ns, evidence, advice)


def _serial(stretch: Any) -> Loss:
    own_ns = stretch.wall_ns - stretch.launch_ns
    after = _innermost(stretch.after_location) or stretch.after or f"the start of {stretch.entry}"
    before = _innermost(stretch.before_location) or stretch.before or f"the end of {stretch.entry}"
    if stretch.inside:
        where = "in this task, outside its parallel loops"
        advice = (
            "One thread combines the parts of a reduce, scan or hist. Make the operator cheaper or"
            " its arrays smaller, or put the map outside the reduce."
        )
    else:
        where = f"between {after} and {before}"
        advice = (
            "Write the sequential loop there as a map, reduce or scan. A large replicate or iota"
            " outside a map also runs on one thread: let the map that uses it compute it."
        )
    task = stretch.before if stretch.after in ("", SEVERAL_TASKS) else stretch.after
    return Loss(
        cause="serial",
        task=task,
        location=stretch.location,
        recoverable_ns=own_ns * (stretch.threads - 1) // stretch.threads,
        advice=advice,
        program=stretch.program,
        evidence=f"One thread of {stretch.threads} works for {duration(own_ns)} {where}.",
        place=f"{stretch.entry} {stretch.after} {stretch.before} {stretch.inside}",
    )
