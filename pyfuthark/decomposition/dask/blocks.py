"""Cutting a Dask array into blocks of whole samples."""

import math
from itertools import accumulate
from typing import Any

import dask
import numpy as np
from dask.utils import parse_bytes

from pyfuthark.decomposition.conversion import check_shape, working_type

# Dask's own annotations are too loose to check against.
DaskArray = Any

# Every block costs tasks and a partial sum, so those far under Dask's chunk size are joined.
_SMALLEST_SHARE = 8


def whole_samples(x: DaskArray) -> DaskArray:
    """`x`, checked as far as its shape and type allow, with one chunk across its features."""
    if any(math.isnan(size) for size in x.shape):
        raise ValueError("x has chunks of unknown size: call x.compute_chunk_sizes() first")
    check_shape(x.shape)
    working_type(x.dtype)
    row_bytes = x.shape[1] * np.dtype(np.float64).itemsize
    most = max(1, parse_bytes(dask.config.get("array.chunk-size")) // row_bytes)
    return x.rechunk((block_heights(x.chunks[0], most), -1))


def block_heights(chunks: tuple[int, ...], most: int) -> tuple[int, ...]:
    """The chunks' own heights where possible, since rechunking moves data."""
    heights: list[int] = []
    for height in chunks:
        if heights and heights[-1] + height <= most // _SMALLEST_SHARE:
            heights[-1] += height
        else:
            pieces = math.ceil(height / most)
            heights += [(height + piece) // pieces for piece in range(pieces)]
    return tuple(heights)


def first_rows(x: DaskArray) -> list[int]:
    return [0, *accumulate(x.chunks[0][:-1])]
