"""Leading eigenvectors by block Lanczos with thick restarts, for an operator that is a whole pass.

The solver in `pca.fut` takes many narrow steps and never restarts. Here a step costs a trip to the
cluster, and perhaps a read of the matrix, so blocks are wide, and restarts bound the basis. This
module only moves rows between buffers; Futhark does the arithmetic.
"""

import math
from collections.abc import Callable

import numpy as np

from pyfuthark.decomposition.blockwise.tasks import Doubles, call
from pyfuthark.errors import FutharkError

MOST_PASSES = 1000

# `width` in fut/products.fut: the vectors that one register tile holds.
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


def leading_vectors(apply: Callable[[Doubles], Doubles], size: int, k: int) -> Doubles:
    """`k` eigenvectors as rows. `apply` maps vectors in rows to their images in columns.

    `size`, the vectors' length, is at least `basis_rows(k)`.
    """
    width, capacity = block_width(k), basis_rows(k)
    kept = capacity // width // 2 * width
    basis = np.empty((capacity, size))
    projected = np.zeros((capacity, capacity))
    count, band = 0, width

    _extend(basis, 0, call("random_columns", size, width, threads=1))
    for _ in range(MOST_PASSES):
        image = apply(basis[count : count + width])
        count += width
        _extend(basis, count, image)
        ahead = count + width
        projected[:ahead, count - width : count] = _product(basis[:ahead], image)

        full = ahead == capacity
        wanted = kept if full else k
        values, weights, converged = call(
            "ritz", projected[:ahead, :count], band, k, wanted, threads=1
        )
        if converged:
            return _product(weights[:k], basis[:count])
        if full:
            basis[:kept] = _product(weights, basis[:count])
            basis[kept : kept + width] = basis[count:]
            projected[:] = 0
            projected[:kept, :kept] = np.diag(values)
            count, band = kept, kept + width
    raise FutharkError(f"the components did not converge in {MOST_PASSES} passes over the data")


def _extend(basis: Doubles, count: int, columns: Doubles) -> None:
    """Write what `columns` add to the first `count` rows of the basis after them, orthonormal."""
    for strip in range(columns.shape[1] // _STRIP):
        end = count + strip * _STRIP
        basis[end : end + _STRIP] = call("extend", basis[:end], columns, strip, threads=None)


def _product(a: Doubles, b: Doubles) -> Doubles:
    product: Doubles = call("product", a, b, threads=None)
    return product
