"""Labelled tables as text that R, pandas and spreadsheets all read alike, or as Parquet."""

import gzip
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pyfuthark.errors import notice
from pyfuthark.io.cells.parquet import PARQUET_SUFFIXES
from pyfuthark.io.matrix import in_parallel
from pyfuthark.support.files import StrPath, written_whole
from pyfuthark.support.spreadsheets import as_text, looks_like_formula
from pyfuthark.support.wording import counted, listed

_UNWRITTEN_SUFFIXES = (".xlsx", ".xls", ".h5ad", ".npy", ".zarr", ".gct", ".bz2", ".xz", ".zip")
_CELLS_IN_A_BLOCK = 2**17
# Every text that `looks_like_formula` has one of these near its start, and few ids do.
_MAYBE_FORMULA = r"^[^!-~]*[-=+@\t\r]"


def check_table_name(path: StrPath) -> None:
    """Refuse a name that promises a format which `write_table` does not write."""
    name = Path(path).name.lower()
    packed_parquet = tuple(f"{suffix}.gz" for suffix in PARQUET_SUFFIXES)
    if name.removesuffix(".gz").endswith(_UNWRITTEN_SUFFIXES) or name.endswith(packed_parquet):
        raise ValueError(
            f"cannot write {path}: end its name in .tsv or .csv, with or without .gz, or .parquet"
        )


def write_table(path: StrPath, table: pd.DataFrame, noun: str, keep_ids: bool = False) -> None:
    """Write the table, whole or not at all, with its index as a first column called `noun`.

    The name gives the format: Parquet, CSV or else TSV, and gzip if it ends in .gz. Numbers keep
    every digit, and a missing one is NA. In text, unless `keep_ids`, an apostrophe goes before
    any label that a spreadsheet would run.
    """
    check_table_name(path)
    name = Path(path).name.lower()
    with written_whole(path) as draft:
        if name.endswith(PARQUET_SUFFIXES):
            _write_parquet(draft, table, noun)
            return
        separator = "," if name.removesuffix(".gz").endswith(".csv") else "\t"
        with draft.open("wb") as file:
            file.writelines(_blocks(table, noun, separator, keep_ids, name.endswith(".gz")))


def _write_parquet(path: Path, table: pd.DataFrame, noun: str) -> None:
    from pyarrow import parquet

    names = [noun, *map(str, table.columns)]
    if len(set(names)) < len(names):
        repeated = pd.Index(names)[pd.Index(names).duplicated()].unique()
        raise ValueError(
            f"Parquet needs a different name for each column, but these repeat: {listed(repeated)}"
        )
    labelled = table.copy(deep=False)
    labelled.columns = pd.Index(names[1:])
    labelled.index = pd.Index(table.index.astype(str), name=noun)
    columns = pa.Table.from_pandas(labelled).select(names)
    parquet.write_table(columns, path, use_dictionary=False)


def _blocks(
    table: pd.DataFrame, noun: str, separator: str, keep_ids: bool, packed: bool
) -> Iterator[bytes | pa.Buffer]:
    def labels(texts: "pd.Index[str] | pd.Series[str]", what: str) -> pa.Array:
        strings = texts.astype(str).to_numpy(object)
        cells = pa.array(strings, pa.string(), mask=np.asarray(texts.isna())).fill_null("")
        return _quoted(cells if keep_ids else _guarded(cells, what), separator)

    # Neighbouring columns of one type of number are formatted together, however many they are.
    parts, start = [labels(table.index, f"{noun} id")], 0
    for dtype, run in groupby(table.dtypes):
        columns = table.iloc[:, start : (start := start + len(list(run)))]
        if isinstance(dtype, np.dtype) and dtype.kind in "fiu":
            parts.append(columns.to_numpy())
        else:
            parts += [labels(column, "label") for _, column in columns.items()]

    def pack(text: bytes | pa.Buffer) -> bytes | pa.Buffer:
        # A member for each block, which gzip allows. Digits gain little from a higher level.
        return gzip.compress(text, compresslevel=1, mtime=0) if packed else text

    def block(first: int) -> bytes | pa.Buffer:
        cells = [_cells(part[first : first + step], separator) for part in parts]
        lines = pc.binary_join_element_wise(*cells, separator)
        lines = pc.binary_join_element_wise(lines, "", "\n")
        return pack(lines.buffers()[2][: pc.sum(pc.binary_length(lines)).as_py()])

    names = labels(table.columns, "column name").to_pylist()
    yield pack((separator.join([noun, *names]) + "\n").encode())
    step = max(1, _CELLS_IN_A_BLOCK // (1 + len(names)))
    yield from in_parallel(block, range(0, len(table), step))


def _cells(part: pa.Array, separator: str) -> pa.Array:
    """Each row's text: a label as it is, or numbers in their shortest exact digits."""
    if not isinstance(part, np.ndarray):
        return part
    digits = pa.array(part.ravel(), from_pandas=True).cast(pa.string())
    if digits.null_count:
        digits = digits.fill_null("NA")
    rows = np.arange(0, part.size + 1, part.shape[1], dtype=np.int32)
    return pc.binary_join(pa.ListArray.from_arrays(rows, digits), separator)


def _guarded(cells: pa.Array, noun: str) -> pa.Array:
    maybe = pc.match_substring_regex(cells, _MAYBE_FORMULA)
    suspects = cells.filter(maybe).to_pylist()
    if not (formulas := list(filter(looks_like_formula, suspects))):
        return cells
    notice(
        f"put an apostrophe before {counted(len(formulas), noun)} that a spreadsheet "
        f"would run as a formula (--keep-ids leaves them as they are): {listed(formulas)}"
    )
    return pc.replace_with_mask(cells, maybe, pa.array(map(as_text, suspects), cells.type))


def _quoted(cells: pa.Array, separator: str) -> pa.Array:
    needs_quotes = pc.match_substring_regex(cells, f'["\r\n{separator}]')
    if not needs_quotes.true_count:
        return cells
    inner = pc.replace_substring(cells, '"', '""')
    return pc.if_else(needs_quotes, pc.binary_join_element_wise('"', inner, '"', ""), cells)
