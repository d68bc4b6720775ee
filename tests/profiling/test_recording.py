"""Real recordings: what must add up, whatever the times were."""

import pickle
import re
import subprocess
import sys
import threading

import numpy as np
import pandas as pd
import pytest

import pyfuthark as pf
from pyfuthark.binding.recording import recorder as recording
from pyfuthark.binding.recording import rows as recording_rows
from pyfuthark.binding.recording.recorder import Recorder
from pyfuthark.profiling.profile import Profile
from pyfuthark.toolchain.runtime.splice import HEADERS
from pyfuthark.toolchain.runtime.statements import ACTIVITIES

XS = np.arange(60_000)


def call_everything(program):
    program.centred(XS.reshape(1, -1))
    program.centred(XS.reshape(3, -1))
    program.halved(XS)
    program.scanned(XS)
    program.binned(10, XS % 10)
    program.repeated(50, XS[:10])
    program.sequential(1)


def assert_adds_up(profile):
    calls, breakdown = profile.calls, profile.breakdown
    parts = breakdown[["work_ns", "imbalance_ns", "serial_ns", "overhead_ns"]]
    assert (parts >= 0).all(axis=None)
    assert parts.sum(axis=1).tolist() == (calls["threads"] * calls["wall_ns"]).tolist()
    serial_ns = profile.serial["wall_ns"].sum()
    assert breakdown["work_ns"].sum() == profile.tasks["work_ns"].sum() + serial_ns
    assert breakdown["serial_ns"].sum() == (calls["threads"].max() - 1) * serial_ns
    assert profile.lines["work_ns"].sum() == breakdown["work_ns"].sum()


@pytest.mark.parametrize("threads", [1, 2, 5])
@pytest.mark.parametrize("split", [None, 16])
@pytest.mark.parametrize("max_events", [10, 100_000])
def test_time_adds_up(counted_path, threads, split, max_events):
    with pf.load(counted_path, threads, split) as program, pf.profile(max_events=max_events) as p:
        call_everything(program)
    assert_adds_up(p)
    loops = p.counters.pivot_table("iterations", "name", "level", "sum").dropna(subset="parloop")
    assert loops["parloop"].tolist() == loops["parloop_total"].tolist()
    assert len(p.events) == min(max_events, p.tasks["chunks"].sum())
    assert len(p.events) + p.dropped_events == p.tasks["chunks"].sum()
    assert any("thinned" in note for note in p.notes) == (max_events == 10)


def test_events_nest_and_hold_all_work_once(counted_path):
    with pf.load(counted_path, threads=5) as program, pf.profile() as profile:
        call_everything(program)
    events = profile.events
    assert events["depth"].max() >= 1
    for _, track in events.groupby("thread"):
        open_until = []
        for event in track.itertuples():
            assert all(end <= event.start_ns for end in open_until[event.depth :])
            del open_until[event.depth :]
            assert len(open_until) == event.depth
            assert all(event.end_ns <= end for end in open_until)
            open_until.append(event.end_ns)
    lengths = events["end_ns"] - events["start_ns"]
    assert profile.tasks["work_ns"].sum() <= lengths[events["depth"] == 0].sum()
    runtimes = profile.counters.query("level == 'parloop'").groupby("name")["runtime_ns"].sum()
    assert lengths.groupby(events["name"]).sum().to_dict() == runtimes.to_dict()


def test_serial_time_is_all_that_is_outside_the_outermost_loops(counted):
    with pf.profile() as profile:
        call_everything(counted)
    loops = profile.data.loops
    in_loops = (loops["end_ns"] - loops["start_ns"]).sum()
    assert profile.calls["wall_ns"].sum() - in_loops == profile.breakdown["serial_ns"].sum()


def test_imbalance_is_what_the_events_show(counted):
    with pf.profile() as profile:
        counted.mapped(XS)
    events = profile.events
    busy = (events["end_ns"] - events["start_ns"]).groupby(events["thread"]).sum()
    assert profile.breakdown["imbalance_ns"].item() == 2 * busy.max() - busy.sum()
    assert profile.tasks["imbalance"].item() == pytest.approx(busy.max() / (busy.sum() / 2))


def test_calls_past_the_cap_are_summed(counted, monkeypatch):
    monkeypatch.setattr(recording, "MAX_CALLS", 3)
    with pf.profile() as profile:
        for _ in range(10):
            counted.summed(XS)
    assert profile.calls["count"].tolist() == [1, 1, 1, 7]
    assert profile.tasks["iterations"].item() == 10 * len(XS)
    assert "The last 7 calls are summed" in " ".join(profile.notes)
    assert_adds_up(profile)


