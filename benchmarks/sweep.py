"""The solver against NumPy's SVD, on seeded matrices whose eigenvalues crowd, repeat or vanish.

python -m benchmarks.sweep [--first SEED] [--count N]. It exits with 1 if any fit fails or is wrong.
"""

import argparse
import sys
from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

import pyfuthark as pf
from pyfuthark.decomposition import kernel
from pyfuthark.decomposition.settings import Settings

# As `pf.verify` has them.
TOLERANCES = {"float64": 1e-9, "float32": 1e-3}

# Over the values' spread. A mean's own rounding then stays a decade within the tolerance.
_LARGEST_OFFSETS = {"float64": 1e5, "float32": 1e2}

# A vector is compared with NumPy's if its eigenvalue is this share of the first from all others.
_LEAST_GAPS = {"float64": 1e-5, "float32": 1e-2}

Array = NDArray[Any]


def _groups(rng: Generator, size: int, count: int) -> Array:
    """A group for each of `size` things: in equal runs, in turn, or by chance."""
    choices = [
        np.arange(size) * count // size,
        np.arange(size) % count,
        rng.integers(count, size=size),
    ]
    return choices[rng.integers(3)]


def _some(rng: Generator, most: int) -> int:
    """From 1 to `most`, and as often under 10 as from 10 to 100."""
    return int((most + 1) ** rng.random())


