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
from pyfuthark.io.arrays import read_h5ad, read_npy, read_tenx, tenx_matrices
from pyfuthark.io.cells import WORKBOOK_SUFFIXES
from pyfuthark.io.cells.numbers import are_missing
from pyfuthark.io.cells.parquet import PARQUET_SUFFIXES
from pyfuthark.io.choices import Choices, InSheet, argument
from pyfuthark.io.failures import naming
from pyfuthark.io.joining import join_files, sample_names
from pyfuthark.io.layout.axes import Matrix, settle
from pyfuthark.io.matrix import numbered
from pyfuthark.io.tables import find_layout, read_long, read_table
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


class _Symbols(dict[str, str]):
    """Each feature's symbol, by id. pandas would deep-copy a plain dict at every operation."""

    def __deepcopy__(self, _memo: object) -> "_Symbols":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)  # a pickled table opens without pyfuthark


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
    paths = [existing(path)] if isinstance(path, str | os.PathLike) else list(map(existing, path))
    if not paths:
        raise ValueError("the list of files is empty")
    for each in paths:
        with naming(each):
            _check_applicable(each, choices)
    if isinstance(path, str | os.PathLike) and (not paths[0].is_dir() or tenx_matrices(paths[0])):
        with naming(paths[0]):
            matrix = _read(paths[0], choices)
    else:
        matrix = join_files(paths, choices)
    # Once some are left out, the others' numbers are ids like any other.
    samples, features = (not axis.is_numbered or bool(axis.left_out) for axis in matrix[1:3])
    return Loaded(_labelled(matrix), samples, features, matrix.samples.left_out)


def existing(path: StrPath) -> Path:
    path = Path(path).expanduser()
    if not path.exists():
        raise FileNotFoundError(f"{path}: there is no such file")
    return path


def _check_applicable(path: Path, choices: Choices) -> None:
    suffix = path.suffix.lower()
    is_array = suffix in (".h5ad", ".npy") or bool(tenx_matrices(path))
    for names, is_idle, kind in (
        (["worksheet"], suffix not in WORKBOOK_SUFFIXES, "not an .xlsx or .xls file"),
        (["layer"], suffix != ".h5ad", "not an .h5ad file"),
        (["header"], suffix in PARQUET_SUFFIXES, "Parquet, which names its columns"),
        (["encoding"], is_array or suffix in WORKBOOK_SUFFIXES + PARQUET_SUFFIXES, "not text"),
        (["header", "id_column", "measure", "long"], is_array, "an array"),
    ):
        choices.refuse(names if is_idle else [], f"it, since it is {kind}")


def _read(path: Path, choices: Choices) -> Matrix:
    if path.suffix.lower() == ".h5ad":
        matrix = read_h5ad(path, choices.layer)
    elif path.suffix.lower() == ".npy":
        matrix = read_npy(path, choices.samples_in_rows)
    elif files := tenx_matrices(path):
        matrix = read_tenx(files)
    elif (layout := find_layout(path, choices)).choices.long:
        matrix = read_long(layout)
    elif not (layout.is_one_sample and layout.exporter):
        return read_table(layout)
    elif choices.measure is None:
        raise ValueError(
            f"it is one sample from {layout.exporter}, and its columns are that sample's "
            "measures. Give the folder that holds every sample's file, or a list of the files. "
            f"To read this one alone, choose a measure with {argument('measure')}"
        )
    else:
        layout.names[layout.kept[0]] = sample_names([path])[0]
        return read_table(layout)
    choices.blank_missing_numbers(matrix.values)
    settle(matrix.samples, matrix.features, choices)
    return matrix


def _labelled(matrix: Matrix) -> pd.DataFrame:
    index, columns = _index("sample", matrix.samples.ids), _index("feature", matrix.features.ids)
    table = pd.DataFrame(matrix.kept_values(), index=index, columns=columns, copy=False)
    if matrix.symbols is not None:
        symbols = matrix.symbols.filter(matrix.features.kept)
        if (named := ~are_missing(symbols)).any():
            pairs = zip(columns[named], np.asarray(symbols)[named], strict=True)
            table.attrs["symbols"] = _Symbols(pairs)
    return table


def _index(noun: str, ids: pa.Array) -> "pd.Index[str]":
    """Ids are kept as they are, but some deserve a look."""
    index: pd.Index[str] = pd.Index(np.asarray(ids), name=noun)
    if blank := pc.equal(ids, "").true_count:
        notice(f"kept {counted(blank, noun)} with a blank id")
    if not index.is_unique and (repeated := sorted({*index[index.duplicated()]} - {""})):
        remedy = f". If the table is in long form, give {argument('long', 'S F V')}"
        notice(
            f"kept every copy of {counted(len(repeated), f'duplicate {noun} id')}: "
            f"{listed(repeated)}{remedy if 2 * index.nunique() < len(ids) else ''}"
        )
    dates = ids.filter(pc.match_substring_regex(ids, f"(?i)^({_DATE})$")).to_pylist()
    if noun == "feature" and 0 < len(dates) < len(ids):
        notice(
            f"kept {counted(len(dates), 'feature id')} that a spreadsheet seems to have turned "
            f"from a gene name into a date: {listed(dates)}"
        )
    return index
