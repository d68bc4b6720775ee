"""Time and memory by Futhark call stack, and their sums by function and by line."""

from collections import Counter
from collections.abc import Mapping

import pandas as pd

from pyfuthark.profiling.frames import Frames, typed_table
from pyfuthark.toolchain.locations import definition_at, definitions, links

MEMORY = ["allocated_bytes", "allocations", "peak_bytes"]
_TIME = ["samples", "sampled_ns"]
_Sources = Mapping[str, Mapping[str, str]]
_Function = tuple[str, str, int | None, str]  # name, file, line, program


def stacks_table(frames: Frames) -> pd.DataFrame:
    """Memory has rows of its own, with no task and no samples."""
    keys = ["program", "entry", "stack", "task", "activity"]
    parts = [frames.ticks, frames.allocations.assign(task="", activity="allocation")]
    rows = pd.concat([part.reindex(columns=keys + _TIME + MEMORY, fill_value=0) for part in parts])
    table = rows.groupby(keys, as_index=False).sum()
    names = [
        tuple(definition_at(frames.sources[program], *link).name for link in links(stack))
        for program, stack in table[["program", "stack"]].to_numpy()
    ]
    table["functions"] = pd.Series(names, table.index, dtype=object)
    return table.sort_values(["sampled_ns", "allocated_bytes"], ascending=False, kind="stable")[
        ["stack", "functions", "task", *_TIME, "activity", *MEMORY, "entry", "program"]
    ]


def functions_table(stacks: pd.DataFrame, sources: _Sources) -> pd.DataFrame:
    own: Counter[_Function] = Counter()
    total: Counter[_Function] = Counter()
    sampled = stacks.loc[stacks["samples"] > 0, ["program", "entry", "stack", "sampled_ns"]]
    for program, entry, stack, sampled_ns in sampled.to_numpy():
        called = [entry_point(sources[program], entry, program)]
        for file, line in links(stack):
            name, first_line = definition_at(sources[program], file, line)
            called.append((name, file, first_line, program))
        own[called[-1]] += sampled_ns
        total.update(dict.fromkeys(called, sampled_ns))
    types = {"function": "str", "file": "str", "line": "Int64", "program": "str"}
    rows = [(*function, own[function], total_ns) for function, total_ns in total.most_common()]
    return typed_table(rows, types | {"self_ns": "int64", "total_ns": "int64"})[
        ["function", "file", "line", "self_ns", "total_ns", "program"]
    ]


def entry_point(sources: Mapping[str, str], entry: str, program: str) -> _Function:
    """Every stack starts there, even one that has no line of it."""
    file = program.partition(".fut#")[0].removesuffix(".fut") + ".fut"
    lines = [line for name, line in definitions(sources.get(file, "")) if name == entry]
    return (entry, file, lines[-1], program) if lines else (entry, "", None, program)
