"""Values that do not suit the options, judged by a few samples. docs/recipes.md has remedies."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from pyfuthark.decomposition.arrays import Floats
from pyfuthark.decomposition.settings import Settings

_SAMPLES_INSPECTED = 8
_VALUES_OF_A_SAMPLE = 4096
_FEWEST_FEATURES = 100  # fewer have no shape to judge by

# Expression on a log2 scale stays under about 25, and near its own median.
_LARGE_COUNT = 30
_LARGE_ESTIMATE = 100
_TIMES_THE_MEDIAN = 10

# Counts this large have little noise on a log scale. Shallow libraries have too few of them.
_PLENTY = 100
_PLENTY_SHARE = 0.05

_SAMPLES_SPLIT = 48
_ON_OFF_SHARE = 0.01
_FEWEST_ON_OFF = 10
_TIMES_CHANCE = 5

_SMALLEST_GROUP = "N is the size of your smallest group"


def about_values(x: Floats, settings: Settings) -> list[str]:
    return [*_about_scale(x, settings), *_about_gaps(x, settings)]


def _spaced(x: Floats, samples: int) -> Floats:
    return x[:: -(-len(x) // samples), :: -(-x.shape[1] // _VALUES_OF_A_SAMPLE)]


def _about_scale(x: Floats, settings: Settings) -> Iterator[str]:
    # Every feature, since one large value shows that these are no logarithms.
    few = x[:: -(-len(x) // _SAMPLES_INSPECTED)]
    largest, least = np.fmax.reduce(few, axis=None), np.fmin.reduce(few, axis=None)
    if np.isnan(largest) or (largest < _LARGE_COUNT and not settings.log2):
        return
    some = _spaced(x, _SAMPLES_INSPECTED)
    observed = some[~np.isnan(some)]
    are_whole = (observed == np.round(observed)).all()
    if largest < _LARGE_COUNT:
        if not are_whole and x.shape[1] >= _FEWEST_FEATURES:
            yield _PROPORTIONS if least >= 0 and largest <= 1 else _LOGARITHMS
        return
    # Quantifiers such as salmon estimate counts, so theirs are not whole numbers.
    if least < 0 or not len(observed) or (largest < _LARGE_ESTIMATE and not are_whole):
        return
    detected = observed[observed > 0]
    # Counts come down to 1, but an instrument reports nothing between 0 and its noise.
    has_floor = len(detected) >= _FEWEST_FEATURES and detected.min() >= _LARGE_COUNT
    if has_floor and least == 0:
        if settings.log2 or largest >= _TIMES_THE_MEDIAN * np.median(detected):
            yield _ZEROS
    elif not settings.log2 and largest >= _TIMES_THE_MEDIAN * np.median(observed):
        are_deep = np.mean(observed >= _PLENTY) >= _PLENTY_SHARE
        yield _INTENSITIES if has_floor else _COUNTS.format(_PLENTY if are_deep else 10)


def _about_gaps(x: Floats, settings: Settings) -> Iterator[str]:
    if settings.missing == "low" or (settings.missing == "raise" and not settings.filters):
        return
    gaps = np.isnan(_spaced(x, _SAMPLES_SPLIT))
    n, d = gaps.shape
    counts = gaps.sum(axis=0)
    gaps = gaps[:, (counts >= 2) & (counts <= n - 2)]
    least = max(_FEWEST_ON_OFF, _ON_OFF_SHARE * d)
    if gaps.shape[1] < least:
        return
    # The two sides are those of the most that the gaps have in common. Dealing the samples out
    # afresh shows how many features chance would put on one side.
    centred = gaps.astype(np.float32) - gaps.mean(axis=0, dtype=np.float32)
    pattern = np.linalg.eigh(np.einsum("ij,kj->ik", centred, centred))[1][:, -1]
    side = pattern > 0
    dealt = np.argsort(np.argsort(pattern)) * side.sum() % n < side.sum()
    found = _on_off(gaps, side)
    if 2 <= side.sum() <= n - 2 and found >= max(least, _TIMES_CHANCE * _on_off(gaps, dealt)):
        yield (
            f"missing values follow groups of samples: about {found / d:.0%} of the features are "
            f"missing in one group and seen in the rest, which missing={settings.missing!r} hides. "
            'If they are absent there, give missing="low", min_samples=N (--missing low '
            f"--min-samples N), where {_SMALLEST_GROUP}"
        )


def _on_off(gaps: NDArray[np.bool_], side: NDArray[np.bool_]) -> int:
    one, other = (gaps[rows].sum(axis=0) / max(rows.sum(), 1) for rows in (side, ~side))
    return int(np.sum((np.maximum(one, other) >= 0.9) & (np.minimum(one, other) <= 0.25)))


_COUNTS = (
    "the values look like raw counts, so a few abundant features will dominate the components. "
    "Give min_value={0}, min_samples=N, log2=True (--min-value {0} --min-samples N --log2), where "
    f"{_SMALLEST_GROUP}. Without the filter, log2 lets the noise of small counts dominate instead"
)
_INTENSITIES = (
    "the values look like raw intensities, so a few abundant features will dominate the "
    "components: give log2=True (--log2)"
)
_ZEROS = (
    "the values look like intensities with 0 for missing, and the zeros will dominate the "
    'components. Read the file with na_values=[0], and give log2=True, missing="low", '
    f"min_samples=N (--na 0 --log2 --missing low --min-samples N), where {_SMALLEST_GROUP}"
)
_LOGARITHMS = (
    f"the values look like logarithms already, being all under {_LARGE_COUNT}, and a second one "
    "gives most weight to the faintest features: leave out log2=True (--log2)"
)
_PROPORTIONS = (
    "the values lie between 0 and 1, where log2(x + 1) does next to nothing. For methylation, "
    "leave out log2=True (--log2). For relative abundances, multiply them by a million first"
)
