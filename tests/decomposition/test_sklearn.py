import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import pyfuthark as pf
from pyfuthark.sklearn import QuantileNormalizer, QuantilePCA


@pytest.mark.filterwarnings("ignore::pyfuthark.Notice")
@parametrize_with_checks(
    [QuantileNormalizer(), QuantilePCA(), QuantilePCA(quantile=False, scale=True, whiten=True)]
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("whiten", [False, True])
def test_it_equals_the_normalizer_followed_by_scikit_learns_pca(simulate, whiten, assert_close):
    train, new = np.split(simulate(30, 50), [22])
    ours = QuantilePCA(4, whiten=whiten)
    peer = make_pipeline(QuantileNormalizer(), PCA(4, whiten=whiten, svd_solver="full"))
    assert_close(ours.fit_transform(train), peer.fit_transform(train))
    scores = ours.transform(new)
    assert_close(scores, peer.transform(new))
    assert_close(ours.inverse_transform(scores), peer[-1].inverse_transform(scores))
    for name in ("components_", "mean_", "explained_variance_", "explained_variance_ratio_"):
        assert_close(getattr(ours, name), getattr(peer[-1], name))


def test_inverse_transform_undoes_scaling_and_whitening(simulate, assert_close):
    x = simulate(9, 30)
    estimator = QuantilePCA(8, top=12, scale=True, whiten=True)
    restored = estimator.inverse_transform(estimator.fit_transform(x))
    assert_close(restored, pf.reference.quantile_normalize(x)[:, estimator.model_.used])
    with pytest.raises(ValueError, match="3 columns, but there are 8 components"):
        estimator.inverse_transform(np.ones((2, 3)))


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("shape", [(20, 300), (300, 20)])
def test_whitening_leaves_components_without_variance_at_zero(shape, dtype):
    rng = np.random.default_rng(0)
    x = (rng.normal(size=(shape[0], 2)) @ rng.normal(size=(2, shape[1])) + 5).astype(dtype)
    estimator = QuantilePCA(5, quantile=False, whiten=True)
    scores = estimator.fit_transform(x)
    assert scores[:, :2].std(axis=0, ddof=1) == pytest.approx([1, 1], abs=1e-4)
    assert not scores[:, 2:].any()
    assert not estimator.transform(x[:, ::-1])[:, 2:].any()


def test_cross_validation_in_two_processes(simulate):
    x = simulate(60, 80)
    classes = pf.pca(x, 1).scores[:, 0] > 0
    pipeline = make_pipeline(QuantilePCA(3), LogisticRegression())
    accuracy = cross_val_score(pipeline, x, classes, cv=3, n_jobs=2, error_score="raise")
    assert np.array_equal(accuracy, cross_val_score(pipeline, x, classes, cv=3))
    assert accuracy.mean() > 0.85


def test_set_output_and_pickling(table):
    pipeline = make_pipeline(QuantileNormalizer(), QuantilePCA(2, quantile=False))
    scores = pipeline.set_output(transform="pandas").fit_transform(table)
    assert list(scores.columns) == ["quantilepca0", "quantilepca1"]
    assert scores.index.equals(table.index)
    assert pipeline[0].transform(table).columns.equals(table.columns)
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(pipeline)).transform(table), scores)


def test_a_model_fitted_to_a_data_frame_keeps_its_ids(table, assert_close):
    estimator = QuantilePCA(2).fit(table)
    assert_close(estimator.model_.transform(table.iloc[:, ::-1]), estimator.transform(table))


def test_missing_values_are_refused_unless_asked_for(simulate, assert_close):
    x = simulate(6, 10)
    x[1, 2] = np.nan
    with pytest.raises(ValueError, match="NaN"):
        QuantileNormalizer().fit(x)
    kept = QuantileNormalizer(missing="keep", target=[0, 1]).fit(x).transform(x)
    assert_close(kept, pf.reference.quantile_normalize(x, target=[0, 1]))
    with pytest.warns(pf.Notice, match="missing values"):
        assert QuantilePCA(missing="drop").fit(x).components_.shape == (5, 9)


@pytest.mark.filterwarnings("ignore::pyfuthark.Notice")
def test_the_filter_and_mean_filling_reach_fit_and_transform(simulate, assert_close):
    x = simulate(12, 40)
    x[1, :9] = np.nan
    options = {"min_value": 10, "min_samples": 0.25, "missing": "mean", "log2": True}
    expected = pf.reference.pca(x, 3, **options)
    estimator = QuantilePCA(3, **options)
    assert_close(estimator.fit_transform(x), expected.scores)
    assert_close(estimator.transform(x), expected.scores)
    assert len(estimator.target_) < 40


def test_the_normalizer_can_take_logarithms_first(simulate, assert_close):
    x = simulate(6, 10)
    expected = pf.reference.quantile_normalize(np.log2(x + 1))
    assert_close(QuantileNormalizer(log2=True).fit_transform(x), expected)
    assert_close(QuantileNormalizer(log2=True).fit(x).transform(x), expected)
