"""Matrices stored as arrays: NumPy's .npy, AnnData's .h5ad and Cell Ranger's folders."""

import io
import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pyfuthark.errors import notice
from pyfuthark.io.cells.text import read_bytes, read_text
from pyfuthark.io.choices import argument
from pyfuthark.io.failures import check_shape, naming, parsing
from pyfuthark.io.layout.axes import Axis, Matrix
from pyfuthark.io.layout.names import SYMBOLS, is_named
from pyfuthark.io.layout.plain import has_samples_in_rows
from pyfuthark.io.matrix import Floats, mask, numbered, spread, texts
from pyfuthark.support.extras import require
from pyfuthark.support.wording import counted, listed, quoted

_H5AD, _MTX = "an .h5ad file", "a Matrix Market file"
# GEO's copies have a prefix, as in GSM123_matrix.mtx.gz.
_MTX_NAME = re.compile(r"(.*?)(matrix)?\.mtx(\.gz)?", re.IGNORECASE)


def open_npy(path: Path, samples_in_rows: bool | None) -> Any:
    """Samples by features, still in the file."""
    with parsing("a .npy file of numbers"):
        array = np.lib.format.open_memmap(path, mode="r")
    check_array(array)
    if samples_in_rows is None:
        some = np.ix_(*(spread(count, 100) for count in array.shape))
        samples_in_rows = has_samples_in_rows(_dense(array[some]))
    return array if samples_in_rows else array.T


def read_npy(path: Path, samples_in_rows: bool | None) -> Matrix:
    array = open_npy(path, samples_in_rows)
    check_shape(*array.shape)
    samples, features = (
        Axis(noun, texts(numbered(noun, count)), is_numbered=True)
        for noun, count in zip(("sample", "feature"), array.shape, strict=True)
    )
    return Matrix(_dense(array), samples, features)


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
            if "encoding-type" not in file["obs"].attrs:  # before anndata 0.7, so read only whole
                whole = anndata.read_h5ad(path)
                part, obs = whole.raw if is_raw else whole, whole.obs
                values, var = part.X if is_raw or name == "X" else whole.layers[name], part.var
            else:
                places_read = (places[name], "obs", "raw/var" if is_raw else "var")
                values, obs, var = (anndata.io.read_elem(file[at]) for at in places_read)
    if others and layer is None:
        notice(f"read the matrix X, and set aside {others}. Name one with {argument('layer')}")
    named = [texts(var[each].astype(str)) for each in var.columns if is_named(SYMBOLS, str(each))]
    samples, features = texts(obs.index.astype(str)), texts(var.index.astype(str))
    return Matrix(_dense(values), Axis("sample", samples), Axis("feature", features), *named[:1])


def tenx_matrices(path: Path) -> list[Path]:
    """The Matrix Market files in a folder, or the file itself if it is one."""
    files = sorted(path.iterdir()) if path.is_dir() else [path]
    return [file for file in files if _MTX_NAME.fullmatch(file.name)]


def read_tenx(files: list[Path]) -> Matrix:
    """Features are its rows."""
    scipy_io = require("scipy.io", "formats")
    if len({file.name.removesuffix(".gz") for file in files}) > 1:
        raise ValueError(f"it holds several matrices, so name one: {listed(f.name for f in files)}")
    # R writes 100000 as 1e+05 even in a file of integers, where SciPy would stop at the 1.
    content = re.sub(rb"(?i)\A(%%.* )integer", rb"\1real", bytes(read_bytes(files[0])), count=1)
    with parsing(_MTX):
        rows, columns = scipy_io.mminfo(io.BytesIO(content))[:2]
    check_shape(rows, columns)
    ids, *facts = _labels(files[0], ("features", "genes"), rows)  # Cell Ranger 2 calls them genes
    samples, features = (
        Axis("sample", _labels(files[0], ("barcodes",), columns)[0]),
        Axis("feature", ids),
    )
    with parsing(_MTX):
        stored = scipy_io.mmread(io.BytesIO(content))
    if len(facts) > 1 and "Gene Expression" in (kinds := facts[1].unique().to_pylist()):
        for kind in sorted({*kinds} - {"Gene Expression"}):
            features.set_aside(mask(pc.equal(facts[1], kind)), f"of {quoted(kind)}, and no gene")
    return Matrix(_dense(stored.T), samples, features, *facts[:1])


def _labels(matrix: Path, kinds: tuple[str, ...], count: int) -> list[pa.Array]:
    """The columns of the file of that kind beside the matrix."""
    prefix = _MTX_NAME.sub(r"\1", matrix.name).lower()
    beside = {file.name.lower(): file for file in matrix.parent.iterdir()}
    names = [f"{prefix}{kind}.tsv{ending}" for kind in kinds for ending in ("", ".gz")]
    if not (found := [beside[name] for name in names if name in beside]):
        raise ValueError(f"there is no {names[0]} or {names[1]} beside {matrix.name}")
    with naming(found[0].name):
        grid = read_text(found[0], separator="\t")
        if len(grid) != count:
            lines = counted(len(grid), "line")
            raise ValueError(f"it has {lines}, but {matrix.name} has {count:,} {kinds[0]}")
        return list(grid.read(grid[0].width, [], range(grid[0].width)).strings.values())


def check_array(array: Any) -> None:
    if array.ndim != 2 or 0 in array.shape:
        raise ValueError(f"it holds an array of shape {array.shape}, not a matrix")
    if array.dtype.kind not in "biuf":
        raise ValueError(f"it holds values of type {array.dtype}, not real numbers")


def _dense(array: Any) -> Floats:
    """A NumPy array or a SciPy sparse matrix as float64, in memory of its own."""
    check_array(array)
    if isinstance(array, np.ndarray):
        return np.array(array, dtype=np.float64)
    if hasattr(array, "check_format"):
        with parsing("a sparse matrix"):
            array.check_format()  # toarray trusts the indices
    return np.asarray(array.astype(np.float64).toarray(order="C"))
