"""What an analyst would run instead of `pf.pca`. Each takes samples by features, and k."""

import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import qnorm
import scipy.linalg
from sklearn.decomposition import PCA

from benchmarks.workloads import Matrix
from pyfuthark.binding.context import usable_cores

# Values that a thread sorts at once, so that they stay in its cache.
_BATCH_VALUES = 131_072


def usual(x: Matrix, k: int) -> Any:
    """qnorm and scikit-learn, whose PCA is randomised at these sizes."""
    return PCA(k, random_state=0).fit_transform(qnorm.quantile_normalize(x, axis=0))


def expert(x: Matrix, k: int) -> tuple[Matrix, Matrix]:
    """Exact: NumPy's sort on every core, then BLAS and LAPACK on the short side."""
    batches = np.array_split(np.arange(len(x)), min(len(x), 1 + x.size // _BATCH_VALUES))
    spans = [slice(rows[0], rows[-1] + 1) for rows in batches]
    y = np.empty_like(x)
    with ThreadPoolExecutor(usable_cores()) as threads:
        orders, positions, sums = zip(*threads.map(lambda s: ranked(x[s]), spans), strict=True)
        table = with_midpoints(np.sum(sums, axis=0) / len(x))

        def place(span: slice, order: Any, position: Any) -> None:
            np.put_along_axis(y[span], order, table[position], axis=1)

        list(threads.map(place, spans, orders, positions))
    y -= y.mean(axis=0)
    tall = y if len(y) > y.shape[1] else y.T
    side = tall.shape[1]
    squares, vectors = scipy.linalg.eigh(tall.T @ tall, subset_by_index=(side - k, side - 1))
    singular, vectors = np.sqrt(squares[::-1]), vectors[:, ::-1]
    image = tall @ vectors
    return (image, vectors.T) if tall is y else (vectors * singular, (image / singular).T)


def ranked(x: Matrix) -> tuple[Any, Any, Matrix]:
    """Each row's order, twice the middle rank at each sorted place, and the sorted rows' sum."""
    order = x.argsort(axis=1)
    ascending = np.take_along_axis(x, order, axis=1)
    starts = np.ones(x.shape, bool)
    np.not_equal(ascending[:, 1:], ascending[:, :-1], out=starts[:, 1:])
    if starts.all():
        return order, 2 * np.arange(x.shape[1]), ascending.sum(axis=0)
    first = np.flatnonzero(starts)
    lengths = np.diff(first, append=x.size)
    twice = np.repeat(2 * (first % x.shape[1]) + lengths - 1, lengths)
    return order, twice.reshape(x.shape), ascending.sum(axis=0)


def with_midpoints(target: Matrix) -> Matrix:
    twice = target.repeat(2)
    return (twice[:-1] + twice[1:]) / 2


def limma_seconds(x: Matrix, k: int) -> float:
    """The time of `normalizeQuantiles` and `prcomp` in R, without starting R or loading `x`."""
    with tempfile.TemporaryDirectory() as scratch:
        x.tofile(data := Path(scratch, "x"))
        script = Path(__file__).with_name("limma.R")
        command = list(map(str, ["Rscript", script, data, *x.shape, k]))
        return float(subprocess.run(command, check=True, capture_output=True).stdout)
