"""Every route to the components, at sizes that reach it, on spectra that mislead solvers."""

import numpy as np
import pytest

import pyfuthark as pf
from benchmarks import sweep
from benchmarks.workloads import expression
from pyfuthark.decomposition import kernel
from pyfuthark.decomposition.dask import krylov
from pyfuthark.decomposition.settings import Settings

DTYPES = list(sweep.TOLERANCES)

# The Gram matrix is one block up to 320 columns, and of larger blocks from 1,500.
ROUTES = [
    ((101, 1_003), 5, "dense"),
    ((331, 403), 60, "dense"),
    ((331, 1_003), 12, "lanczos_on_gram"),
    ((1_507, 1_601), 40, "lanczos_on_gram"),
    ((811, 1_203), 3, "lanczos_on_data"),
]

# Just large enough for passes over the data in both precisions.
LARGE = [(520, 530), (540, 515)]

SPECTRA = {
    "flat": np.ones(60),
    "repeated beyond a strip": np.r_[[9.0] * 19, np.geomspace(3, 0.1, 40)],
    "repeated across the last": np.r_[np.arange(20.0, 5, -1), [2.0] * 12, [1.0] * 3],
    "rank 3": np.array([3.0, 2, 1]),
    "steep": np.geomspace(1, 1e-12, 25),
    "nearly flat": np.linspace(1, 1 - 1e-6, 100),
}


def exact_route(x, k, dtype="float64", quantile=False):
    """The route of a fit, which must be within a fifth of the tolerance."""
    route, errors = sweep.check(sweep.Case(x, k, quantile), dtype)
    assert all(size <= sweep.TOLERANCES[dtype] / 5 for size in errors.values()), errors
    return route


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("order", [1, -1], ids=["wide", "tall"])
@pytest.mark.parametrize(("shape", "k", "route"), ROUTES, ids=str)
def test_expression(shape, k, route, order, dtype):
    assert exact_route(expression(*shape[::order]), k, dtype, quantile=True) == route


@pytest.mark.parametrize("shape", [(811, 1_203), (1_203, 811)], ids=str)
def test_noise_falls_back_from_passes_to_the_dense_solver(shape):
    assert exact_route(expression(*shape), 5) == "lanczos_on_data"
    assert exact_route(np.random.default_rng(0).normal(size=shape), 5) == "dense"


def test_copies_that_lanczos_cannot_rule_out_fall_back_to_the_dense_solver():
    singular = np.r_[[2.0] * 9, np.linspace(1.5, 1, 250)]
    x = sweep.with_spectrum(np.random.default_rng(0), 300, 320, singular)
    assert exact_route(x, 12) == "dense"


@pytest.mark.parametrize(("blocks", "shape", "k"), [(21, (2, 2), 10), (26, (6, 14), 2)])
@pytest.mark.parametrize("dtype", DTYPES)
def test_equal_blocks(blocks, shape, k, dtype):
    x = np.kron(np.eye(blocks), np.ones(shape)).astype(dtype)
    model = pf.pca(x, k)
    found = sweep.errors(x, model.scores, model.components, model.explained_variance)
    assert max(found.values()) <= sweep.TOLERANCES[dtype], found


def test_a_component_that_the_first_features_lack_is_found():
    # Two blocks of whole numbers, each with its negative, so that centring does not couple them.
    half = (8 * expression(100, 400)).round()
    x = np.kron(np.diag([1, 2]), np.r_[half, -half])
    assert exact_route(x, 1) == "lanczos_on_data"


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("kind", sweep.KINDS, ids=lambda kind: kind.__name__)
def test_structured_matrices_on_every_route(kind, dtype):
    rng = np.random.default_rng(0)
    cases = [sweep.draw(rng, kind, size) for size in ["small"] * 25 + ["medium"] * 4]
    cases += [sweep.Case(kind(rng, *shape).astype(float), 2, False) for shape in LARGE]
    routes = {exact_route(case.x, case.k, dtype, case.quantile) for case in cases}
    assert routes >= {"dense", "lanczos_on_gram"}
    # The spectra of these two are too flat for passes to pay.
    assert "lanczos_on_data" in routes or kind in (sweep.sparse_binary, sweep.random)


@pytest.mark.parametrize("kind", sweep.KINDS, ids=lambda kind: kind.__name__)
def test_structured_matrices_with_restarts(kind):
    rng = np.random.default_rng(0)
    for k in (1, 2, 10):
        x = kind(rng, 120, 300).astype(float)
        a = x - x[0] - (x - x[0]).mean(0)
        vectors = krylov.leading_vectors(lambda rows, a=a: rows @ a.T @ a, 300, k, threads=1)
        scores = a @ vectors.T
        errors = sweep.errors(x, scores, vectors, (scores**2).sum(0) / 119)
        assert all(size <= 2e-10 for size in errors.values()), errors


