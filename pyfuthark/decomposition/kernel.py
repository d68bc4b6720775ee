"""The arithmetic of the PCA: thin, typed calls into `pca.fut`.

Callers check arguments and word errors. Every `x` here is samples by features, float64 or float32,
with at least one row and one column. It is never changed, nor copied if it is C-contiguous, and
results have its type. The same input gives the same bits on any number of threads.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyfuthark.binding.shipped import shipped_program
from pyfuthark.decomposition.arrays import Doubles, Floats, Integers, Record
from pyfuthark.decomposition.batches import NO_DESIGN, Batches
from pyfuthark.decomposition.fitted import Fit, Measures  # stored pickles look for both here
from pyfuthark.decomposition.settings import Missing, Settings, Ties
from pyfuthark.errors import FutharkError
from pyfuthark.support.wording import counted
from pyfuthark.toolchain import cpu


class BadValueError(ValueError):
    """`x` holds a value that the call cannot use. The caller finds it, to name it.

    That is an infinity or, in the `kept` columns: with `log2`, a value of -1 or less; a NaN where
    none is allowed; or, when normalising, fewer than two observed values in a sample.
    """

    def __init__(self, kept: Integers | None = None) -> None:
        super().__init__(kept)
        self.kept = kept

    def __str__(self) -> str:
        return "The matrix holds a value that cannot be used."


def fit(
    x: Floats,
    k: int,
    settings: Settings,
    batches: Batches | None = None,
    *,
    threads: int | None = None,
) -> Fit:
    """The first `k` principal components of `x`, which has at least two samples.

    The result has min(k, n - 1, u) components, so fewer than `k` when too few features survive,
    and none when none does: the caller decides whether that is an error. Raises as `accept` does.
    """
    x = _in_rows(x, threads)
    kept = kept_features(x, settings, threads=threads)
    options = options_of(settings, x.shape[1])
    result = _call(
        "fit", threads, x, columns_of(kept, x.shape[1]), min(k, len(x)), options, design_of(batches)
    )
    accept(result["refusal"].name, x.dtype, kept)
    found = fit_of(
        result["model"],
        result["features"],
        Measures.of(result["census"], result["measures"], len(result["features"]["used"])),
        target=result["target"] if settings.quantile else None,
        kept=kept,
        route=result["route"].name,
        dtype=x.dtype,
        settings=settings,
        n_features=x.shape[1],
    )
    if batches is None:
        return found
    # A model is passed round, so it does not keep the covariates' values.
    shifts = result["shifts"].reshape(len(batches.levels), len(found.used))
    return replace(found, batches=replace(batches, covariates={}), shifts=shifts)


def fit_of(
    model: Record,
    features: Record,
    measures: Measures,
    *,
    target: Floats | None,
    kept: Integers | None,
    route: str,
    dtype: np.dtype[Any],
    settings: Settings,
    n_features: int,
) -> Fit:
    """A `Fit` of type `dtype` from Futhark's records, whether of one call or of Dask's passes."""

    def rounded(values: Floats) -> Floats:
        with np.errstate(over="ignore"):  # the caller reports an infinite variance
            return values.astype(dtype, copy=False)

    basis, deviations = rounded(model["basis"]), rounded(model["deviation"])
    if np.isinf(deviations).any():
        accept("out_of_range", dtype)
    return Fit(
        settings=settings,
        n_features=n_features,
        design=rounded(model["design"]),
        basis=rounded(model["rescaled"]) if settings.scale else basis,
        components=basis[1:],
        explained_variance=rounded(model["explained_variance"]),
        total_variance=float(model["total_variance"]),
        deviations=deviations if settings.scale else None,
        target=None if target is None else rounded(target),
        used=features["used"] if kept is None else kept[features["used"]],
        incomplete=int(features["incomplete"]),
        constant=int(features["constant"]),
        kept=kept,
        measures=measures,
        route=route,
    )


def kept_features(x: Floats, settings: Settings, *, threads: int | None = None) -> Integers | None:
    """The columns that pass the filter, or None if there is no filter."""
    if not settings.filters:
        return None
    return passing(_call("reaching", threads, x, least_value(settings)), len(x), settings)


def least_value(settings: Settings) -> float:
    return -np.inf if settings.min_value is None else settings.min_value


def passing(reaching: NDArray[Any], n_samples: int, settings: Settings) -> Integers:
    """The features that pass the filter, from how many samples reach `least_value` in each."""
    least = settings.least_samples(n_samples)
    if least > n_samples:
        raise ValueError(f"min_samples is {least:,}, but x has {counted(n_samples, 'sample')}")
    kept = np.flatnonzero(reaching >= least)
    if len(kept) < (2 if settings.quantile else 1):
        value = "a value" if settings.min_value is None else f"at least {settings.min_value:g}"
        raise ValueError(
            f"the filter leaves too few features: {len(kept)} of {len(reaching):,} with {value} "
            f"in {least:,} or more of {counted(n_samples, 'sample')}. Lower min_value "
            "(--min-value) or min_samples (--min-samples)"
        )
    return kept


def normalize(
    x: Floats,
    *,
    target: Floats | None = None,
    ties: Ties = "midrank",
    log2: bool = False,
    kept: Integers | None = None,
    threads: int | None = None,
) -> tuple[Floats, Floats]:
    """The `kept` columns of `x` quantile-normalised, and the target that they were mapped to.

    A given `target` is finite, ascending and of any length from 1. NaN in `x` stays NaN.
    Raises `BadValueError`.
    """
    result = _normalize(
        x, Settings(ties=ties, log2=log2, missing="drop"), kept, target, None, threads
    )
    return result["normalized"], result["target"]


def adjusted(
    x: Floats,
    settings: Settings,
    kept: Integers | None,
    batches: Batches | None,
    *,
    threads: int | None = None,
) -> Floats:
    """`normalize`, then any low filling and batch removal. Other NaN stays NaN."""
    missing: Missing = "low" if settings.missing == "low" else "drop"
    values: Floats = _normalize(
        x, replace(settings, missing=missing), kept, None, batches, threads
    )["normalized"]
    return values


def project(
    x: Floats,
    fit: Fit,
    batch: Integers | None = None,
    *,
    missing: Missing = "raise",
    threads: int | None = None,
) -> Floats:
    """Scores (n by k) of new samples, which have the columns that `fit.kept` and `fit.used` index.

    The model's arrays are converted to the type of `x`. A used feature may be NaN only if `missing`
    fills it. `batch` has each sample's row of `fit.shifts`. Raises as `accept` does.
    """
    scores: Floats = _project(x, fit, batch, missing, threads, measured=False)["scores"]
    return scores


def assess(
    x: Floats,
    fit: Fit,
    batch: Integers | None = None,
    *,
    missing: Missing = "raise",
    threads: int | None = None,
) -> tuple[Floats, Measures]:
    """`project`, with the samples' measures."""
    result = _project(x, fit, batch, missing, threads, measured=True)
    return result["scores"], Measures.of(result["census"], result["measures"], len(fit.used))


