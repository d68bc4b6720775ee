"""The terminal summary, the notebook display, the Perfetto trace, speedscope and CSV."""

import csv
import json
import re
from dataclasses import replace
from itertools import groupby

import pandas as pd
import pytest
from playwright.sync_api import expect

import pyfuthark as pf
from pyfuthark.profiling.views.csv import write_csv
from pyfuthark.profiling.views.notebook import notebook_html
from pyfuthark.profiling.views.perfetto import write_perfetto
from pyfuthark.profiling.views.speedscope import write_speedscope
from pyfuthark.profiling.views.terminal import summary
from pyfuthark.support.spreadsheets import as_text
from pyfuthark.support.wording import duration

MS = 1_000_000


@pytest.mark.parametrize(
    ("nanoseconds", "text"),
    [
        (0, "0 ns"),
        (999, "999 ns"),
        (1234, "1.23 µs"),
        (9_996, "10.0 µs"),
        (999_600, "1.00 ms"),
        (123_456_789, "123 ms"),
        (4_000 * 10**9, "4,000 s"),
    ],
)
def test_durations_have_three_digits(nanoseconds, text):
    assert duration(nanoseconds) == text


def test_the_summary_has_findings_then_breakdown_then_each_threads_counters(recording):
    text = " ".join(summary(recording()).split())
    expected = [
        "100 ms wall time, 1 call, 2 threads, 70% busy, 2.0 MB peak memory",
        "1. Uneven work (imbalance): an estimated 15.0 ms (15% of wall time) to recover",
        "prog.fut:12 let ys = map f xs task futhark_mc_segmap_task_10",
        "2. Serial code",
        "Idle: imbalance 30.0 ms 15.0%",
        "Hottest lines No samples were taken, so no time is known by line or by function. Hottest",
        "futhark_mc_segmap_parloop_10 parloop 0 30.0 ms 1 500",
        "futhark_mc_segmap_parloop_10 parloop 1 60.0 ms 1 500",
    ]
    positions = [text.index(part) for part in expected]
    assert positions == sorted(positions)


def test_sums_over_calls_say_so(recording):
    data = replace(recording(), calls=recording().calls.assign(count=5))
    data = replace(data, findings=data.findings.assign(calls=5))
    assert "15.0 ms in 5 calls (15% of wall time)" in summary(data)
    assert "80.0 ms of work in 5 calls" in summary(data)


@pytest.mark.parametrize("view", [summary, notebook_html])
def test_sums_do_not_count_the_calls_of_other_entry_points(recording, view):
    data = recording()
    other = data.calls.assign(call=1, entry="other", count=50)
    text = view(replace(data, calls=pd.concat([data.calls, other])))
    assert "in entry prog" in text
    assert "in 51 calls" not in text


def test_the_summary_says_how_many_tasks_it_left_out(recording):
    text = summary(recording(), tasks=1)
    assert "Hottest tasks (1 of 3)" in text
    assert "segmap_parloop_9" not in text


def test_no_findings_says_what_was_ruled_out_and_what_was_not(recording, sampled):
    def said(data, **tables):
        text = words(summary(replace(data, findings=data.findings.head(0), **tables)))
        return text.partition("Findings")[2].partition("Breakdown")[0]

    plain = said(recording())
    assert all(
        part in plain for part in ("uneven work", "Contention shows only", "too few samples")
    )
    assert "libm" not in plain
    alone = said(sampled, calls=sampled.calls.assign(threads=1))
    assert all(part in alone for part in ("record on more", "libm", "prog.fut:25, with 60%"))
    assert "uneven work" not in alone
    times = {"wall_ns": [MS], "one_thread_ns": [MS], "sequential_ns": [None]}
    assert ", contention" in said(sampled, baselines=pd.DataFrame(times))


def words(text):
    return " ".join(text.split())


