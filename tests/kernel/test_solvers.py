"""Every route to the components, at sizes that reach it, on spectra that mislead solvers."""

import numpy as np
import pytest

import pyfuthark as pf
from benchmarks.workloads import expression

# The short side decides: one Gram block, many small ones, passes over the data, large blocks.
SHAPES = [(101, 1_003), (331, 1_003), (811, 1_203), (1_507, 1_601)]
BOTH_WAYS = [*SHAPES, *(shape[::-1] for shape in SHAPES)]

SPECTRA = {
    "flat": np.ones(60),
    "repeated beyond a strip": np.r_[[9.0] * 19, np.geomspace(3, 0.1, 40)],
    "repeated across the last": np.r_[np.arange(20.0, 5, -1), [2.0] * 12, [1.0] * 3],
    "rank 3": np.array([3.0, 2, 1]),
    "steep": np.geomspace(1, 1e-12, 25),
    "nearly flat": np.linspace(1, 1 - 1e-6, 100),
}


def with_spectrum(shape, singular):
    rng = np.random.default_rng(0)
    left, right = (rng.normal(size=(side, len(singular))) for side in shape)
    return np.linalg.qr(left - left.mean(0))[0] * singular @ np.linalg.qr(right)[0].T


def check(x, k, **options):
    verification = pf.verify(x, k, **options)
    assert verification.ok, verification


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("shape", BOTH_WAYS, ids=str)
def test_expression(shape, dtype):
    check(expression(*shape).astype(dtype), 5)


@pytest.mark.parametrize("shape", [(811, 1_203), (1_203, 811)], ids=str)
def test_noise_falls_back_from_passes_to_the_gram_matrix(shape):
    check(np.random.default_rng(0).normal(size=shape), 10, quantile=False)


@pytest.mark.parametrize("shape", [(150, 400), (1_300, 1_200)], ids=str)
@pytest.mark.parametrize("name", SPECTRA)
def test_spectra(name, shape):
    k, singular = 20, SPECTRA[name]
    x = with_spectrum(shape, singular)
    model = pf.pca(x, k, quantile=False)
    squares = np.square([*singular, *[0] * k][:k])
    close = {"rtol": 0, "atol": 1e-10 * squares[0]}
    np.testing.assert_allclose(model.explained_variance * (len(x) - 1), squares, **close)
    np.testing.assert_allclose(x.T @ model.scores, model.components.T * squares, **close)
    np.testing.assert_allclose(model.components @ model.components.T, np.eye(k), atol=1e-12)


@pytest.mark.parametrize("shape", [(90, 200), (200, 90)], ids=str)
def test_every_component(shape):
    check(expression(*shape), min(shape[0] - 1, shape[1]), quantile=False)


@pytest.mark.parametrize("factor", [2.0**-400, 2.0**400])
def test_units_change_no_digit(factor):
    x = expression(40, 300)
    np.testing.assert_allclose(pf.pca(x * factor).scores / factor, pf.pca(x).scores, atol=1e-11)


@pytest.mark.parametrize("shape", [(40, 300), (900, 1_000)], ids=str)
def test_a_large_offset_does_not_cancel(shape):
    x = expression(*shape).round(1) * 10 // 1
    near, far = (pf.pca(x + offset, 3, quantile=False) for offset in (0, 2.0**26))
    np.testing.assert_allclose(far.explained_variance, near.explained_variance, rtol=1e-12)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("shape", [(331, 1_003), (811, 1_203), (1_601, 1_507)], ids=str)
def test_the_same_bits_on_every_run_and_any_number_of_threads(shape, dtype):
    x = expression(*shape).astype(dtype)
    first, *others = (pf.pca(x, 5, threads=threads) for threads in (1, 2, 2, 7))
    for other in others:
        for name in ("design", "basis", "target", "explained_variance"):
            assert getattr(other, name).tobytes() == getattr(first, name).tobytes()


@pytest.mark.parametrize("noise", [False, True])
def test_a_fit_takes_less_memory_than_its_input(noise):
    shape = (1_000, 20_000)
    x = np.random.default_rng(0).normal(size=shape) if noise else expression(*shape)
    with pf.profile() as profile:
        pf.pca(x, 10, threads=2)
    assert profile.calls.peak_bytes.item() < 0.6 * x.nbytes
