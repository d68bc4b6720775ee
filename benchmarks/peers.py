"""What an analyst would run instead of `pf.pca`. Each takes samples by features, and k."""

import subprocess
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.linalg

from benchmarks.workloads import Matrix
from pyfuthark.toolchain.cpu import usable_cores

# Values that a thread sorts at once, so that they stay in its cache.
_BATCH_VALUES = 131_072

# Shorter samples are not worth a turn each of Python's loop.
_LONG_SAMPLE = 1000


def usual(x: Matrix, k: int) -> Any:
    """qnorm and scikit-learn, whose PCA is randomised for a few components of a large matrix."""
    # Imported here because the other peers are also timed as whole processes.
    import qnorm
    from sklearn.decomposition import PCA

    return PCA(k, random_state=0).fit_transform(qnorm.quantile_normalize(x, axis=0))


def exact(x: Matrix, k: int) -> dict[str, Callable[[], object]]:
    """The exact peers that suit this job. The fastest one is what we are compared with."""
    side = min(x.shape)
    suitable = [expert, tuned, arpack] if side >= 1000 and k < side // 20 else [expert, tuned]
    return {peer.__name__: partial(peer, x, k) for peer in suitable}


def expert(x: Matrix, k: int) -> tuple[Matrix, Matrix]:
    """Scores and components, by `argsort`, and by BLAS and LAPACK on the short side."""
    return _by_gram(normalised_and_centred(x), k, _by_lapack)


def tuned(x: Matrix, k: int) -> tuple[Matrix, Matrix]:
    """The same by a plain sort, and by ARPACK on the Gram matrix where that beats LAPACK."""
    return decomposed(_by_tagged_sort(x), k)


def arpack(x: Matrix, k: int) -> Any:
    """Krylov iterations on the data itself, as R's irlba makes them, to our tolerance."""
    from scipy.sparse.linalg import svds

    return svds(_by_tagged_sort(x), k, tol=1e-10, rng=0)


def decomposed(y: Matrix, k: int) -> tuple[Matrix, Matrix]:
    """The scores and components of centred data, the quickest way that NumPy and SciPy offer."""
    return _by_gram(y, k, _by_arpack_if_few)


def _by_gram(y: Matrix, k: int, solve: Callable[[Matrix, int], Any]) -> tuple[Matrix, Matrix]:
    tall = y if len(y) > y.shape[1] else y.T
    squares, vectors = solve(tall.T @ tall, k)
    singular, rows = np.sqrt(squares[::-1][:k]), vectors.T[::-1][:k].copy()
    if tall is y:
        return y @ rows.T, rows
    return rows.T * singular, rows @ y / singular[:, None]


def _by_lapack(gram: Matrix, k: int) -> Any:
    if k < len(gram) // 4:
        return scipy.linalg.eigh(gram, subset_by_index=(len(gram) - k, len(gram) - 1))
    return scipy.linalg.eigh(gram, driver="evd")


def _by_arpack_if_few(gram: Matrix, k: int) -> Any:
    from scipy.sparse.linalg import eigsh

    if len(gram) > 500 and k < len(gram) // 16:
        return eigsh(gram, k, tol=1e-12 if gram.dtype == np.float64 else 1e-6)
    return scipy.linalg.eigh(gram, driver="evd")


def sorted_with_order(sample: Matrix) -> tuple[Matrix, Any]:
    """NumPy's vectorised `sort` beats its `argsort`, so positions ride in the values' last bits."""
    spare = (1 << len(sample).bit_length()) - 1
    tagged = sample.view(np.int64) & ~spare | _positions(len(sample))
    tagged.view(np.float64).sort()
    order = tagged & spare
    ascending = sample.take(order)
    if (ascending[1:] < ascending[:-1]).any():
        mended = ascending.argsort(kind="stable")
        return ascending.take(mended), order.take(mended)
    return ascending, order


_positions = cache(np.arange)


def edges_of_ties(ascending: Matrix) -> Any:
    """Where each run of equal values starts, and where the last ends. None if there are no ties."""
    rises = ascending[1:] != ascending[:-1]
    return None if rises.all() else np.r_[0, np.flatnonzero(rises) + 1, len(ascending)]


def on_every_core(job: Callable[[Any], Any], samples: int) -> list[Any]:
    """`job` for each core's share of the samples' numbers."""
    with ThreadPoolExecutor(cores := usable_cores()) as threads:
        return list(threads.map(job, np.array_split(np.arange(samples), cores)))


def _by_tagged_sort(x: Matrix) -> Matrix:
    if x.shape[1] < _LONG_SAMPLE:
        return normalised_and_centred(x)
    y, orders, edges = np.empty_like(x), np.empty(x.shape, np.int32), {}

    def rank(rows: Any) -> Matrix:
        total = np.zeros(x.shape[1])
        for row in rows:
            ascending, orders[row] = sorted_with_order(x[row])
            edges[row] = edges_of_ties(ascending)
            total += ascending
        return total

    target = np.sum(on_every_core(rank, len(x)), axis=0) / len(x)
    table = with_midpoints(target)

    def place(rows: Any) -> None:
        for row in rows:
            at = edges[row]
            values = target if at is None else table[at[:-1] + at[1:] - 1].repeat(np.diff(at))
            y[row][orders[row].astype(np.intp)] = values

    on_every_core(place, len(x))
    y -= y.mean(axis=0)
    return y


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
