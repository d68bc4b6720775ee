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
