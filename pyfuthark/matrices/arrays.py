"""Matrices stored as arrays: NumPy's .npy and AnnData's .h5ad."""

from pathlib import Path
from typing import Any

import numpy as np

from pyfuthark.errors import notice
from pyfuthark.extras import require
from pyfuthark.matrices.failures import parsing
from pyfuthark.matrices.limits import check_shape
from pyfuthark.matrices.matrix import Floats, Matrix
from pyfuthark.matrices.rows import Row
from pyfuthark.wording import listed

_H5AD = "an .h5ad file"


def read_npy(path: Path) -> Matrix:
    with parsing("a .npy file of numbers"):
        array = np.lib.format.open_memmap(path, mode="r")
    if array.ndim != 2:
        raise ValueError(f"it holds an array of shape {array.shape}, not a matrix")
    check_shape(*array.shape)
    return Matrix(dense(array))


def read_h5ad(path: Path) -> Matrix:
    """The file's `X`, in which samples are rows."""
    anndata, h5py = require("anndata", "formats"), require("h5py", "formats")
    with parsing(_H5AD):
        file = h5py.File(path, "r")
    with file:
        layers = list(file.get("layers", []))
        if "X" not in file or file["X"].attrs.get("encoding-type") == "null":
            others = f", only the layers {listed(layers)}" if layers else ""
            raise ValueError(f"it has no matrix X{others}")
        with parsing(_H5AD):
            stored = file["X"]
            is_sparse = isinstance(stored, h5py.Group)
            rows, columns = stored.attrs["shape"] if is_sparse else stored.shape
        check_shape(rows, columns)
        with parsing(_H5AD):
            values = anndata.io.read_elem(stored)
            samples, features = (anndata.io.read_elem(file[axis]).index for axis in ("obs", "var"))
        unread = layers + (["raw"] if isinstance(file.get("raw"), h5py.Group) else [])
    if unread:
        notice(f"read the matrix X, and set aside {listed(unread)}")
    return Matrix(dense(values), list(map(str, samples)), list(map(str, features)))


def h5ad_sample_rows(path: Path) -> list[Row]:
    """The file's `obs`, as a sample sheet."""
    anndata, h5py = require("anndata", "formats"), require("h5py", "formats")
    with parsing(_H5AD), h5py.File(path, "r") as file:
        facts = anndata.io.read_elem(file["obs"])
    sheet = facts.astype(object).where(facts.notna(), "").itertuples()
    records = [["id", *facts.columns], *sheet]
    return [Row.of(line, map(str, cells)) for line, cells in enumerate(records, start=1)]


def dense(array: Any) -> Floats:
    """A NumPy array or a SciPy sparse matrix as float64, in memory of its own."""
    if array.dtype.kind not in "biuf":
        raise ValueError(f"it holds values of type {array.dtype}, not real numbers")
    if isinstance(array, np.ndarray):
        return np.array(array, dtype=np.float64)
    if hasattr(array, "check_format"):
        with parsing("a sparse matrix"):
            array.check_format()  # toarray trusts the indices
    values: Floats = array.astype(np.float64).toarray()
    return values
