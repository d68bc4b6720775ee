"""The method in plain NumPy: slow, short, and sharing no code with the Futhark path.

The functions take the same arguments as their fast namesakes, compute in float64 and return
unlabelled arrays. `threads` is accepted and ignored.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

__all__ = ["pca", "quantile_normalize"]

Array = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Result:
    scores: Array
    components: Array
    explained_variance: Array
    explained_variance_ratio: Array
    total_variance: float
    mean: Array
    deviation: Array | None
    target: Array | None
    design: Array
    basis: Array
    used: NDArray[np.intp]
    kept: NDArray[np.intp]
    normalized: Array
    """The kept features after `log2` and normalisation, with their missing values still NaN."""
    adjusted: Array
    """The same after `missing="low"` and batch removal."""
    shifts: Array | None
    """Batches, in sorted order, by used features."""
    total: Array
    detected: NDArray[np.intp]
    missing: NDArray[np.intp]
    length: Array
    residual: Array
    score_distance: Array
    before: Array
    after: Array


def quantile_normalize(
    x: ArrayLike,
    *,
    target: ArrayLike | None = None,
    ties: str = "midrank",
    log2: bool = False,
    threads: int | None = None,
) -> Array:
    """Give every sample (row) the same distribution. NaN stays NaN."""
    if ties not in ("midrank", "mean"):
        raise ValueError(f"ties must be 'midrank' or 'mean', not {ties!r}")
    x = np.array(x, dtype=np.float64)
    if log2:
        x = np.log2(x + 1)
    target = _target(x) if target is None else np.sort(np.asarray(target, dtype=np.float64))
    for sample in x:
        observed = ~np.isnan(sample)
        m = observed.sum()
        _, run, lengths = np.unique(sample[observed], return_inverse=True, return_counts=True)
        starts = np.cumsum(lengths) - lengths
        if ties == "midrank":
            values = _at(target, (starts + (lengths - 1) / 2) * (len(target) - 1) / (m - 1))
        else:
            values = np.add.reduceat(_resample(target, m), starts) / lengths
        sample[observed] = values[run]
    return x


def pca(
    x: ArrayLike,
    n_components: int | None = None,
    *,
    quantile: bool = True,
    ties: str = "midrank",
    log2: bool = False,
    top: int | None = None,
    scale: bool = False,
    missing: str = "raise",
    min_value: float | None = None,
    min_samples: int | float | None = None,
    batch: ArrayLike | None = None,
    keep: Any = None,
    threads: int | None = None,
) -> Result:
    """Filter, normalise, remove batches, choose features, centre, scale, and take a full SVD.

    `batch` and `keep` are in the samples' order. A column of `keep` is a scale if it is floats.
    """
    epsilon = float(np.finfo(np.float32 if np.asarray(x).dtype == np.float32 else np.float64).eps)
    given = np.asarray(x, dtype=np.float64)
    kept = _passing(given, min_value, min_samples)
    if np.isinf(given).any() or (missing == "raise" and np.isnan(given[:, kept]).any()):
        raise ValueError("x has missing or infinite values")
    logged = np.log2(given[:, kept] + 1) if log2 else given[:, kept]
    target = _target(logged) if quantile else None
    normalized = quantile_normalize(logged, target=target, ties=ties) if quantile else logged

    adjusted, shifts = _filled_low(normalized) if missing == "low" else normalized, None
    if batch is not None:
        adjusted, shifts = _without_batches(adjusted, np.asarray(batch), keep)
    x = _filled(adjusted) if missing == "mean" else adjusted
    if shifts is not None:  # what is left of a feature that differed by batch alone is rounding
        size = np.abs(x.mean(axis=0)) + np.abs(shifts).sum(axis=0)
        x = np.where(x.std(axis=0, ddof=1) <= max(epsilon, 1e-12) * size, x[0], x)
    used = np.flatnonzero(~np.isnan(x).any(axis=0))
    if top is not None and top < len(used):
        used = used[_most_variable(x[:, used], top, epsilon)]
    if scale:
        used = used[np.ptp(x[:, used], axis=0) > 0]
    x = x[:, used]
    n, d = x.shape
    k = min(10, n - 1, d) if n_components is None else n_components
    if not 1 <= k <= min(n - 1, d):
        raise ValueError(f"{n} samples and {d} features do not give {k} components")

    mean = x.mean(axis=0)
    deviation = x.std(axis=0, ddof=1) if scale else np.ones(d)
    centred = (x - mean) / deviation
    _, singular, components = np.linalg.svd(centred, full_matrices=False)
    components = np.array([_signed(component) for component in components[:k]])
    scores = centred @ components.T
    variance = singular**2 / (n - 1)
    varying = singular[:k] > singular[0] * max(n, d) * np.finfo(np.float64).eps
    return Result(
        scores=scores,
        components=components,
        explained_variance=variance[:k],
        explained_variance_ratio=variance[:k] / (variance.sum() or 1),
        total_variance=float(variance.sum()),
        mean=mean,
        deviation=deviation if scale else None,
        target=target,
        design=np.column_stack([np.ones(n), scores]),
        basis=np.vstack([mean, components * deviation]),
        used=kept[used],
        kept=kept,
        normalized=normalized,
        adjusted=adjusted,
        shifts=None if shifts is None else shifts[:, used],
        total=np.nansum(given, axis=1),
        detected=np.count_nonzero(np.nan_to_num(given), axis=1),
        missing=np.isnan(given).sum(axis=1),
        length=np.linalg.norm(centred, axis=1),
        residual=np.linalg.norm(centred - scores @ components, axis=1),
        score_distance=np.sqrt((scores[:, varying] ** 2 / variance[:k][varying]).sum(axis=1)),
        before=np.array([_box(sample) for sample in logged[:, used]]),
        after=np.array([_box(sample) for sample in normalized[:, used]]),
    )


def _passing(x: Array, min_value: float | None, min_samples: float | None) -> NDArray[np.intp]:
    """The features that reach `min_value` in a count, or a fraction, of the samples."""
    if min_value is None and min_samples is None:
        return np.arange(x.shape[1])
    if isinstance(min_samples, float | np.floating):
        min_samples = np.ceil(round(float(str(min_samples)) * len(x), 9))
    reaching = (x >= (-np.inf if min_value is None else min_value)).sum(axis=0)
    return np.flatnonzero(reaching >= (min_samples or 1))


def _filled(x: Array) -> Array:
    """Each feature's mean in the place of its NaNs, unless it has nothing else."""
    least = np.fmin.reduce(x, axis=0)  # from which a constant feature differs by exactly 0
    mean = least + np.nansum(x - least, axis=0) / np.maximum((~np.isnan(x)).sum(axis=0), 1)
    return np.where(np.isnan(x), mean, x)