@pytest.mark.parametrize("view", [summary, notebook_html])
def test_the_tree_the_lines_and_the_memory_lead_with_the_users_own_lines(sampled, view):
    text = words(re.sub(r"<[^>]*>|&emsp;", "", view(sampled).replace("</td>", " ")))
    for part in [
        "100.0% 100 ms prog 54.0% 54.0 ms ├ churn prog.fut:12 30.0% 30.0 ms ├ sort prog.fut:2"
        " 6.0% 6.00 ms └ churn prog.fut:13",
        "From 100 samples",
        "60.0% 60.0 ms 60 prog.fut:25 -- line 25 54.0% from prog.fut:12",
        "30 prog.fut:2 -- line 2 30.0% in lib/…/sorts/sort.fut:1 def step xs = scan (+) 0 xs 10.0%"
        " in page faults",
        "90.0% 9.0 MB 18 500.0 kB prog.fut:2",
    ]:
        assert part in text


def test_lines_with_few_samples_are_in_doubt_and_are_never_a_tasks(sampled):
    text = summary(replace(sampled, stacks=sampled.stacks.head(1).assign(samples=3)))
    lines = text.partition("Hottest lines")[2].partition("Hottest tasks")[0]
    assert "From only 3 samples" in lines
    assert re.findall(r"prog.fut:\d+", lines) == ["prog.fut:25"]


def test_a_short_tree_has_the_outer_steps_before_the_inner_ones(sampled):
    def stack(names, samples):
        links = "->".join(f"prog.fut:{line}" for line in range(1, len(names) + 1))
        times = {"samples": samples, "sampled_ns": samples * MS}
        return {**sampled.stacks.iloc[0], "stack": links, "functions": tuple(names), **times}

    deep = [stack(["prog", *(f"inner{n}" for n in range(depth))], 4) for depth in range(1, 21)]
    steps = [stack(["prog", f"step{n}", "only"], 4) for n in range(5)]
    text = summary(replace(sampled, stacks=pd.DataFrame(deep + steps)))
    assert all(f"step{n} > only" in text for n in range(5))
    assert "inner3" in text
    assert "inner19" not in text

    passed = [stack(["prog", "each", "prog", name], 40) for name in ("first", "second")]
    text = words(summary(replace(sampled, stacks=pd.DataFrame(passed))))
    assert "prog 50.0% 40.0 ms ├ first prog.fut:3 50.0% 40.0 ms └ second" in text


@pytest.mark.parametrize("view", [summary, notebook_html])
def test_data_sets_failures_and_baselines_are_named(recording, view):
    data = recording()
    failed = replace(data, calls=data.calls.assign(failed=1, error="division by zero"))
    times = {"wall_ns": [100 * MS], "one_thread_ns": [150 * MS], "sequential_ns": [80 * MS]}
    raced = replace(data, baselines=pd.DataFrame(times))
    _, first, second = words(view(replace(data, datasets={"a": failed, "b": raced}))).split(
        "Data set"
    )
    assert first.startswith(" a (failed)")
    assert "1 call of prog failed" in first
    assert "division by zero" in first
    assert "1.50x the speed of one thread, 0.80x the speed of sequential C" in second
    assert "failed" not in second


def test_names_cannot_steer_the_terminal(recording):
    text = summary(recording("[bold]:smile:\x1b[2J", advice="[/red]"))
    assert "[bold]:smile:" in text
    assert "[/red]" in text
    assert "\x1b" not in text


def test_the_notebook_shows_findings_and_tasks_as_text(recording, markup, visit, tmp_path):
    path = tmp_path / "cell.html"
    path.write_text(f"<meta charset=utf-8>{notebook_html(recording(markup, advice=markup))}")
    page = visit(path)
    for text in ["1. Uneven work: an estimated 15.0 ms", f"Try: {markup}", "Work 70.0%"]:
        expect(page.locator("body")).to_contain_text(text)
    expect(page.locator("tr")).to_have_count(4)
    expect(page.locator("img, script, style")).to_have_count(0)


def test_every_view_of_an_empty_profile_works(tmp_path):
    with pf.profile() as empty:
        pass
    assert "is empty" in str(empty)
    assert "is empty" in empty._repr_html_()
    assert slices_of(empty.data, tmp_path) == []
    empty.to_speedscope(tmp_path / "stacks.json")
    empty.to_csv(tmp_path)
    assert "recoverable_ns" in (tmp_path / "findings.csv").read_text()


