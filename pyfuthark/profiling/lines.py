"""Time on source lines: the tasks' work, by their locations, the samples, and memory."""

from collections import Counter
from collections.abc import Mapping

import pandas as pd

from pyfuthark.profiling.frames import Frames, typed_table
from pyfuthark.profiling.stacks import MEMORY
from pyfuthark.toolchain.locations import links, own_link, source_lines, spans

NO_LOCATION = "(tasks with no location)"
SERIAL_CODE = "(serial code)"

_TYPES = {"program": "str", "file": "str", "line": "Int64", "text": "str"}
_SUMS = ["work_ns", "inclusive_ns", "innermost_ns", "sampled_ns", "samples", "total_ns", *MEMORY]
_Sources = Mapping[str, Mapping[str, str]]
_Line = tuple[str, str, int | None, str]  # program, file, line, text


def lines_table(tasks: pd.DataFrame, serial: pd.DataFrame, frames: Frames) -> pd.DataFrame:
    """A task's work goes to the first line of its chain, and is inclusive work of them all."""
    sums: dict[str, Counter[_Line]] = {name: Counter() for name in _SUMS}

    def add(chain: list[_Line], work_ns: int) -> None:
        sums["work_ns"][chain[0]] += work_ns
        sums["innermost_ns"][chain[-1]] += work_ns
        sums["inclusive_ns"].update(dict.fromkeys(chain, work_ns))

    for program, location, work_ns in tasks[["program", "location", "work_ns"]].to_numpy():
        chain = [_line(frames.sources, program, span.file, span.line) for span in spans(location)]
        add(chain or [(program, "", None, NO_LOCATION)], work_ns)
    for program, wall_ns in serial[["program", "wall_ns"]].to_numpy():
        add([(program, "", None, SERIAL_CODE)], wall_ns)
    sampled = _sampled_lines(frames.ticks, frames.sources)
    for name in ("sampled_ns", "samples"):
        for line, amount in zip(sampled, frames.ticks[name], strict=True):
            sums[name][line] += amount
    stacks = frames.ticks[["program", "stack", "sampled_ns"]].to_numpy()
    for innermost, (program, stack, sampled_ns) in zip(sampled, stacks, strict=True):
        callers = [_line(frames.sources, program, *link) for link in links(stack)]
        sums["total_ns"].update(dict.fromkeys([*callers, innermost], sampled_ns))
    for program, stack, *amounts in frames.allocations[["program", "stack", *MEMORY]].to_numpy():
        link = own_link(stack)
        line = _line(frames.sources, program, *link) if link else (program, "", None, SERIAL_CODE)
        for name, amount in zip(MEMORY, amounts, strict=True):
            sums[name][line] += amount

    lines = dict.fromkeys(line for amounts in sums.values() for line in amounts)
    rows = [(*line, *(sums[name][line] for name in _SUMS)) for line in lines]
    table = typed_table(rows, _TYPES | dict.fromkeys(_SUMS, "int64"))
    table["share"] = table["work_ns"] / max(table["work_ns"].sum(), 1)
    table["sampled_share"] = table["sampled_ns"] / max(table["sampled_ns"].sum(), 1)
    order = ["sampled_ns", "total_ns", "work_ns", "inclusive_ns"]
    return table.sort_values(order, ascending=False, kind="stable")[
        [
            *["file", "line", "text", "work_ns", "share", "inclusive_ns", "innermost_ns"],
            *["program", "sampled_ns", "samples", "sampled_share", "total_ns", *MEMORY],
        ]
    ]


def samples_table(frames: Frames) -> pd.DataFrame:
    keys = ["program", "task", "serial", "file", "line", "activity", "worker"]
    table = frames.ticks.groupby(keys, as_index=False)[["samples", "sampled_ns"]].sum()
    lines = typed_table(_sampled_lines(table, frames.sources), _TYPES)
    table = table.assign(line=lines["line"], text=lines["text"])
    return table.sort_values("samples", ascending=False, kind="stable")[
        [*keys[:5], "text", "activity", "samples", "sampled_ns", "worker"]
    ]


def hottest_lines(ticks: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """The line with the most `samples` in each group that has a line, `of_samples` in the group."""
    lines = ticks.groupby([*keys, "file", "line"], as_index=False)[["samples"]].sum()
    lines["of_samples"] = lines.groupby(keys)["samples"].transform("sum")
    lines = lines[lines["file"] != ""].sort_values("samples", ascending=False, kind="stable")
    return lines.drop_duplicates(keys)


def _sampled_lines(ticks: pd.DataFrame, sources: _Sources) -> list[_Line]:
    return [
        _line(sources, program, file, line)
        if file
        else (program, "", None, SERIAL_CODE if serial else NO_LOCATION)
        for program, file, line, serial in ticks[["program", "file", "line", "serial"]].to_numpy()
    ]


def _line(sources: _Sources, program: str, file: str, line: int) -> _Line:
    text = "".join(source_lines(sources[program], file, line, line))
    return program, file, line, text.strip()
