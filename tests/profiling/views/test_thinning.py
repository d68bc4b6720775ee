"""A page stays under 10 MB, whatever was recorded, and says what it left out."""

from dataclasses import replace

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from pyfuthark.profiling.views.html import write_html
from pyfuthark.profiling.views.timeline import timeline

MS = 1_000_000


def with_chunks(data, starts, ends, **columns):
    first = data.events.iloc[0].to_dict()
    events = pd.DataFrame({**first, "start_ns": starts, "end_ns": ends, **columns})
    return replace(data, events=events, calls=data.calls.assign(wall_ns=int(max(ends)) + 1))


def task_slices(payload):
    """(length, idle, count) of every slice on a thread that is a task's."""
    return [
        (length, idle, count)
        for row in payload["rows"]
        for label, length, idle, count in zip(
            row["labels"], row["lengths"], row["idle"], row["counts"], strict=True
        )
        if payload["labels"][label]["kind"] == "task"
    ]


def test_a_small_recording_is_carried_whole(recording):
    line = timeline(recording(), 1000)
    assert line.resolution_ns == 0
    assert sorted(task_slices(line.payload)) == [(ms * MS, 0, 1) for ms in (10, 10, 10, 30, 60)]


def test_merging_keeps_every_chunk_and_its_time_and_spares_long_ones(recording):
    starts = np.append(np.arange(20_000) * 1000, 20 * MS)
    ends = np.append(starts[:-1] + 250, 50 * MS)
    line = timeline(with_chunks(recording(), starts, ends, thread=1), 1000)
    slices = task_slices(line.payload)
    assert sum(len(row["steps"]) for row in line.payload["rows"]) <= 1000
    assert sum(count for _, _, count in slices) == 20_001
    assert sum(length - idle for length, idle, _ in slices) == 20_000 * 250 + 30 * MS
    assert slices[-1] == (30 * MS, 0, 1)


def test_a_merged_block_keeps_each_tasks_time(recording):
    data = recording()
    starts = np.arange(10_000) * 1000
    rare = np.arange(10_000) % 4 == 0
    tasks = np.where(rare, data.tasks["name"][0], data.tasks["name"][1])
    payload = timeline(with_chunks(data, starts, starts + 900, thread=1, task=tasks), 400).payload
    row = payload["rows"][-1]
    busy = np.bincount(row["labels"], np.subtract(row["lengths"], row["idle"]))
    assert busy.tolist() == [2500 * 900, 7500 * 900]


def test_a_huge_recording_makes_a_small_page_that_says_so(recording, visit, tmp_path):
    random = np.random.default_rng(0)
    starts = np.cumsum(random.integers(10**6, 10**7, 400_000))
    first = random.integers(10**15, 10**16, len(starts))
    data = with_chunks(recording(), starts, starts + 999_999, thread=1, start=first, stop=2 * first)
    path = tmp_path / "huge.html"
    write_html(replace(data, dropped_events=9_600_000), path)
    assert path.stat().st_size < 10_000_000
    page = visit(path)
    expect(page.locator("#thinned")).to_contain_text("merges neighbours")
    expect(page.locator("#thinned")).to_contain_text("9,600,000")
    page.locator("#timeline").hover(position={"x": 600, "y": 73})
    expect(page.locator("#tooltip")).to_contain_text("merged slices")


def test_many_tasks_and_much_source_are_cut_until_the_page_is_small(recording, tmp_path):
    data = recording()
    extra = pd.DataFrame({"name": [f"{'<' * 4000}{number}" for number in range(1200)]})
    tasks = pd.concat([data.tasks, data.tasks.tail(1).drop(columns="name").merge(extra, "cross")])
    source = data.sources["prog.fut"]["prog.fut"] + f"\n-- {'<' * 300}" * 30_000
    path = tmp_path / "wide.html"
    write_html(replace(data, tasks=tasks, sources={"prog.fut": {"prog.fut": source}}), path)
    page = path.read_text()
    assert path.stat().st_size < 10_000_000
    assert "the hottest 500 of 1,203 tasks" in page
    assert "only the hottest lines" in page
    assert 'id="line-0-12"' in page
