"""A sample sheet as columns of text, whether it came as a path or as a table."""

import os
import warnings
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import takewhile, zip_longest
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pyfuthark.io.cells import Grid, read_grids
from pyfuthark.io.failures import naming, parsing
from pyfuthark.io.reading import existing
from pyfuthark.support.extras import require

_GEO_FIELDS = ("geo_accession", "title", "source_name", "source_name_ch2", "label", "label_ch2")
_MOST_PADDING = 1_000_000


class Sheet(NamedTuple):
    """A file's rows or a worksheet's, any titles and the header among them; or a table's."""

    columns: list[Sequence[str]]
    widths: Sequence[int]  # of each row, before it was padded
    lines: Sequence[int]
    origin: str = "the sample sheet"
    separator: str | None = None
    table: pd.DataFrame | None = None  # whose index is the first column, and names the first row

    def row(self, at: int) -> list[str]:
        return [column[at] for column in self.columns[: self.widths[at]]]


def read_sheets(samples: object, encoding: str | None = None) -> list[Sheet]:
    """The one sheet in a table or a file, or each worksheet of a workbook."""
    if not isinstance(samples, str | os.PathLike):
        return [] if samples is None else [_of_table(_as_frame(samples))]
    path = existing(samples)
    with naming(path):
        if path.suffix.lower() == ".h5ad":
            anndata = require("anndata", "formats")
            with parsing("an .h5ad file"), warnings.catch_warnings(action="ignore"):  # of its age
                sheets = [_of_table(anndata.read_h5ad(path, backed="r").obs)]
        else:
            sheets = list(map(_of_grid, read_grids(path, encoding=encoding).values()))
    return [sheet._replace(origin=str(path)) for sheet in sheets]


def texts_of(cells: "pd.Series[Any] | pd.Index[Any]") -> list[str]:
    values = (cells if cells.dtype == object else cells.astype(str)).to_numpy(object)
    return [str(value).strip() for value in np.where(cells.isna(), "", values)]


def _of_grid(grid: Grid) -> Sheet:
    if grid[0].cells()[0].lower().startswith("!series_"):
        return _of_table(_geo_samples(grid))
    rows, lines = grid.cells(), list(grid.lines)
    widths = list(map(len, rows))
    if max(widths) * len(rows) > max(_MOST_PADDING, 10 * sum(widths)):
        line = lines[widths.index(max(widths))]
        raise ValueError(f"line {line} has {max(widths):,} cells, far more than the other lines")
    return Sheet(list(zip_longest(*rows, fillvalue="")), widths, lines, separator=grid.separator)


def _of_table(table: pd.DataFrame) -> Sheet:
    if table.index.nlevels > 1:
        table = table.reset_index(allow_duplicates=True)
    named: list[tuple[object, Any]] = [(table.index.name or "", table.index), *table.items()]
    columns: list[Sequence[str]] = [[str(name).strip(), *texts_of(cells)] for name, cells in named]
    n_rows = 1 + len(table)
    return Sheet(columns, [len(columns)] * n_rows, range(n_rows), table=table)


def _as_frame(samples: object) -> pd.DataFrame:
    if isinstance(samples, pd.Series):
        return samples.to_frame("group" if samples.name is None else samples.name)
    if isinstance(samples, pd.DataFrame | Mapping):
        return pd.DataFrame(samples)
    import narwhals

    table: Any = narwhals.from_native(samples, eager_only=True, pass_through=True)
    if not isinstance(table, narwhals.DataFrame):
        raise TypeError(
            "samples must be a table with a row for each sample, or the path of one, "
            f"not {type(samples).__name__}"
        )
    return pd.DataFrame(table.to_pandas())


def _geo_samples(grid: Grid) -> pd.DataFrame:
    """A series matrix's titles, sources and characteristics of its samples."""
    columns: dict[str, dict[int, str]] = defaultdict(dict)
    rows = (grid[at].cells() for at in range(len(grid)))
    for field, *cells in takewhile(lambda row: row[0].startswith(("!", "#")), rows):
        field = field.lower().removeprefix("!sample_").removesuffix("_ch1")
        for sample, cell in enumerate(cells):
            # "tissue: blood". One line can hold different characteristics for different samples.
            name, colon, value = cell.partition(":")
            if field in ("characteristics", "characteristics_ch2") and colon:
                columns[name + field.removeprefix("characteristics")][sample] = value
            elif field in _GEO_FIELDS:
                columns[field][sample] = cell
    if "label_ch2" not in columns:
        columns.pop("label", None)  # the dye, which matters only where two can be swapped
    return pd.DataFrame(columns)
