"""Cell Ranger's output: a Matrix Market file, with its features and barcodes beside it."""

import io
import re
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pyfuthark.errors import notice
from pyfuthark.io.arrays import dense
from pyfuthark.io.cells.text import read_bytes, read_text
from pyfuthark.io.failures import naming, parsing
from pyfuthark.io.limits import check_shape
from pyfuthark.io.matrix import Matrix, mask
from pyfuthark.support.extras import require
from pyfuthark.support.wording import counted, listed

# GEO's copies have a prefix, as in GSM123_matrix.mtx.gz.
_MATRIX_NAME = re.compile(r"(.*?)(matrix)?\.mtx(\.gz)?", re.IGNORECASE)
_INTEGER_BANNER = re.compile(rb"\A(%%.* )integer", re.IGNORECASE)
_GENES = "Gene Expression"
_KIND = "a Matrix Market file"


def is_tenx(path: Path) -> bool:
    return any(
        _MATRIX_NAME.fullmatch(f.name) for f in (path.iterdir() if path.is_dir() else [path])
    )


def read_tenx(path: Path) -> Matrix:
    """The matrix in the folder or file `path`, in which features are rows."""
    scipy_io = require("scipy.io", "formats")
    file = _matrix_in(path) if path.is_dir() else path
    content = bytes(read_bytes(file))
    with parsing(_KIND):
        rows, columns = scipy_io.mminfo(io.BytesIO(content))[:2]
    check_shape(rows, columns)
    features = _labels(file, ("features", "genes"), rows)  # Cell Ranger 2 calls them genes
    barcodes = _labels(file, ("barcodes",), columns)
    # R writes 100000 as 1e+05 even in a file of integers, where SciPy would stop at the 1.
    content = _INTEGER_BANNER.sub(rb"\1real", content, count=1)
    with parsing(_KIND):
        stored = scipy_io.mmread(io.BytesIO(content))
    matrix = Matrix(dense(stored.T), barcodes[0], *features[:2])
    if len(features) > 2 and (genes := mask(pc.equal(features[2], _GENES))).any():
        if kinds := sorted(features[2].filter(~genes).unique().to_pylist()):
            others = counted(int((~genes).sum()), "feature")
            notice(f"set aside {others} other than genes: {listed(kinds)}")
        return matrix.keeping(np.ones(columns, dtype=bool), genes)
    return matrix


def _matrix_in(folder: Path) -> Path:
    names = sorted(file.name for file in folder.iterdir() if _MATRIX_NAME.fullmatch(file.name))
    if len({name.removesuffix(".gz") for name in names}) > 1:
        raise ValueError(f"it holds several matrices, so name one: {listed(names)}")
    return folder / names[0]


def _labels(matrix: Path, kinds: tuple[str, ...], count: int) -> list[pa.Array]:
    """The columns of the file of that kind beside the matrix."""
    prefix = _MATRIX_NAME.sub(r"\1", matrix.name).lower()
    beside = {file.name.lower(): file for file in matrix.parent.iterdir()}
    names = [f"{prefix}{kind}.tsv{ending}" for kind in kinds for ending in ("", ".gz")]
    file = next((beside[name] for name in names if name in beside), None)
    if file is None:
        raise ValueError(f"there is no {names[0]} or {names[1]} beside {matrix.name}")
    with naming(file.name):
        rows = read_text(file, separator="\t")
        width = rows[0].width
        columns = list(rows.read(width, strings=range(width)).strings.values())
    if len(rows) != count:
        raise ValueError(
            f"{file.name} has {counted(len(rows), 'line')}, but {matrix.name} has {count:,} "
            f"{kinds[0]}"
        )
    return columns
