"""`pca` and `quantile_normalize`: check what was asked, call the kernel, label what it gives."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from pyfuthark.decomposition import kernel, notices
from pyfuthark.decomposition.arrays import Floats
from pyfuthark.decomposition.bad_values import Demands, check_rankable, naming_bad_values
from pyfuthark.decomposition.batches import Batches, refuse_batch_in_blocks
from pyfuthark.decomposition.conversion import as_matrix, as_target, is_dask_array
from pyfuthark.decomposition.fitted import Fit
from pyfuthark.decomposition.labels import Labels, Table, frame, ids_of
from pyfuthark.decomposition.model import Model
from pyfuthark.decomposition.settings import (
    Missing,
    Settings,
    Ties,
    check_ties,
    optional_count,
    switch,
)
from pyfuthark.decomposition.value_notices import about_values
from pyfuthark.errors import notice
from pyfuthark.support.wording import counted

DEFAULT_COMPONENTS = 10


def pca(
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
) -> Model:
    """The exact principal components of quantile-normalised samples.

    Args:
        x: Samples in rows and features in columns: an array, a table (pandas, Polars, Arrow,
            AnnData or xarray) or a Dask array. It is never changed. float32 is computed in
            float32, and everything else in float64.
        n_components: At most min(samples - 1, features used). The default is 10, or that limit.
        quantile: Give every sample the same distribution first.
        ties: Equal values in a sample get the target at their middle rank ("midrank", as in
            limma), or the mean of the target over their ranks ("mean", as in qnorm).
        log2: Start with log2(x + 1), as counts need.
        top: Keep only this many features: those that vary most after normalisation.
        scale: Give every feature unit variance, leaving out the constant ones.
        missing: Refuse NaN ("raise"), or, after normalisation, "drop" incomplete features,
            give each missing value its feature's "mean", or one that is "low" in its sample.
        min_value: Before all else, keep only the features that reach this value...
        min_samples: ...in this many samples (1 by default), or this fraction of them if it is a
            float. Without `min_value`, any observed value counts.
        batch: A label for each sample. The batches' effects are removed after normalisation, as
            by limma's `removeBatchEffect`. A Series is joined on id.
        keep: What that must leave alone: labels, or a table of covariates.
        threads: The default is every usable core.

    Example:
        >>> pca([[0, 0], [0, 2], [10, 0], [10, 2]], 1, quantile=False).scores.ravel().round(9)
        array([-5., -5.,  5.,  5.])
    """
    settings = Settings(quantile, ties, log2, top, scale, missing, min_value, min_samples)
    asked = optional_count("n_components", n_components)
    threads = optional_count("threads", threads)
    return Model(fit_matrix(x, asked, settings, threads, batch, keep))


def fit_matrix(
    x: object,
    asked: int | None,
    settings: Settings,
    threads: int | None,
    batch: object = None,
    keep: object = None,
) -> Fit:
    """`batch` and `keep` are as for `pca`, or `batch` is the `Batches` of both."""
    labels = None
    if is_dask_array(x):
        from pyfuthark.decomposition.dask import blocks, fitting

        refuse_batch_in_blocks(batch, keep)
        matrix = blocks.whole_samples(x)
        k = _components_to_fit(asked, matrix.shape, settings)
        fit, remarks = fitting.fit(matrix, k, settings, threads)
    else:
        values, labels = as_matrix(x)
        k = _components_to_fit(asked, values.shape, settings)
        batches = batches_for(batch, keep, len(values), labels)
        with naming_bad_values(values, Demands.of_fit(settings), labels):
            fit = kernel.fit(values, k, settings, batches, threads=threads)
        remarks = about_values(values, settings)
    _check_outcome(fit, asked)
    fit = replace(fit, labels=labels)
    remarks += notices.about_fit(fit)
    for remark in remarks:
        notice(remark)
    return replace(fit, notices=tuple(remarks))


def batches_for(batch: object, keep: object, n: int, labels: Labels | None) -> Batches | None:
    if isinstance(batch, Batches) or (batch is None and keep is None):
        return batch
    from pyfuthark.decomposition.batch_labels import given_batches  # which needs pandas

    return given_batches(batch, keep, ids_of(n, labels))


def quantile_normalize(
    x: object,
    *,
    target: object = None,
    ties: Ties = "midrank",
    log2: bool = False,
    threads: int | None = None,
) -> Table:
    """Give every sample (row) of `x` the same distribution. NaN is missing, and stays so.

    Args:
        x: As for `pca`. A DataFrame or AnnData gives a DataFrame, a Dask array a Dask array, and
            anything else an array.
        target: The distribution to give, as values of any number and order. The default is the
            mean of the sorted samples.
        ties: "midrank" or "mean", as for `pca`.
        log2: Start with log2(x + 1). A given `target` is then on that scale too.
        threads: The default is every usable core.

    Example:
        >>> quantile_normalize([[1, 2, 3], [4, 6, 5]]).tolist()
        [[2.5, 3.5, 4.5], [2.5, 4.5, 3.5]]
    """
    check_ties(ties)
    log2 = switch("log2", log2)
    threads = optional_count("threads", threads)
    if is_dask_array(x):
        from pyfuthark.decomposition.dask import mapping

        fixed = mapping.target_for(x, target, ties, threads, log2)
        normalize = partial(_normalize, target=fixed, ties=ties, log2=log2, threads=threads or 1)
        return mapping.map_samples(x, normalize, None)
    values, labels = as_matrix(x)
    check_rankable(values.shape[1])
    given = None if target is None else as_target(target, values.dtype)
    return _as_given(_normalize(values, given, ties, log2, threads, labels), labels)


def adjusted(x: object, settings: Settings, batches: Batches | None, threads: int | None) -> Table:
    """The features of `x` that pass the filter, as a fit has them before it chooses and centres."""
    values, labels = as_matrix(x)
    check_rankable(values.shape[1])
    with naming_bad_values(values, Demands(ranked=True, log2=settings.log2), labels):
        kept = kernel.kept_features(values, settings, threads=threads)
        normalized = kernel.adjusted(values, settings, kept, batches, threads=threads)
    kept = kernel.columns_of(kept, values.shape[1])
    if settings.missing == "low" and (unseen := np.isnan(normalized[0])).any():
        notice(f"left out {counted(unseen.sum(), 'feature')} for having no observed value")
        normalized, kept = normalized[:, ~unseen], kept[~unseen]
    return _as_given(normalized, labels and replace(labels, features=labels.features[kept]))


def _as_given(values: Floats, labels: Labels | None) -> Table:
    if labels is None or not labels.tables:
        return values
    table = frame(values, labels.samples, labels.features)
    if labels.symbols:
        table.attrs["symbols"] = labels.symbols
    return table


def _normalize(
    values: Floats,
    target: Floats | None,
    ties: Ties,
    log2: bool,
    threads: int | None,
    labels: Labels | None = None,
    first_row: int = 0,
) -> Floats:
    with naming_bad_values(values, Demands(ranked=True, log2=log2), labels, first_row):
        return kernel.normalize(values, target=target, ties=ties, log2=log2, threads=threads)[0]


def _components_to_fit(asked: int | None, shape: tuple[Any, ...], settings: Settings) -> int:
    n, d = shape
    if n < 2:
        raise ValueError("PCA needs at least 2 samples (rows), but x has 1 sample")
    if settings.quantile:
        check_rankable(d)
    u = min(d, settings.top or d)
    _check_components(asked, n, u)
    return asked or min(DEFAULT_COMPONENTS, n - 1, u)


def _check_components(asked: int | None, n: int, u: int, why: str = "") -> None:
    limit = min(n - 1, u)
    if asked is not None and asked > limit:
        raise ValueError(
            f"asked for {asked:,} components, but {counted(n, 'sample')} and "
            f"{counted(u, 'feature')} give at most {limit:,}{why}"
        )


def _check_outcome(fit: Fit, asked: int | None) -> None:
    filtered = 0 if fit.kept is None else fit.n_features - len(fit.kept)
    left_out = {"filtered": filtered, "incomplete": fit.incomplete, "constant": fit.constant}
    causes = " and ".join(f"{count:,} {cause}" for cause, count in left_out.items() if count)
    if len(fit.used) == 0:
        raise ValueError(f"no feature is left for the PCA, after leaving out {causes}")
    _check_components(asked, len(fit.design), len(fit.used), f", after leaving out {causes}")
    if not (math.isfinite(fit.total_variance) and np.isfinite(fit.explained_variance).all()):
        raise ValueError(
            f"the values are so large that their variance overflows {fit.design.dtype}: "
            "divide them by a constant"
        )
