"""How far each sample lies from the others, and which lie too far. See docs/quality.md."""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyfuthark.decomposition.arrays import Doubles, Floats
from pyfuthark.decomposition.fitted import Fit, Measures

if TYPE_CHECKING:
    import pandas as pd

Flags = NDArray[np.bool_]

# With fewer samples, the odd one out may as well be the second group.
FEWEST_JUDGED = 4

# A component within this many roundings of nothing has no variance.
_ROUNDINGS = 16
# The chance that either cut-off flags any of a clean, normally distributed set of samples.
_FALSE_ALARMS = 0.01
# Over thousands of features, distances vary so little that a few percent would be significant.
_LEAST_TIMES_THE_MEDIAN = 1.75
_FEW_SAMPLES = 12
_FEATURES_A_SAMPLE = 10
_LEAST_TIMES_AMONG_FEW = 1.9
_MAD_TO_DEVIATION = 1.4826
# What many components of no variance leave can add up to a few times the size of one.
_ABOVE_ROUNDING = 4

# Plenty for a median or a strong correlation, and few enough to stay in the cache.
_SAMPLES_AT_ONCE = 2048


def thinned(values: NDArray[Any]) -> NDArray[Any]:
    """All the rows, or evenly spaced ones if they are many."""
    return values[:: -(-len(values) // _SAMPLES_AT_ONCE)]


def rounding_spread(fit: Fit) -> float:
    """The largest standard deviation that rounding alone could give a component."""
    rounding = _ROUNDINGS * float(np.finfo(fit.design.dtype).eps)
    centre = fit.basis[0] if fit.deviations is None else fit.basis[0] / fit.deviations
    with np.errstate(over="ignore"):
        size = math.sqrt(np.einsum("i,i", centre, centre))
    if math.isinf(size):
        size = float(np.hypot.reduce(centre, dtype=np.float64))
    return max(math.sqrt(rounding * float(fit.explained_variance[0])), rounding * size)


def spreads(fit: Fit) -> Floats:
    """Each component's standard deviation, or 0 where rounding alone could have made it."""
    spread = np.sqrt(fit.explained_variance)
    spread[spread <= rounding_spread(fit)] = 0
    return spread


class Distances(NamedTuple):
    """What the outlier rule judges, for each sample: its score distance and its residual."""

    along: Doubles
    across: Doubles


@dataclass(frozen=True, eq=False)
class OutlierMap:
    """The cut-offs of Hubert, Rousseeuw and Vanden Branden (2005), set by the fitted samples."""

    spread: Doubles
    """The standard deviations of the leading components, which are the ones that count."""
    yardstick: Doubles
    """What each of their scores is divided by in a score distance."""
    scores: Floats
    fitted: Distances
    most_along: float
    most_across: float

    @classmethod
    def of(cls, fit: Fit) -> "OutlierMap | None":
        """None if the model has too few samples to judge by, or does not know their residuals."""
        scores, n = fit.design[:, 1:], len(fit.design)
        if n < FEWEST_JUDGED or not fit.measures.are_known:
            return None
        noise = rounding_spread(fit)
        spread = np.sqrt(fit.explained_variance[: min(n // 2, n - 3)], dtype=np.float64)
        spread = spread[spread > noise]
        z = NormalDist().inv_cdf(1 - _FALSE_ALARMS / (2 * n))
        least_along = _normal_limit(len(spread), n, z)
        # Over thousands of features, a slightly noisier sample gets a component to itself. So no
        # score is past the limit unless it is large beside a typical residual.
        least_score = _LEAST_TIMES_THE_MEDIAN * _median(thinned(fit.measures.residual))
        yardstick = np.maximum(spread, least_score / least_along)
        fitted = _left_out(scores, fit.measures.residual, spread, yardstick, noise)

        most_along = max(_robust_limit(fitted.along, z), least_along)
        most_across = max(_robust_limit(fitted.across, z), _ABOVE_ROUNDING * noise)
        if n < _FEW_SAMPLES and len(fit.used) >= _FEATURES_A_SAMPLE * n:
            across = _allowing_for_reach(scores, fit.measures.residual, noise)
            most = max(_robust_limit(across, z, _LEAST_TIMES_AMONG_FEW), _ABOVE_ROUNDING * noise)
            # In the unit that lets one cut-off serve new samples too.
            fitted = fitted._replace(across=across * (most_across / most if most else 1))
        return cls(spread, yardstick, scores, fitted, most_along, most_across)

    def flags(self, distances: Distances) -> Flags:
        return (distances.along > self.most_along) | (distances.across > self.most_across)

    def distances(self, scores: Floats, residual: Doubles) -> Distances:
        """Of new samples. A component that the fitted outliers made for themselves excuses none."""
        q, n = len(self.spread), len(self.scores)
        leading, fitted = scores[:, :q], self.scores[:, :q]
        share = np.sum((fitted[self.flags(self.fitted)] / self.spread) ** 2, axis=0) / (n - 1)
        theirs = share > 0.5
        astray = leading[:, theirs] - np.median(fitted, axis=0)[theirs]
        return Distances(
            along=_lengths(leading[:, ~theirs] / self.yardstick[~theirs]),
            across=_lengths(np.column_stack([residual, scores[:, q:], astray])),
        )


@dataclass(frozen=True, eq=False)
class Assessment:
    """Samples as a model sees them. Without a rule to judge by, the last two are None."""

    scores: Floats
    ids: "pd.Index[Any]"
    measures: Measures
    distances: Distances | None
    outlier: Flags | None

    @classmethod
    def of_fitted(cls, fit: Fit) -> "Assessment":
        rule, ids = OutlierMap.of(fit), fit.sample_ids()
        outlier = rule.flags(rule.fitted) if rule else np.zeros(len(ids), bool)
        return cls(fit.design[:, 1:], ids, fit.measures, rule.fitted if rule else None, outlier)

    def table(self, fit: Fit) -> "pd.DataFrame":
        import pandas as pd

        spread = spreads(fit).astype(np.float64)
        unknown = pd.array([None] * len(self.ids), "boolean") if self.outlier is None else None
        columns = {
            "total": self.measures.total,
            "detected": self.measures.detected,
            "missing": self.measures.missing,
            "score_distance": _lengths(self.scores[:, spread > 0] / spread[spread > 0]),
            "residual": self.measures.residual,
            "outlier": self.outlier if unknown is None else unknown,
        }
        return pd.DataFrame(columns, index=self.ids, copy=True)


def _lengths(rows: Floats) -> Doubles:
    return np.asarray(np.hypot.reduce(rows, axis=1, initial=0), np.float64)


def _left_out(
    scores: Floats, residual: Doubles, spread: Doubles, yardstick: Doubles, noise: float
) -> Distances:
    """Each fitted sample's score distance, and how far it lies from a fit to the other samples.

    A bad sample turns a component towards itself, which leaves it no residual. But its distance
    from the span of the others is 1 / sqrt(sum of u² / eigenvalue) over all components, where u is
    its entry in each unit vector of scores. Those after the leading ones are taken as one.
    """
    n, q = len(scores), len(spread)
    unit = spread[0] if q else max(noise, 1e-300)  # in which no square can overflow
    weights = np.zeros((4, scores.shape[1]))
    per_eigenvalue = (unit / spread) ** 2 / (n - 1)
    weights[:3, :q] = (unit / yardstick) ** 2, per_eigenvalue, per_eigenvalue**2
    weights[3, q:] = 1
    distances = Distances(np.empty(n), np.empty(n))
    for first in range(0, n, _SAMPLES_AT_ONCE):
        rows = slice(first, first + _SAMPLES_AT_ONCE)
        squares = scores[rows].astype(np.float64)
        squares *= 1 / unit
        along, leverage, inverse, rest = weights @ np.square(squares, out=squares).T
        rest += (residual[rows] / unit) ** 2
        free = 1 - 1 / n - leverage
        # A sample that lies in the components, but for rounding, tells nothing of later ones.
        free[(free < 1e-4) & (rest <= (noise / unit) ** 2)] = 0
        inverse += free**2 / np.maximum(rest, 1e-200)
        distances.along[rows] = np.sqrt(along)
        distances.across[rows] = unit / np.sqrt(np.maximum(inverse, 1e-200))
    return distances


def _allowing_for_reach(scores: Floats, residual: Doubles, noise: float) -> Doubles:
    """Each sample's distance from a fit to the others, over the length of that fit's weights.

    Among few samples, one often lies beyond the rest. It is then reached only by large weights,
    which multiply the others' noise. In the terms of `_left_out`, the weights' squares add up to
    the sum of u² / eigenvalue², over the square of the sum of u² / eigenvalue.
    """
    n, unit = len(scores), max(float(np.abs(scores).max()), 1e-300)
    squares = (scores.astype(np.float64) / unit) ** 2
    eigenvalues = squares.sum(axis=0)
    real = eigenvalues > (n - 1) * (noise / unit) ** 2
    u2, eigenvalues = squares[:, real] / eigenvalues[real], eigenvalues[real]
    rest = squares[:, ~real].sum(axis=1) + (residual / unit) ** 2
    free = 1 - 1 / n - u2.sum(axis=1)
    free[(free < 1e-4) & (rest <= (noise / unit) ** 2)] = 0
    later = free / np.maximum(rest, 1e-100)
    first, second = (u2 @ eigenvalues**-power + free * later**power for power in (1, 2))
    return np.asarray(unit * np.sqrt(np.abs(first) / np.maximum(np.abs(second), 1e-100)))


def _robust_limit(distances: Doubles, z: float, times: float = _LEAST_TIMES_THE_MEDIAN) -> float:
    """To the power 2/3, distances are nearly normal (Wilson and Hilferty, 1931)."""
    normal = np.cbrt(thinned(distances)) ** 2
    median = _median(normal)
    limit = median + z * _MAD_TO_DEVIATION * _median(np.abs(normal - median))
    return float(max(limit**1.5, times * median**1.5))


def _normal_limit(q: int, n: int, z: float) -> float:
    """The root of the chi-squared quantile, widened as Hotelling's is for estimated variances."""
    if q == 0:
        return math.inf
    variance = 2 / (9 * q)
    chi_squared = q * (1 - variance + z * math.sqrt(variance)) ** 3
    return math.sqrt(chi_squared * (n * n - 1) / (n * (n - q)))


def _median(values: Doubles) -> float:
    # For a dozen samples, np.median takes ten times as long.
    ordered = np.sort(values)
    return float(ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2
