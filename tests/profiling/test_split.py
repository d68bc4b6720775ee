import numpy as np
import pytest

import pyfuthark as pf
from pyfuthark.toolchain.compilers.versions import is_before

XS = np.arange(1003)


def chunks(path, entry, *arguments, threads=2, split=8):
    with pf.load(path, threads, split) as program, pf.profile() as profile:
        result = program[entry](*arguments)
    return result, profile


@pytest.mark.parametrize("threads", [1, 2, 3])
@pytest.mark.parametrize(
    ("entry", "expected", "loops"),
    [("mapped", 2 * XS, 1), ("summed", XS.sum(), 1), ("scanned", XS.cumsum(), 2)],
)
def test_static_tasks_are_cut_into_that_many_parts(
    futhark, counted_path, threads, entry, expected, loops
):
    result, profile = chunks(counted_path, entry, XS, threads=threads)
    np.testing.assert_array_equal(result, expected)
    lengths = profile.events["stop"] - profile.events["start"]
    if entry == "scanned" and not is_before(futhark.version, "0.25.35"):
        assert lengths.tolist() == [len(XS)]  # it cuts itself into blocks, and this is one
    else:
        assert sorted(lengths) == sorted([126, 126, 126, 125, 125, 125, 125, 125] * loops)
    assert profile.calls["split"].item() == 8


def test_it_applies_outside_a_profile_too(counted_path):
    """Any failing part stops the call, and a thread runs the last of its parts first."""
    indices = np.array([-1, -2, -3, -4])
    with pf.load(counted_path, 1, 4) as program, pytest.raises(pf.FutharkError, match=r"\[-4\]"):
        program.gathered(XS, indices)


def test_no_more_parts_than_iterations(counted_path):
    assert len(chunks(counted_path, "mapped", XS[:5])[1].events) == 5


def test_a_reduction_gets_no_more_parts_than_futhark_has_room_for(counted_path):
    assert len(chunks(counted_path, "summed", XS, split=1000)[1].events) == 256
    assert len(chunks(counted_path, "mapped", XS, split=1000)[1].events) == 1000


def test_histograms_are_left_alone(counted_path):
    result, profile = chunks(counted_path, "binned", 17, XS % 17)
    assert result.tolist() == [59] * 17
    assert profile.tasks["chunks"].tolist() == [2, 2]


def test_nested_version_is_still_chosen(counted_path):
    _, profile = chunks(counted_path, "centred", XS[:1002].reshape(2, -1), threads=3)
    (outer,) = profile.tasks[profile.tasks["parent"].isna()].itertuples()
    assert (outer.schedule, outer.chunks) == ("nested", 2)


def test_small_tasks_stay_sequential(counted_path):
    _, profile = chunks(counted_path, "repeated", 200_000, XS[:16])
    assert profile.tasks["schedule"].item() == "sequential"
