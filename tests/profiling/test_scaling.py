import numpy as np
import pytest

import pyfuthark as pf
from pyfuthark.binding.recording.recorder import Recorder
from pyfuthark.profiling import scaling
from pyfuthark.profiling.profile import Profile
from pyfuthark.profiling.scaling import LAUNCH_NS, Rehearsal, predicted_speedup, rehearsal_of

XS = np.arange(8000)


def rehearse(path, threads, entry, *arguments):
    with pf.load(path, threads=1) as program, Recorder(rehearsed_threads=threads) as recorder:
        return program[entry](*arguments), recorder.snapshot()


def test_a_rehearsal_times_the_parts_of_a_wider_machine(counted_path):
    result, recording = rehearse(counted_path, 8, "summed", XS)
    assert result == XS.sum()
    events = recording.tables["events"]
    assert sorted(events["start"]) == list(range(0, 8000, 1000))
    assert not events["thread"].any()

    longest = (events["end_ns"] - events["start_ns"]).max()
    preempted = recording.tables["counters"]["preempted_ns"].sum()
    losses = recording.tables["losses"]
    assert longest - preempted <= losses["ideal_ns"].sum() <= longest
    assert losses["launches"].sum() == 1


def test_a_rehearsal_takes_the_nested_version_as_that_machine_would(counted_path):
    rows = XS.reshape(4, -1)
    for threads, nested_runs in [(4, 0), (8, 1)]:
        result, recording = rehearse(counted_path, threads, "centred", rows)
        np.testing.assert_array_equal(result, rows - rows.sum(axis=1, keepdims=True))
        assert Profile(recording).tasks["nested_runs"].sum() == nested_runs


def test_rehearsal_of_a_constructed_recording(constructed):
    made = constructed(threads=1)
    task = made.task(work=[900_000], preempted=100_000, ideal_ns=200_000, launches=2)
    made.gap(task, None, 250_000, preempted_ns=50_000)
    assert rehearsal_of(made.one_call().recording()) == (1_000_000, 400_000 + 2 * LAUNCH_NS)


def test_prediction_ignores_disturbed_rehearsals_and_charges_extra_work():
    on_one = [Rehearsal(1500, 1500), Rehearsal(1000, 1000)]
    assert predicted_speedup(on_one, [Rehearsal(1000, 750), Rehearsal(1400, 1100)]) == 4 / 3
    assert predicted_speedup(on_one, [Rehearsal(2000, 500)]) == 2
    assert predicted_speedup(on_one, [Rehearsal(900, 450)]) == 2


def test_repeats_take_turns_and_give_the_spread(counted, monkeypatch):
    warm_up, turns = [7, 7], [100, 50, 120, 40, 90, 90]
    times = iter(warm_up + turns)
    monkeypatch.setattr(scaling, "usable_cores", lambda: 2)
    monkeypatch.setattr(scaling, "timed_ns", lambda call: next(times))
    monkeypatch.setattr(scaling, "_rehearse", lambda call, n: Rehearsal(3200, 3200 // n))
    table = pf.scaling(counted.summed, XS, threads=[32, 2], repeats=3).set_index("threads")
    measured = ["wall_ns", "speedup", "speedup_low", "speedup_high"]
    assert table.loc[2, measured].tolist() == [50, 2.0, 1.0, 3.0]
    assert table.loc[32, measured].isna().all()
    assert table["predicted_speedup"].tolist() == [2, 32]
    assert table.attrs["note"] == scaling.CAVEAT


@pytest.mark.parametrize("threads", [[2, 32], [32]])
def test_a_refuted_prediction_is_not_extrapolated(counted, monkeypatch, threads):
    times = iter([100, 400] * 3)
    monkeypatch.setattr(scaling, "usable_cores", lambda: 2)
    monkeypatch.setattr(scaling, "timed_ns", lambda call: next(times))
    monkeypatch.setattr(scaling, "_rehearse", lambda call, n: Rehearsal(3200, 3200 // n))
    table = pf.scaling(counted.summed, XS, threads=threads, repeats=2)
    assert table["threads"].tolist() == [2, 32]
    assert table["predicted_speedup"].fillna(0).tolist() == [2, 0]
    assert "speed-up, 0.25, refutes the predicted 2.00" in table.attrs["note"]


def test_it_stays_out_of_an_open_profile(counted):
    with pf.profile() as profile:
        table = pf.scaling(counted.summed, XS, threads=[1], repeats=1)
    assert profile.calls.empty
    assert table[["threads", "speedup", "predicted_speedup"]].values.tolist() == [[1, 1, 1]]


def test_ctrl_c_keeps_the_finished_repeats(counted, monkeypatch):
    times = [10, 10]

    def interrupted(call):
        if not times:
            raise KeyboardInterrupt
        return times.pop()

    monkeypatch.setattr(scaling, "timed_ns", interrupted)
    with pytest.warns(pf.Notice, match="1 of 5 repeats"):
        assert pf.scaling(counted.summed, XS, threads=[1])["wall_ns"].item() == 10


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"threads": []}, ValueError, "at least one"),
        ({"threads": [0]}, ValueError, "threads must be from 1"),
        ({"threads": [1.5]}, TypeError, "whole number"),
        ({"threads": 4}, TypeError, "list of counts"),
        ({"repeats": 0}, ValueError, "repeats"),
    ],
)
def test_refusals(counted, options, error, words):
    with pytest.raises(error, match=words):
        pf.scaling(counted.summed, XS, **options)


def test_it_needs_an_entry_point():
    with pytest.raises(TypeError, match="needs an entry point"):
        pf.scaling(np.sum, XS)
