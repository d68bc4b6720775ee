"""Tables and findings of constructed recordings, exactly."""

import pandas as pd
import pytest

MS = 1_000_000
HERE, THERE = "a.fut:1:1-4", "a.fut:2:1-4"


def found(made):
    findings = made.one_call().profile().findings
    return [tuple(row) for row in findings[["cause", "location", "recoverable_ns"]].to_numpy()]


def test_even_work_has_no_findings(constructed):
    made = constructed()
    task = made.task(HERE, [104 * MS, 96 * MS], launches=1, uneven_ns=4 * MS)
    made.gap(None, task, MS)
    assert found(made) == []


def test_a_preempted_thread_is_no_finding(constructed):
    made = constructed()
    task = made.task(HERE, [300 * MS, 100 * MS], preempted=200 * MS)
    made.gap(task, None, 50 * MS, preempted_ns=49 * MS)
    assert found(made) == []
    assert "machine was busy" in made.profile().notes[-1]


@pytest.mark.parametrize(
    ("options", "split", "suggests_split"),
    [
        ({}, 0, True),
        ({}, 64, False),
        ({"cutting": "by_threads", "kind": "seghist"}, 0, False),
        ({"schedule": "dynamic"}, 0, False),
        ({"iterations": 3}, 0, False),
    ],
)
def test_imbalance_suggests_split_where_it_helps(constructed, options, split, suggests_split):
    made = constructed(split=split)
    made.task(HERE, [50 * MS, 150 * MS], launches=1, uneven_ns=50 * MS, **options)
    assert found(made) == [("imbalance", HERE, 50 * MS)]
    profile = made.profile()
    assert profile.tasks["imbalance"].item() == 1.5
    assert ("split=64" in profile.findings["advice"].item()) == suggests_split


def test_serial_code_is_placed_by_its_neighbours(constructed):
    made = constructed(threads=4)
    first = made.task(HERE, [MS] * 4)
    second = made.task(THERE, [MS] * 4, serial=8 * MS, kind="segred")
    made.gap(None, first, 4 * MS)
    made.gap(first, second, 40 * MS)
    assert found(made) == [
        ("serial", HERE, 30 * MS),
        ("serial", THERE, 6 * MS),
        ("serial", HERE, 3 * MS),
    ]
    between, inside, start = made.profile().findings["evidence"]
    assert "between a.fut:1 and a.fut:2" in between
    assert "in this task" in inside
    assert "between the start of main and a.fut:1" in start


def test_one_thread_loses_nothing_to_serial_code(constructed):
    made = constructed(threads=1)
    made.gap(None, None, 40 * MS)
    assert found(made) == []


def test_fine_grain_takes_the_code_between_launches(constructed):
    made = constructed()
    options = {"runs": 100_000, "fine_runs": 100_000, "fine_ns": 10 * MS, "schedule": "sequential"}
    task = made.task(HERE, [5 * MS], **options)
    made.gap(task, task, 20 * MS, runs=99_999)
    assert found(made) == [("fine_grain", HERE, 30 * MS)]


def test_long_serial_code_before_a_tiny_task_is_still_serial(constructed):
    made = constructed()
    task = made.task(HERE, [1000], runs=10, fine_runs=10, fine_ns=2000)
    made.gap(task, task, 20 * MS, runs=9)
    assert found(made) == [("serial", HERE, 10 * MS)]


def test_too_few_iterations(constructed):
    made = constructed()
    starved = {"starved_ns": 40 * MS, "starved_runs": 1, "starved_iterations": 1}
    made.task(HERE, [80 * MS], iterations=1, **starved)
    assert found(made) == [("too_few_iterations", HERE, 40 * MS)]
    assert made.profile().tasks["imbalance"].item() == 2


def test_a_copy_can_go_altogether(constructed):
    made = constructed()
    before = made.task(HERE, [MS, MS])
    copy = made.task(None, [10 * MS, 20 * MS], kind="copy", launches=1, uneven_ns=5 * MS)
    made.gap(before, copy, 10)
    ((cause, location, recoverable_ns),) = found(made)
    assert (cause, pd.isna(location), recoverable_ns) == ("copy", True, 20 * MS)
    assert "It runs after a.fut:1." in made.profile().findings["evidence"].item()


def test_causes_are_ranked_and_one_place_is_one_finding(constructed):
    made = constructed()
    for _ in range(2):
        made.task(HERE, [10 * MS, 30 * MS], launches=1, uneven_ns=10 * MS)
    made.task(THERE, [15 * MS, 15 * MS], kind="copy")
    assert found(made) == [("imbalance", HERE, 20 * MS), ("copy", THERE, 15 * MS)]


def test_small_losses_count_together(constructed):
    made = constructed()
    tasks = [made.task(f"a.fut:{line}:1-2", [10 * MS, 10 * MS]) for line in range(1, 11)]
    for task in tasks:
        made.gap(task, None, 2 * MS + 2 * task)
    assert found(made) == [("serial", "a.fut:10:1-2", 10 * MS + 90)]
    assert made.profile().findings["evidence"].item().startswith("The sum of 10 small losses")


def test_microseconds_are_not_worth_a_finding(constructed):
    made = constructed()
    made.task(None, [10_000, 10_000], kind="copy")
    assert found(made) == []


def test_a_task_that_never_ran_in_parts_is_not_uneven(constructed):
    made = constructed()
    made.task(HERE, [80 * MS], uneven_ns=40 * MS, schedule="sequential")
    assert found(made) == [("fine_grain", HERE, 40 * MS)]
    assert "on one thread" in made.profile().findings["evidence"].item()


def test_a_plain_map_combines_no_parts(constructed):
    made = constructed()
    made.task(HERE, [MS, MS], serial=8 * MS)
    assert found(made) == []


def test_a_loss_that_is_nothing_beside_the_wall_time_is_left_out(constructed):
    made = constructed()
    made.task(HERE, [1000 * MS, MS], preempted=999 * MS)
    made.task(THERE, [MS, MS], kind="copy")
    assert found(made) == []


def test_a_sum_over_calls_says_so(constructed):
    made = constructed()
    made.gap(None, None, 30 * MS, runs=3)
    for _ in range(3):
        made.call(10 * MS, own_ns=10 * MS)
    assert "works for 30.0 ms in 3 calls" in made.profile().findings["evidence"].item()


def test_breakdown(constructed):
    made = constructed(threads=4)
    made.call(100, own_ns=20, work_ns=200, imbalance_ns=90)
    assert made.profile().breakdown.to_dict("records") == [
        {"call": 0, "work_ns": 220, "imbalance_ns": 90, "serial_ns": 60, "overhead_ns": 30}
    ]


def test_lines(constructed):
    made = constructed(source="first\x0c\n  second\nthird")
    made.task(f"{HERE}->a.fut:3:1-2->a.fut:2:1-3:2", [30, 20])
    made.task(THERE, [10, 10])
    made.task(None, [10, 10], kind="copy")
    made.gap(None, None, 10)
    lines = made.one_call().profile().lines
    assert lines[["text", "work_ns", "share", "inclusive_ns", "innermost_ns"]].values.tolist() == [
        ["first", 50, 0.5, 50, 0],
        ["second", 20, 0.2, 70, 70],
        ["(tasks with no location)", 20, 0.2, 20, 20],
        ["(serial code)", 10, 0.1, 10, 10],
        ["third", 0, 0.0, 50, 0],
    ]
    assert lines["line"].fillna(0).tolist() == [1, 2, 0, 0, 3]
    assert lines["file"].isna().tolist() == lines["line"].isna().tolist()
