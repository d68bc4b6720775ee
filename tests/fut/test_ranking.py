"""Every route through the sort and the tally, against the reference."""

import numpy as np
import pytest

import pyfuthark as pf
from benchmarks.workloads import DISTRIBUTIONS

ROWS = 5

EXTREMES = {
    "signed zeros": lambda rng, shape: rng.choice([-0.0, 0.0, 1.0, -1.0], shape),
    "signed zeros among many": lambda rng, shape: (
        rng.normal(size=shape) * (rng.random(shape) < 0.5)
    ),
    "all equal": lambda rng, shape: np.full(shape, 7.0),
    "subnormal": lambda rng, shape: rng.integers(-500, 500, shape) * 5e-324,
    "near overflow": lambda rng, shape: rng.uniform(-1, 1, shape) * 1e307,
    "ties, then none": lambda rng, shape: np.sort(np.maximum(rng.normal(size=shape), 0.5)),
    "few values and NaN": lambda rng, shape: rng.choice([0, 1, 2, 3, np.nan], shape),
}
VALUES = DISTRIBUTIONS | EXTREMES


def ranks(x):
    """Normalising to evenly spaced values gives each value's middle rank."""
    return {"x": x, "target": np.arange(x.shape[1], dtype=float)}


# Past 32,768 features a rank takes 32 bits.
@pytest.mark.parametrize("features", [31, 130, 2_003, 32_768, 32_769, 70_001])
@pytest.mark.parametrize("kind", VALUES)
def test_ranks(kind, features):
    x = VALUES[kind](np.random.default_rng(0), (ROWS, features))
    np.testing.assert_allclose(
        pf.quantile_normalize(**ranks(x)),
        pf.reference.quantile_normalize(**ranks(x)),
        rtol=0,
        atol=1e-6,
    )


@pytest.mark.parametrize("kind", VALUES)
def test_ranks_of_a_sample_long_enough_to_be_partitioned(kind):
    x = VALUES[kind](np.random.default_rng(0), (1, 400_001))
    expected = pf.reference.quantile_normalize(**ranks(x))
    np.testing.assert_allclose(pf.quantile_normalize(**ranks(x)), expected, rtol=0, atol=1e-6)


@pytest.mark.parametrize("distinct", [2_000, 8_750, 8_751], ids=["few", "the most", "too many"])
def test_ranks_with_thousands_of_distinct_values(distinct):
    # With most of the values on a few levels, the probes miss how many others there are.
    rng = np.random.default_rng(0)
    levels = np.r_[np.arange(distinct), rng.integers(1_000, size=70_000 - distinct)]
    x = rng.permutation(levels)[None] / 1e4
    expected = pf.reference.quantile_normalize(**ranks(x))
    np.testing.assert_allclose(pf.quantile_normalize(**ranks(x)), expected, rtol=0, atol=1e-6)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("ties", ["midrank", "mean"])
@pytest.mark.parametrize("features", [2_003, 40_000])
@pytest.mark.parametrize("spread", [0.5, 3], ids=["tallied", "sorted"])
def test_counts(spread, features, ties, dtype):
    rng = np.random.default_rng(0)
    x = rng.poisson(rng.lognormal(1, spread, features), (12, features)).astype(dtype)
    verification = pf.verify(x, 3, log2=True, ties=ties)
    assert verification.ok, verification


@pytest.mark.parametrize("others", [[1, 2], np.arange(1, 500)], ids=["tallied", "sorted"])
def test_values_with_the_same_logarithm_are_tied(others):
    x = np.random.default_rng(0).choice([*[0, 1e-20, 1e-30] * len(others), *others], (6, 1_000))
    verification = pf.verify(x, 3, log2=True)
    assert verification.ok, verification


@pytest.mark.parametrize(("value", "cause"), [(np.inf, "infinite"), (-1, "-1"), (-2, "-2")])
def test_a_bad_value_among_few_distinct_ones_is_refused(value, cause):
    x = np.random.default_rng(0).integers(0, 4, (3, 1_000)).astype(float)
    x[1, 900] = value
    with pytest.raises(ValueError, match=f"sample 1 has .*{cause}.* at feature 900"):
        pf.pca(x, log2=True)
