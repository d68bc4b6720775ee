"""Checking the Futhark path against the NumPy reference, on the user's own data."""

from dataclasses import asdict, dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pyfuthark import reference
from pyfuthark.decomposition import kernel
from pyfuthark.decomposition.arrays import Floats
from pyfuthark.decomposition.batches import Batches
from pyfuthark.decomposition.conversion import as_matrix, is_dask_array
from pyfuthark.decomposition.fitting import batches_for, fit_matrix
from pyfuthark.decomposition.model import Model, spreads_of
from pyfuthark.decomposition.settings import Missing, Settings, Ties, optional_count
from pyfuthark.errors import collected_notices
from pyfuthark.reference import Array

TOLERANCES = {"float64": 1e-9, "float32": 1e-3}

# Rounding turns a component by about eps / gap, so two components count as tied once their
# deviations are closer than this share of the first's. Any rotation of such a pair is right.
_TIED = {"float64": 1e-5, "float32": 1e-2}

# Squaring loses a component under sqrt(eps) of the first, so its scores are only that good.
_LEAST_TRUST = {"float64": 1e-3, "float32": 1e-1}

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
    min_value: float | None = None,
    min_samples: int | float | None = None,
    batch: object = None,
    keep: object = None,
    threads: int | None = None,
) -> Verification:
    """Run `pca` with these arguments, and compare everything that it gives with NumPy's answer.

    The reference needs all of `x` in memory, several times over, even if it is a Dask array.
    """
    settings = Settings(quantile, ties, log2, top, scale, missing, min_value, min_samples)
    asked, threads = (
        optional_count("n_components", n_components),
        optional_count("threads", threads),
    )
    if not is_dask_array(x):
        values, labels = as_matrix(x)
        batch, keep = batches_for(batch, keep, len(values), labels), None
    model = Model(fit_matrix(x, asked, settings, threads, batch, keep))
    batches = batch if isinstance(batch, Batches) else None
    return verify_model(np.asarray(x) if is_dask_array(x) else x, model, batches, threads=threads)


def verify_model(
    x: object, model: Model, batches: Batches | None = None, *, threads: int | None = None
) -> Verification:
    """Compare a model with NumPy's answer for `x` and `batches`, which it was fitted to."""
    values, _ = as_matrix(x)
    settings, precision = model.settings, values.dtype.name
    # One component more than the model's shows whether its last is tied with the next.
    k = min(model.n_components + 1, model.n_samples - 1, model.n_features_used)
    batch, keep = (batches.codes, batches.covariates) if batches else (None, None)
    expected = reference.pca(values, k, **asdict(settings), batch=batch, keep=keep)
    kept = model.kept

    errors = {"features kept": _error(kept, expected.kept)} if settings.filters else {}
    if np.array_equal(kept, expected.kept):
        if expected.target is not None and model.target is not None:
            ours, _ = kernel.normalize(
                values,
                ties=settings.ties,
                log2=settings.log2,
                kept=kept if settings.filters else None,
                threads=threads,
            )
            errors["target"] = _error(model.target, expected.target)
            errors["normalized values"] = _error(ours, expected.normalized)
        chosen = expected.adjusted[:, np.searchsorted(kept, model.used)]
        right = expected.adjusted[:, np.searchsorted(kept, expected.used)]
        if expected.shifts is not None and np.array_equal(model.used, expected.used):
            size = np.nanmax(np.abs(right))
            errors["batch shifts"] = _error(np.asarray(model.shifts), expected.shifts, size)
        errors["features used"] = _choice_error(chosen, right, settings, precision)

    if np.isfinite(errors.get("features used", np.inf)):
        tallies = np.column_stack([expected.total, expected.detected, expected.missing])
        if not np.array_equal(model.used, expected.used):
            expected = reference.pca(
                chosen, k, quantile=False, scale=settings.scale, missing=settings.missing
            )
        answer = _Answer.of(expected, np.where(np.isnan(chosen), expected.mean, chosen), precision)
        errors |= _feature_errors(model, answer)
        errors |= _decomposition_errors(model, answer)
        errors |= _transform_errors(model, answer, values, batches, threads)
        errors |= _quality_errors(model, answer, values, tallies)

    table = pd.DataFrame({"quantity": list(errors), "error": list(errors.values())})
    table["tolerance"] = TOLERANCES[precision]
    table["ok"] = table["error"] <= table["tolerance"]
    return Verification(table)


class _Answer(NamedTuple):
    """The reference's result for the model's own features, and how well it can be known."""

    result: reference.Result
    chosen: Array
    deviation: Array
    centred: Array
    precision: str
    floor: float
    """The size against which the rounding of a centred value comes to the tolerance."""

    @classmethod
    def of(cls, result: reference.Result, chosen: Array, precision: str) -> "_Answer":
        deviation = np.ones(chosen.shape[1]) if result.deviation is None else result.deviation
        floor = _slack(precision) * np.abs(chosen / deviation).max()
        return cls(result, chosen, deviation, (chosen - result.mean) / deviation, precision, floor)


def _slack(precision: str) -> float:
    return _ROUNDINGS * float(np.finfo(precision).eps) / TOLERANCES[precision]