def block(rng: Generator, n: int, d: int) -> Array:
    """Equal blocks of ones, with any rows and columns that are left over at zero."""
    count = _some(rng, min(n, d))
    filled = np.kron(np.eye(count), np.ones((n // count, d // count)))
    return np.pad(filled, [(0, n % count), (0, d % count)])


def noisy_blocks(rng: Generator, n: int, d: int) -> Array:
    """Independent blocks of unequal strength, so that no part of the data resembles the whole."""
    count = _some(rng, min(n, d, 12))
    rows, columns = _groups(rng, n, count), _groups(rng, d, count)
    x: Array = (rows[:, None] == columns) * low_rank(rng, n, d) * (1.0 + columns)
    return x


def one_hot(rng: Generator, n: int, d: int) -> Array:
    return np.eye(d)[_groups(rng, n, _some(rng, d))]


def sparse_binary(rng: Generator, n: int, d: int) -> Array:
    return rng.random((n, d)) < rng.uniform(0.2, 3) / max(n, d)


def duplicated(rng: Generator, n: int, d: int) -> Array:
    rows, columns = _some(rng, n), _some(rng, d)
    distinct = rng.integers(0, 4, (rows, columns))
    return distinct[_groups(rng, n, rows)][:, _groups(rng, d, columns)]


def low_rank(rng: Generator, n: int, d: int) -> Array:
    rank = _some(rng, min(n, d, 40))
    x: Array = rng.integers(-3, 4, (n, rank)) @ rng.normal(size=(rank, d))
    return x


def with_spectrum(rng: Generator, n: int, d: int, singular: Array) -> Array:
    """A centred matrix with these singular values, of which there are under `n` and at most `d`."""
    left, right = (rng.normal(size=(side, len(singular))) for side in (n, d))
    x: Array = np.linalg.qr(left - left.mean(0))[0] * singular @ np.linalg.qr(right)[0].T
    return x


def clustered(rng: Generator, n: int, d: int) -> Array:
    """Singular values at a few levels, equal or nearly so, and perhaps very far apart."""
    rank = _some(rng, min(n - 1, d, 80))
    levels = rng.choice([1.1, 2, 30, 1e3]) ** -rng.integers(0, 5, rank)
    spread = rng.choice([0, 1e-14, 1e-11, 1e-8, 1e-4])
    return with_spectrum(rng, n, d, levels * (1 + spread * rng.random(rank)))


def small_gaps(rng: Generator, n: int, d: int) -> Array:
    """A spectrum that decays, with each singular value closely followed by another."""
    rank = _some(rng, min(n - 1, d, 80))
    levels = rng.uniform(0.7, 0.98) ** (np.arange(rank) // 2)
    return with_spectrum(rng, n, d, levels * (1 + 10 ** rng.uniform(-9, -2, rank)))


def random(rng: Generator, n: int, d: int) -> Array:
    return rng.normal(size=(n, d)) + float(rng.choice([0, 0.1, 1])) * low_rank(rng, n, d)


KINDS: list[Callable[[Generator, int, int], Array]] = [
    block, noisy_blocks, one_hot, sparse_binary, duplicated, low_rank, clustered, small_gaps,
    random,
]  # fmt: skip

# The short side, and the most components, at which each route is tried first: float32 needs more.
SIZES = {"small": (2, 120, 120), "medium": (260, 320, 16), "large": (640, 900, 12)}
_SHARES = [0.85, 0.13, 0.02]


class Case(NamedTuple):
    x: Array
    k: int
    quantile: bool


def draw(rng: Generator, kind: Callable[[Generator, int, int], Array], size: str) -> Case:
    least, most, components = SIZES[size]
    short = int(rng.integers(least, most + 1))
    n, d = rng.permutation([short, int(short * rng.uniform(1, 3 if size == "small" else 1.3))])
    k = int(rng.integers(1, min(n - 1, d, components) + 1))
    return Case(kind(rng, int(n), int(d)).astype(float), k, quantile=rng.random() < 0.3)


def with_offsets(rng: Generator, case: Case, dtype: str) -> Case:
    """Give each feature a level far above the values' spread."""
    size = case.x.std() * _LARGEST_OFFSETS[dtype] ** rng.uniform(0.5, 1)
    return case._replace(x=case.x + size * rng.uniform(0.5, 1, case.x.shape[1]))


def errors(x: Array, scores: Array, components: Array, variances: Array) -> dict[str, float]:
    """How far a decomposition of `x` is from exact, by measures that ties leave defined.

    A missed copy of an eigenvalue shows in the variances, and a wrong vector in the residuals.
    Where an eigenvalue stands apart, its vector is compared too.
    """
    shifted = x.astype(float) - x[0]  # so that equal values centre to exactly 0
    a, vectors = shifted - shifted.mean(0), components.astype(float).T
    _, singular, exact = np.linalg.svd(a, full_matrices=False)
    k = len(variances)
    squares, gaps = singular[:k] ** 2, -np.diff(np.r_[np.inf, singular**2, 0])
    apart = np.minimum(gaps[:k], gaps[1 : k + 1]) > _LEAST_GAPS[x.dtype.name] * squares[0]
    signs = np.sign((exact[:k].T * vectors).sum(axis=0))
    ours, projected, first = variances.astype(float) * (len(x) - 1), a @ vectors, squares[0] or 1
    return {
        "variances": np.abs(ours - squares).max() / first,
        "residuals": np.linalg.norm(a.T @ projected - vectors * ours, axis=0).max() / first,
        "vectors": np.abs(vectors - exact[:k].T * signs)[:, apart].max(initial=0),
        "orthonormality": np.abs(vectors.T @ vectors - np.eye(len(ours))).max(),
        "scores": np.abs(scores - projected).max() / (np.abs(projected).max() or 1),
    }


def check(case: Case, dtype: str) -> tuple[str, dict[str, float]]:
    """The route that a fit took, and its errors."""
    x = case.x.astype(dtype)
    fit = kernel.fit(x, case.k, Settings(quantile=case.quantile), threads=1)
    seen = kernel.normalize(x, threads=1)[0] if case.quantile else x
    return str(fit.route), errors(seen, fit.design[:, 1:], fit.components, fit.explained_variance)


def sweep(seeds: range) -> bool:
    routes: Counter[tuple[str, str]] = Counter()
    worst: defaultdict[tuple[str, str], float] = defaultdict(float)
    failed, wrong = 0, 0
    for seed in seeds:
        rng = np.random.default_rng(seed)
        kind, dtype = KINDS[seed % len(KINDS)], str(rng.choice(list(TOLERANCES)))
        case = draw(rng, kind, str(rng.choice(list(SIZES), p=_SHARES)))
        case = with_offsets(rng, case, dtype) if rng.random() < 0.25 else case
        name = f"seed {seed}, {kind.__name__}, {case.x.shape}, k = {case.k}, {dtype}"
        try:
            route, found = check(case, dtype)
        except pf.FutharkError as error:
            failed += 1
            print(f"  FAILED {name}: {error}")
            continue
        routes[dtype, route] += 1
        for measure, size in found.items():
            worst[dtype, measure] = max(worst[dtype, measure], size)
        if not all(size <= TOLERANCES[dtype] for size in found.values()):
            wrong += 1
            print(f"  WRONG {name}, {route}: {found}")
    print(f"{len(seeds):,} matrices: {failed} failed, {wrong} past the tolerance")
    for (dtype, route), count in sorted(routes.items()):
        print(f"  {dtype} by {route}: {count:,}")
    for (dtype, measure), size in sorted(worst.items()):
        print(
            f"  {dtype}, largest error in {measure}: {size:.0e} of {TOLERANCES[dtype]:.0e} allowed"
        )
    return failed == wrong == 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--count", type=int, default=20_000)
    options = parser.parse_args()
    sys.exit(0 if sweep(range(options.first, options.first + options.count)) else 1)
