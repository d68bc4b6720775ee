"""`verify` passes right answers, tied ones included, and fails on each kind of wrong one."""

from dataclasses import replace

import numpy as np
import pytest

import pyfuthark as pf
from pyfuthark.decomposition import kernel


def with_spectrum(singular_values, n=24, d=40):
    rng = np.random.default_rng(0)
    left = rng.normal(size=(n, len(singular_values)))
    left = np.linalg.qr(left - left.mean(axis=0)).Q
    right = np.linalg.qr(rng.normal(size=(d, len(singular_values)))).Q
    return (left * singular_values) @ right.T + 3


def failures(verification):
    assert not verification.ok
    assert not verification
    assert "MISMATCH" in str(verification)
    return set(verification.table.query("error > tolerance")["quantity"])


@pytest.fixture
def spoil(monkeypatch):
    """Makes the kernel's fit wrong in the given way."""
    fit = kernel.fit
    return lambda change: monkeypatch.setattr(kernel, "fit", lambda *a, **k: change(fit(*a, **k)))


def mixed(fit, mixing):
    """A self-consistent fit whose components are combinations of the right ones."""
    components = mixing @ fit.components
    return replace(
        fit,
        components=components,
        design=np.column_stack([fit.design[:, 0], fit.design[:, 1:] @ mixing.T]),
        basis=np.vstack([fit.basis[0], components]),
    )


def turn(angle):
    cos, sin = np.cos(angle), np.sin(angle)
    return np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-9), (np.float32, 1e-3)])
def test_a_right_result_passes(table, dtype, tolerance):
    verification = pf.verify(table.astype(dtype), log2=True, top=20, scale=True)
    assert verification.ok, verification
    assert {"scores", "loadings", "target"} < set(verification.table["quantity"])
    assert set(verification.table["tolerance"]) == {tolerance}


@pytest.mark.parametrize("spectrum", [[5, 5, 5, 2, 1], [9, 4, 4, 4, 4], [1] * 23, [3, 2]])
def test_tied_and_zero_eigenvalues_pass(spectrum):
    verification = pf.verify(with_spectrum(spectrum), 4, quantile=False)
    assert verification.ok, verification


@pytest.mark.parametrize(
    ("change", "quantity"),
    [
        (lambda fit: replace(fit, design=fit.design * [1, 1, 1 + 1e-7, 1]), "scores"),
        (lambda fit: replace(fit, design=fit.design * [1, 1, 1, np.nan]), "scores"),
        (lambda fit: replace(fit, design=np.roll(fit.design, -1, axis=1)), "unity column"),
        (lambda fit: replace(fit, basis=fit.basis * [[1], [1], [2], [1]]), "design @ basis"),
        (lambda fit: replace(fit, basis=fit.basis + 1e-6), "mean"),
        (lambda fit: replace(fit, target=fit.target + 1e-6), "target"),
        (lambda fit: replace(fit, total_variance=fit.total_variance * 1.001), "total variance"),
        (lambda fit: replace(fit, components=fit.components * 1.001), "orthonormality"),
        (lambda fit: replace(fit, used=np.arange(20)), "features used"),
        (lambda fit: mixed(fit, np.diag([1, -1, 1])), "signs"),
        (lambda fit: mixed(fit, turn(1e-6)), "loadings"),
        (
            lambda fit: replace(fit, explained_variance=fit.explained_variance * 11 / 12),
            "explained variance",
        ),
    ],
)
def test_a_wrong_result_fails(table, spoil, change, quantity):
    spoil(change)
    assert quantity in failures(pf.verify(table, 3, top=20))


def test_a_wrong_tie_rule_fails(table, monkeypatch):
    normalize = kernel.normalize
    monkeypatch.setattr(kernel, "normalize", lambda x, **_: normalize(x, ties="mean"))
    assert failures(pf.verify(table.round())) == {"normalized values"}


def test_tied_components_may_turn_among_themselves_only(spoil):
    spoil(lambda fit: mixed(fit, turn(0.01)))
    table = pf.verify(with_spectrum([5, 5, 2]), 3, quantile=False).table
    assert table.query("quantity != 'signs'")["ok"].all()

    order = [0, 2, 1]
    spoil(lambda fit: mixed(fit, turn(0.01)[order][:, order]))
    assert "residuals" in failures(pf.verify(with_spectrum([5, 5, 2, 2]), 3, quantile=False))


@pytest.mark.parametrize("feature", [0, 1])
def test_a_wrong_deviation_fails_however_small_its_feature(table, spoil, feature):
    table.iloc[:, 0] *= 1e-9
    wrong = np.where(np.arange(30) == feature, 1 + 1e-6, 1)
    spoil(lambda fit: replace(fit, deviations=fit.deviations * wrong))
    assert failures(pf.verify(table, 3, quantile=False, scale=True)) == {"deviation", "transform"}


def test_a_wrong_projection_of_new_samples_fails(table, monkeypatch):
    project = kernel.project
    monkeypatch.setattr(kernel, "project", lambda *a, **k: project(*a, **k) * (1 + 1e-7))
    assert failures(pf.verify(table, 3)) == {"transform"}


def test_a_wrong_filter_fails(table, spoil):
    spoil(lambda fit: replace(fit, kept=np.arange(30)))
    assert failures(pf.verify(table, 3, min_value=10, min_samples=6)) == {"features kept"}


@pytest.mark.parametrize(
    ("name", "quantity"),
    [("total", "sample totals"), ("detected", "sample counts"), ("residual", "sample residuals")],
)
def test_a_wrong_quality_measure_fails(table, spoil, name, quantity):
    def change(fit):
        wrong = getattr(fit.measures, name) * (1 + 1e-6)
        return replace(fit, measures=replace(fit.measures, **{name: wrong}))

    spoil(change)
    assert failures(pf.verify(table, 3)) == {quantity}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("k", [4, 10, 29])
def test_components_that_are_only_rounding_pass(seed, k):
    rng = np.random.default_rng(seed)
    x = (rng.normal(size=(30, 3)) @ rng.normal(size=(3, 200))).astype(np.float32).astype(float)
    verification = pf.verify(x, k, quantile=False)
    assert verification.ok, verification


@pytest.mark.filterwarnings("ignore::pyfuthark.Notice")
@pytest.mark.parametrize("quantile", [True, False])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_identical_samples_pass_with_top(quantile, dtype):
    x = np.tile(np.random.default_rng(0).normal(size=50), (7, 1)).astype(dtype)
    verification = pf.verify(x, quantile=quantile, top=10)
    assert verification.ok, verification


@pytest.mark.filterwarnings("ignore::pyfuthark.Notice")
@pytest.mark.parametrize("missing", ["drop", "mean"])
@pytest.mark.parametrize(
    "options", [{}, {"min_value": 10, "min_samples": 0.3, "top": 9, "scale": True}]
)
def test_filtered_and_incomplete_data_pass(table, missing, options):
    table.iloc[2, :16] = table.iloc[:, 29] = np.nan
    verification = pf.verify(table, 3, missing=missing, **options)
    assert verification.ok, verification


@pytest.mark.filterwarnings("ignore::pyfuthark.Notice")
def test_a_feature_that_is_constant_only_in_float32_passes():
    step = np.spacing(np.float32(1))
    x = np.array([[1, 1 + step, 3, 9], [1, 1, 9, 3], [1, 1, 3, 9], [1, 1, 4, 8]], np.float32)
    verification = pf.verify(x, 1, scale=True)
    assert verification.ok, verification
