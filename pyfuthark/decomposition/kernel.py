"""The arithmetic of the PCA: thin, typed calls into `pca.fut`.

Callers check arguments and word errors. Every `x` here is samples by features, C-contiguous,
float64 or float32, with at least one row and one column. It is neither copied nor changed, and
results have its type. The same input gives the same bits on any number of threads.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from pyfuthark.binding.shipped import shipped_program
from pyfuthark.errors import FutharkError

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
    kept = x.shape[1] if top is None else min(top, x.shape[1])
    options = (log2, quantile, ties == "mean", drop_missing, kept, scale)
    results = _call("fit", threads, x, min(k, len(x)), *options)
    design, basis, components, explained, total, deviations, target, used, *left_out = results
    return Fit(
        design=design,
        basis=basis,
        components=components,
        explained_variance=explained,
        total_variance=float(total),
        deviations=deviations if scale else None,
        target=target if quantile else None,
        used=used,
        incomplete=int(left_out[0]),
        constant=int(left_out[1]),
    )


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
    normalized, used_target = _call("normalize", threads, x, _like(x, target), log2, ties == "mean")
    return normalized, used_target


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
    divisor = np.ones_like(mean) if deviations is None else deviations
    model = (used, _like(x, mean), _like(x, divisor), _like(x, components))
    scores: Floats = _call("project", threads, x, _like(x, target), log2, ties == "mean", *model)
    return scores


def reconstruct(scores: Floats, basis: Floats, *, threads: int | None = None) -> Floats:
    """`[1 | scores] @ basis`: the normalised samples (n by u) that the scores stand for."""
    normalized: Floats = _call("reconstruct", threads, scores, _like(scores, basis))
    return normalized


def _like(x: Floats, values: Floats | None) -> Floats:
    """`values` in the type of `x`. Futhark has no None, so an empty array stands for it."""
    return np.asarray(() if values is None else values, dtype=x.dtype)


def _call(job: str, threads: int | None, x: Floats, *arguments: object) -> Any:
    entry = shipped_program("pca", threads)[f"{job}_f{8 * x.itemsize}"]
    with refusals(x.dtype.name):
        return entry(x, *arguments)


@contextmanager
def refusals(type_name: str = "float64") -> Iterator[None]:
    """Turn the assertions of `fut/` that blame the data into the errors that say so."""
    try:
        yield
    except FutharkError as error:
        # Futhark's message quotes the assertion that failed.
        if "usable_values" in str(error):
            raise BadValueError("The matrix holds a value that cannot be used.") from None
        if "within_range" in str(error):
            message = f"The values are too far apart, or too close together, for {type_name}."
            raise ValueError(f"{message} Rescale them.") from None
        raise
