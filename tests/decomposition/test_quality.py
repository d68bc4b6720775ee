"""`quality`, `assess`, the outlier rule, and the notices about outliers and depth."""

import warnings

import numpy as np
import pandas as pd
import pytest

import pyfuthark as pf

pytestmark = pytest.mark.filterwarnings("error::pyfuthark.Notice")


def arrays(n, seed=0, d=600, groups=2):
    """Like microarrays: features differ far more than samples do, and samples come in groups."""
    rng = np.random.default_rng(seed)
    effects = rng.normal(0, 0.4, (groups, d))[np.arange(n) % groups]
    return rng.normal(8, 2, d) + effects + rng.normal(0, 0.3, (n, d))


def shuffled(x, *rows):
    x = np.array(x)
    for row in rows:
        np.random.default_rng(row).shuffle(x[row])
    return x


def flagged(quality):
    return quality.index[quality["outlier"]].tolist()


@pytest.fixture(scope="module")
def real(shared, read):
    return lambda name: read(shared / "data" / name / "matrix.tsv.gz").T


def test_the_columns_are_as_defined():
    x = pd.DataFrame([[0, 0, 5], [0, 2, 5], [10, 0, np.nan], [10, 2, 5]], index=list("abcd"))
    quality = pf.pca(x, 1, quantile=False, missing="mean").quality
    expected = {
        "total": [5.0, 7.0, 10.0, 17.0],
        "detected": [1, 2, 1, 3],
        "missing": [0, 0, 1, 0],
        "score_distance": 0.75**0.5,
        "residual": 1.0,
        "outlier": False,
    }
    pd.testing.assert_frame_equal(quality, pd.DataFrame(expected, x.index), rtol=1e-12)


@pytest.mark.parametrize("k", [3, 11])
@pytest.mark.parametrize(
    "options", [{}, {"top": 90, "scale": True}, {"min_value": 256, "min_samples": 3, "log2": True}]
)
def test_quality_and_assess_agree_with_the_reference(k, options, assert_close):
    x = 2 ** arrays(12) if "log2" in options else arrays(12)
    x[3, :40] = np.nan
    model = pf.pca(x, k, missing="mean", **options)
    expected = pf.reference.pca(x, k, missing="mean", **options)
    with pytest.warns(pf.Notice, match="missing values"):
        again = model.assess(x, missing="mean")
    for quality in (model.quality, again):
        for name in ("total", "detected", "missing", "score_distance"):
            assert_close(quality[name], getattr(expected, name))
        assert (np.abs(quality["residual"] - expected.residual) <= 1e-9 * expected.length).all()
    assert pf.pca(x, k, missing="mean", threads=1, **options).quality.equals(model.quality)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("shape", [(9, 200), (60, 200), (300, 8)])
def test_components_without_variance_never_count(shape, dtype, assert_close):
    rng = np.random.default_rng(0)
    x = (rng.normal(size=(shape[0], 2)) @ rng.normal(size=(2, shape[1])) + 5).astype(dtype)
    model = pf.pca(x, 6, quantile=False)
    expected = pf.reference.pca(x, 2, quantile=False).score_distance
    for quality in (model.quality, model.assess(x)):
        assert_close(quality["score_distance"], expected, 1e-4)
        assert flagged(quality) == []
    with pytest.warns(pf.Notice, match="outlier"):
        assert flagged(model.assess(shuffled(x[:3], 1))) == [1]


def test_identical_samples_are_no_outliers():
    with pytest.warns(pf.Notice, match="all the same"):
        quality = pf.pca(np.tile([0.1, 0.7, 0.3], (7, 1))).quality
    assert not quality[["score_distance", "outlier"]].any(axis=None)


@pytest.mark.parametrize("options", [{}, {"n_components": 1}, {"top": 100}, {"scale": True}])
@pytest.mark.parametrize("size", [1, 1e-100, 1e100])
@pytest.mark.parametrize("bad", [[5], [2, 5]])
def test_shuffled_samples_among_eight_are_named(options, size, bad):
    x = pd.DataFrame(shuffled(arrays(8), *bad) * size, index=list("abcdefgh"))
    names = list(x.index[bad])
    with pytest.warns(pf.Notice, match=f"{len(bad)} of 8 samples .* outlier.*'f'"):
        model = pf.pca(x, **options)
    assert flagged(model.quality) == names
    # Having had a component to itself does not clear a sample that comes again.
    with pytest.warns(pf.Notice, match="outlier.*'f'"):
        assert flagged(model.assess(x)) == names


