"""Cell Ranger's output: a Matrix Market file, with its features and barcodes beside it."""

import io
import re
from pathlib import Path

from pyfuthark.errors import notice
from pyfuthark.extras import require
from pyfuthark.matrices.arrays import dense
from pyfuthark.matrices.failures import naming, parsing
from pyfuthark.matrices.limits import check_shape
from pyfuthark.matrices.matrix import Matrix
from pyfuthark.matrices.rows import Row, without_blanks
from pyfuthark.matrices.text import read_bytes, read_lines
from pyfuthark.wording import counted, listed

# GEO's copies have a prefix, as in GSM123_matrix.mtx.gz.
_MATRIX_NAME = re.compile(r"(.*?)(matrix)?\.mtx(\.gz)?", re.IGNORECASE)
_INTEGER_BANNER = re.compile(rb"\A(%%.* )integer", re.IGNORECASE)
_GENES = "Gene Expression"
_KIND = "a Matrix Market file"


def is_tenx(path: Path) -> bool:
    return path.is_dir() or bool(_MATRIX_NAME.fullmatch(path.name))


def read_tenx(path: Path) -> Matrix:
    """The matrix in the folder or file `path`, in which features are rows."""
    scipy_io = require("scipy.io", "formats")
    file = _matrix_in(path) if path.is_dir() else path
    content = read_bytes(file)
    with parsing(_KIND):
        rows, columns = scipy_io.mminfo(io.BytesIO(content))[:2]
    check_shape(rows, columns)
    features = _labels(file, ("features", "genes"), rows)  # Cell Ranger 2 calls them genes
    barcodes = _labels(file, ("barcodes",), columns)
    # R writes 100000 as 1e+05 even in a file of integers, where SciPy would stop at the 1.
    content = _INTEGER_BANNER.sub(rb"\1real", content, count=1)
    with parsing(_KIND):
        stored = scipy_io.mmread(io.BytesIO(content))
    values = dense(stored)

    kinds = [row.cell(2) for row in features]
    if _GENES in kinds and len(set(kinds)) > 1:
        genes = [index for index, kind in enumerate(kinds) if kind == _GENES]
        others = counted(rows - len(genes), "feature")
        notice(f"set aside {others} other than genes: {listed(sorted(set(kinds) - {_GENES}))}")
        values, features = values[genes], [features[index] for index in genes]
    return Matrix(values, [row.cell(0) for row in features], [row.cell(0) for row in barcodes])


def _matrix_in(folder: Path) -> Path:
    names = sorted(file.name for file in folder.iterdir() if _MATRIX_NAME.fullmatch(file.name))
    if not names:
        raise ValueError("it is a folder, but not a 10x one: it has no matrix.mtx or matrix.mtx.gz")
    if len({name.removesuffix(".gz") for name in names}) > 1:
        raise ValueError(f"it holds several matrices, so name one: {listed(names)}")
    return folder / names[0]


def _labels(matrix: Path, kinds: tuple[str, ...], count: int) -> list[Row]:
    prefix = _MATRIX_NAME.sub(r"\1", matrix.name).lower()
    beside = {file.name.lower(): file for file in matrix.parent.iterdir()}
    names = [f"{prefix}{kind}.tsv{ending}" for kind in kinds for ending in ("", ".gz")]
    file = next((beside[name] for name in names if name in beside), None)
    if file is None:
        raise ValueError(f"there is no {names[0]} or {names[1]} beside {matrix.name}")
    with naming(file.name):
        lines = read_lines(file)
    rows = without_blanks(Row(line, text) for line, text in enumerate(lines, start=1))
    if len(rows) != count:
        raise ValueError(
            f"{file.name} has {counted(len(rows), 'line')}, but {matrix.name} has {count:,} "
            f"{kinds[0]}"
        )
    return rows
