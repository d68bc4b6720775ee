"""Time that threads spent idle or launching: uneven, few or tiny parts, and serial code."""

from collections.abc import Iterator
from itertools import takewhile
from typing import Any

import pandas as pd

from pyfuthark.profiling.causes.evidence import (
    Evidence,
    Loss,
    at_its_location,
    entry_line,
    innermost,
    with_samples,
)
from pyfuthark.profiling.serial import SEVERAL_TASKS
from pyfuthark.support.wording import counted, duration
from pyfuthark.toolchain.locations import spans, stack_of

# Parts of equal cost still differ by about this factor, through caches and clock speeds.
EVEN_ENOUGH = 1.15
# Serial code this brief before a task is the task's launch: allocating and passing arguments.
LAUNCH_CODE_NS = 10_000
# A loop with less work than this costs more to launch than to run, even on the launching thread.
TINY_LOOP_NS = 500
# The tasks that have a sequential stage. What a map does outside its loop is only its launch.
_COMBINING = ("segred", "segscan", "seghist")

UNFUSE_SCAN = (
    "Store the map that is fused into the scan, so that it runs as a task of its own:"
    " `scan op ne (opaque (map f xs))`."
)


def scheduling_losses(evidence: Evidence, stretches: pd.DataFrame) -> Iterator[Loss]:
    stretches = _with_launch_code(stretches[stretches["cutting"] != "serial"], evidence.tasks)
    launch_ns = stretches.groupby(["group", "before"])["launch_ns"].sum().to_dict()
    task: Any
    for task in evidence.tasks.itertuples():
        if task.fine_runs:
            yield _fine_grain(evidence, task, launch_ns.get((task.group, task.task), 0))
        if task.kind == "copy":
            continue
        if task.starved_ns:
            yield _too_few_iterations(evidence, task)
        # One thread that is slowed down also makes parts uneven, but adds as much to the work.
        if task.uneven_ns and _slowdown(task) >= max(EVEN_ENOUGH, task.inflation):
            yield _imbalance(evidence, task)
    combining = stretches["kind"].isin(_COMBINING) & ~stretches["brief"]
    for stretch in stretches[combining | ~stretches["inside"]].itertuples():
        yield _serial(evidence, stretch)


def _with_launch_code(stretches: pd.DataFrame, tasks: pd.DataFrame) -> pd.DataFrame:
    """Mark the serial time that would go with the next task, if that were no longer launched."""
    fine = tasks[["group"]].assign(
        before=tasks["task"], fine_share=tasks["fine_runs"] / tasks["total_runs"]
    )
    stretches = stretches.merge(fine, on=["group", "before"], how="left")
    stretches["wall_ns"] -= stretches["preempted_ns"]
    brief = stretches["wall_ns"] < LAUNCH_CODE_NS * stretches["runs"]
    launch_ns = stretches["wall_ns"] * brief * stretches["fine_share"].fillna(0)
    alike = stretches.groupby(["group", "after", "inside"])["wall_ns"].transform("sum")
    return stretches.assign(
        launch_ns=launch_ns.astype("int64"),
        brief=brief,
        # Samples of serial code know only the task that came before.
        owns_samples=stretches["wall_ns"] >= 0.9 * alike,
    )


def _slowdown(task: Any) -> float:
    return float(task.ideal_ns / max(task.ideal_ns - task.uneven_ns, 1))


def _imbalance(evidence: Evidence, task: Any) -> Loss:
    each = task.iterations // max(task.runs, 1)
    seen = (
        f"Its parts differ in cost, so it takes {_slowdown(task):.2f} times as long as even parts"
        f" would ({each:,} iterations a run on {task.threads} threads)."
    )
    if block := task.traits.get("block"):
        seen += f" The scan shares out blocks of {block:,} elements."
        advice = UNFUSE_SCAN
    elif each < 2 * task.threads or task.dynamic_runs or task.split:
        advice = (
            "A few iterations hold most of the work, and an iteration cannot be shared. Cut the"
            " work into more and smaller ones."
        )
    elif task.cutting == "freely":
        parts = max(64, 8 * task.threads)
        advice = (
            f"Let idle threads take over parts, with `--split {parts}` on the command line or"
            f" `split={parts}` in `pf.load`. In the source, interleave cheap and costly iterations."
        )
    else:
        advice = "Reorder the input so that cheap and costly iterations are interleaved."
    loss = evidence.at_task("imbalance", task, task.uneven_ns, seen, advice)
    return at_its_location(loss, evidence.frames)


