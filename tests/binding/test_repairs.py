"""What some compilers get wrong comes out right, on every compiler."""

import numpy as np
import pytest

from pyfuthark.binding.program import context_of, reopened
from pyfuthark.toolchain.compilers.versions import is_before


@pytest.fixture(scope="module")
def repaired(load):
    with load("repaired.fut") as loaded:
        yield loaded


@pytest.fixture(params=[1, 2, 3])
def prog(request, repaired):
    with reopened(repaired, request.param, None) as fresh:
        yield fresh


def test_f16_goes_into_and_out_of_tasks(prog):
    assert prog.scale(0.5, [0.25, -3, 1.5]).tolist() == [0.125, -1.5, 0.75]
    assert prog.total([0.25, 0.5, -1.5]) == -0.75
    assert prog.row_totals(0.5, [[1, 2, 4]]).tolist() == [3.5]  # one row: the nested version


@pytest.mark.parametrize("bins", [3, 5000], ids=["a histogram a thread", "one shared histogram"])
def test_histograms_of_bytes_and_of_rows(prog, bins):
    random = np.random.default_rng(0)
    places, rows = random.integers(0, 3, 1001), random.integers(-100, 100, (1001, 4))
    sums = np.zeros((bins, 4), np.int64)
    np.add.at(sums, places, rows)
    assert np.array_equal(prog.row_bins(bins, places, rows), sums)
    assert np.array_equal(prog.byte_bins(bins, places, rows[:, 0]), sums[:, 0].astype(np.int8))
    assert np.array_equal(prog.flag_bins(bins, places, rows[:, 0] % 2), sums[:, 0] % 2)


def test_a_histogram_of_scalars_beside_rows_and_one_of_no_bins(prog):
    counts, sums = prog.counted_row_bins([0, 1, 1, 0, 1, 1], np.arange(12).reshape(6, 2))
    assert (counts.tolist(), sums.tolist()) == ([2, 4], [[6, 8], [24, 28]])
    assert prog.no_bins(np.ones((3, 2))).shape == (0, 2)


def test_f64_functions_keep_their_precision(repaired):
    assert repaired.precise(0.1) == (np.nextafter(0.1, 1), -0.1)


def test_records_hold_unsigned_arrays(repaired):
    result = repaired.unsigned({"inner": {"count": 1, "values": [200]}, "more": [(2**63, -1)]})
    assert (result["inner"]["values"].tolist(), result["more"][0].tolist()) == ([200], [2**63])


def test_a_sum_is_built_whatever_sizes_its_other_variants_have(repaired):
    assert repaired.size(("circle", 2)) == 2
    assert repaired.size(("triangle", [1, 2, 4])) == 7
    assert repaired.size(("grid", [[1, 2], [3, 4]])) == 4
    assert repaired.dot([1, 2], ("point", 2)) == 6
    copies = repaired.copies(3, {"figure": ("circle", 2), "label": 0})
    assert repaired.sizes(copies).tolist() == [2, 2, 2]


def test_the_sizes_of_a_sums_own_variant_are_still_checked(repaired):
    for wrong in ([1, 2], []):
        with pytest.raises(ValueError, match="invalid sizes"):
            repaired.size(("triangle", wrong))
        with pytest.raises(ValueError, match="invalid sizes"):
            repaired.dot([1, 2, 3], ("line", wrong))


def test_a_list_of_sums_may_mix_its_variants(repaired):
    if is_before(context_of(repaired).library.build.futhark_version, "0.25.36"):
        pytest.skip("this compiler cannot build an array of sums")
    assert repaired.sizes([("circle", 2), ("triangle", [1, 2, 4])]).tolist() == [2, 7]
    assert repaired.sizes([("circle", 2)]).tolist() == [2]
    assert repaired.sizes([]).tolist() == []


@pytest.mark.parametrize("shape", [(2, 3, 5), (2, 0, 5), (2, 3, 0)])
def test_a_copy_splits_its_indices_rightly_and_never_by_zero(prog, shape):
    xs = np.arange(np.prod(shape)).reshape(shape)
    assert np.array_equal(prog.stacked(xs, -xs), np.concatenate([xs, -xs]))
