"""Leading eigenvectors by block Lanczos with thick restarts, for an operator that is a whole pass.

The solver in `pca.fut` takes many narrow steps and never restarts. Here a step costs a trip to the
cluster, and perhaps a read of the matrix, so blocks are wide, and restarts bound the basis. This
module only moves rows between buffers; Futhark does the arithmetic.
"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from pyfuthark.decomposition.arrays import Doubles
from pyfuthark.decomposition.dask.tasks import call
from pyfuthark.errors import FutharkError

MOST_PASSES = 1000

# `width` in fut/linalg/products.fut: the vectors that one register tile holds.
_STRIP = 8

# Convergence depends on the gap from the last wanted eigenvalue to the first beyond the block.
_SPARE_VECTORS = 6

# Past this many rows, the small eigenproblem takes as long as a pass.
_ROOMY_BASIS = 512


def block_width(k: int) -> int:
    """More than `k`, so that every wanted copy of a repeated eigenvalue is found."""
    return _STRIP * math.ceil((k + _SPARE_VECTORS) / _STRIP)


def basis_rows(k: int) -> int:
    width = block_width(k)
    return width * max(5, min(16, _ROOMY_BASIS // width))


def eigenvectors(covariance: Doubles, k: int, threads: int | None) -> Doubles:
    """The first `k` eigenvectors, as rows, of a matrix that is small enough to store."""
    return _checked(*call("eigenvectors", covariance, k, threads=threads))


def leading_vectors(
    apply: Callable[[Doubles], Doubles], size: int, k: int, threads: int | None
) -> Doubles:
    """`k` eigenvectors as rows. `apply` maps vectors in rows to their images in rows.

    `size`, the vectors' length, is at least `basis_rows(k)`. The last pass is spent on the result's
    true residuals.
    """
    run = partial(call, threads=threads)
    width, capacity = block_width(k), basis_rows(k)
    kept = capacity // width // 2 * width
    basis = np.empty((capacity, size))
    projected = np.zeros((capacity, capacity))

    def extend(count: int, vectors: Doubles) -> None:
        for first in range(0, width, _STRIP):
            end = count + first
            basis[end : end + _STRIP] = run("extend", basis[:end], vectors[first : first + _STRIP])

    count = 0
    extend(count, run("start_vectors", width, size))
    for _ in range(MOST_PASSES):
        image = apply(basis[count : count + width])
        count += width
        extend(count, image)
        ahead = count + width
        projected[:ahead, count - width : count] = run("overlaps", basis[:ahead], image)

        full = ahead == capacity
        values, weights, finished = run("ritz", projected[:ahead, :count], k, kept if full else k)
        if finished:
            vectors = run("product", weights[:k], basis[:count])
            return _checked(vectors, run("are_eigenpairs", values[:k], vectors, apply(vectors)))
        if full:
            basis[:kept] = run("product", weights, basis[:count])
            basis[kept : kept + width] = basis[count:]
            projected[:] = 0
            projected[:kept, :kept] = np.diag(values)
            count = kept
    raise FutharkError(f"the components did not converge in {MOST_PASSES} passes over the data")


def _checked(vectors: Doubles, within_tolerance: bool) -> Doubles:
    if not within_tolerance:
        raise FutharkError(
            "the components did not converge: their residuals are past the tolerance"
        )
    return vectors