def _too_few_iterations(evidence: Evidence, task: Any) -> Loss:
    if block := task.traits.get("block"):
        seen = (
            f"The scan shares out blocks of {block:,} elements, and has only"
            f" {task.iterations // task.runs:,} elements a run for {task.threads} threads."
        )
        advice = UNFUSE_SCAN
    else:
        each = task.starved_iterations / task.starved_runs
        seen = f"Iterations a run: {each:.3g}. Threads: {task.threads}."
        advice = (
            "Give the outer map at least as many iterations as threads, or write the loop inside"
            " it as a map or a reduce."
        )
    loss = evidence.at_task("too_few_iterations", task, task.starved_ns, seen, advice)
    return at_its_location(loss, evidence.frames)


def _fine_grain(evidence: Evidence, task: Any, launch_ns: int) -> Loss:
    mean_ns = task.work_ns / task.total_runs
    loops = f"{counted(task.total_runs, 'loop')}{evidence.in_calls(task.group)}"
    in_parts = task.launches > task.total_runs / 2
    if in_parts:
        seen = (
            f"{task.fine_runs:,} of its {loops} were so small that launching took much of the time"
        )
    else:
        seen = f"The scheduler kept {task.total_runs - task.launches:,} of its {loops} on one"
        seen += " thread, as too small to share"
    seen += f"; the mean one has {duration(mean_ns)} of work."
    advice = (
        "If there are several independent inputs, put a map over them outside the loop that"
        " launches this task: each thread then runs whole loops."
    )
    if mean_ns < TINY_LOOP_NS:
        advice += " If not, write the task as a sequential `loop`, which launches nothing."
    elif in_parts and not task.spin:
        advice += (
            " Workers need no waking if there are no more threads than cores, and neither"
            " `--no-spin` nor `spin=False` is given."
        )
    loss = evidence.at_task("fine_grain", task, task.fine_ns + launch_ns, seen, advice)
    return at_its_location(loss, evidence.frames)


def _serial(evidence: Evidence, stretch: Any) -> Loss:
    own_ns = stretch.wall_ns - stretch.launch_ns
    after = innermost(stretch.after_location) or stretch.after or f"the start of {stretch.entry}"
    before = innermost(stretch.before_location) or stretch.before or f"the end of {stretch.entry}"
    if stretch.inside:
        where = "in this task, setting up and combining its parts"
        advice = (
            "That is costly if the operator works on arrays. Put the map outside and combine"
            " scalars, as in `map f64.sum (transpose rows)`."
        )
    else:
        where = f"between {after} and {before}"
        advice = (
            "If a loop there has independent iterations, write it as a map or a reduce. Outside a"
            " map, `replicate` and `iota` also run on one thread."
        )
    worked = f"{duration(own_ns)}{evidence.in_calls(stretch.group)}"
    loss = Loss(
        cause="serial",
        task=stretch.before if stretch.after in ("", SEVERAL_TASKS) else stretch.after,
        location=stretch.location,
        recoverable_ns=own_ns * (stretch.threads - 1) // stretch.threads,
        advice=advice,
        program=stretch.program,
        evidence=f"One thread of {stretch.threads} works for {worked} {where}.",
        place=f"{stretch.entry} {stretch.after} {stretch.before} {stretch.inside}",
        group=stretch.group,
    )
    if not stretch.inside:
        around = _shared_callers(stretch.after_location, stretch.before_location)
        stack = around or entry_line(evidence.frames, stretch.group)
        loss = loss._replace(stack=stack, after=stretch.after, before=stretch.before)
    ticks = evidence.frames.ticks
    if ticks.empty or not stretch.owns_samples:
        return loss
    if stretch.inside:
        here = ticks["task"] == stretch.after
    else:
        here = (ticks["task"] == "") & (ticks["after"] == stretch.after)
    return with_samples(loss, ticks[here & ticks["serial"] & (ticks["group"] == stretch.group)])


def _shared_callers(first: str, second: str) -> str:
    """The calls that hold two tasks, and so the code between them."""
    pairs = zip(spans(first), spans(second), strict=False)
    return stack_of(span for span, _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
