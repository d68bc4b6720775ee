"""`read_matrix`: any supported file as a table of samples by features."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pyfuthark.errors import notice
from pyfuthark.io.arrays import read_h5ad, read_npy
from pyfuthark.io.cells import WORKBOOK_SUFFIXES
from pyfuthark.io.cells.numbers import are_missing
from pyfuthark.io.cells.parquet import PARQUET_SUFFIXES
from pyfuthark.io.choices import TABLE_ARGUMENTS, Choices, InSheet, argument
from pyfuthark.io.failures import naming
from pyfuthark.io.joining import join_files, sample_files, sample_names
from pyfuthark.io.layout.axes import Axis, settle
from pyfuthark.io.matrix import Matrix, Symbols, numbered, texts
from pyfuthark.io.tables import find_layout, read_long, read_table
from pyfuthark.io.tenx import is_tenx, read_tenx
from pyfuthark.support.files import StrPath
from pyfuthark.support.wording import counted, listed

__all__ = ["existing", "load_matrix", "numbered", "read_matrix"]

_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|sept|oct|nov|dec|mrz|mär|okt|dez)"
_DATE = (
    rf"\d\d?[-./ ] ?{_MONTH}([-./ ]\d\d(\d\d)?)?|{_MONTH}[- ]\d\d|"
    r"\d{4}-\d\d-\d\d( 00:00:00)?|\d\d?[./]\d\d?[./]\d{4}"
)


class Loaded(NamedTuple):
    table: pd.DataFrame
    has_sample_ids: bool  # or else they are numbered
    has_feature_ids: bool
    left_out: list[str]  # the samples that `only` and `exclude` dropped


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

    `path` is delimited text (compressed or not), GCT, a GEO series matrix, a workbook, Parquet,
    .h5ad, .npy or a 10x folder; or a folder or list of files with one for each sample.

    The layout is worked out, and these overrule it:

    - `samples_in_rows`: whether each row of the file is a sample, or else each column.
    - `long`: the sample, feature and value columns of a table with a row for each value.
    - `header`: the header's line, from 1, or False for none.
    - `id_column`: the name or number of the column of ids, or False for none.
    - `measure`: one of the several that each sample has, such as "TPM".
    - `only`, `exclude`: samples' names or glob patterns, as written or as read.
    - `na_values`: further values that mean missing, such as `[0]`.
    - `decimal` ("." or ","), a text's `encoding`, a workbook's `worksheet`, an .h5ad `layer`.

    If the file has symbols beside its ids, `attrs["symbols"]` maps the one to the other.
    A `Notice` says what was set aside. A broken or ambiguous file raises `ValueError`.
    """
    return load_matrix(**locals()).table


def load_matrix(
    path: StrPath | Iterable[StrPath], in_sheet: InSheet | None = None, **reading: Any
) -> Loaded:
    """`read_matrix`, with the help of a sample sheet, and with what the table does not show."""
    choices = Choices(**reading, in_sheet=in_sheet)
    is_one = isinstance(path, str | os.PathLike)
    paths = [existing(path)] if isinstance(path, str | os.PathLike) else list(map(existing, path))
    if not paths:
        raise ValueError("the list of files is empty")
    for each in paths:
        with naming(each):
            _check_applicable(each.suffix.lower(), choices)
    if is_one and (not paths[0].is_dir() or is_tenx(paths[0])):
        with naming(paths[0]):
            matrix = _read(paths[0], choices)
    else:
        matrix = join_files([file for each in paths for file in sample_files(each)], choices)
    has_samples, has_features = matrix.samples is not None, matrix.features is not None
    return Loaded(_labelled(matrix), has_samples, has_features, list(matrix.left_out))


def existing(path: StrPath) -> Path:
    path = Path(path).expanduser()
    if not path.exists():
        raise FileNotFoundError(f"{path}: there is no such file")
    return path


