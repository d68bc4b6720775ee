"""What a fit tells the user about their data, while going ahead."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from pyfuthark.decomposition.arrays import Floats
from pyfuthark.decomposition.fitted import Fit, Measures
from pyfuthark.decomposition.quality import Flags, OutlierMap, thinned
from pyfuthark.samples.ids import are_row_numbers
from pyfuthark.support.wording import counted, listed

_LEADING = 2
_TRACKING_R2 = 0.8
_TRACKING_T = 6  # Student's t, which among few samples asks for more than _TRACKING_R2
_LEAST_VARIATION = 0.1  # of depth, as a share of its mean; less cannot be what makes a component


def about_fit(fit: Fit) -> Iterator[str]:
    """The text of each notice."""
    settings, ids = fit.settings, fit.labels and fit.labels.samples
    seen = counted(fit.n_features, "feature")
    if fit.incomplete:
        why = "having no observed value" if settings.missing != "drop" else "having missing values"
        yield f"left out {fit.incomplete:,} of {seen} for {why}"
    if fit.constant:
        yield f"left out {fit.constant:,} of {seen} for being constant, which cannot be scaled"
    if fit.total_variance == 0:
        stage = " after normalisation" if settings.quantile else ""
        yield f"the samples are all the same{stage}, so every component has zero variance"
    if rule := OutlierMap.of(fit):
        if (flags := rule.flags(rule.fitted)).any():
            yield about_outliers(flags, ids, "the others")
        leading = fit.design[:, 1 : 1 + min(_LEADING, len(rule.spread))]
        yield from _about_depth(leading, fit.measures)


def about_outliers(flags: Flags, ids: Any, others: str) -> str:
    rows = np.flatnonzero(flags)
    if ids is None or are_row_numbers(ids):
        names = f"{'row' if len(rows) == 1 else 'rows'} {listed(rows)} (from 0)".replace("'", "")
    else:
        names = listed(ids[rows], whole=True)  # the start of one id may be another
    verb = "is an outlier" if len(rows) == 1 else "are outliers"
    return (
        f"{len(rows):,} of {counted(len(flags), 'sample')} {verb}, far from {others}: {names}. "
        "See the quality table"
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
    # Methylation has no depth. What a sample's total shows there is its overall level.
    are_proportions = 0 <= measures.before[:, 0].min() <= measures.before[:, 4].max() <= 1
    level = "the samples' mean level" if are_proportions else "depth (the samples' totals)"
    subjects = np.array([level, level, "the number of features detected"])
    for number, (row, size) in enumerate(zip(products[3:, :3], sizes[3:], strict=True), 1):
        r = np.abs(row[varies]) / (sizes[:3][varies] * (size or 1))
        if r.max() ** 2 >= least:
            meaning = (
                "a shift in all the values, from biology or from the assay"
                if are_proportions
                else "how deeply the samples were measured and not how they differ"
            )
            yield (
                f"PC{number} tracks {subjects[varies][r.argmax()]}, with a correlation of "
                f"{r.max():.2f}, so it may show {meaning}: see the associations table"
            )
