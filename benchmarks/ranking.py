"""Normalisation alone: how its time depends on a sample's length, and on its values."""

from functools import partial

import numpy as np

import pyfuthark as pf
from benchmarks.timing import judge, race, run_parts
from benchmarks.workloads import DISTRIBUTIONS

ROUNDS = 2

# Short samples, an array's, and those of a methylation array, which are partitioned.
SHAPES = [(10_000, 300), (200, 20_000), (12, 850_000)]


def lengths() -> None:
    print("Normalising normal data on one thread, against np.argsort alone")
    for shape in SHAPES:
        x = np.random.default_rng(0).normal(size=shape)
        ours, argsort = race(
            {"ours": partial(pf.quantile_normalize, x, threads=1), "peer": partial(np.argsort, x)},
            ROUNDS,
            pause=0,
        ).values()
        print(f"  {_named(shape):<16}{ours / x.size * 1e9:5.1f} ns a value{argsort / ours:6.2f}x")


def distributions() -> None:
    for shape in SHAPES:
        print(f"Normalising {_named(shape)}, over the time for normal data")
        normal = DISTRIBUTIONS["normal"](np.random.default_rng(1), shape)
        ratios = {}
        for name, draw in DISTRIBUTIONS.items():
            matrices = {"normal": normal, "other": draw(np.random.default_rng(0), shape)}
            jobs = {kind: partial(pf.quantile_normalize, x) for kind, x in matrices.items()}
            seconds = race(jobs, ROUNDS, pause=0)
            ratios[name] = seconds["other"] / seconds["normal"]
            print(f"  {name:<20}{ratios[name]:5.2f}x")
        judge("slowest", max(ratios.values()), most=3)


def _named(shape: tuple[int, int]) -> str:
    return f"{shape[0]:,} x {shape[1]:,}"


if __name__ == "__main__":
    run_parts([lengths, distributions])