def _check_applicable(suffix: str, choices: Choices) -> None:
    if suffix not in WORKBOOK_SUFFIXES:
        choices.refuse(["worksheet"], "it, since it is not an .xlsx or .xls file")
    if suffix != ".h5ad":
        choices.refuse(["layer"], "it, since it is not an .h5ad file")
    if suffix in PARQUET_SUFFIXES:
        choices.refuse(["header"], "Parquet, which names its columns")
    if suffix in WORKBOOK_SUFFIXES + PARQUET_SUFFIXES:
        choices.refuse(["encoding"], "it, since it is not a text file")


def _read(path: Path, choices: Choices) -> Matrix:
    suffix = path.suffix.lower()
    if is_tenx(path) or suffix in (".h5ad", ".npy"):
        choices.refuse(TABLE_ARGUMENTS, "a file that stores an array")
        if suffix == ".h5ad":
            matrix = read_h5ad(path, choices.layer)
        else:
            matrix = (
                read_npy(path, choices.samples_in_rows) if suffix == ".npy" else read_tenx(path)
            )
        choices.blank_missing_numbers(matrix.values)
        return _picked(matrix, choices)
    layout = find_layout(path, choices)
    if layout.choices.long:
        return _picked(read_long(layout), choices)
    is_one_sample = layout.is_one_sample and layout.exporter
    if is_one_sample and choices.measure is None:
        raise ValueError(
            f"it is one sample from {layout.exporter}, and its columns are that sample's "
            "measures. Give the folder that holds every sample's file, or a list of the files. "
            f"To read this one alone, choose a measure with {argument('measure')}"
        )
    whole, samples, features = read_table(layout)
    del layout  # with the file's text, before the matrix may be copied
    matrix = whole.keeping(samples, features)
    return matrix._replace(samples=texts(sample_names([path]))) if is_one_sample else matrix


def _ids(matrix: Matrix) -> list[pa.Array]:
    axes = zip(("sample", "feature"), matrix.values.shape, matrix[1:3], strict=True)
    return [texts(numbered(noun, count)) if ids is None else ids for noun, count, ids in axes]


def _picked(matrix: Matrix, choices: Choices) -> Matrix:
    samples, features = map(Axis, ("sample", "feature"), _ids(matrix))
    settle(samples, features, choices)
    samples.tell()
    features.tell()
    # Once some are dropped, the others' numbers are ids like any other.
    ids = [
        axis.names if axis.aside else own
        for axis, own in zip((samples, features), matrix[1:3], strict=True)
    ]
    matrix = matrix._replace(samples=ids[0], features=ids[1], left_out=samples.left_out)
    return matrix.keeping(samples.kept, features.kept)


def _labelled(matrix: Matrix) -> pd.DataFrame:
    samples, features = _ids(matrix)
    _tell_about_ids(samples, features)
    index = pd.Index(np.asarray(samples), name="sample")
    columns = pd.Index(np.asarray(features), name="feature")
    table = pd.DataFrame(matrix.values, index=index, columns=columns, copy=False)
    if matrix.symbols is not None and (named := ~are_missing(matrix.symbols)).any():
        ids = np.asarray(columns)[named]
        table.attrs["symbols"] = Symbols(zip(ids, np.asarray(matrix.symbols)[named], strict=True))
    return table


def _tell_about_ids(samples: pa.Array, features: pa.Array) -> None:
    """They are kept as they are, but some deserve a look."""
    for noun, ids in (("sample", samples), ("feature", features)):
        if blank := pc.equal(ids, "").true_count:
            notice(f"kept {counted(blank, noun)} with a blank id")
        names, counts = ids.value_counts().flatten()
        is_repeated = pc.and_(pc.greater(counts, 1), pc.not_equal(names, ""))
        if repeated := names.filter(is_repeated).to_pylist():
            remedy = f". If the table is in long form, give {argument('long', 'S F V')}"
            notice(
                f"kept every copy of {counted(len(repeated), f'duplicate {noun} id')}: "
                f"{listed(repeated)}{remedy if 2 * len(names) < len(ids) else ''}"
            )
    dates = features.filter(pc.match_substring_regex(features, f"(?i)^({_DATE})$")).to_pylist()
    if dates and len(dates) < len(features):
        notice(
            f"kept {counted(len(dates), 'feature id')} that a spreadsheet seems to have turned "
            f"from a gene name into a date: {listed(dates)}"
        )
