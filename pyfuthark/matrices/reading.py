"""`read_matrix`: any supported file as a table of samples by features."""

from pathlib import Path

import pandas as pd

from pyfuthark.files import StrPath
from pyfuthark.matrices import workbooks
from pyfuthark.matrices.arrays import read_h5ad, read_npy
from pyfuthark.matrices.failures import naming
from pyfuthark.matrices.ids import tell_about_ids
from pyfuthark.matrices.matrix import Matrix
from pyfuthark.matrices.rows import read_table
from pyfuthark.matrices.tables import table_matrix
from pyfuthark.matrices.tenx import is_tenx, read_tenx


def read_matrix(
    path: StrPath,
    *,
    samples_in_rows: bool = False,
    decimal: str | None = None,
    worksheet: str | None = None,
) -> pd.DataFrame:
    """Read an expression matrix as float64, samples x features, with text ids on both axes.

    `path` is delimited text (compressed or not), GCT, a GEO series matrix, .xlsx, .h5ad, .npy or
    a 10x folder. Features are the file's rows unless `samples_in_rows`; .h5ad and 10x files fix
    their own orientation. `decimal` ("." or ",") and `worksheet` settle what a file leaves open.

    A `Notice` says what was set aside. A broken or ambiguous file raises `ValueError`.
    """
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ',', not {decimal!r}")
    path = existing(path)
    with naming(path):
        values, samples, features = _read(path, samples_in_rows, decimal, worksheet)
    samples = samples or numbered("sample", values.shape[0])
    features = features or numbered("feature", values.shape[1])
    tell_about_ids(samples, features)
    index, columns = pd.Index(samples, name="sample"), pd.Index(features, name="feature")
    return pd.DataFrame(values, index=index, columns=columns, copy=False)


def existing(path: StrPath) -> Path:
    path = Path(path).expanduser()
    if not path.exists():
        raise FileNotFoundError(f"{path}: there is no such file")
    return path


def numbered(noun: str, count: int) -> list[str]:
    """Ids for an axis that has none."""
    return [f"{noun}_{number}" for number in range(1, count + 1)]


def _read(path: Path, samples_in_rows: bool, decimal: str | None, worksheet: str | None) -> Matrix:
    suffix = path.suffix.lower()
    if worksheet is not None and suffix not in workbooks.SUFFIXES:
        raise ValueError("a worksheet was named, but this is not an .xlsx file")
    if is_tenx(path):
        return read_tenx(path).transposed()
    if suffix == ".h5ad":
        return read_h5ad(path)
    if suffix == ".npy":
        matrix = read_npy(path)
    elif suffix in workbooks.SUFFIXES:
        matrix = table_matrix(workbooks.matrix_worksheet(path, worksheet), samples_in_rows, decimal)
    else:
        matrix = table_matrix(read_table(path), samples_in_rows, decimal)
    return matrix if samples_in_rows else matrix.transposed()