def test_a_result_whose_true_residual_is_too_large_is_refused():
    rng = np.random.default_rng(0)
    diagonal = 2.0 ** -np.arange(300)
    # The iteration cannot tell that this operator is slightly different each time.
    with pytest.raises(pf.FutharkError, match="residuals are past the tolerance"):
        krylov.leading_vectors(lambda rows: rows * diagonal * rng.normal(1, 1e-8), 300, 2, 1)
    with pytest.raises(pf.FutharkError, match="residuals are past the tolerance"):
        krylov.eigenvectors(np.array([[2, 1 + 1e-8], [1, 2]]), 1, 1)


@pytest.mark.parametrize("name", SPECTRA)
def test_spectra(name):
    rng = np.random.default_rng(0)
    shapes = [(150, 400), (700, 720), (1_300, 1_290)]
    routes = [exact_route(sweep.with_spectrum(rng, *shape, SPECTRA[name]), 20) for shape in shapes]
    largest = "lanczos_on_gram" if name == "nearly flat" else "lanczos_on_data"
    assert routes == ["dense", "lanczos_on_gram", largest]


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", [(90, 200), (200, 90), (12, 3_000)], ids=str)
def test_every_component(shape, dtype):
    assert exact_route(expression(*shape), min(shape[0] - 1, shape[1]), dtype) == "dense"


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
@pytest.mark.parametrize(("shape", "k", "route"), ROUTES, ids=str)
def test_the_same_bits_on_every_run_and_any_number_of_threads(shape, k, route, dtype):
    x = expression(*shape).astype(dtype)
    first, *others = (kernel.fit(x, k, Settings(), threads=threads) for threads in (1, 2, 2, 7))
    assert first.route == route
    for other in others:
        for name in ("design", "basis", "target", "explained_variance"):
            assert getattr(other, name).tobytes() == getattr(first, name).tobytes()


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("shape", [(101, 1_003), (1_003, 101), (403, 331)], ids=str)
def test_the_tile_for_wide_registers_changes_no_bit(shape, dtype, monkeypatch):
    x, options_of, bits = expression(*shape).astype(dtype), kernel.options_of, []
    for wide in ({"wide_registers": False}, {"wide_registers": True}):
        monkeypatch.setattr(kernel, "options_of", lambda *a, wide=wide: options_of(*a) | wide)
        fit = kernel.fit(x, 41, Settings())
        bits.append(fit.design.tobytes() + fit.basis.tobytes())
    assert bits[0] == bits[1]


@pytest.mark.parametrize("gaps", [False, True], ids=["codes", "values"])
@pytest.mark.parametrize("shape", [(530, 1_003), (1_003, 530)], ids=str)
def test_passes_over_the_data_weight_the_features(shape, gaps):
    x = expression(*shape)
    x[0, 0] = np.nan if gaps else x[0, 0]
    settings = {"scale": True, "missing": "mean"}
    assert kernel.fit(x, 2, Settings(**settings)).route == "lanczos_on_data"
    assert (verification := pf.verify(x, 2, **settings)).ok, verification


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("shape", [(2, 3), (13, 70), (259, 33)], ids=str)
def test_fortran_order_changes_no_bit(shape, dtype):
    x = expression(*shape).astype(dtype)
    rows, columns = (pf.pca(given, 1, min_value=-9) for given in (x, np.asfortranarray(x)))
    assert rows.basis.tobytes() == columns.basis.tobytes()
    assert rows.transform(x).tobytes() == rows.transform(np.asfortranarray(x)).tobytes()


@pytest.mark.parametrize("noise", [False, True])
def test_a_fit_takes_less_memory_than_its_input(noise):
    shape = (1_000, 20_000)
    x = np.random.default_rng(0).normal(size=shape) if noise else expression(*shape)
    with pf.profile() as profile:
        pf.pca(x, 10, threads=2)
    assert profile.calls.peak_bytes.item() < (0.9 if noise else 0.6) * x.nbytes


@pytest.mark.exhaustive
def test_passes_over_wide_codes():
    x = expression(660, 32_769)
    fit = kernel.fit(x, 1, Settings())
    centred = pf.quantile_normalize(x) - fit.basis[0]
    values, vectors = np.linalg.eigh(centred @ centred.T)
    expected = np.abs(vectors[:, -1]) * np.sqrt(values[-1])
    assert fit.route == "lanczos_on_data"
    np.testing.assert_allclose(np.abs(fit.design[:, 1]), expected, atol=1e-9 * expected.max())
