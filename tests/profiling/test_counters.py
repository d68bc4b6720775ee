"""Runs and iterations against known answers, with both compilers."""

import numpy as np
import pytest

import pyfuthark as pf
from pyfuthark.binding.program import build_of
from pyfuthark.binding.recording.recorder import Recorder
from pyfuthark.toolchain.compilers.versions import is_before

N = 1001
XS = np.arange(N)


@pytest.fixture(params=["default compiler", pytest.param("0.25.27", marks=pytest.mark.exhaustive)])
def compiler(request, monkeypatch):
    if request.param == "0.25.27":
        monkeypatch.setenv("FUTHARK", str(request.getfixturevalue("old_futhark")))
    return request.param


@pytest.fixture(params=[1, 2])
def program(request, compiler, counted_path):
    with pf.load(counted_path, threads=request.param) as loaded:
        yield loaded


def totals(profile):
    """(runs, iterations) for each kind and level, over all threads."""
    sums = profile.counters.groupby(["kind", "level"])[["runs", "iterations"]].sum()
    return {key: tuple(row) for key, row in zip(sums.index, sums.to_numpy(), strict=True)}


def one_task(kind, iterations, chunks):
    return {
        (kind, "task"): (1, iterations),
        (kind, "parloop"): (chunks, iterations),
        (kind, "parloop_total"): (1, iterations),
    }


@pytest.mark.parametrize(
    ("entry", "argument", "kind", "iterations", "expected"),
    [
        ("mapped", XS, "segmap", N, 2 * XS),
        ("summed", XS, "segred", N, XS.sum()),
    ],
)
def test_one_task(program, entry, argument, kind, iterations, expected):
    with pf.profile() as profile:
        result = program[entry](argument)
    np.testing.assert_array_equal(result, expected)
    assert totals(profile) == one_task(kind, iterations, chunks=program.threads)
    (task,) = profile.tasks.itertuples()
    assert (task.runs, task.iterations, task.scheduler_iterations) == (1, N, N)
    assert task.schedule == ("static" if program.threads == 2 else "sequential")
    ranges = sorted(profile.events[["start", "stop"]].to_numpy().tolist())
    assert ranges == ([[0, 501], [501, N]] if program.threads == 2 else [[0, N]])


def test_a_returned_transpose_is_a_copy(program):
    rows = np.arange(2100).reshape(7, 300)
    with pf.profile() as profile:
        np.testing.assert_array_equal(program.flipped(rows), rows.T)
    if is_before(build_of(program).futhark_version, "0.27.0"):
        assert totals(profile) == one_task("copy", rows.size, chunks=program.threads)
    else:
        assert totals(profile) == {("copy", "task"): (1, rows.size)}
        assert profile.tasks["schedule"].item() == "sequential"
        assert profile.serial.query("inside")["wall_ns"].item() == profile.tasks["wall_ns"].item()


def has_scan_of_blocks(program):
    return not is_before(build_of(program).futhark_version, "0.25.35")


def test_a_scans_chunks_are_the_blocks_that_threads_claimed(program):
    if not has_scan_of_blocks(program):
        pytest.skip("scans claim blocks from Futhark 0.25.35")
    xs = np.arange(10 * 8192 + 5)
    with pf.profile() as profile:
        np.testing.assert_array_equal(program.scanned(xs), xs.cumsum())
    assert totals(profile) == one_task("segscan", len(xs), chunks=11)
    events = profile.events.sort_values("start")
    assert (
        [*events["start"], len(xs)] == [0, *events["stop"]] == [*range(0, len(xs), 8192), len(xs)]
    )
    claimed = (events["stop"] - events["start"]).groupby(events["thread"]).sum()
    counted = profile.counters.query("level == 'parloop'").set_index("thread")["iterations"]
    assert counted.to_dict() == claimed.to_dict()
    assert profile.tasks["schedule"].item() == ("dynamic" if program.threads == 2 else "sequential")


def test_a_rehearsed_scan_is_right_and_shared_out(counted_path):
    xs = np.arange(100 * 8192)
    with pf.load(counted_path, threads=1) as program, Recorder(rehearsed_threads=4) as recorder:
        np.testing.assert_array_equal(program.scanned(xs), xs.cumsum())
    tables = recorder.snapshot().tables
    assert tables["losses"]["launches"].sum() >= 1
    assert tables["losses"]["ideal_ns"].sum() < tables["counters"]["work_ns"].sum()


def test_scan_has_a_last_stage_only_in_parallel(program):
    if has_scan_of_blocks(program):
        pytest.skip("scans have stages before Futhark 0.25.35")
    with pf.profile() as profile:
        program.scanned(XS)
    loops = program.threads
    assert totals(profile) == {
        ("segscan", "task"): (1, N),
        ("segscan", "parloop"): (loops * program.threads, loops * N),
        ("segscan", "parloop_total"): (loops, loops * N),
    }


def test_histogram_and_its_reduction(program):
    with pf.profile() as profile:
        program.binned(10, XS % 10)
    assert totals(profile) == {
        ("seghist", "task"): (2, N + 10),
        ("seghist", "parloop"): (2 * program.threads, N + 10),
        ("seghist", "parloop_total"): (2, N + 10),
    }
    tasks = profile.tasks.set_index("iterations")
    assert tasks.loc[10, "parent"] == tasks.loc[N, "name"]


def test_nested_version_runs_when_rows_are_fewer_than_threads(program):
    with pf.profile() as profile:
        program.centred(XS.reshape(1, N))
    if program.threads == 1:
        assert totals(profile) == one_task("segmap", 1, chunks=1)
        return
    assert totals(profile) == {
        **one_task("segred", N, chunks=2),
        ("segmap", "nested_task"): (1, 1),
        ("segmap", "task"): (1, N),
        ("segmap", "parloop"): (1 + 2, 1 + N),
        ("segmap", "parloop_total"): (2, 1 + N),
    }
    (nested,) = profile.counters.query("level == 'nested_task'").itertuples()
    assert "nested_task" in nested.name
    tasks = profile.tasks.set_index("name")
    assert tasks.loc[nested.task, "schedule"] == "nested"
    assert tasks["parent"].dropna().tolist() == [nested.task] * 2


def test_dynamic_chunks_cover_the_range_once(program):
    with pf.profile() as profile:
        program.halved(XS)
    events = profile.events.sort_values("start")
    assert [*events["start"], N] == [0, *events["stop"]]
    assert totals(profile) == one_task("segmap", N, chunks=len(events))
    assert profile.tasks["schedule"].item() == ("dynamic" if program.threads == 2 else "sequential")


def test_no_iterations(program):
    with pf.profile() as profile:
        program.summed(XS[:0])
    assert totals(profile) == {("segred", "task"): (1, 0), ("segred", "parloop_total"): (1, 0)}


def test_only_recorded_calls_count(program):
    program.repeated(7, XS)
    with pf.profile() as profile:
        program.repeated(3, XS)
        program.repeated(2, XS)
    program.repeated(7, XS)
    (task,) = profile.tasks.itertuples()
    assert (task.runs, task.iterations, task.scheduler_iterations) == (5, 5 * N, 5 * N)
    assert profile.calls["entry"].tolist() == ["repeated"] * 2


def test_locations(program, compiler):
    with pf.profile() as profile:
        program.mapped(XS)
    if compiler == "0.25.27":
        assert profile.counters["location"].isna().all()
        assert any("0.25.27 gave no source locations" in note for note in profile.notes)
    else:
        assert profile.counters["location"].str.startswith("counted.fut:3:").all()
        assert profile.lines.query("line == 3")["text"].item().startswith("entry mapped")
