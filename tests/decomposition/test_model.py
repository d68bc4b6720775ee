"""A model's results, their labels, and the options that choose its features."""

import numpy as np
import pytest

import pyfuthark as pf

RESULTS = ["scores", "components", "explained_variance", "explained_variance_ratio", "mean"]
RESULTS += ["deviation", "target", "design", "basis", "used", "total_variance"]


def test_a_data_frame_gives_labelled_tables(table):
    model = pf.pca(table, 2, top=25, scale=True)
    plain = pf.pca(table.to_numpy(), 2, top=25, scale=True)
    used = list(table.columns[plain.used])
    assert list(model.scores.index) == list(table.index)
    assert list(model.scores.columns) == list(model.explained_variance.index) == ["PC1", "PC2"]
    assert list(model.components.columns) == list(model.mean.index) == used
    fitted = model.design @ model.basis
    assert (list(fitted.index), list(fitted.columns)) == (list(table.index), used)
    for name in RESULTS:
        assert np.array_equal(getattr(model, name), getattr(plain, name)), name

    normalized = pf.quantile_normalize(table)
    assert normalized.index.equals(table.index)
    assert normalized.columns.equals(table.columns)


def test_a_model_says_what_it_saw_and_used(table):
    model = pf.pca(table, top=1)
    assert (model.n_samples, model.n_features, model.n_features_used) == (12, 30, 1)
    assert str(model) == (
        "PCA of 12 samples and 1 of 30 features: 100.0% of the variance in 1 component"
    )


def test_changing_a_result_leaves_the_model_alone(table):
    x = table.to_numpy()
    model = pf.pca(x)
    before = model.transform(x)
    for result in (model.components, model.mean, model.target, model.basis, model.used):
        result[:] = 0
    assert np.array_equal(model.transform(x), before)


@pytest.mark.parametrize("quantile", [True, False])
def test_a_filtered_feature_plays_no_part(table, quantile, assert_close):
    wider = table.copy()
    wider.insert(3, "low", [-5, np.nan, 20, 20, *[0] * 8])
    model = pf.pca(wider, 3, quantile=quantile, log2=True, min_value=1, min_samples=3, top=20)
    plain = pf.pca(table, 3, quantile=quantile, log2=True, top=20)
    assert model.kept.tolist() == [0, 1, 2, *range(4, 31)]
    assert wider.columns[model.used].equals(table.columns[plain.used])
    assert_close(model.scores, plain.scores)
    for new in (wider, wider.to_numpy(), table, wider.iloc[:, ::-1]):
        assert_close(model.transform(new), plain.scores)


@pytest.mark.parametrize(
    ("min_samples", "least"),
    [(None, 1), (1, 1), (1.0, 100), (0.07, 7), (0.071, 8), (np.float32(0.1), 10), (1e-9, 1)],
)
def test_min_samples_is_a_count_or_a_fraction_rounded_up(min_samples, least):
    x = np.triu(np.ones((100, 100)))  # feature j reaches 1 in j + 1 samples
    x[0] += 1
    model = pf.pca(x, 1, quantile=False, min_value=1, min_samples=min_samples)
    assert model.used[0] == least - 1


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"min_value": "10"}, TypeError, "min_value must be a number"),
        ({"min_value": np.nan}, ValueError, "min_value must be finite"),
        ({"min_value": 1e9}, ValueError, "min_value|filter"),
        ({"min_samples": 0}, ValueError, "min_samples must be at least 1"),
        ({"min_samples": 3.0}, ValueError, "a count, such as 3, or a fraction"),
        ({"min_samples": True}, TypeError, "min_samples must be"),
        ({"min_samples": 13}, ValueError, "12"),
    ],
)
def test_a_bad_filter_is_refused(table, options, error, cause):
    with pytest.raises(error, match=cause):
        pf.pca(table, **options)


def test_a_feature_that_is_never_observed_is_left_out(table):
    table["g5"] = table.iloc[2, 7] = np.nan
    with pytest.warns(pf.Notice, match="left out 1 of 30 features for having no observed value"):
        assert pf.pca(table, missing="mean").n_features_used == 29


def test_normalisation_can_take_logarithms_first(table, assert_close):
    expected = pf.reference.quantile_normalize(np.log2(table + 1))
    assert_close(pf.quantile_normalize(table, log2=True), expected)
    with pytest.raises(ValueError, match=r"'01000' has the value -.*log2"):
        pf.quantile_normalize(-table, log2=True)
