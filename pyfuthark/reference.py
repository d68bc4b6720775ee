"""The method in plain NumPy: slow, short, and sharing no code with the Futhark path.

The functions take the same arguments as their fast namesakes, compute in float64 and return
unlabelled arrays. `threads` is accepted and ignored.
"""

from dataclasses import dataclass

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


def quantile_normalize(
    x: ArrayLike,
    *,
    target: ArrayLike | None = None,
    ties: str = "midrank",
    threads: int | None = None,
) -> Array:
    """Give every sample (row) the same distribution. NaN stays NaN."""
    if ties not in ("midrank", "mean"):
        raise ValueError(f"ties must be 'midrank' or 'mean', not {ties!r}")
    x = np.array(x, dtype=np.float64)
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
    threads: int | None = None,
) -> Result:
    """Normalise, choose features, centre, scale, and take a full SVD."""
    x = np.asarray(x, dtype=np.float64)
    if np.isinf(x).any() or (missing != "drop" and np.isnan(x).any()):
        raise ValueError("x has missing or infinite values")
    if log2:
        x = np.log2(x + 1)
    target = _target(x) if quantile else None
    if quantile:
        x = quantile_normalize(x, target=target, ties=ties)

    used = np.flatnonzero(~np.isnan(x).any(axis=0))
    if top is not None:
        used = np.sort(used[np.argsort(-x[:, used].var(axis=0), kind="stable")[:top]])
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
        used=used,
    )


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