def census(x: Floats, *, threads: int | None = None) -> tuple[Doubles, Integers, Integers]:
    """The `total`, `detected` and `missing` of `Measures`, for any values at all."""
    counts = _call("census", threads, x)
    return counts["total"], counts["detected"], counts["missing"]


def reconstruct(scores: Floats, basis: Floats, *, threads: int | None = None) -> Floats:
    """`[1 | scores] @ basis`: the normalised samples (n by u) that the scores stand for."""
    normalized: Floats = _call("reconstruct", threads, scores, _like(scores, basis))
    return normalized


def options_of(settings: Settings, n_features: int) -> Record:
    """The `options` of `fut/method.fut`."""
    return {
        "log2": settings.log2,
        "quantile": settings.quantile,
        "ties": settings.ties,
        "missing": settings.missing,
        "top": min(settings.top or n_features, n_features),
        "scale": settings.scale,
        "wide_registers": cpu.shipped_level() == cpu.V4,
    }


def columns_of(kept: Integers | None, n_features: int) -> Integers:
    return np.arange(n_features) if kept is None else kept


def accept(refusal: str, dtype: np.dtype[Any], kept: Integers | None = None) -> None:
    """Raise the error that a `refusal` of `fut/method.fut` stands for, unless it is "none"."""
    if refusal != "none":
        raise {
            "bad_value": BadValueError(kept),
            "out_of_range": ValueError(
                f"The values are too far apart, or too close together, for {dtype}. Rescale them."
            ),
            "unconverged": FutharkError(
                "the components did not converge: their residuals are past the tolerance"
            ),
        }[refusal]


def design_of(batches: Batches | None) -> Record:
    return NO_DESIGN if batches is None else batches.design()


def _normalize(
    x: Floats,
    settings: Settings,
    kept: Integers | None,
    target: Floats | None,
    batches: Batches | None,
    threads: int | None,
) -> Record:
    columns, options = columns_of(kept, x.shape[1]), options_of(settings, x.shape[1])
    result: Record = _call(
        "normalize", threads, x, columns, _like(x, target), options, design_of(batches)
    )
    accept(result["refusal"].name, x.dtype, kept)
    return result


def _project(
    x: Floats,
    fit: Fit,
    batch: Integers | None,
    missing: Missing,
    threads: int | None,
    *,
    measured: bool,
) -> Record:
    model = {
        "target": _like(x, fit.target),
        "used": fit.used if fit.kept is None else np.searchsorted(fit.kept, fit.used),
        "mean": _like(x, fit.basis[0]),
        "deviation": _like(x, fit.deviations),
        "components": _like(x, fit.components),
        "shifts": np.zeros((0, len(fit.used))) if fit.shifts is None else fit.shifts,
    }
    options = {**options_of(fit.settings, x.shape[1]), "missing": missing}
    columns = columns_of(fit.kept, x.shape[1])
    result: Record = _call(
        "project",
        threads,
        x,
        columns,
        model,
        NO_DESIGN["batch"] if batch is None else batch,
        options,
        measured,
    )
    accept(result["refusal"].name, x.dtype, fit.kept)
    return result


def _like(x: Floats, values: Floats | None) -> Floats:
    """`values` in the type of `x`. Futhark has no None, so an empty array stands for it."""
    return np.asarray(() if values is None else values, dtype=x.dtype)


def _in_rows(x: Floats, threads: int | None) -> Floats:
    """`x` in C's order. NumPy would turn it on one core, and with no regard for the cache."""
    if x.flags.f_contiguous and not x.flags.c_contiguous:
        x = _call("transposed", threads, x.T)
    return x


def _call(job: str, threads: int | None, x: Floats, *arguments: object) -> Any:
    program, suffix = ("pca_f32", "f32") if x.dtype == np.float32 else ("pca", "f64")
    return shipped_program(program, threads)[f"{job}_{suffix}"](_in_rows(x, threads), *arguments)