def _choice_error(chosen: Array, right: Array, settings: Settings, precision: str) -> float:
    """Features whose variances are equal but for rounding may stand in for one another."""
    gaps = np.isnan(chosen)
    if (gaps.all(axis=0) if settings.missing == "mean" else gaps).any():
        return np.inf
    size = np.nanmax(np.abs(right)) or 1

    def spreads(features: Array) -> Array:
        centred = features / size - np.nanmean(features / size, axis=0)
        return np.sort(np.sqrt(np.nansum(centred**2, axis=0) / len(features)))

    # A feature that varies only past float32's last digit is constant there, so it is not scaled.
    constant = np.zeros(max(right.shape[1] - chosen.shape[1], 0) if settings.scale else 0)
    return _error(np.append(constant, spreads(chosen)), spreads(right), _slack(precision))


def _feature_errors(model: Model, answer: _Answer) -> dict[str, float]:
    # In the units in which the model weighs them, or a small feature's faults would not show.
    mean, expected = np.asarray(model.mean) / answer.deviation, answer.result.mean
    size = np.abs(answer.chosen / answer.deviation).max()
    errors = {"mean": _error(mean, expected / answer.deviation, size)}
    if model.settings.scale:
        floors = _slack(answer.precision) * np.abs(answer.chosen).max(axis=0)
        sizes = np.maximum(answer.deviation, floors)
        errors["deviation"] = _error(
            np.asarray(model.deviation) / sizes, answer.deviation / sizes, 1
        )
    return errors


def _decomposition_errors(model: Model, answer: _Answer) -> dict[str, float]:
    expected, _, deviation, centred, precision, floor = answer
    k = model.n_components
    scores, components, variance, design = (
        np.asarray(result, dtype=np.float64)
        for result in (model.scores, model.components, model.explained_variance, model.design)
    )
    spreads = np.sqrt(expected.explained_variance)
    spread = max(spreads[0], floor)

    gaps = -np.diff(spreads, prepend=np.inf, append=-np.inf)
    is_apart = np.minimum(np.minimum(gaps[:-1], gaps[1:]), spreads) > _TIED[precision] * spread
    distinct = np.flatnonzero(is_apart[:k])
    # Signs have a row of their own, since two loadings can tie for largest.
    signs = np.sign(np.sum(components[distinct] * expected.components[distinct], axis=1))
    weights = spreads[distinct, np.newaxis]
    projected = centred @ components.T
    # The solver works with squares, in which a component that is only rounding is lost.
    trust = np.clip(spreads[:k] / (_TIED[precision] * spread or 1), _LEAST_TRUST[precision], 1)

    errors = {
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
    unit = np.append(1, trust)
    return errors | {
        "projection": _error(scores * trust, projected * trust, floor),
        "residuals": _error(
            projected.T @ centred / (len(centred) - 1),
            components * variance[:, np.newaxis],
            spread**2,
        ),
        "orthonormality": _error(components @ components.T, np.eye(k)),
        "signs": _error(components.max(axis=1), np.abs(components).max(axis=1)),
        "unity column": _error(design[:, 0], np.ones(len(design))),
        "design @ basis": _error(
            (design * unit) @ np.asarray(model.basis),
            expected.mean + (projected * trust) @ components * deviation,
        ),
    }


def _transform_errors(
    model: Model, answer: _Answer, values: Floats, batches: Batches | None, threads: int | None
) -> dict[str, float]:
    """The fitted samples, sent through the model as new ones, but for those that it refuses."""
    missing = model.settings.filling
    rows = np.ones(len(values), bool)
    if missing == "mean":
        needed = model.kept if model.settings.quantile else model.used
        rows = np.isnan(values[:, needed]).mean(axis=1) <= 0.5
    if not rows.any():
        return {}
    batch = np.array(batches.levels, object)[batches.codes[rows]] if batches else None
    with collected_notices(quiet=True):
        try:
            ours = model.transform(values[rows], missing=missing, batch=batch, threads=threads)
        except ValueError:
            return {"transform": np.inf}
    expected = answer.centred[rows] @ np.asarray(model.components, np.float64).T
    return {"transform": _error(ours, expected, answer.floor)}


def _quality_errors(
    model: Model, answer: _Answer, values: Floats, tallies: Array
) -> dict[str, float]:
    quality, components = model.quality, np.asarray(model.components, np.float64)
    scores, projected = np.asarray(model.scores), answer.centred @ components.T
    left = np.linalg.norm(answer.centred - projected @ components, axis=1)
    # The scores have rows of their own, so what they are off by is not counted twice.
    excess = np.abs(quality["residual"] - left) - np.linalg.norm(scores - projected, axis=1)
    lengths = np.maximum(np.linalg.norm(answer.centred, axis=1), answer.floor or 1e-300)
    spreads = spreads_of(model).astype(np.float64)
    standard = scores[:, spreads > 0] / spreads[spreads > 0]
    largest = np.nanmax(np.abs(values))
    return {
        "sample totals": _error(quality["total"], tallies[:, 0], largest),
        "sample counts": _error(quality[["detected", "missing"]], tallies[:, 1:]),
        "sample distances": _error(quality["score_distance"], np.linalg.norm(standard, axis=1)),
        "sample residuals": float(np.max(excess.to_numpy() / lengths, initial=0)),
    }


def _error(ours: ArrayLike | Floats, expected: ArrayLike, least_size: float = 0.0) -> float:
    """The largest difference over the largest expected value; infinite if they are not alike."""
    ours, expected = np.asarray(ours, np.float64), np.asarray(expected, np.float64)
    if ours.shape != expected.shape or (np.isnan(ours) != np.isnan(expected)).any():
        return np.inf
    differ = (ours != expected) & ~np.isnan(expected)
    size = np.max(np.abs(expected), initial=least_size, where=np.isfinite(expected))
    return float(np.max(np.abs(ours[differ] - expected[differ]), initial=0) / (size or 1))