def slices_of(data, directory):
    """The trace's slices as (track, start, end, name), having checked that they nest."""
    write_perfetto(data, directory / "trace.json")
    events = json.loads((directory / "trace.json").read_text())["traceEvents"]
    named = {(e["pid"], e["tid"]) for e in events if e["name"] == "thread_name"}
    slices = []
    for event in (event for event in events if event["ph"] == "X"):
        start, length = round(event["ts"] * 1000), round(event["dur"] * 1000)
        slices.append(((event["pid"], event["tid"]), start, start + length, event["name"]))
    slices.sort(key=lambda found: found[:2])  # stable, as Perfetto's is
    for track, on_track in groupby(slices, key=lambda found: found[0]):
        assert track in named
        open_until = []
        for _, start, end, _ in on_track:
            open_until = [until for until in open_until if until > start]
            assert all(end <= until for until in open_until)
            open_until.append(end)
    return slices


def test_the_trace_has_every_call_and_chunk_to_the_nanosecond(recording, tmp_path):
    data = recording()
    late = 3_600_000_000_007
    times = {name: data.events[name] + late for name in ("start_ns", "end_ns")}
    data = replace(data, events=data.events.assign(**times), calls=data.calls.assign(start_ns=late))
    slices = [(start - late, end - late, name) for _, start, end, name in slices_of(data, tmp_path)]
    assert len(slices) == 6
    assert (0, 100 * MS, "prog") in slices
    assert (20 * MS, 30 * MS, "segmap_parloop_200") in slices


def test_a_nested_chunk_that_starts_with_its_parent_comes_after_it(recording, tmp_path):
    data = recording()
    events = data.events.replace({"start_ns": {20 * MS: 10 * MS}}).iloc[::-1]
    assert len(slices_of(replace(data, events=events), tmp_path)) == 6


def test_calls_that_overlap_on_one_worker_get_tracks_of_their_own(recording, tmp_path):
    data = recording()

    def repeated(table, *times):
        starts = enumerate([0, 35 * MS, 100 * MS])
        copies = [
            table.assign(call=call, worker="w", **{time: table[time] + start for time in times})
            for call, start in starts
        ]
        return pd.concat(copies, ignore_index=True)

    calls, events = repeated(data.calls, "start_ns"), repeated(data.events, "start_ns", "end_ns")
    slices = slices_of(replace(data, calls=calls, events=events), tmp_path)
    assert len(slices) == 18
    assert {process for (process, _), *_ in slices} == {1, 2}


def test_speedscope_gets_every_stack_of_every_data_set(recording, sampled, tmp_path):
    write_speedscope(replace(sampled, datasets={"a": sampled, "b": recording()}), tmp_path / "out")
    document = json.loads((tmp_path / "out").read_text())
    frames = [(frame["name"], frame.get("line")) for frame in document["shared"]["frames"]]
    first, second = document["profiles"]
    stacks = [[frames[number] for number in stack] for stack in first["samples"]]
    assert stacks[:2] == [[("prog", None), ("churn", line)] for line in (12, 13)]
    assert [name for name, _ in stacks[3]] == ["prog", "sort", "step", "(page faults)"]
    assert first["weights"] == [ms * MS for ms in (54, 6, 20, 10, 10)]
    assert (first["endValue"], second["name"], second["samples"]) == (100 * MS, "b", [])


def test_csv_keeps_numbers_exact_and_source_as_text(recording, tmp_path):
    data = recording(hot_line='=HYPERLINK("a,b")\r')
    write_csv(data, tmp_path / "new")
    assert pd.read_csv(tmp_path / "new/events.csv")["end_ns"].equals(data.events["end_ns"])
    with (tmp_path / "new/lines.csv").open(newline="") as file:
        lines = list(csv.DictReader(file))
    assert [(line["line"], line["text"]) for line in lines[:3]] == [
        ("12", '\'=HYPERLINK("a,b")\r'),
        ("", "(serial code)"),
        ("2", "'-- line 2"),
    ]


def test_csv_writes_all_its_files_or_none(recording, tmp_path):
    (tmp_path / "lines.csv").mkdir()
    with pytest.raises(OSError, match=r"lines\.csv"):
        write_csv(recording(), tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["lines.csv"]


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-A1", "@SUM(A1)", "\tx", "  =1", "-1+2"])
def test_formulas_are_neutralised(text):
    assert as_text(text) == f"'{text}"


@pytest.mark.parametrize("text", ["TP53", "-1", "+2.5e-3", "a=b", ""])
def test_other_text_is_left_alone(text):
    assert as_text(text) == text
