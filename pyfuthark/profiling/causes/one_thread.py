"""What slows each thread down by itself: loops that stride or stay scalar, and time in libm.

These rest on samples alone. How much a cure saves is not measured, so each estimate is a typical
share of the samples' time.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import pandas as pd

from pyfuthark.profiling.causes.evidence import FEWEST_SAMPLES, Evidence, Loss, with_samples
from pyfuthark.toolchain.locations import links, own_link, source_lines, stack_of
from pyfuthark.toolchain.runtime.slow_loops import SlowLoop

_SAVED = {"stride": 0.75, "order": 0.75, "check": 0.5, "library": 0.5}
# Many a program calls libm now and then. That is no finding.
_LEAST_SHARE_IN_LIBM = 0.25

_ADVICE = {
    "stride": (
        "Swap the loops, so that the inner one runs along a row: in place of a sum down each"
        " column, add up whole rows, as in `loop sums = replicate m 0 for row in a do map2 (+) sums"
        " row`."
    ),
    "order": (
        "A `loop`, `foldl` or compound operator must add its floats one at a time. If their order"
        " does not matter, write `f32.sum (map f xs)`, or a `reduce` of `+` or `*`."
    ),
    "check": (
        "An index that comes from data is checked at every step. If it is sure to be in range, or"
        " you clamp it, put `#[unsafe]` before the read."
    ),
    "library": (
        "Work out values that repeat once, outside the loop, and index them. Write a small whole"
        " power as a product: `x * x * x` for `x ** 3`."
    ),
}
_LIBM = re.compile(
    r"\*\*|\b(?:a?(?:sin|cos|tan)h?|atan2|exp|log\w{0,2}|cbrt|hypot|l?gamma|erfc?)\b"
)


def one_thread_losses(evidence: Evidence) -> Iterator[Loss]:
    frames = evidence.frames
    for _, ticks in frames.ticks.groupby("group"):
        program = ticks["program"].iloc[0]
        yield from _in_loops(ticks, frames.slow_loops[program])
        yield from _in_libm(ticks, frames.sources[program])


def _in_loops(ticks: pd.DataFrame, loops: list[SlowLoop]) -> Iterator[Loss]:
    by_stack = defaultdict(list)
    for loop in loops:
        for stack in loop["stacks"]:
            by_stack[stack].append(loop)

    def verdict(function: str, stack: str) -> tuple[str, str, str] | None:
        """A function that was not inlined has stacks of its own, and runs within any task."""
        for part in _parts(stack):
            for loop in by_stack.get(part, ()):
                if loop["function"] == function or loop["function"].startswith("futrts_"):
                    return loop["obstacle"], loop["detail"], loop["stacks"][0]
        return None

    computing = ticks[ticks["activity"] == "compute"]
    rows = defaultdict(list)
    for row, (function, stack) in enumerate(computing[["name", "stack"]].to_numpy()):
        if found := verdict(function, stack):
            rows[found].append(row)
    for (obstacle, detail, _), inside in rows.items():
        if obstacle == "stride":
            array = f"`{detail}`" if detail else "an array"
            seen = (
                f"Each step of this loop reads {array} a whole row further on, as down a column."
                " Such reads are not vectorised, and each needs a cache line of its own."
            )
        else:
            seen = f'This loop is not vectorised. clang says: "{detail}".'
        cause = "strided" if obstacle == "stride" else "scalar_loop"
        yield from _loss(cause, obstacle, computing.iloc[inside], seen)


def _parts(stack: str) -> Iterator[str]:
    """Each end of a stack, longest first, and then each stretch that makes a call."""
    chain = links(stack)
    for end in range(len(chain), 0, -1):
        for start in range(end):
            yield stack_of(chain[start:end]) + "->" * (end < len(chain))
    yield f"{stack}->"


def _in_libm(ticks: pd.DataFrame, sources: dict[str, str]) -> Iterator[Loss]:
    for _, of_task in ticks.groupby("task"):
        in_libm = of_task[of_task["activity"] == "library"]
        share = in_libm["samples"].sum() / max(of_task["samples"].sum(), 1)
        if share < _LEAST_SHARE_IN_LIBM:
            continue
        callers = dict.fromkeys(link for stack in in_libm["stack"] for link in links(stack)[-1:])
        text = " ".join(line for f, n in callers for line in source_lines(sources, f, n, n))
        names = ", ".join(f"`{name}`" for name in dict.fromkeys(_LIBM.findall(text)))
        seen = (
            f"{share:.0%} of this code's time is in the C maths library{names and f' ({names})'},"
            " which takes one number at a time."
        )
        yield from _loss("library", "library", in_libm, seen)


def _loss(cause: str, kind: str, ticks: pd.DataFrame, seen: str) -> Iterator[Loss]:
    if ticks["samples"].sum() < FEWEST_SAMPLES:
        return
    wall_ns = (ticks["sampled_ns"] / ticks["threads"].mask(ticks["serial"], 1)).sum()
    hottest: Any = ticks.iloc[int(ticks["samples"].argmax())]
    loss = Loss(
        cause,
        hottest["task"],
        hottest["location"],
        int(_SAVED[kind] * wall_ns),
        _ADVICE[kind],
        hottest["program"],
        seen,
        place=f"{kind} {own_link(hottest['stack'])}",
        group=hottest["group"],
    )
    yield with_samples(loss, ticks)