def _filled_low(x: Array) -> Array:
    """Each sample's 1% quantile in the place of its NaNs, unless a feature has nothing else."""
    gaps = np.isnan(x)
    return np.where(gaps & ~gaps.all(axis=0), np.nanquantile(x, 0.01, axis=1, keepdims=True), x)


def _without_batches(x: Array, batch: NDArray[Any], keep: Any) -> tuple[Array, Array]:
    """`x` less its batches' shifts, and those shifts."""
    levels, codes = np.unique(batch, return_inverse=True)
    contrasts = np.vstack([np.eye(len(levels) - 1), -np.ones(len(levels) - 1)])
    terms = [np.ones((len(x), 1))]
    columns = [] if keep is None else dict(keep).values() if hasattr(keep, "keys") else [keep]
    for column in (np.asarray(column).reshape(len(x), -1) for column in columns):
        is_scale = column.dtype.kind == "f"
        terms.append(column - column.mean(axis=0) if is_scale else column == np.unique(column))
    design = np.hstack([*terms, contrasts[codes]])
    design /= np.maximum(np.abs(design).max(axis=0), 1e-300)

    coefficients = np.zeros((design.shape[1], x.shape[1]))
    patterns, of_feature = np.unique(~np.isnan(x), axis=1, return_inverse=True)
    for number, rows in enumerate(patterns.T):
        features = np.flatnonzero(of_feature.ravel() == number)
        known = _independent(design[rows])
        if known:
            fitted = np.linalg.lstsq(design[rows][:, known], x[rows][:, features], rcond=None)[0]
            coefficients[np.array(known)[:, np.newaxis], features] = fitted
    shifts = contrasts @ coefficients[design.shape[1] - contrasts.shape[1] :]
    return x - shifts[codes], shifts


def _independent(design: Array) -> list[int]:
    """As in R's `lm`, a column that the earlier ones make up is dropped, and counts as 0."""
    known: list[int] = []
    basis = design[:, :0]
    for number, column in enumerate(design.T):
        rest = column - basis @ (basis.T @ column)
        if np.linalg.norm(rest) > 1e-6 * np.linalg.norm(column):
            known.append(number)
            basis = np.column_stack([basis, rest / np.linalg.norm(rest)])
    return known


def _most_variable(x: Array, top: int, epsilon: float) -> NDArray[np.intp]:
    """The `top` columns of largest deviation. Among those that only rounding parts, the first."""
    deviation = (x - x[0]).std(axis=0, ddof=1)
    grain = max(epsilon, 8 * float(np.finfo(np.float64).eps))
    slack = grain * np.abs(x.mean(axis=0)) + (grain + 1e-10) * deviation
    deviation[deviation <= slack] = 0
    slack = np.minimum(slack, 1e-4 * deviation)
    last = np.argsort(-deviation, kind="stable")[top - 1]
    deviation[np.abs(deviation - deviation[last]) <= slack + slack[last]] = deviation[last]
    return np.sort(np.argsort(-deviation, kind="stable")[:top])


def _box(sample: Array) -> Array:
    """The minimum, quartiles and maximum of the observed values."""
    observed = np.sort(sample[~np.isnan(sample)])
    return _resample(observed, 5) if len(observed) else np.full(5, np.nan)


def _target(x: Array) -> Array:
    """The mean of the sorted samples, each stretched over the places of its missing values."""
    return np.asarray(np.mean([_resample(np.sort(s[~np.isnan(s)]), len(s)) for s in x], axis=0))


def _resample(ascending: Array, length: int) -> Array:
    if length < 2:
        raise ValueError("a sample needs at least two observed values")
    return _at(ascending, np.arange(length) * (len(ascending) - 1) / (length - 1))


def _at(ascending: Array, positions: Array) -> Array:
    return np.asarray(np.interp(positions, np.arange(len(ascending)), ascending))


def _signed(component: Array) -> Array:
    """Make the first of the largest loadings positive."""
    size = np.abs(component)
    return -component if component[np.argmax(size >= size.max() - 1e-12)] < 0 else component
