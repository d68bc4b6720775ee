"""Which profile a call lands in, and which data set."""

import asyncio
import dataclasses
import threading

import numpy as np
import pytest

import pyfuthark as pf
from pyfuthark.binding.recording import recorder as recording
from pyfuthark.binding.recording.rows import SequentialTime
from pyfuthark.profiling.profile import Profile, profile_every_thread

XS = np.arange(60_000)


def entries(profile):
    return sorted(profile.calls["entry"])


def test_blocks_that_overlap_in_asyncio_tasks_keep_their_own_calls(counted):
    async def profiled(entry, pauses):
        with pf.profile() as profile:
            for _ in range(pauses):
                counted[entry](XS)
                await asyncio.sleep(0)
        return profile

    async def both():
        return await asyncio.gather(profiled("summed", 2), profiled("mapped", 4))

    with pf.profile() as outer:
        first, second = asyncio.run(both())
    assert (entries(first), entries(second)) == (["summed"] * 2, ["mapped"] * 4)
    assert entries(outer) == ["mapped"] * 4 + ["summed"] * 2
    assert recording.current() is None


def test_a_task_that_outlives_a_block_is_no_longer_recorded(counted):
    async def later():
        counted.summed(XS)
        return recording.current()

    async def main():
        with pf.profile() as profile:
            task = asyncio.create_task(later())
        return profile, await task

    profile, recorder = asyncio.run(main())
    assert (entries(profile), recorder) == ([], None)


def test_blocks_may_end_in_any_order(counted):
    blocks = [pf.profile() for _ in range(3)]
    outer, first, second = (block.__enter__() for block in blocks)
    counted.summed(XS)
    blocks[1].__exit__(None, None, None)
    counted.mapped(XS)
    blocks[2].__exit__(None, None, None)
    counted.scanned(XS)
    blocks[0].__exit__(None, None, None)
    assert entries(first) == ["summed"]
    assert entries(second) == ["mapped", "summed"]
    assert entries(outer) == ["mapped", "scanned", "summed"]
    assert recording.current() is None


@pytest.mark.parametrize(("outer_cap", "inner_cap"), [(1000, 0), (3, 1000)])
def test_each_block_keeps_as_many_events_as_it_asks_for(counted, outer_cap, inner_cap):
    with pf.profile(max_events=outer_cap) as outer, pf.profile(max_events=inner_cap) as inner:
        counted.repeated(10, XS)
    chunks = outer.tasks["chunks"].sum()
    assert (len(outer.events), len(inner.events)) == (
        min(chunks, outer_cap),
        min(chunks, inner_cap),
    )


def test_an_inner_blocks_errors_reach_the_outer(counted):
    with pf.profile() as outer:
        counted.summed(XS)
        with pytest.raises(pf.FutharkError), pf.profile():
            counted.gathered(XS, XS + 1)
    assert outer.calls["error"].notna().tolist() == [False, True]


def test_every_thread_can_be_recorded(counted):
    def work():
        counted.summed(XS)
        with pf.profile():
            counted.mapped(XS)

    with profile_every_thread() as profile:
        threads = [threading.Thread(target=work) for _ in range(3)]
        for thread in threads:
            thread.start()
        counted.scanned(XS)
        for thread in threads:
            thread.join()
    assert entries(profile) == ["mapped"] * 3 + ["scanned"] + ["summed"] * 3
    assert profile.dropped_events == 0
    assert recording.current() is None


def test_data_sets_are_never_pooled(counted):
    with pf.profile() as profile:
        for name, size in [("small", 10), ("large", 5000), ("small", 10)]:
            with recording.named_dataset(name):
                counted.summed(XS[:size])
    assert profile.calls["dataset"].tolist() == ["small", "large", "small"]
    assert profile.tasks.set_index("dataset")["iterations"].to_dict() == {
        "small": 20,
        "large": 5000,
    }
    small = profile.data.datasets["small"]
    assert small.calls["call"].tolist() == [0, 2]
    assert set(small.events["call"]) == {0, 2}
    assert "dataset" not in small.tasks


def test_inflation_is_work_over_the_baselines_call_for_call(constructed, tmp_path):
    many, one = constructed(threads=2), constructed(threads=1)
    many.task(work=[3500, 3000], preempted=500)
    many.task(work=[400, 600])
    one.task(work=[1000])
    one.task(work=[0])
    for site in many.sites[2:] + one.sites[2:]:
        site["parent"] = many.sites[0]["name"]
    many.call(2000, work_ns=7500)
    many.call(4000)
    one.call(1100)
    sequential = [SequentialTime(0, "main", "", 900, 2900)]
    whole = dataclasses.replace(many.recording(), baseline=one.recording(), sequential=sequential)
    Profile(whole).save(tmp_path / "saved")
    profile = pf.load_profile(tmp_path / "saved")
    assert profile.tasks["inflation"].tolist() == pytest.approx([3.5, np.nan], nan_ok=True)
    assert profile.baselines.values.tolist() == [["a.fut", "main", 3000, 1100, 900]]
    assert many.profile().baselines.empty
