"""Zarr stores and .npy files as Dask arrays, read a block of whole samples at a time."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyfuthark.io.arrays import check_array, open_npy
from pyfuthark.io.choices import Choices
from pyfuthark.io.failures import MAX_VALUES, naming, parsing
from pyfuthark.support.extras import require
from pyfuthark.support.memory import usable_memory
from pyfuthark.support.wording import listed

# In memory there is the matrix as it was read, its transpose, and the fit's working space.
_COPIES = 3

# A worker holds two or three blocks at once, and may have as little as 1 GiB.
_BLOCK_SIZE = "64 MiB"


def is_zarr(path: Path) -> bool:
    return any((path / name).is_file() for name in ("zarr.json", ".zarray", ".zgroup"))


def fits_in_memory(shape: tuple[int, ...]) -> bool:
    values = math.prod(shape)
    return values <= MAX_VALUES and _COPIES * 8 * values <= usable_memory()


def needs_blocks(path: Path) -> bool:
    if is_zarr(path):
        return True
    with naming(path):
        return _is_npy(path) and not fits_in_memory(open_npy(path, True).shape)


def open_blocks(path: Path, samples_in_rows: bool | None = None, **reading: Any) -> Any:
    """Samples by features. Workers open `path` themselves, so they must see it under that name.

    `reading` has the other arguments of `read_matrix`, which are about tables.
    """
    with naming(path):
        Choices(**reading).refuse(
            sorted(reading.keys() - {"decimal"}), "an array that is read in blocks"
        )
        if is_zarr(path):
            return _zarr_blocks(path.absolute(), bool(samples_in_rows))
        if _is_npy(path):
            return _npy_blocks(path.absolute(), samples_in_rows)
        raise ValueError("only a Zarr store or a .npy file can be read in blocks, by a cluster")


def _zarr_blocks(path: Path, samples_in_rows: bool) -> Any:
    zarr, array = require("zarr", "dask"), require("dask.array", "dask")
    with parsing("a Zarr store"):
        stored = zarr.open(path, mode="r")
    if isinstance(stored, zarr.Group):
        inside = listed(sorted(stored.array_keys())) or "no array"
        raise ValueError(f"it is a Zarr group, which holds {inside}: give the path of one array")
    check_array(stored)
    chunks = (_BLOCK_SIZE, -1) if samples_in_rows else (-1, _BLOCK_SIZE)
    x = array.from_array(stored, chunks=chunks, name=False, getitem=_read_zarr, fancy=False)
    return x if samples_in_rows else x.T


def _read_zarr(stored: Any, part: Any) -> Any:
    with naming(str(stored.store)), parsing("a Zarr store"):
        return stored[part]


def _npy_blocks(path: Path, samples_in_rows: bool | None) -> Any:
    array = require("dask.array", "dask")
    x = open_npy(path, samples_in_rows)
    chunks = array.core.normalize_chunks((_BLOCK_SIZE, -1), x.shape, dtype=np.float64)
    layout = (str(path), x.offset, x.dtype, x.flags.c_contiguous)
    return array.map_blocks(_read_npy, *layout, chunks=chunks, meta=np.empty((0, 0), x.dtype))


def _read_npy(
    path: str, offset: int, dtype: np.dtype[Any], by_sample: bool, block_info: Any = None
) -> NDArray[Any]:
    # Plain reads, since the pages of a mapped file would count against the worker's memory limit.
    (first, end), _ = block_info[None]["array-location"]
    n, d = block_info[None]["shape"]
    block = np.empty((end - first, d) if by_sample else (d, end - first), dtype)
    runs = [(first * d, block)] if by_sample else zip(range(first, n * d, n), block, strict=True)
    with Path(path).open("rb") as file:
        for start, run in runs:
            file.seek(offset + start * dtype.itemsize)
            if file.readinto(run.view(np.uint8).data) != run.nbytes:
                raise ValueError(f"{path}: it was cut short while it was being read")
    return block if by_sample else block.T


def _is_npy(path: Path) -> bool:
    return path.suffix.lower() == ".npy" and path.is_file()
