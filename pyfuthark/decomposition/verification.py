"""Checking the Futhark path against the NumPy reference, on the user's own data."""

from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pyfuthark import reference
from pyfuthark.decomposition import kernel
from pyfuthark.decomposition.fitting import pca
from pyfuthark.decomposition.inputs import as_matrix, is_dask_array
from pyfuthark.decomposition.kernel import Floats, Ties
from pyfuthark.decomposition.model import Model
from pyfuthark.decomposition.settings import Missing
from pyfuthark.reference import Array

TOLERANCES = {"float64": 1e-9, "float32": 1e-3}

# Rounding turns a component by about eps / gap, so two components count as tied once their
# deviations are closer than this share of the first's. Any rotation of such a pair is right.
_TIED = {"float64": 1e-5, "float32": 1e-2}

# Centring leaves rounding errors of the data's own size. Differences within this many of those
# pass, however little the samples vary.
_ROUNDINGS = 100


@dataclass(frozen=True, eq=False)
class Verification:
    """`table` has a row for each quantity: its relative `error`, its `tolerance`, and `ok`."""

    table: pd.DataFrame

    @property
    def ok(self) -> bool:
        return bool(self.table["ok"].all())

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        failed = ", ".join(self.table["quantity"][~self.table["ok"]])
        verdict = f"MISMATCH with NumPy in: {failed}" if failed else "Futhark agrees with NumPy."
        return f"{self.table.to_string(index=False, float_format='{:.1e}'.format)}\n{verdict}"


def verify(
    x: object,
    n_components: int | None = None,
    *,
    quantile: bool = True,
    ties: Ties = "midrank",
    log2: bool = False,
    top: int | None = None,
    scale: bool = False,
    missing: Missing = "raise",
    threads: int | None = None,
) -> Verification:
    """Run `pca` with these arguments, and compare everything that it gives with NumPy's answer.

    The reference needs all of `x` in memory, several times over, even if it is a Dask array.
    """
    model = pca(
        x,
        n_components,
        quantile=quantile,
        ties=ties,
        log2=log2,
        top=top,
        scale=scale,
        missing=missing,
        threads=threads,
    )
    return verify_model(np.asarray(x) if is_dask_array(x) else x, model, threads=threads)


def verify_model(x: object, model: Model, *, threads: int | None = None) -> Verification:
    """Compare a model with NumPy's answer for `x`, the matrix that it was fitted to."""
    values, _ = as_matrix(x)
    settings = model.settings
    errors: dict[str, float] = {}

    normalized = values.astype(np.float64)
    if settings.log2:
        normalized = np.log2(normalized + 1)
    # One component more than the model's shows whether its last is tied with the next.
    k = min(model.n_components + 1, model.n_samples - 1, model.n_features_used)
    expected = reference.pca(values, k, **asdict(settings))
    if expected.target is not None and model.target is not None:
        normalized = reference.quantile_normalize(normalized, ties=settings.ties)
        ours, _ = kernel.normalize(values, ties=settings.ties, log2=settings.log2, threads=threads)
        errors["target"] = _error(model.target, expected.target)
        errors["normalized values"] = _error(ours, normalized)

    # Features of equal variance may be chosen either way, so compare the variances chosen.
    chosen = normalized[:, model.used]
    variances = normalized.var(axis=0)
    errors["features used"] = _error(
        np.sort(variances[model.used]), np.sort(variances[expected.used])
    )
    if np.isfinite(errors["features used"]):
        if not np.array_equal(model.used, expected.used):
            expected = reference.pca(chosen, k, quantile=False, scale=settings.scale)
        errors |= _decomposition_errors(model, expected, chosen, values.dtype.name)

    table = pd.DataFrame({"quantity": list(errors), "error": list(errors.values())})
    table["tolerance"] = TOLERANCES[values.dtype.name]
    table["ok"] = table["error"] <= table["tolerance"]
    return Verification(table)


def _decomposition_errors(
    model: Model, expected: reference.Result, chosen: Array, precision: str
) -> dict[str, float]:
    k = model.n_components
    scores, components, variance, design = (
        np.asarray(result, dtype=np.float64)
        for result in (model.scores, model.components, model.explained_variance, model.design)
    )
    deviation = 1.0 if expected.deviation is None else expected.deviation
    centred = (chosen - expected.mean) / deviation
    rounding = _ROUNDINGS * float(np.finfo(precision).eps) * np.abs(chosen / deviation).max()
    floor = rounding / TOLERANCES[precision]
    spreads = np.sqrt(expected.explained_variance)
    spread = max(spreads[0], floor)

    gaps = -np.diff(spreads, prepend=np.inf, append=-np.inf)
    distinct = np.flatnonzero(np.minimum(gaps[:-1], gaps[1:])[:k] > _TIED[precision] * spread)
    # Signs have a row of their own, since two loadings can tie for largest.
    signs = np.sign(np.sum(components[distinct] * expected.components[distinct], axis=1))
    weights = spreads[distinct, np.newaxis]
    projected = centred @ components.T

    errors = {
        "mean": _error(model.mean, expected.mean, np.abs(chosen).max()),
        "total variance": _error(model.total_variance, expected.total_variance, spread**2),
        "explained variance": _error(variance, expected.explained_variance[:k], spread**2),
    }
    if distinct.size:
        errors["scores"] = _error(scores[:, distinct] * signs, expected.scores[:, distinct], floor)
        errors["loadings"] = _error(
            components[distinct] * signs[:, np.newaxis] * weights,
            expected.components[distinct] * weights,
            floor,
        )
    return errors | {
        "projection": _error(scores, projected, floor),
        "residuals": _error(
            projected.T @ centred / (len(centred) - 1),
            components * variance[:, np.newaxis],
            spread**2,
        ),
        "orthonormality": _error(components @ components.T, np.eye(k)),
        "signs": _error(components.max(axis=1), np.abs(components).max(axis=1)),
        "unity column": _error(design[:, 0], np.ones(len(design))),
        "design @ basis": _error(
            design @ np.asarray(model.basis), expected.mean + projected @ components * deviation
        ),
    }


def _error(ours: ArrayLike | Floats, expected: ArrayLike, least_size: float = 0.0) -> float:
    """The largest difference over the largest expected value; infinite if they are not alike."""
    ours, expected = np.asarray(ours, np.float64), np.asarray(expected, np.float64)
    if ours.shape != expected.shape or (np.isnan(ours) != np.isnan(expected)).any():
        return np.inf
    size = max(np.nanmax(np.abs(expected)), least_size)
    return float(np.nanmax(np.abs(ours - expected)) / (size or 1))
