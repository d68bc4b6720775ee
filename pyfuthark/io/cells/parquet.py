"""Parquet files, whose columns come with their names and types."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pyfuthark.io.cells.grid import Columns, Grid, tidy, tidy_all
from pyfuthark.io.cells.numbers import PLAIN, NumberFormat, convert
from pyfuthark.io.failures import check_shape, check_text, parsing
from pyfuthark.io.matrix import Positions, texts
from pyfuthark.support.limits import check_unpacked

PARQUET_SUFFIXES = (".parquet", ".pq")

_KIND = "a Parquet file"


@dataclass(frozen=True)
class ParquetGrid(Grid):
    """Its source is an Arrow table. Line 1 has the names, as in the same table as text."""

    names: list[str] = field(default_factory=list)

    def written(self) -> pa.Array:
        lines = texts(["\t".join(self.names)] * (1 in self.lines[:1]))
        if not len(rows := self.lines[self.lines > 1]):
            return lines
        cells = [_strings(column) for column in self.source.take(rows - 2).columns]
        cells = [each if at in self.numeric else tidy_all(each) for at, each in enumerate(cells)]
        return pa.concat_arrays([lines, pc.binary_join_element_wise(*cells, texts(["\t"])[0])])

    def read(
        self, width: int, numbers: Any, strings: Any, style: NumberFormat = PLAIN, order: Any = "F"
    ) -> Columns:
        table = self.source if len(self) == len(self.source) else self.source.take(self.lines - 2)
        values = np.empty((len(self), len(numbers)), order=order)
        faults = np.zeros(values.shape, dtype=bool)
        for at, column in enumerate(map(int, numbers)):
            if column in self.numeric:
                values[:, at] = table[column].to_numpy()
            else:
                values[:, at], faults[:, at] = convert(_strings(table[column]), style)
        labels = {column: tidy_all(_strings(table[column])) for column in strings}
        return Columns(values, faults if faults.any() else None, labels)

    def _sizes(self) -> Positions:
        return np.full(len(self), len(self.names))


def read_parquet(path: Path) -> ParquetGrid:
    """An index that pandas stored comes first."""
    table = _read_table(path)
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    names = table.column_names
    table = table.select(sorted(range(len(names)), key=lambda at: names[at] not in index))
    names = ["" if name.startswith("__index_level_") else name for name in table.column_names]
    # pandas stores evenly spaced whole numbers as a range, and not as a column.
    for span in (each for each in index if isinstance(each, dict) and each["name"]):
        ids = range(span["start"], span["stop"], span["step"])
        if len(ids) == len(table):
            table, names = table.add_column(0, "", pa.array(ids)), [str(span["name"]), *names]
    kinds = enumerate(table.schema.types)
    numeric = frozenset(at for at, k in kinds if pa.types.is_floating(k) or pa.types.is_integer(k))
    lines = np.arange(len(table) + 1) + 1
    return ParquetGrid(table, lines, numeric=numeric, names=list(map(tidy, names)))


def _read_table(path: Path) -> pa.Table:
    """Runs and repeated texts take no room in the file, so they are counted before they unpack."""
    from pyarrow import parquet

    with parsing(_KIND):
        facts = parquet.read_metadata(path)
    check_text(lines=facts.num_rows, columns=facts.num_columns)
    check_shape(facts.num_rows, facts.num_columns)
    groups = list(map(facts.row_group, range(facts.num_row_groups)))
    leaves = list(map(facts.schema.column, range(facts.num_columns)))
    size = sum(group.total_byte_size for group in groups)
    for at, leaf in enumerate(leaves):
        is_list = leaf.max_repetition_level > 0
        count = sum(group.column(at).num_values for group in groups) if is_list else facts.num_rows
        size += count * max(8, leaf.length)
    check_unpacked(size, stored := path.stat().st_size)
    worded = [leaf.path for leaf in leaves if leaf.physical_type == "BYTE_ARRAY"]
    with parsing(_KIND):
        file = parquet.ParquetFile(path, metadata=facts, read_dictionary=worded, pre_buffer=False)
        with file:
            table = file.read(use_threads=pa.cpu_count() > 1)
    for column in (each for each in table.columns if pa.types.is_dictionary(each.type)):
        for chunk in column.chunks:
            if not pa.types.is_primitive(chunk.dictionary.type):
                lengths = pc.binary_length(chunk.dictionary).take(chunk.indices)
                size += pc.sum(lengths, min_count=0).as_py()
    check_unpacked(size, stored)
    return table


def _strings(column: pa.ChunkedArray) -> pa.Array:
    """Text for each cell. A number that is not there is NA, so that its column stays a sample."""
    try:
        cells = column.cast(pa.large_string()).combine_chunks()
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):  # lists, records and raw bytes
        return texts(["(not text)"] * len(column))
    return cells.fill_null("NA" if pa.types.is_floating(column.type) else "")
