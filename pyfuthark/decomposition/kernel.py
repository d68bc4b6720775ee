"""The arithmetic of the PCA: thin, typed calls into `pca.fut`.

Callers check arguments and word errors. Every `x` here is samples by features, C-contiguous,
float64 or float32, with at least one row and one column. It is neither copied nor changed, and
results have its type. The same input gives the same bits on any number of threads.
"""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ties = Literal["midrank", "mean"]


class BadValueError(ValueError):
    """`x` holds a value that the call cannot use. The caller finds it, to name it.

    That is an infinity; with `log2`, a value of -1 or less; a NaN where none is allowed; or, when
    normalising, a sample whose missing values leave it fewer than two observed ones.
    """


@dataclass(frozen=True)
class Fit:
    """A model of n samples, u used features and k components: `design @ basis`."""

    design: Floats
    """n by k+1: a column of ones, then the scores."""
    basis: Floats
    """k+1 by u: the means, then the components multiplied back by `deviations`."""
    components: Floats
    """k by u, orthonormal, each with its largest loading positive."""
    explained_variance: Floats
    """k, descending."""
    total_variance: float
    deviations: Floats | None
    """u: what each centred feature was divided by. None without `scale`."""
    target: Floats | None
    """One value for each feature of `x`, ascending. None without `quantile`."""
    used: NDArray[np.int64]
    """The u columns of `x` that the model is made of, ascending."""
    incomplete: int
    """How many features `drop_missing` left out."""
    constant: int
    """How many features `scale` left out, among those that `top` would have kept."""


def fit(
    x: Floats,
    k: int,
    *,
    quantile: bool = True,
    ties: Ties = "midrank",
    log2: bool = False,
    top: int | None = None,
    scale: bool = False,
    drop_missing: bool = False,
    threads: int | None = None,
) -> Fit:
    """The first `k` principal components of `x`, which has at least two samples.

    The result has min(k, n - 1, u) components, so fewer than `k` when too few features survive,
    and none when none does: the caller decides whether that is an error. A `top` beyond the number
    of complete features keeps them all; equal variances go to the earlier feature.

    Raises `BadValueError` (NaN is allowed only with `drop_missing`), and `FutharkError` if the
    solver does not converge.
    """
    raise NotImplementedError


def normalize(
    x: Floats,
    *,
    target: Floats | None = None,
    ties: Ties = "midrank",
    log2: bool = False,
    threads: int | None = None,
) -> tuple[Floats, Floats]:
    """The quantile-normalised `x`, and the target that it was mapped to.

    A given `target` is finite, ascending and of any length from 1. NaN in `x` stays NaN.
    Raises `BadValueError`.
    """
    raise NotImplementedError


def project(
    x: Floats,
    *,
    target: Floats | None,
    ties: Ties,
    log2: bool,
    used: NDArray[np.int64],
    mean: Floats,
    deviations: Floats | None,
    components: Floats,
    threads: int | None = None,
) -> Floats:
    """Scores (n by k) of new samples in a fitted model. No `target` means no normalisation.

    The model's arrays are converted to the type of `x`. Raises `BadValueError` (NaN is allowed
    only outside the `used` columns).
    """
    raise NotImplementedError


def reconstruct(scores: Floats, basis: Floats, *, threads: int | None = None) -> Floats:
    """`[1 | scores] @ basis`: the normalised samples (n by u) that the scores stand for."""
    raise NotImplementedError
