"""P-values, without SciPy, whose import would add a fifth to a small command."""

import math

import numpy as np

from pyfuthark.decomposition.arrays import Doubles

_MOST_TERMS = 10_000  # it takes about the root of the smaller of a and b
_lgamma = np.vectorize(math.lgamma, otypes=[np.float64])


def f_test(unexplained: Doubles, samples: Doubles, parameters: Doubles) -> Doubles:
    """The chance that so many parameters, one of them the mean, leave so small a share of noise."""
    x, n, p = np.broadcast_arrays(unexplained, samples, parameters)
    known = ~np.isnan(x)
    chances = np.full(x.shape, np.nan)
    chances[known] = _beta_distribution(x[known], (n - p)[known] / 2, (p - 1)[known] / 2)
    return chances


def benjamini_hochberg(chances: Doubles) -> Doubles:
    """Adjusted over the whole array. NaN is no test."""
    order = np.argsort(chances, axis=None)[: np.count_nonzero(~np.isnan(chances))]
    scaled = chances.flat[order] * len(order) / np.arange(1, len(order) + 1)
    adjusted = np.full(chances.shape, np.nan)
    adjusted.flat[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return adjusted


def _beta_distribution(x: Doubles, a: Doubles, b: Doubles) -> Doubles:
    """By the continued fraction of DLMF 8.17.22, from the side on which it converges."""
    mirrored = x > (a + 1) / (a + b + 2)
    x, a, b = np.where(mirrored, [1 - x, b, a], [x, a, b])
    fraction, ahead, behind = np.ones_like(x), np.ones_like(x), np.zeros_like(x)
    for term in range(1, _MOST_TERMS):
        m = term // 2
        above = -(a + m) * (a + b + m) if term % 2 else m * (b - m)
        d = above * x / ((a + term - 1) * (a + term))
        ahead, behind = 1 + d / ahead, 1 / (1 + d * behind)
        fraction *= ahead * behind
        if (np.abs(ahead * behind - 1) < 1e-14).all():
            break
    with np.errstate(divide="ignore", under="ignore"):
        power = a * np.log(x) + b * np.log1p(-x) + _lgamma(a + b) - _lgamma(a) - _lgamma(b)
        tail = np.exp(power) / (a * fraction)
    return np.asarray(np.where(mirrored, 1 - tail, tail))
