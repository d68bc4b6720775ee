"""The filter, filling, `top` and each sample's measures, in memory and in blocks."""

from dataclasses import fields

import dask
import dask.array as da
import numpy as np
import pytest

import pyfuthark as pf
from benchmarks.workloads import DISTRIBUTIONS
from pyfuthark.decomposition import kernel
from pyfuthark.decomposition.bad_values import Demands, naming_bad_values
from pyfuthark.decomposition.dask import fitting
from pyfuthark.decomposition.settings import Settings

pytestmark = pytest.mark.filterwarnings("ignore::pyfuthark.Notice")

NAN = np.nan


def in_blocks(x, k, settings, threads=None):
    blocks = da.from_array(x, chunks=(max(1, len(x) // 3), -1))
    with dask.config.set(scheduler="synchronous"):
        return fitting.fit(blocks, k, settings, threads)[0]


@pytest.fixture(params=["memory", "blocks"])
def fit(request):
    way = kernel.fit if request.param == "memory" else in_blocks
    return lambda x, k, **options: way(np.ascontiguousarray(x), k, Settings(**options))


def counts(n=25, d=700, gaps=0.0):
    rng = np.random.default_rng(0)
    x = rng.poisson(np.exp(rng.normal(1, 2, d) + rng.normal(0, 0.7, (n, d)))).astype(float)
    x[rng.random((n, d)) < gaps] = NAN
    if gaps:
        x[:, 3] = NAN
    return x


def assert_measures(ours, expected):
    assert ours.detected.tolist() == expected.detected.tolist()
    assert ours.missing.tolist() == expected.missing.tolist()
    for name in ("total", "length", "before", "after"):
        size = np.nanmax(np.abs(getattr(expected, name)))
        np.testing.assert_allclose(
            getattr(ours, name), getattr(expected, name), rtol=0, atol=1e-12 * size, err_msg=name
        )
    assert (np.abs(ours.residual - expected.residual) <= 1e-9 * expected.length).all()


OPTIONS = [
    {},
    {"log2": True, "ties": "mean"},
    {"min_value": 10, "min_samples": 0.28, "log2": True},
    {"min_value": 5, "quantile": False, "scale": True},
    {"min_value": 5, "quantile": False, "log2": True, "top": 40},
    {"missing": "drop", "log2": True},
    {"missing": "mean"},
    {"missing": "mean", "quantile": False, "scale": True},
    {"missing": "mean", "min_samples": 25, "ties": "mean"},
    {"missing": "mean", "min_value": 3, "min_samples": 4, "log2": True, "top": 90, "scale": True},
]


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_fit_and_projection(fit, options, assert_close):
    x = counts(gaps=0.05 if "missing" in options else 0)
    ours, expected = fit(x, 4, **options), pf.reference.pca(x, 4, **options)
    assert ours.used.tolist() == expected.used.tolist()
    assert kernel.columns_of(ours.kept, x.shape[1]).tolist() == expected.kept.tolist()
    for name in ("design", "basis", "components", "explained_variance"):
        assert_close(getattr(ours, name), getattr(expected, name))
    assert_measures(ours.measures, expected)
    assert ours.measures.filled.tolist() == np.isnan(x[:, ours.used]).sum(axis=1).tolist()

    settings = Settings(**options)
    missing = "mean" if settings.missing == "mean" else "raise"
    scores, measures = kernel.assess(x, ours, missing=missing)
    assert_close(scores, expected.scores)
    assert_measures(measures, expected)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("options", OPTIONS[2::2], ids=str)
def test_threads_change_no_bit(options, dtype):
    x = counts(90, 1500, gaps=0.01 if "missing" in options else 0).astype(dtype)
    first, *others = (kernel.fit(x, 3, Settings(**options), threads=t) for t in (1, 2, 5))
    for other in others:
        assert other.design.tobytes() == first.design.tobytes()
        assert other.basis.tobytes() == first.basis.tobytes()
        for field in fields(first.measures):
            ours, theirs = (getattr(f.measures, field.name) for f in (first, other))
            assert ours.tobytes() == theirs.tobytes()


@pytest.mark.parametrize("noise", [1e-1, 1e-2, 1e-4, 1e-8, 0])
@pytest.mark.parametrize("shape", [(150, 1100), (1100, 30)], ids=str)
def test_a_small_residual_does_not_cancel(fit, shape, noise):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(shape[0], 3)) @ rng.normal(size=(3, shape[1]))
    x += noise * rng.normal(size=shape)
    assert_measures(fit(x, 3, quantile=False).measures, pf.reference.pca(x, 3, quantile=False))


@pytest.mark.parametrize("factor", [2.0**-600, 2.0**500])
def test_lengths_do_not_depend_on_the_units(factor, simulate):
    x, settings = simulate(20, 50), Settings(quantile=False)
    model = kernel.fit(x * factor, 2, settings)
    expected = kernel.fit(x, 2, settings).measures
    for measures in (model.measures, kernel.assess(x * factor, model)[1]):
        np.testing.assert_allclose(measures.length / factor, expected.length, rtol=1e-12)
        np.testing.assert_allclose(measures.residual / factor, expected.residual, rtol=1e-9)


@pytest.mark.parametrize("quantile", [True, False], ids=["from the sort", "selected"])
@pytest.mark.parametrize("features", [2, 5, 131, 3_002])
@pytest.mark.parametrize("kind", DISTRIBUTIONS)
def test_boxes(kind, features, quantile):
    x = DISTRIBUTIONS[kind](np.random.default_rng(0), (4, features)).clip(max=1e100)
    boxes = kernel.fit(x, 1, Settings(quantile=quantile)).measures.before
    np.testing.assert_allclose(boxes, np.quantile(x, np.linspace(0, 1, 5), axis=1).T, rtol=1e-12)


def test_a_sample_with_no_used_value_has_no_box_and_sits_at_the_mean(fit):
    ours = fit([[1.0, 2], [NAN, NAN], [3, 8]], 1, quantile=False, missing="mean")
    assert np.isnan(ours.measures.before[1]).all()
    assert ours.design[1, 1] == pytest.approx(0)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("offset", [0, 100])
@pytest.mark.parametrize("quantile", [False, True])
@pytest.mark.parametrize("n", [6, 7, 49, 300])
def test_top_gives_tied_variances_to_the_earlier_feature(fit, n, quantile, offset, dtype):
    x = (np.eye(n) + offset * (not quantile) * np.arange(n, 0, -1) / n).astype(dtype)
    options = {"quantile": quantile, "top": 3}
    assert fit(x, 1, **options).used.tolist() == [0, 1, 2]
    assert pf.reference.pca(x, 1, **options).used.tolist() == [0, 1, 2]


def test_top_ties_only_what_rounding_parts(fit):
    wave = np.array([0.0, 1, 0, 1, 0, 1])
    x = np.column_stack([np.full(6, 1e20), wave, wave * (1 + 1e-8), wave * 2])
    assert fit(x, 1, quantile=False, top=2).used.tolist() == [2, 3]
    assert pf.reference.pca(x, 1, quantile=False, top=2).used.tolist() == [2, 3]


@pytest.mark.parametrize(
    "options", [{}, {"missing": "drop"}, {"missing": "mean"}, {"top": 1}, {"scale": True}], ids=str
)
def test_overflow_is_not_taken_for_a_missing_value(fit, options):
    with pytest.raises(ValueError, match="too far apart"):
        fit([[1e308, 1, 2], [-1e308, 2, 1], [0, 3, 5]], 1, quantile=False, **options)


def test_a_deviation_past_float32_is_refused(fit):
    with pytest.raises(ValueError, match=r"too far apart.* for float32"):
        fit(np.array([[3e38, 1], [-3e38, 2]], np.float32), 1, quantile=False, scale=True)


@pytest.mark.parametrize("ties", ["midrank", "mean"])
def test_overflow_does_not_make_a_normalised_value_missing(ties):
    normalized = pf.quantile_normalize([[1, 1], [1, 2]], target=[-1.5e308, 1.5e308], ties=ties)
    assert normalized.tolist() == [[0, 0], [-1.5e308, 1.5e308]]


def test_overflow_in_a_projection_is_named():
    model = pf.pca([[0, 0], [1e-200, 1e-200], [3e-200, 2e-200]], 1, quantile=False, scale=True)
    with pytest.raises(ValueError, match="too far apart"):
        model.transform([[1e300, -1e300]])


@pytest.mark.parametrize("quantile", [True, False])
def test_only_infinity_is_a_fault_in_a_filtered_feature(quantile):
    x = np.array([[-5, 10, 30, 20], [NAN, 40, 20, 25], [0, 20, 10, 70]])
    settings = Settings(quantile=quantile, log2=True, min_value=10)

    def fitted():
        with naming_bad_values(x, Demands.of_fit(settings)):
            return kernel.fit(x, 1, settings)

    assert fitted().used.tolist() == [1, 2, 3]
    x[2, 3] = -2
    with pytest.raises(ValueError, match="sample 2 has the value -2 at feature 3"):
        fitted()
    x[1, 0] = -np.inf
    with pytest.raises(ValueError, match=r"sample 1 has an infinite value \(-inf\) at feature 0"):
        fitted()


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"min_value": 1e9}, "leaves too few features: 0 of 700"), ({"min_samples": 26}, "is 26")],
)
def test_a_filter_that_leaves_nothing_is_refused(fit, options, cause):
    with pytest.raises(ValueError, match=cause):
        fit(counts(), 1, **options)


def test_the_census_takes_any_values():
    big = 2.0**1023
    x = np.array([[0, -0.0, NAN, 2, 3, 0, 0, 0], [big, -big, 0, 0, big, -big, 0, 0], [np.inf] * 8])
    assert [part.tolist() for part in kernel.census(x)] == [[5, 0, np.inf], [2, 4, 8], [1, 0, 0]]
