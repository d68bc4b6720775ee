"""Time spent moving arrays: copies that the source asks for, and those that the compiler adds."""

import re
from collections.abc import Iterator
from typing import Any

import pandas as pd

from pyfuthark.profiling.causes.conversion import conversion_losses
from pyfuthark.profiling.causes.evidence import Evidence, Loss, at_its_location, innermost
from pyfuthark.support.wording import counted
from pyfuthark.toolchain.locations import source_lines, span_text, spans

_MOST_READS = 3
_INDEXED = re.compile(r"([^\W\d][\w']*)\[[^\]]*,")


def copying_losses(evidence: Evidence, stretches: pd.DataFrame) -> Iterator[Loss]:
    neighbours = _neighbours(stretches)
    on_one_thread = stretches[stretches["cutting"] == "serial"]
    serial_ns = on_one_thread.groupby(["group", "after"])["wall_ns"].sum().to_dict()
    task: Any
    for task in evidence.tasks[evidence.tasks["kind"] == "copy"].itertuples():
        key = (task.group, task.task)
        lost_ns = task.work_ns // task.threads + task.uneven_ns + task.starved_ns
        moved = f"{counted(task.iterations // max(task.runs, 1), 'element')} a run"
        moved += f", {counted(task.runs, 'run')}{evidence.in_calls(task.group)}"
        if "read_at" in task.traits:
            sources = evidence.frames.sources[task.program]
            location, seen, advice = _inserted(task, moved, sources)
        else:
            location, seen, advice = _stored(task, moved, neighbours.get(key, ""))
        lost_ns += serial_ns.get(key, 0)
        place = location or task.task
        loss = Loss("copy", task.task, location, lost_ns, advice, task.program, seen, place)
        yield at_its_location(loss._replace(group=task.group), evidence.frames)
    yield from conversion_losses(evidence)


def _inserted(task: Any, moved: str, sources: dict[str, str]) -> tuple[str, str, str]:
    reads = task.traits["read_at"]
    array = _indexed_at(reads[0], sources) or task.traits.get("array")
    lines = list(dict.fromkeys(map(innermost, reads)))[:_MOST_READS]
    seen = (
        f"The compiler inserted a transpose of {f'`{array}`' if array else 'an array'}, for the"
        f" read at {' and '.join(lines)}. It copies the whole array: {moved}."
    )
    name = array or "a"
    advice = (
        f"Index the flat array there, as in `(flatten {name})[i * width + j]`, which the compiler"
        f" leaves alone. A slice, or `{name}[i, j]` in a loop, keeps the copy."
    )
    return reads[0], seen, advice


def _indexed_at(location: str, sources: dict[str, str]) -> str | None:
    """The matrix that the code at a location indexes, if its first line leaves no doubt."""
    for span in spans(location)[-1:]:
        if span.last_line == span.line:
            text = span_text(sources, span)
        else:
            text = "".join(source_lines(sources, span.file, span.line, span.line))
        # Not what is left of an `=`: that is written, not read.
        names = set(_INDEXED.findall(text.partition("--")[0].split(" = ")[-1]))
        if len(names) == 1:
            return str(names.pop())
    return None


def _stored(task: Any, moved: str, neighbour: str) -> tuple[str, str, str]:
    location = task.location or task.traits.get("origin", "")
    of_array = f" of `{task.traits['array']}`" if "array" in task.traits else ""
    thread = " on one thread" if task.cutting == "serial" else ""
    seen = f"This copy{of_array} computes nothing. It moves {moved}{thread}."
    if neighbour and not location:
        seen += f" It runs {neighbour}."
    advice = (
        "A transpose, reversal, concatenation or slice is copied when it is stored or returned."
        " Produce the array in its final layout, or let the map that reads it work out the index."
    )
    return location, seen, advice


def _neighbours(stretches: pd.DataFrame) -> dict[tuple[Any, Any], str]:
    """Words that place a task by the ones around it."""
    words: dict[tuple[Any, Any], str] = {}
    for gap in stretches[~stretches["inside"]].sort_values("runs").itertuples():
        if gap.before_location:
            words.setdefault((gap.group, gap.after), f"before {innermost(gap.before_location)}")
        elif not gap.before:
            words.setdefault((gap.group, gap.after), f"at the end of {gap.entry!s}")
        if gap.after_location:
            words[gap.group, gap.before] = f"after {innermost(gap.after_location)}"
    return words
