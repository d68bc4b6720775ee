"""`pf.diagnose` on a real program, and the findings that need a baseline on constructed ones."""

from dataclasses import replace

import numpy as np
import pytest

import pyfuthark as pf
from pyfuthark.binding.recording.rows import SequentialTime
from pyfuthark.profiling.profile import Profile
from pyfuthark.toolchain.runtime.statements import ACTIVITIES

XS = np.arange(8000)
MS = 1_000_000


def test_it_records_the_runs_and_keeps_the_baseline_apart(counted, tmp_path):
    with pf.profile() as outer:
        pf.diagnose(counted.summed, XS, runs=3).save(tmp_path / "saved")
    assert outer.calls.empty
    profile = pf.load_profile(tmp_path / "saved")
    assert profile.calls["threads"].tolist() == [2] * 3
    assert profile.tasks["iterations"].item() == 3 * len(XS)
    assert profile.tasks["inflation"].item() > 0
    assert [group.threads for group in profile.recording.baseline.groups] == [1]
    assert profile.baselines["sequential_ns"].isna().all()


def test_it_races_futhark_c_when_asked(counted):
    (race,) = pf.diagnose(
        counted.summed, np.arange(10**6), runs=1, sequential=True
    ).recording.sequential
    assert race.entry == "summed"
    assert min(race.wall_ns, race.multicore_ns) > 0


def test_one_thread_needs_no_baseline(counted_path):
    with pf.load(counted_path, threads=1) as program:
        assert pf.diagnose(program.summed, XS, runs=1).recording.baseline is None


def test_refusals(counted):
    with pytest.raises(TypeError, match="needs an entry point"):
        pf.diagnose(np.sum, XS)
    with pytest.raises(ValueError, match="runs must be at least 1"):
        pf.diagnose(counted.summed, XS, runs=0)
    with pytest.raises(pf.FutharkError, match="out of bounds"):
        pf.diagnose(counted.gathered, XS, [-1])


@pytest.fixture
def grown(constructed):
    def recording(threads, activities, kind, traits, sampled):
        work = sum(activities.values()) * MS
        made = constructed(threads=threads)
        site = made.task("a.fut:1:1-4", [work // threads] * threads, kind=kind, launches=1)
        for facts in made.sites:
            facts["traits"] = traits
        for activity, samples in activities.items() if sampled else ():
            where = {"site": site + 1, "stack": "a.fut:7" if activity == "atomic" else "a.fut:2"}
            made.add("ticks", activity=ACTIVITIES.index(activity), samples=samples, **where)
        return made.one_call().recording()

    def grown(one, two, kind="segmap", sampled=True, **traits):
        """The findings of a task that spent these milliseconds on one thread and on two."""
        baseline, recorded = (
            recording(threads, activities, kind, traits, sampled)
            for threads, activities in [(1, one), (2, two)]
        )
        return Profile(replace(recorded, baseline=baseline)).findings

    return grown


def test_atomics_are_named_with_their_line_and_samples(grown):
    (finding,) = grown({"compute": 20, "atomic": 80}, {"compute": 20, "atomic": 480}).itertuples()
    assert (finding.cause, finding.hot_line) == ("contention", "a.fut:7")
    assert finding.recoverable_ns == 240 * MS
    assert "5.0 times as much on 2 threads" in finding.evidence
    assert "Of 500 samples, 480 are on its hottest line, a.fut:7" in finding.evidence
    assert "memory of its own" in finding.advice


@pytest.mark.parametrize(
    ("two", "options", "words"),
    [
        ({"compute": 100, "page_fault": 60}, {}, "is in page faults"),
        ({"compute": 100, "allocation": 60}, {}, "is in the allocator"),
        ({"compute": 200}, {"atomics": True}, "memory bandwidth"),
        ({"compute": 200}, {"sampled": False}, "too few samples"),
        ({"compute": 200}, {"sampled": False, "atomics": True}, "atomically"),
        ({"compute": 100, "atomic": 100}, {"kind": "seghist"}, "share one histogram"),
        ({"compute": 190}, {"kind": "segscan", "block": 8192}, "twice"),
        ({"compute": 190}, {"kind": "segscan"}, None),
        ({"compute": 100, "allocation": 40}, {}, None),
    ],
)
def test_the_samples_tell_what_grew(grown, two, options, words):
    evidence = grown({"compute": 100}, two, **options)["evidence"].tolist()
    assert [words in text for text in evidence] == ([True] if words else [])


@pytest.mark.parametrize(("alone_ms", "causes"), [(300, ["imbalance"]), (220, [])])
def test_a_slowed_thread_is_no_imbalance(constructed, alone_ms, causes):
    one, two = constructed(threads=1), constructed()
    one.task("a.fut:1:1-4", [alone_ms * MS])
    two.task("a.fut:1:1-4", [110 * MS, 190 * MS], launches=1, uneven_ns=40 * MS)
    recording = replace(two.one_call().recording(), baseline=one.one_call().recording())
    assert Profile(recording).findings["cause"].tolist() == causes


@pytest.mark.parametrize(("unrecorded_ms", "share"), [(80, [0.5]), (41, [])])
def test_futhark_c_is_raced_against_an_unrecorded_call(constructed, unrecorded_ms, share):
    made = constructed()
    made.task("a.fut:1:1-4", [100 * MS] * 2)
    race = SequentialTime(0, "main", "", 40 * MS, unrecorded_ms * MS)
    findings = Profile(replace(made.one_call().recording(), sequential=[race])).findings
    assert findings.query("cause == 'slower_than_sequential'")["share"].tolist() == share
