"""Seeded matrices of samples by features, for the benchmarks and the kernel's tests."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float64]

# samples, features, components
SHAPES = {
    "small": (12, 60_000, 11),
    "array": (128, 12_625, 10),
    "array_all": (128, 12_625, 127),
    "cohort": (1_000, 20_000, 10),
    "cohort50": (1_000, 20_000, 50),
    "rnaseq": (600, 40_000, 20),
    "methyl": (100, 850_000, 10),
    "counts": (10_000, 2_000, 50),
    "tall": (100_000, 300, 20),
    "every": (1_000, 5_000, 999),
    "big": (4_000, 20_000, 30),
    "betas": (150, 400_000, 10),
}

# These are logged counts, about two in five of them zero.
_COUNTED = ("small", "rnaseq", "counts")

_FACTORS = 60

# What might slow a sort down or trip it up.
DISTRIBUTIONS: dict[str, Callable[[np.random.Generator, tuple[int, int]], Matrix]] = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "outliers": lambda rng, shape: rng.normal(size=shape) * 1e12 ** (rng.random(shape) < 0.001),
    "heavy tails": lambda rng, shape: rng.standard_cauchy(shape),
    "log-normal": lambda rng, shape: rng.lognormal(0, 4, shape),
    "every magnitude": lambda rng, shape: 10 ** rng.uniform(-300, 300, shape),
    "nearly equal": lambda rng, shape: 1 + rng.integers(0, 10_000, shape) * 2.0**-52,
    "tight clusters": lambda rng, shape: rng.integers(0, 300, shape) + 1e-12 * rng.random(shape),
    "tiny clusters": lambda rng, shape: rng.integers(0, 800, shape) + 1e-12 * rng.random(shape),
    "nested clusters": lambda rng, shape: (
        rng.integers(0, 10, shape) + 1e-7 * rng.integers(0, 15, shape) + 1e-12 * rng.random(shape)
    ),
    "sorted": lambda rng, shape: np.sort(rng.normal(size=shape)),
    "reversed": lambda rng, shape: -np.sort(rng.normal(size=shape)),
    "few distinct": lambda rng, shape: rng.integers(0, 5, shape) * 1.0,
    "rounded": lambda rng, shape: rng.normal(8, 2, shape).round(3),
    "two modes": lambda rng, shape: rng.beta(0.3, 0.3, shape),
    "two modes, rounded": lambda rng, shape: rng.beta(0.3, 0.3, shape).round(4),
    "mostly zero": lambda rng, shape: rng.exponential(size=shape) * (rng.random(shape) < 0.2),
}


def expression(samples: int, features: int, seed: int = 7) -> Matrix:
    """Log intensities: feature levels, factors that fall as 1/i, noise, and sample distortions."""
    rng = np.random.default_rng(seed)
    weights = rng.normal(size=(samples, _FACTORS)) / (1 + np.arange(_FACTORS))
    x: Matrix = weights @ rng.normal(size=(_FACTORS, features))
    x += rng.normal(6, 2, features)
    for row in x:  # a row at a time, so that the largest matrices are held only once
        row += rng.normal(0, 0.5, features)
    x *= rng.uniform(0.8, 1.2, (samples, 1))
    x += rng.normal(0, 0.3, (samples, 1))
    return x


def workload(name: str) -> tuple[Matrix, int]:
    """A matrix, and how many components to find."""
    samples, features, k = SHAPES[name]
    x = expression(samples, features)
    if name in _COUNTED:
        x = np.log2(1.0 + np.random.default_rng(0).poisson(2 ** (x - 6).clip(max=20)))
    if name == "betas":  # methylation: two modes, and rounded as text is
        x = (1 / (1 + np.exp(6 - x))).round(4)
    return x, k
