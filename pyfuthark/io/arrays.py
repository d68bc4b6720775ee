"""Matrices stored as arrays: NumPy's .npy and AnnData's .h5ad."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np

from pyfuthark.errors import notice
from pyfuthark.io.choices import argument
from pyfuthark.io.failures import parsing
from pyfuthark.io.layout.names import SYMBOLS, is_named
from pyfuthark.io.layout.plain import has_samples_in_rows
from pyfuthark.io.limits import check_shape
from pyfuthark.io.matrix import Floats, Matrix, spread, texts
from pyfuthark.support.extras import require
from pyfuthark.support.wording import listed, quoted

_H5AD = "an .h5ad file"


def read_npy(path: Path, samples_in_rows: bool | None) -> Matrix:
    with parsing("a .npy file of numbers"):
        array = np.lib.format.open_memmap(path, mode="r")
    if array.ndim != 2:
        raise ValueError(f"it holds an array of shape {array.shape}, not a matrix")
    check_shape(*array.shape)
    if samples_in_rows is None:
        samples_in_rows = has_samples_in_rows(
            dense(array[np.ix_(*(spread(n, 100) for n in array.shape))])
        )
    return Matrix(dense(array if samples_in_rows else array.T))


def read_h5ad(path: Path, layer: str | None) -> Matrix:
    """The file's `X`, `raw` or one of its layers. Samples are their rows."""
    anndata, h5py = require("anndata", "formats"), require("h5py", "formats")
    with parsing(_H5AD):
        file = h5py.File(path, "r")
    with file:
        places = {"X": "X", "raw": "raw.X" if "raw.X" in file else "raw/X"}
        places |= {name: f"layers/{name}" for name in file.get("layers", [])}
        places = {
            name: place
            for name, place in places.items()
            if place in file and file[place].attrs.get("encoding-type") != "null"
        }
        name = layer or "X"
        others = listed((other for other in places if other != name), most=12)
        if name not in places:
            choose = f", only {others}. Name one with {argument('layer')}" if others else ""
            raise ValueError(f"it has no matrix {quoted(layer) if layer else 'X'}{choose}")
        stored, is_raw = file[places[name]], places[name].startswith("raw")
        with parsing(_H5AD):
            shape = stored.attrs.get("shape", stored.attrs.get("h5sparse_shape"))
            rows, columns = stored.shape if shape is None else shape
        check_shape(rows, columns)
        with parsing(_H5AD), warnings.catch_warnings(action="ignore"):  # about the format's age
            if _is_before_0_7(file):
                whole = anndata.read_h5ad(path)
                part, obs = whole.raw if is_raw else whole, whole.obs
                values, var = part.X if is_raw or name == "X" else whole.layers[name], part.var
            else:
                places_read = (places[name], "obs", "raw/var" if is_raw else "var")
                values, obs, var = (anndata.io.read_elem(file[at]) for at in places_read)
    if others and layer is None:
        notice(f"read the matrix X, and set aside {others}. Name one with {argument('layer')}")
    named = [var[column] for column in var.columns if is_named(SYMBOLS, str(column))]
    symbols = texts(named[0].astype(str)) if named else None
    return Matrix(
        dense(values), texts(obs.index.astype(str)), texts(var.index.astype(str)), symbols
    )


def dense(array: Any) -> Floats:
    """A NumPy array or a SciPy sparse matrix as float64, in memory of its own."""
    if array.dtype.kind not in "biuf":
        raise ValueError(f"it holds values of type {array.dtype}, not real numbers")
    if isinstance(array, np.ndarray):
        return np.array(array, dtype=np.float64)
    if hasattr(array, "check_format"):
        with parsing("a sparse matrix"):
            array.check_format()  # toarray trusts the indices
    values: Floats = array.astype(np.float64).toarray(order="C")
    return values


def _is_before_0_7(file: Any) -> bool:
    """Such a file does not say how its parts are stored, so anndata reads it only whole."""
    return "encoding-type" not in file["obs"].attrs