def test_failed_call_leaves_a_profile(counted):
    with pytest.raises(pf.FutharkError), pf.profile() as profile:
        counted.summed(XS)
        counted.gathered(XS, XS + 1)
    assert profile.calls["failed"].tolist() == [0, 1]
    assert profile.calls["error"].isna().tolist() == [True, False]
    assert "Index [60000] out of bounds" in profile.calls["error"][1]
    assert sorted(profile.tasks["kind"]) == ["segmap", "segred"]
    assert "1 of 2 calls failed" in profile.summary()
    assert_adds_up(profile)
    assert recording.current() is None


def test_empty_profiles_say_why(counted):
    with pf.profile() as nothing:
        elsewhere = threading.Thread(target=counted.summed, args=[XS])
        elsewhere.start()
        elsewhere.join()
    with pf.profile() as sequential:
        counted.sequential(1)
    with pf.profile() as full:
        counted.summed(XS)
    assert "no Futhark entry point was called" in nothing.notes[0]
    assert "only sequential code" in sequential.notes[0]
    assert nothing.findings.empty
    for table in ["counters", "tasks", "events"]:
        for empty in (nothing, sequential):
            assert getattr(empty, table).empty
            assert getattr(empty, table).columns.tolist() == getattr(full, table).columns.tolist()


def test_tables_can_be_read_midway_and_profiles_nest(counted):
    with pf.profile() as outer:
        counted.summed(XS)
        assert len(outer.calls) == 1
        with pf.profile() as inner:
            counted.summed(XS)
        counted.mapped(XS)
    assert inner.calls["entry"].tolist() == ["summed"]
    assert outer.calls["entry"].tolist() == ["summed", "summed", "mapped"]
    assert outer.tasks.set_index("kind")["runs"].to_dict() == {"segred": 2, "segmap": 1}
    assert "worker" not in outer.counters
    assert_adds_up(outer)


def test_peak_is_the_calls_own_and_counts_scratch(counted):
    with pf.profile() as profile:
        counted.mapped(XS)
        counted.scratch(XS)
        counted.sequential(1)
    mapped, scratch, sequential = profile.calls["peak_bytes"]
    assert mapped == XS.nbytes
    assert XS.nbytes <= scratch < 1.5 * XS.nbytes  # a scan of blocks has 64 KiB for each thread
    assert sequential == 0


def test_workers_recordings_become_one_table(counted, monkeypatch):
    with Recorder() as on_worker:
        counted.summed(XS)
    sent = pickle.dumps(on_worker.snapshot())
    monkeypatch.setattr(recording, "MAX_CALLS", 3)
    with pf.profile() as profile:
        counted.summed(XS)
        for worker in "abbbb":
            recording.current().absorb(pickle.loads(sent), worker)
    tasks = profile.counters.query("level == 'task'")
    assert tasks.set_index("worker")["runs"].to_dict() == {"": 1, "a": 1, "b": 4}
    assert profile.calls[["worker", "count"]].to_numpy().tolist() == [
        ["", 1],
        ["a", 1],
        ["b", 1],
        ["b", 3],
    ]
    assert profile.events.groupby("call")["worker"].first().tolist() == ["", "a", "b"]
    assert len(profile.programs) == 1
    assert_adds_up(profile)
    pd.testing.assert_frame_equal(Profile(pickle.loads(sent)).tasks, Profile(on_worker).tasks)


@pytest.mark.exhaustive
def test_two_builds_of_one_name_stay_apart(counted, counted_path, old_futhark, monkeypatch):
    monkeypatch.setenv("FUTHARK", str(old_futhark))
    with pf.load(counted_path, threads=1) as other, pf.profile() as profile:
        counted.summed(XS)
        other.summed(XS)
    assert sorted(profile.tasks["program"]) == ["counted.fut", "counted.fut#2"]


def test_bad_cap():
    with (
        pytest.raises(ValueError, match="max_events cannot be negative"),
        pf.profile(max_events=-1),
    ):
        pass


def test_recording_needs_no_pandas():
    code = "import sys, pyfuthark.binding.recording.recorder; sys.exit('pandas' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    "struct", ["counter", "loss", "gap", "call", "event", "outer_loop", "task_time", "tally"]
)
def test_python_and_c_agree_on_the_rows(struct):
    header = re.sub(r"//.*", "", (HEADERS / "probe/rows.h").read_text())
    body = re.search(rf"struct pf_{struct} {{(.*?)}}", header, re.DOTALL)[1]
    fields = re.findall(r"\w+", body.replace("int64_t", ""))
    assert tuple(fields) == getattr(recording_rows, struct.upper()).names


def test_python_and_c_agree_on_the_constants():
    header = (HEADERS / "probe/rows.h").read_text()
    for name, value in re.findall(r"#define PF_(\w+) (\d+)\n", header):
        assert getattr(recording_rows, name) == int(value)
    assert ", ".join(f"PF_{name.upper()}" for name in ACTIVITIES) in header
