"""Every other way through the PCA, against a NumPy script that sorts on all cores.

python -m benchmarks.paths [array] [cohort] [--only PATH]...
"""

import argparse
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import pyfuthark as pf
from benchmarks import peers
from benchmarks.timing import judge, race
from benchmarks.workloads import SHAPES, Matrix, workload
from pyfuthark.sklearn import QuantilePCA

Job = Callable[[], Any]

MISSING_SHARE = 0.01
TOP = 2000
BATCHES = 4


def normalised(x: Matrix, target: Any = None, ties: str = "midrank") -> Matrix:
    """`peers.tuned`'s normalisation, for missing values, either rule for ties, and float32 too."""
    n, d = x.shape
    y, ranked = np.empty((n, d), x.dtype), {}

    def stretched(values: Matrix, size: int) -> Matrix:
        if len(values) == size:
            return values
        return np.interp(np.linspace(0, len(values) - 1, size), np.arange(len(values)), values)

    def rank(rows: Any) -> Matrix:
        total = np.zeros(d)
        for row in rows:
            sample = np.ascontiguousarray(x[row], np.float64)
            gaps = np.isnan(sample)
            observed = np.flatnonzero(~gaps) if gaps.any() else None
            ascending, order = peers.sorted_with_order(
                sample if observed is None else sample[observed]
            )
            order = order if observed is None else observed[order]
            ranked[row] = order.astype(np.int32), peers.edges_of_ties(ascending)
            if target is None:
                total += stretched(ascending, d)
        return total

    total = sum(peers.on_every_core(rank, n))
    wanted = total / n if target is None else target

    def place(rows: Any) -> None:
        for row in rows:
            order, at = ranked[row]
            values = stretched(wanted, len(order))
            if at is not None:
                lengths, twice = np.diff(at), at[:-1] + at[1:] - 1
                if ties == "mean":
                    values = (np.add.reduceat(values, at[:-1]) / lengths).repeat(lengths)
                else:
                    values = ((values[twice // 2] + values[(twice + 1) // 2]) / 2).repeat(lengths)
            if len(order) < d:
                y[row] = np.nan
            y[row][order.astype(np.intp)] = values

    peers.on_every_core(place, n)
    return y


def script(x: Matrix, k: int, **options: Any) -> Matrix:
    """The scores of `pf.pca`, up to sign."""
    if "min_value" in options:
        x = x.compress((x >= options["min_value"]).sum(axis=0) >= options["min_samples"], axis=1)
    if options.get("log2"):
        x = np.log2(x + 1)
    y = normalised(x, ties=options.get("ties", "midrank"))
    if options.get("missing") == "drop":
        y = y.compress(~np.isnan(y).any(axis=0), axis=1)
    if options.get("missing") == "mean":
        gaps = np.isnan(y)
        y[gaps] = 0
        np.copyto(y, y.sum(axis=0) / (len(y) - gaps.sum(axis=0)), where=gaps)
    if "batch" in options:
        coded = np.vstack([np.eye(BATCHES - 1), -np.ones(BATCHES - 1)])[options["batch"]]
        design = np.column_stack([np.ones(len(y)), options["keep"] == "treated", coded])
        y -= coded @ (np.linalg.pinv(design)[2:] @ y)
    y -= y.mean(axis=0)
    if "top" in options:
        y = y.take(np.sort(np.einsum("ij,ij->j", y, y).argsort()[-options["top"] :]), axis=1)
    if options.get("scale"):
        y /= np.sqrt(np.einsum("ij,ij->j", y, y) / (len(y) - 1))
    return peers.decomposed(y, k)[0]


def study(n: int) -> dict[str, Any]:
    """Batches, and two groups that are spread over them."""
    at = np.arange(n)
    return {"batch": at * BATCHES // n, "keep": np.where(at % 2, "treated", "control")}


def paths(x: Matrix, k: int) -> dict[str, Callable[[], tuple[Job, Job]]]:
    """For each path, a function that prepares our job and the script's."""
    rng = np.random.default_rng(0)

    def fits(given: Any, k: int = k, **options: Any) -> tuple[Job, Job]:
        ours = partial(pf.pca, given, k, **options)
        return lambda: ours().scores, lambda: script(np.asarray(given), k, **options)

    def with_gaps(features: float) -> Matrix:
        gaps = (rng.random(x.shape) < MISSING_SHARE) & (rng.random(x.shape[1]) < features)
        return np.where(gaps, np.nan, x)

    def transform() -> tuple[Job, Job]:
        model = pf.pca(x, k)

        def theirs() -> Any:
            y = normalised(x, model.target)
            y -= model.mean
            return y @ model.components.T

        return partial(model.transform, x), theirs

    def counts() -> Any:
        return rng.poisson(2 ** x.clip(max=16)).astype(float)

    return {
        "missing=mean": lambda: fits(with_gaps(1), missing="mean"),
        "missing=drop": lambda: fits(with_gaps(0.2), missing="drop"),
        "ties=mean": lambda: fits(x.round(2), ties="mean"),
        "log2": lambda: fits(2**x, log2=True),
        "log2 of counts": lambda: fits(counts(), log2=True),
        "top": lambda: fits(x, top=TOP),
        "scale": lambda: fits(x, scale=True),
        "filter": lambda: fits(x, min_value=6, min_samples=len(x) // 4),
        # Batches take rank away, and past it the script has roots of negative numbers.
        "batch": lambda: fits(x, min(k, len(x) - BATCHES), **study(len(x))),
        "float32": lambda: fits(x.astype(np.float32)),
        "Fortran order": lambda: fits(np.asfortranarray(x)),
        "DataFrame": lambda: fits(pd.DataFrame(x).add_prefix("gene")),
        "transform": transform,
        "normalize": lambda: (partial(pf.quantile_normalize, x), partial(normalised, x)),
        "estimator": lambda: (partial(QuantilePCA(k).fit_transform, x), partial(script, x, k)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=["array", "cohort"], help=", ".join(SHAPES))
    parser.add_argument("--only", action="append", metavar="PATH")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")  # notices about the simulated data
    for name in arguments.names:
        x, k = workload(name)
        print(f"{name}: ours, the script, and our lead")
        leads = []
        for path, prepare in paths(x, k).items():
            if arguments.only and path not in arguments.only:
                continue
            ours, theirs = prepare()
            # The race is fair only if both find the same, up to sign.
            expected = np.abs(theirs())
            error = np.abs(np.abs(np.asarray(ours())) - expected).max() / expected.max()
            assert error < (1e-3 if path == "float32" else 1e-8), f"{path} is off by {error}"
            rounds = 3 if x.size < 5e6 else 1
            our_time, their_time = race({"ours": ours, "theirs": theirs}, rounds, 0.1).values()
            leads.append(their_time / our_time)
            print(f"  {path:<16}{our_time:7.3f} s{their_time:7.3f} s{leads[-1]:6.2f}x", flush=True)
        judge("least lead", min(leads), least=1)
        fits = {"plain": partial(pf.pca, x, k), "batch": partial(pf.pca, x, k, **study(len(x)))}
        plain, corrected = race(fits, 9, 0.1).values()
        judge("time with a batch, over that without", corrected / plain, most=1.3)


if __name__ == "__main__":
    main()
