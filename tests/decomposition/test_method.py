"""Small cases whose right answers can be worked out by hand, and the unity column."""

import doctest
import warnings
from types import SimpleNamespace

import numpy as np
import pytest

import pyfuthark as pf
from pyfuthark.decomposition import fitting

NAN = np.nan
ROOT_HALF = 0.5**0.5


def features(*columns):
    return np.array(columns, dtype=float).T


def test_tied_values_take_the_middle_rank_or_the_mean():
    x = [[1, 5, 5, 5, 9], [1, 2, 4, 16, 64]]
    assert pf.quantile_normalize(x)[0].tolist() == [1, 4.5, 4.5, 4.5, 36.5]
    assert pf.quantile_normalize(x, ties="mean")[0, 1:4] == pytest.approx([18.5 / 3] * 3)


def test_values_return_to_their_own_features():
    assert pf.quantile_normalize([[1, 2, 3], [4, 6, 5]]).tolist() == [
        [2.5, 3.5, 4.5],
        [2.5, 4.5, 3.5],
    ]


def test_a_missing_value_stays_where_it_is():
    x = np.array([[100, 15, 200, 250], [110, NAN, 220, 275], [120, 18, 240, 300]])
    assert np.array_equal(np.isnan(pf.quantile_normalize(x)), np.isnan(x))


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ([7], [7, 7, 7]),
        ([10, 0], [10, 0, 5]),
        ([0, 1, 2, 30, 400], [400, 0, 2]),
        ([0, 1, 3, 30], [30, 0, 2]),
    ],
)
def test_a_given_target_has_any_length_and_order(target, expected):
    assert pf.quantile_normalize([[9, 1, 5]], target=target).tolist() == [expected]


def test_the_whole_method():
    # Normalised, the samples are (2.5, 3.5, 4.5) and (2.5, 4.5, 3.5).
    model = pf.pca([[1, 2, 3], [4, 6, 5]])
    assert model.mean.tolist() == [2.5, 4, 4]
    assert model.components[0] == pytest.approx([0, ROOT_HALF, -ROOT_HALF])
    assert model.scores[:, 0] == pytest.approx([-ROOT_HALF, ROOT_HALF])
    assert model.explained_variance == pytest.approx([1])
    assert model.transform([[0, 900, 7], [5, 5, 5]])[:, 0] == pytest.approx(
        [ROOT_HALF, 0], abs=1e-12
    )


def test_the_logarithm_comes_before_normalisation():
    # The logarithms are (0, 1, 2) and (4, 3, 2), so the target is (1, 2, 3).
    assert pf.quantile_normalize([[0, 1, 3], [15, 7, 3]], log2=True).tolist() == [
        [1, 2, 3],
        [3, 2, 1],
    ]


@pytest.mark.parametrize(
    ("options", "used"),
    [
        ({"min_value": 5}, [1, 2, 3]),
        ({"min_value": 5, "min_samples": 2}, [2, 3]),
        ({"min_value": 5, "min_samples": 0.51}, [3]),
        ({"min_samples": 4}, [0, 1, 3]),
    ],
)
def test_the_filter(options, used):
    x = features((0, 4, 4, 1), (5, 0, 0, 0), (9, NAN, 6, 0), (5, 6, 7, 1))
    with warnings.catch_warnings(action="ignore", category=pf.Notice):
        assert pf.pca(x, 1, quantile=False, missing="mean", **options).used.tolist() == used


def test_a_filtered_feature_plays_no_part_in_ranking():
    with warnings.catch_warnings(action="ignore", category=pf.Notice):
        model = pf.pca([[1, 0, 2, 3], [4, 0, 6, 5]], min_value=1)
    assert model.target.tolist() == [2.5, 3.5, 4.5]
    assert model.transform([[1, 99, 2, 3]]) == pytest.approx(model.scores[:1])


