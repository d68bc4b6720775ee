"""What a fit tells the user about their data, while going ahead."""

import numpy as np

from pyfuthark.decomposition.kernel import Fit, Floats
from pyfuthark.decomposition.settings import Settings
from pyfuthark.errors import notice
from pyfuthark.wording import counted

_SAMPLES_INSPECTED = 8

# Expression on a log2 scale stays under about 25, and near its own median.
_LARGE_COUNT = 30
_LARGE_ESTIMATE = 100
_TIMES_THE_MEDIAN = 10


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


def announce(fit: Fit, settings: Settings, n_features: int, *, counts: bool) -> None:
    if counts and not settings.log2:
        notice(
            "the values look like raw counts, so a few abundant features will dominate the "
            "components: consider log2=True (--log2)"
        )
    seen = counted(n_features, "feature")
    if fit.incomplete:
        notice(f"left out {fit.incomplete:,} of {seen} for having missing values")
    if fit.constant:
        notice(f"left out {fit.constant:,} of {seen} for being constant, which cannot be scaled")
    if fit.total_variance == 0:
        stage = " after normalisation" if settings.quantile else ""
        notice(f"the samples are all the same{stage}, so every component has zero variance")