def test_samples_without_ids_are_named_by_row():
    with pytest.warns(pf.Notice, match=r"is an outlier.*: row 5 \(from 0\)"):
        pf.pca(shuffled(arrays(8), 5).astype(np.float32))


def test_a_sample_far_along_the_components_is_an_outlier():
    x = arrays(40)
    model = pf.pca(x, 2, quantile=False)
    with pytest.warns(pf.Notice, match="outlier"):
        assert flagged(model.assess([x[0], x[0] + 10 * model.scores[0] @ model.components])) == [1]


@pytest.mark.parametrize(
    ("n", "k"), [(6, None), (8, None), (13, 2), (30, 29), (100, 50), (400, 10)]
)
def test_clean_samples_raise_no_notice(n, k):
    for seed in range(4):
        x = arrays(n + 10, seed, groups=2 + seed % 2)
        assert flagged(pf.pca(x[:n], k).assess(x[n:])) == []


def test_slightly_noisier_samples_are_not_outliers():
    x = arrays(96, d=2000)
    x[:3] += np.random.default_rng(1).normal(0, 0.25, (3, 2000))
    quality = pf.pca(x).quality
    assert quality["score_distance"].max() > 8
    assert flagged(quality) == []


def test_a_small_group_is_not_a_set_of_outliers():
    x = arrays(12, groups=1)
    x[:2] += np.random.default_rng(1).normal(0, 2, 600)
    assert flagged(pf.pca(x).quality) == []


def test_three_samples_are_too_few_to_judge_by():
    x = shuffled(arrays(4), 2)
    model = pf.pca(x[:3])
    assert flagged(model.quality) == []
    with pytest.warns(pf.Notice, match="fewer than 4 samples"):
        assert model.assess(x)["outlier"].isna().all()


@pytest.mark.parametrize("n", [8, 12])
def test_the_rule_judges_the_distance_from_a_fit_to_the_others(n):
    x = shuffled(arrays(n, d=3000), 5)
    with pytest.warns(pf.Notice, match="outlier"):
        study = pf.pca(x, quantile=False)._study()[0]
    expected = []
    for row, sample in enumerate(x):
        others = np.delete(x, row, axis=0)
        weights, [square], *_ = np.linalg.lstsq((others[1:] - others[0]).T, sample - others[0])
        reach = np.linalg.norm([1, 1 - weights.sum(), *weights]) if n < 12 else 1
        expected.append(square**0.5 / reach)
    distances = study.fitted.distances[:, 1]
    unit = distances[0] / expected[0] if n < 12 else 1
    assert distances == pytest.approx(unit * np.array(expected), rel=0.01)
    assert np.flatnonzero(distances > study.rule.residual).tolist() == [5]


@pytest.mark.parametrize("k", [10, 50])
def test_a_shuffled_array_stands_out_from_held_out_ones(real, k):
    x = real("all").to_numpy()
    held_out = np.arange(len(x)) % 4 == 3
    with pytest.warns(pf.Notice, match="outlier"):
        found = flagged(pf.pca(x[~held_out], k).assess(shuffled(x[held_out], 7)))
    assert 7 in found
    assert len(found) - 1 <= 3


@pytest.mark.parametrize("name", ["all", "golub", "counts"])
def test_real_data_are_clean_until_a_sample_is_shuffled(real, name):
    x = real(name).to_numpy()[:8]
    assert flagged(pf.pca(x, log2=name == "counts").quality) == []
    with pytest.warns(pf.Notice, match="outlier"):
        assert flagged(pf.pca(shuffled(x, 3), log2=name == "counts").quality) == [3]


def sparse_counts(depth_spread, effect):
    rng = np.random.default_rng(0)
    profiles = rng.lognormal(-3, 1.5, 1500) * rng.lognormal(0, effect, (2, 1500))
    profiles *= 200 / profiles.sum(axis=1, keepdims=True)
    return rng.poisson(profiles[np.arange(120) % 2] * rng.lognormal(0, depth_spread, (120, 1)))


def test_a_component_that_tracks_depth_gets_a_notice():
    with pytest.warns(pf.Notice) as caught:
        model = pf.pca(sparse_counts(0.6, 0), log2=True)
    assert any("PC1 tracks" in str(warning.message) for warning in caught)
    assert model.associations().loc[["total", "detected"], "PC1"].max() > 0.75


def test_a_component_that_tracks_groups_gets_none():
    with warnings.catch_warnings(record=True, action="always") as caught:
        pf.pca(sparse_counts(0.3, 2), 1, log2=True)
    assert not any("tracks" in str(warning.message) for warning in caught)
