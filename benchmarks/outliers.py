"""How often the outlier rule flags clean samples, and how often it finds a shuffled one.

    python -m benchmarks.outliers [--trials N]

Each trial draws n samples at random, and fits them as they are and with one shuffled. The real
matrices are those of ../shared/data, and are left out if it is absent.
"""

import argparse
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import pyfuthark as pf

Array = NDArray[np.float64]

DATA = Path(__file__).parents[2] / "shared" / "data"
SIZES = (6, 8, 12, 24, 96)


def pools(rng: np.random.Generator) -> Iterator[tuple[str, Array]]:
    for name in ("all", "golub"):
        if (path := DATA / name / "matrix.tsv.gz").exists():
            yield name, pf.read_matrix(path).to_numpy()
    n, d = 1000, 2000
    groups = rng.lognormal(4, 2, d) * rng.lognormal(0, 0.4 * (rng.random(d) < 0.2), (2, d))
    means = groups[np.arange(n) % 2] * rng.lognormal(0, 0.35, (n, 1))
    yield "simulated counts", np.log2(rng.poisson(means * rng.gamma(20, 0.05, (n, d))) + 1.0)
    factors = rng.normal(size=(n, 3)) @ rng.normal(size=(3, d))
    yield "three strong factors", factors + rng.normal(8, 2, d) + rng.normal(0, 0.5, (n, d))


def trial(pool: Array, n: int, rng: np.random.Generator) -> tuple[float, float, float]:
    x, held_out = np.split(pool[rng.permutation(len(pool))[: n + 10]], [n])
    model = pf.pca(x)
    rng.shuffle(x[0])
    return (
        bool(model.quality["outlier"].any()),
        model.assess(held_out)["outlier"].mean(),
        pf.pca(x).quality["outlier"].iloc[0],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=50)
    trials = parser.parse_args().trials
    warnings.simplefilter("ignore", pf.Notice)
    rng = np.random.default_rng(0)
    print(f"{'data':22}{'n':>4}  clean fits flagged  held-out samples flagged  shuffled found")
    for name, pool in pools(rng):
        for n in (size for size in SIZES if size < len(pool)):
            clean, held_out, found = np.mean([trial(pool, n, rng) for _ in range(trials)], axis=0)
            print(f"{name:22}{n:4}{clean:20.0%}{held_out:26.1%}{found:16.0%}", flush=True)


if __name__ == "__main__":
    main()
