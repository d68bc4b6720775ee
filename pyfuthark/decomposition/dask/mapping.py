"""Normalisation and projection of a Dask array, which treat each block alone and stay lazy."""

from collections.abc import Callable
from typing import Any

import numpy as np

from pyfuthark.decomposition.arrays import Floats
from pyfuthark.decomposition.bad_values import check_rankable
from pyfuthark.decomposition.conversion import as_matrix, as_target, working_type
from pyfuthark.decomposition.dask.blocks import DaskArray, whole_samples
from pyfuthark.decomposition.dask.fitting import checked_blocks, target_of
from pyfuthark.decomposition.dask.passes import check_workers, shared
from pyfuthark.decomposition.dask.tasks import Problem
from pyfuthark.decomposition.settings import Settings, Ties


def target_for(
    x: DaskArray, given: object, ties: Ties, threads: int | None, log2: bool = False
) -> Floats:
    """The given target or, at the cost of a pass, the array's own.

    It is not left in the graph of the result: Dask would hold every block until it was known.
    """
    x = whole_samples(x)
    check_rankable(x.shape[1])
    if given is None:
        check_workers()
        problem = Problem.of(x, Settings(ties=ties, log2=log2, missing="drop"), threads)
        given = target_of(checked_blocks(x, problem, None))
    return as_target(given, working_type(x.dtype))


def map_samples(x: DaskArray, function: Callable[..., Floats], width: int | None) -> DaskArray:
    """`function(values, first_row=)` of each block. Its rows have `width` values, or as many."""
    x = whole_samples(x)
    check_workers()
    dtype = working_type(x.dtype)
    return x.map_blocks(
        _apply,
        shared(function),
        chunks=(x.chunks[0], (width or x.shape[1],)),
        meta=np.empty((0, 0), dtype),
    )


def _apply(block: object, function: Callable[..., Floats], block_info: Any = None) -> Floats:
    first_row = block_info[0]["array-location"][0][0]
    return function(as_matrix(block)[0], first_row=first_row)
