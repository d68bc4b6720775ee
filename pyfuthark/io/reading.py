"""`read_matrix`: any supported file as a table of samples by features."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pyfuthark.errors import notice
from pyfuthark.io.arrays import read_h5ad, read_npy
from pyfuthark.io.cells import workbooks
from pyfuthark.io.cells.numbers import are_missing
from pyfuthark.io.choices import TABLE_ARGUMENTS, Choices, Picks, argument
from pyfuthark.io.failures import naming
from pyfuthark.io.ids import tell_about_ids
from pyfuthark.io.joining import join_files, sample_files, sample_names
from pyfuthark.io.matrix import Matrix, Symbols, numbered, texts
from pyfuthark.io.tables import read_table
from pyfuthark.io.tenx import is_tenx, read_tenx
from pyfuthark.support.files import StrPath
from pyfuthark.support.wording import counted, listed

__all__ = ["existing", "load_matrix", "numbered", "read_matrix"]


def read_matrix(
    path: StrPath | Iterable[StrPath],
    *,
    samples_in_rows: bool | None = None,
    decimal: str | None = None,
    worksheet: str | None = None,
    header: int | None = None,
    id_column: str | int | None = None,
    measure: str | None = None,
    only: Iterable[str] | None = None,
    exclude: Iterable[str] | None = None,
    na_values: Iterable[str | float] | None = None,
    layer: str | None = None,
    long: Sequence[str] | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read an expression matrix as float64, samples x features, with text ids on both axes.

    `path` is delimited text (compressed or not), GCT, a GEO series matrix, .xlsx, Parquet, .h5ad,
    .npy or a 10x folder; or a folder or list of files with one for each sample. Features are the
    file's rows unless `samples_in_rows`; .h5ad and 10x files fix their own orientation.

    The layout is worked out, and these overrule it:

    - `header`: the header's line, from 1, or False for none.
    - `id_column`: the name or number of the column of ids, or False for none.
    - `measure`: one of the several that each sample has, such as "TPM".
    - `only`, `exclude`: samples' names or glob patterns, as written or as read.
    - `na_values`: further values that mean missing, such as `[0]`.
    - `decimal` ("." or ","), a workbook's `worksheet`, and an .h5ad file's `layer`.

    If the file has symbols beside its ids, `attrs["symbols"]` maps the one to the other.
    A `Notice` says what was set aside. A broken or ambiguous file raises `ValueError`.
    """
    return load_matrix(
        path,
        samples_in_rows=samples_in_rows,
        decimal=decimal,
        worksheet=worksheet,
        header=header,
        id_column=id_column,
        measure=measure,
        only=only,
        exclude=exclude,
        na_values=na_values,
        layer=layer,
        long=long,
        encoding=encoding,
    ).table


class Loaded(NamedTuple):
    table: pd.DataFrame
    has_sample_ids: bool
    has_feature_ids: bool
    left_out: list[str]


def load_matrix(
    path: StrPath | Iterable[StrPath],
    in_sheet: Callable[[list[str]], Sequence[bool]] | None = None,
    **reading: Any,
) -> Loaded:
    """`read_matrix`, and what the table alone does not show."""
    choices = Choices(**reading)
    choices.refuse(["long", "encoding"], "any file yet")
    if isinstance(path, str | os.PathLike):
        matrix = _read(existing(path), choices)
    else:
        if not (files := list(map(existing, path))):
            raise ValueError("the list of files is empty")
        for file in files:
            _check_applicable(file, choices)
        matrix = join_files([one for file in files for one in _files_in(file)], choices)
    return Loaded(_labelled(matrix), matrix.samples is not None, matrix.features is not None, [])


def existing(path: StrPath) -> Path:
    path = Path(path).expanduser()
    if not path.exists():
        raise FileNotFoundError(f"{path}: there is no such file")
    return path


def _files_in(path: Path) -> list[Path]:
    with naming(path):
        return sample_files(path) if path.is_dir() else [path]


def _check_applicable(path: Path, choices: Choices) -> None:
    with naming(path):
        if path.suffix.lower() not in workbooks.SUFFIXES:
            choices.refuse(["worksheet"], "it, since it is not an .xlsx file")
        if path.suffix.lower() != ".h5ad":
            choices.refuse(["layer"], "it, since it is not an .h5ad file")


def _read(path: Path, choices: Choices) -> Matrix:
    _check_applicable(path, choices)
    suffix = path.suffix.lower()
    if path.is_dir() and not is_tenx(path):
        return join_files(_files_in(path), choices)
    with naming(path):
        if not is_tenx(path) and suffix not in (".h5ad", ".npy"):
            return _read_table(path, choices)
        choices.refuse(TABLE_ARGUMENTS, "a file that stores an array")
        if suffix == ".h5ad":
            return _picked(read_h5ad(path, choices.layer), choices)
        matrix = read_npy(path, choices.samples_in_rows) if suffix == ".npy" else read_tenx(path)
        return _picked(matrix, choices)


def _read_table(path: Path, choices: Choices) -> Matrix:
    matrix, notes, exporter, is_one_sample = read_table(path, choices)
    if is_one_sample and exporter:
        if choices.measure is None:
            raise ValueError(
                f"it is one sample from {exporter.name}, and its columns are that sample's "
                "measures. Give the folder that holds every sample's file, or a list of the "
                f"files. To read this one alone, choose a measure with {argument('measure')}"
            )
        matrix = matrix._replace(samples=texts(sample_names([path])))
    for note in notes:
        notice(note)
    return matrix


def _with_ids(matrix: Matrix) -> Matrix:
    values, samples, features, symbols = matrix
    if samples is None:
        samples = texts(numbered("sample", values.shape[0]))
    if features is None:
        features = texts(numbered("feature", values.shape[1]))
    return Matrix(values, samples, features, symbols)


def _picked(matrix: Matrix, choices: Choices) -> Matrix:
    has_feature_ids = matrix.features is not None
    matrix, picks = _with_ids(matrix), Picks(choices)
    choices.blank_missing_numbers(matrix.values)
    samples = picks.samples(np.ones(len(matrix.samples), dtype=bool), matrix.samples)
    features = picks.features(np.ones(len(matrix.features), dtype=bool), matrix.features)
    picks.check_all_matched()
    for noun, ids, kept in zip(
        ("sample", "feature"), matrix[1:], (samples, features), strict=False
    ):
        if left := ids.filter(~kept).to_pylist():
            notice(f"set aside {counted(len(left), noun)} as asked: {listed(left)}")
    picked = matrix.keeping(samples, features)
    return picked if has_feature_ids or not features.all() else picked._replace(features=None)


def _labelled(matrix: Matrix) -> pd.DataFrame:
    values, samples, features, symbols = _with_ids(matrix)
    tell_about_ids(samples, features)
    index = pd.Index(np.asarray(samples), name="sample")
    columns = pd.Index(np.asarray(features), name="feature")
    table = pd.DataFrame(values, index=index, columns=columns, copy=False)
    if symbols is not None and (named := ~are_missing(symbols)).any():
        ids = np.asarray(columns)[named]
        table.attrs["symbols"] = Symbols(zip(ids, np.asarray(symbols)[named], strict=True))
    return table
