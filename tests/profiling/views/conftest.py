from dataclasses import replace

import pandas as pd
import pytest

from pyfuthark.profiling.data import ProfileData
from pyfuthark.profiling.views.html import write_html

MS = 1_000_000
LIBRARY = "lib/github.com/someone/sorts/sort.fut"


@pytest.fixture
def recording():
    return _recording


@pytest.fixture
def sampled():
    """The same call with 100 samples. Lines 12 and 13 call `churn`, and line 2 a library's sort."""
    data = _recording()
    sort = f"prog.fut:2->{LIBRARY}:3->{LIBRARY}:1"
    stacks = _table(
        "stack functions activity samples allocated_bytes allocations peak_bytes",
        ("prog.fut:12->prog.fut:25", ("prog", "churn"), "compute", 54, 0, 0, 0),
        ("prog.fut:13->prog.fut:25", ("prog", "churn"), "compute", 6, 0, 0, 0),
        (sort, ("prog", "sort", "step"), "compute", 20, 9_000_000, 18, 500_000),
        (sort, ("prog", "sort", "step"), "page_fault", 10, 0, 0, 0),
        ("prog.fut:12", ("prog",), "compute", 10, 1_000_000, 1, 1_000_000),
    )
    lines = _table(
        "file line samples total allocated_bytes",
        ("prog.fut", 25, 60, 60, 0),
        (LIBRARY, 1, 30, 30, 9_000_000),
        ("prog.fut", 12, 10, 64, 1_000_000),
        ("prog.fut", 2, 0, 30, 0),
        (LIBRARY, 3, 0, 30, 0),
        ("prog.fut", 13, 0, 6, 0),
    )
    library = "def step xs = scan (+) 0 xs\n\ndef sort xs = step xs"
    return replace(
        data,
        stacks=stacks.assign(program="prog.fut", entry="prog", sampled_ns=stacks["samples"] * MS),
        lines=lines.assign(
            program="prog.fut", sampled_ns=lines["samples"] * MS, total_ns=lines["total"] * MS
        ),
        sources={"prog.fut": {**data.sources["prog.fut"], LIBRARY: library}},
    )


@pytest.fixture
def shown(visit, tmp_path):
    def show(data, **device):
        write_html(data, tmp_path / "profile.html")
        return visit(tmp_path / "profile.html", **device)

    return show


def _recording(name="prog", hot_line="let ys = map f xs", advice="Split it."):
    """One call of 100 ms on two threads, as a recorder would tabulate it.

    ms        0    10        40        70   80        100
    thread 0  serial |-- big --|  idle   |small|  serial
    thread 1         |------- big -------|small|     (with a nested `inner` from 20 to 30)
    """
    program = f"{name}.fut"
    big, small, inner = (f"futhark_mc_segmap_task_{number}" for number in (10, 9, 200))
    where = {big: f"{program}:12:3-9", small: f"{program}:2:3-9", inner: None}
    events = _table(
        "task thread depth start_ns end_ns start stop",
        (big, 0, 0, 10 * MS, 40 * MS, 0, 500),
        (big, 1, 0, 10 * MS, 70 * MS, 500, 1000),
        (inner, 1, 1, 20 * MS, 30 * MS, 0, 7),
        (small, 0, 0, 70 * MS, 80 * MS, 0, 10_000),
        (small, 1, 0, 70 * MS, 80 * MS, 10_000, 20_000),
    ).assign(call=0, program=program, kind="segmap")
    events["name"] = events["task"].str.replace("task", "parloop")
    counters = events[["program", "name", "kind", "task", "thread"]].assign(
        level="parloop",
        runtime_ns=events["end_ns"] - events["start_ns"],
        runs=1,
        iterations=events["stop"] - events["start"],
    )
    tasks = _table(
        "name schedule iterations wall_ns work_ns imbalance",
        (big, "nested", 1000, 60 * MS, 80 * MS, 1.25),
        (small, "static", 20_000, 10 * MS, 20 * MS, 1.0),
        (inner, "sequential", 7, 10 * MS, 10 * MS, 2.0),
    ).assign(
        program=program, kind="segmap", runs=1, hottest_line=None, page_faults=None, inflation=None
    )
    tasks["location"] = tasks["name"].map(where)
    source = [f"-- line {number}" for number in range(1, 31)]
    source[11] = hot_line
    return ProfileData(
        counters=counters,
        tasks=tasks,
        events=events,
        calls=_table(
            "call program entry threads wall_ns peak_bytes start_ns failed count",
            (0, program, name, 2, 100 * MS, 2_000_000, 0, 0, 1),
        ).assign(error=None, spin=False, binding_ns=0, arguments_ns=0, caller=None),
        loops=_table(
            "call task start_ns end_ns", (0, big, 10 * MS, 70 * MS), (0, small, 70 * MS, 80 * MS)
        ),
        baselines=_table("program entry wall_ns one_thread_ns sequential_ns"),
        breakdown=_table(
            "call work_ns imbalance_ns serial_ns overhead_ns", (0, 140 * MS, 30 * MS, 30 * MS, 0)
        ),
        lines=_table(
            "program file line text work_ns share inclusive_ns",
            (program, program, 12, hot_line, 80 * MS, 80 / 140, 80 * MS),
            (program, None, None, "(serial code)", 30 * MS, 30 / 140, 30 * MS),
            (program, program, 2, source[1], 20 * MS, 20 / 140, 20 * MS),
            (program, None, None, "(tasks with no location)", 10 * MS, 10 / 140, 10 * MS),
        )
        .astype({"line": "Int64"})
        .eval("innermost_ns = work_ns")
        .assign(samples=0, sampled_ns=0, total_ns=0, allocated_bytes=0),
        stacks=_table(
            "program entry stack functions activity samples sampled_ns allocated_bytes allocations"
            " peak_bytes"
        ),
        serial=_table("program wall_ns", (program, 30 * MS)),
        findings=_table(
            "cause task location recoverable_ns advice program share evidence",
            ("imbalance", big, where[big], 15 * MS, advice, program, 0.15, "It is uneven."),
            ("serial", small, None, 10 * MS, "Use a scan.", program, 0.1, "It is serial."),
        ).assign(
            stack=[f"{program}:12", f"{program}:1"],
            after=[None, small],
            before=None,
            activity=None,
            entry=name,
            calls=1,
        ),
        programs=_table(
            "program futhark_version c_compiler flags cpu_level cpu cores",
            (program, "0.25.32", "clang", "-O3", "x86-64-v3", "Some CPU", 2),
        ),
        sources={program: {program: "\n".join(source)}},
        dropped_events=0,
        notes=[],
        scaling=None,
    )


def _table(columns, *rows):
    return pd.DataFrame(rows, columns=columns.split())