def test_a_missing_value_gets_the_mean_of_the_observed_ones():
    # Filled, the feature is (1, 3, 5), whose variance is 4; that of (1, 5) is 8.
    with warnings.catch_warnings(action="ignore", category=pf.Notice):
        model = pf.pca(features((1, NAN, 5)), quantile=False, missing="mean")
    assert model.scores[:, 0] == pytest.approx([-2, 0, 2])
    assert model.explained_variance == pytest.approx([4])


def test_shares_are_of_the_features_used():
    x = features((0, 0, 10, 10), (0, 2, 0, 2))
    model = pf.pca(x, 1, quantile=False)
    assert model.explained_variance_ratio == pytest.approx([25 / 26])
    assert model.scores[:, 0] == pytest.approx([-5, -5, 5, 5])
    assert pf.pca(x, quantile=False, top=1).explained_variance_ratio == pytest.approx([1])


def test_scaling_divides_by_n_minus_one():
    model = pf.pca(features((1, 2, 4), (2, 1, 7)), quantile=False, scale=True)
    assert model.explained_variance == pytest.approx([1.8825, 0.1175], abs=5e-5)
    assert model.total_variance == pytest.approx(2)


@pytest.mark.parametrize("constant", [5, 0.1, 1e9 / 7])
def test_scaling_leaves_out_a_constant_feature(constant):
    with pytest.warns(pf.Notice, match="left out 1 of 2 features for being constant"):
        model = pf.pca(features((1, 2, 4), [constant] * 3), quantile=False, scale=True)
    assert model.explained_variance == pytest.approx([1])
    assert (model.n_features, model.n_features_used, model.used.tolist()) == (2, 1, [0])


def test_incomplete_features_are_dropped_after_normalisation(simulate, assert_close):
    x = simulate(8, 20)
    x[2, 3] = x[5, 11] = NAN
    with pytest.warns(pf.Notice, match="left out 2 of 20 features for having missing values"):
        model = pf.pca(x, missing="drop")
    complete = np.delete(pf.reference.quantile_normalize(x), [3, 11], axis=1)
    assert_close(model.scores, pf.reference.pca(complete, quantile=False).scores)


def test_identical_samples_give_zero_variance_and_say_so():
    with pytest.warns(pf.Notice, match="all the same after normalisation"):
        model = pf.pca([[1, 2, 3], [4, 5, 6], [7, 8, 9]])
    assert model.explained_variance_ratio.tolist() == [0, 0]
    assert np.allclose(model.components @ model.components.T, np.eye(2))


@pytest.mark.parametrize("shape", [(40, 700), (700, 40)])
def test_threads_do_not_change_a_bit(shape, simulate):
    one, two = (pf.pca(simulate(*shape), threads=threads) for threads in (1, 2))
    assert np.array_equal(one.design, two.design)
    assert np.array_equal(one.basis, two.basis)


def assert_unity_column(model, normalized):
    assert (model.design[:, 0] == 1.0).all()
    assert np.abs(model.design[:, 0] @ model.design[:, 1:]).max() < 1e-7
    np.testing.assert_allclose(model.design @ model.basis, normalized, rtol=1e-12)


@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize("shape", [(7, 19), (19, 7)])
def test_the_unity_column_is_column_zero_of_the_design(shape, scale):
    n, d = shape
    x = np.random.default_rng(1).normal(1000 + 100 * np.arange(d), 150, shape)
    model = pf.pca(x, min(n - 1, d), scale=scale)
    normalized = pf.reference.quantile_normalize(x)
    assert_unity_column(model, normalized)
    assert np.array_equal(model.design[:, 1:], model.scores)
    np.testing.assert_allclose(model.basis[0], normalized.mean(axis=0))

    # The product is the same with the ones moved to the end, but the test must not pass.
    moved = SimpleNamespace(design=np.roll(model.design, -1, 1), basis=np.roll(model.basis, -1, 0))
    with pytest.raises(AssertionError):
        assert_unity_column(moved, normalized)


def test_the_docstrings_examples():
    outcome = doctest.testmod(fitting)
    assert outcome.attempted > 0
    assert outcome.failed == 0
