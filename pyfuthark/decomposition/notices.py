"""What a fit tells the user about their data, while going ahead."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from pyfuthark.decomposition.kernel import Fit, Floats, Measures
from pyfuthark.decomposition.quality import Flags, OutlierMap, thinned
from pyfuthark.samples.ids import are_row_numbers
from pyfuthark.support.wording import counted, listed

_SAMPLES_INSPECTED = 8

# Expression on a log2 scale stays under about 25, and near its own median.
_LARGE_COUNT = 30
_LARGE_ESTIMATE = 100
_TIMES_THE_MEDIAN = 10

_LEADING = 2
_TRACKING_R2 = 0.8
_TRACKING_T = 6  # Student's t, which among few samples asks for more than _TRACKING_R2
_LEAST_VARIATION = 0.1  # of depth, as a share of its mean; less cannot be what makes a component


def looks_like_counts(x: Floats) -> bool:
    """Whether a few evenly spaced samples are non-negative, with a long upper tail."""
    few = x[:: -(-len(x) // _SAMPLES_INSPECTED)]
    largest = np.fmax.reduce(few, axis=None)
    if not largest >= _LARGE_COUNT or np.fmin.reduce(few, axis=None) < 0:
        return False
    observed = few[~np.isnan(few)]
    # Quantifiers such as salmon estimate counts, so theirs are not whole numbers.
    if largest < _LARGE_ESTIMATE and (observed != np.round(observed)).any():
        return False
    return bool(largest >= _TIMES_THE_MEDIAN * np.median(observed))


def about_fit(fit: Fit, *, counts: bool) -> Iterator[str]:
    """The text of each notice."""
    settings, ids = fit.settings, fit.labels and fit.labels.samples
    if counts and not settings.log2:
        yield (
            "the values look like raw counts, so a few abundant features will dominate the "
            "components: consider log2=True (--log2)"
        )
    seen = counted(fit.n_features, "feature")
    if fit.incomplete:
        why = "having no observed value" if settings.missing == "mean" else "having missing values"
        yield f"left out {fit.incomplete:,} of {seen} for {why}"
    if fit.constant:
        yield f"left out {fit.constant:,} of {seen} for being constant, which cannot be scaled"
    if fit.total_variance == 0:
        stage = " after normalisation" if settings.quantile else ""
        yield f"the samples are all the same{stage}, so every component has zero variance"
    if rule := OutlierMap.of(fit):
        if (flags := rule.flags(rule.fitted)).any():
            yield about_outliers(flags, ids, "the others", "model.quality")
        leading = fit.design[:, 1 : 1 + min(_LEADING, len(rule.spread))]
        yield from _about_depth(leading, fit.measures)


def about_outliers(flags: Flags, ids: Any, others: str, table: str) -> str:
    rows = np.flatnonzero(flags)
    if ids is None or are_row_numbers(ids):
        names = f"{'row' if len(rows) == 1 else 'rows'} {listed(rows)} (from 0)".replace("'", "")
    else:
        names = listed(ids[rows])
    verb = "is an outlier" if len(rows) == 1 else "are outliers"
    return (
        f"{len(rows):,} of {counted(len(flags), 'sample')} {verb}, far from {others}: {names}. "
        f"See {table} (quality.tsv)"
    )


def _about_depth(scores: Floats, measures: Measures) -> Iterator[str]:
    total, detected = thinned(measures.total), thinned(measures.detected)
    n = len(total)
    if not 0 < total.min() <= total.max() < np.inf:
        return
    total = total / total.max()
    series = np.vstack([total, np.log(total), detected, thinned(scores).T])
    means = series.mean(axis=1)
    series -= means[:, np.newaxis]
    series[3:] /= np.abs(series[3:]).max(axis=1, keepdims=True, initial=1e-300)
    products = np.einsum("in,jn->ij", series, series)
    sizes = np.sqrt(products.diagonal())
    varies = sizes[:3] > _LEAST_VARIATION * np.sqrt(n) * np.array([means[0], 1, means[2]])
    if not varies.any():
        return
    least = max(_TRACKING_R2, _TRACKING_T**2 / (_TRACKING_T**2 + n - 2))
    subjects = np.array(["depth (the samples' totals)"] * 2 + ["the number of features detected"])
    for number, (row, size) in enumerate(zip(products[3:, :3], sizes[3:], strict=True), 1):
        r = np.abs(row[varies]) / (sizes[:3][varies] * (size or 1))
        if r.max() ** 2 >= least:
            yield (
                f"PC{number} tracks {subjects[varies][r.argmax()]}, with a correlation of "
                f"{r.max():.2f}, so it may show how deeply the samples were measured and not how "
                "they differ: see model.associations (associations.tsv)"
            )
