"""What an analyst would run instead of `pf.pca`. Each takes samples by features, and k."""

import subprocess
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.linalg

from benchmarks.workloads import Matrix
from pyfuthark.toolchain.cpu import usable_cores

# Values that a thread sorts at once, so that they stay in its cache.
_BATCH_VALUES = 131_072


def usual(x: Matrix, k: int) -> Any:
    """qnorm and scikit-learn, whose PCA is randomised for a few components of a large matrix."""
    # Imported here because the other peers are also timed as whole processes.
    import qnorm
    from sklearn.decomposition import PCA

    return PCA(k, random_state=0).fit_transform(qnorm.quantile_normalize(x, axis=0))


def exact(x: Matrix, k: int) -> dict[str, Callable[[], object]]:
    """The exact peers that suit this job. The faster one is what we are compared with."""
    suitable = [expert, arpack] if _are_few(k, x) else [expert]
    return {peer.__name__: partial(peer, x, k) for peer in suitable}


def expert(x: Matrix, k: int) -> tuple[Matrix, Matrix]:
    """Scores and components, by BLAS and LAPACK on the short side."""
    y = normalised_and_centred(x)
    tall = y if len(y) > y.shape[1] else y.T
    side = tall.shape[1]
    if _are_few(k, x):
        squares, vectors = scipy.linalg.eigh(tall.T @ tall, subset_by_index=(side - k, side - 1))
    else:
        squares, vectors = scipy.linalg.eigh(tall.T @ tall, driver="evd")
    singular, rows = np.sqrt(squares[::-1][:k]), vectors.T[::-1][:k].copy()
    if tall is y:
        return y @ rows.T, rows
    return rows.T * singular, rows @ y / singular[:, None]


def arpack(x: Matrix, k: int) -> Any:
    """Krylov iterations on the data itself, as R's irlba makes them, to our tolerance."""
    from scipy.sparse.linalg import svds

    return svds(normalised_and_centred(x), k, tol=1e-10, rng=0)


def _are_few(k: int, x: Matrix) -> bool:
    return k < min(len(x), len(x.T)) // 4


def normalised_and_centred(x: Matrix) -> Matrix:
    """NumPy's sort on every core, with limma's rule for ties."""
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
    return y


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
