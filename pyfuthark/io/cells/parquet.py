"""Parquet files, whose columns come with their names and types."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from pyfuthark.io.cells.numbers import NumberFormat, convert
from pyfuthark.io.cells.row import Row, tidy, tidy_all
from pyfuthark.io.cells.rows import Columns, Order
from pyfuthark.io.failures import parsing
from pyfuthark.io.limits import check_shape
from pyfuthark.io.matrix import Positions, texts

SUFFIXES = (".parquet", ".pq")

_KIND = "a Parquet file"


@dataclass(frozen=True)
class ParquetRows:
    """A `Body` whose lines are counted as in the same table as text, with its header."""

    table: pa.Table
    lines: Positions
    separator: None = None

    def __len__(self) -> int:
        return len(self.lines)

    def __iter__(self) -> Iterator[Row]:
        rows = zip(*(_strings(column).to_pylist() for column in self.table.columns), strict=True)
        return map(Row.of, self.lines.tolist(), rows)

    def part(self, which: Any) -> "ParquetRows":
        positions = np.arange(len(self))[which]
        return replace(self, table=self.table.take(positions), lines=self.lines[positions])

    def with_marked_numbers(self) -> "ParquetRows":
        return self

    def holds_text(self, column: int) -> bool:
        kind = self.table.field(column).type
        return not (pa.types.is_floating(kind) or pa.types.is_integer(kind))

    def read(
        self,
        width: int,
        numbers: Sequence[int],
        strings: Sequence[int],
        style: NumberFormat,
        order: Order = "F",
    ) -> Columns:
        values = np.empty((len(self), len(numbers)), order=order)
        faults = np.zeros(values.shape, dtype=bool)
        for at, column in enumerate(numbers):
            if self.holds_text(column):
                values[:, at], faults[:, at] = convert(_strings(self.table[column]), style)
            else:
                values[:, at] = self.table[column].to_numpy()
        cells = [tidy_all(_strings(self.table.column(index))) for index in strings]
        return Columns(values, faults if faults.any() else None, cells)


def read_parquet(path: Path) -> tuple[list[str], ParquetRows]:
    """The columns' names and the rows. An index that pandas stored comes first."""
    from pyarrow import parquet

    with parsing(_KIND):
        file = parquet.ParquetFile(path, pre_buffer=False)
    with file:
        check_shape(file.metadata.num_rows, file.metadata.num_columns)
        with parsing(_KIND):
            table = file.read(use_threads=pa.cpu_count() > 1)
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    names = table.column_names
    table = table.select(sorted(range(len(names)), key=lambda at: names[at] not in index))
    names = ["" if name.startswith("__index_level_") else name for name in table.column_names]
    # pandas stores evenly spaced whole numbers as a range, and not as a column.
    for span in (each for each in index if isinstance(each, dict) and each["name"]):
        ids = np.arange(span["start"], span["stop"], span["step"])
        if len(ids) == len(table):
            table, names = table.add_column(0, "", pa.array(ids)), [str(span["name"]), *names]
    return list(map(tidy, names)), ParquetRows(table, np.arange(len(table)) + 2)


def _strings(column: pa.ChunkedArray) -> pa.Array:
    """Text for each cell. A number that is not there is NA, so that its column stays a sample."""
    try:
        cells = column.cast(pa.large_string()).combine_chunks()
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):  # lists, records and raw bytes
        return texts(np.full(len(column), str(column.type)))
    return cells.fill_null("NA" if pa.types.is_floating(column.type) else "")
