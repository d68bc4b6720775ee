"""From a table's rows to its matrix, saying what was set aside on the way."""

from concurrent.futures import ThreadPoolExecutor
from itertools import compress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from pyfuthark.errors import notice
from pyfuthark.matrices.declared import declared_layout
from pyfuthark.matrices.header import sampled
from pyfuthark.matrices.layout import Layout, infer_layout
from pyfuthark.matrices.limits import check_shape
from pyfuthark.matrices.matrix import Floats, Matrix
from pyfuthark.matrices.names import annotations_among_features, annotations_among_samples
from pyfuthark.matrices.numbers import (
    DECIMAL_REMEDY,
    NumberFormat,
    convert,
    find_format,
    is_number,
)
from pyfuthark.matrices.rows import Row, Table, spread
from pyfuthark.wording import counted, listed, quoted

_CELLS_IN_A_BLOCK = 2**17
_SAMPLED_COLUMNS = 2000
_FEWEST_ADDENDS = 4


def table_matrix(table: Table, samples_in_rows: bool, decimal: str | None) -> Matrix:
    declared = declared_layout(table.rows)
    layout = declared or infer_layout(table.rows, samples_in_rows)
    layout, summaries = _without_annotation_rows(layout, samples_in_rows)
    if not layout.value_columns:
        raise ValueError("none of its columns holds data: all are ids, text or annotation")
    if not layout.body:
        raise ValueError(f"its only rows are summaries or annotation, such as {summaries[0]}")
    check_shape(len(layout.body), len(layout.value_columns))
    if decimal:
        style = NumberFormat(decimal, grouped=True)
    else:
        style = find_format(_sampled_cells(layout), table.separator)
    values, unreadable = _parse(layout, style)

    kept = _holds_data(layout, values, unreadable)
    if not kept.all():
        layout = layout._replace(value_columns=list(compress(layout.value_columns, kept)))
        values, unreadable = values[:, kept], unreadable[:, kept]
    _check_cells(layout, unreadable)
    layout, values = _without_headings(layout, values)
    if not declared and _ends_in_total(values):
        summaries.append(layout.body[-1])
        layout, values = layout._replace(body=layout.body[:-1]), values[:-1]
    if not declared and _ends_in_total(values.T):
        layout, values = layout._replace(value_columns=layout.value_columns[:-1]), values[:, :-1]
    column_ids = _column_ids(layout)
    _tell_what_was_set_aside(layout, summaries)
    return Matrix(values, _row_ids(layout), column_ids)


def _row_ids(layout: Layout) -> list[str] | None:
    column = layout.id_column
    return None if column is None else [row.cell(column) for row in layout.body]


def _column_ids(layout: Layout) -> list[str] | None:
    if layout.names is None:
        return None
    for column in layout.value_columns:
        if not layout.names[column]:
            raise ValueError(f"column {column + 1} holds numbers but has no name in the header")
    return [layout.names[column] for column in layout.value_columns]


def _without_annotation_rows(layout: Layout, samples_in_rows: bool) -> tuple[Layout, list[Row]]:
    find = annotations_among_samples if samples_in_rows else annotations_among_features
    found = find(_row_ids(layout) or [])
    body = [row for index, row in enumerate(layout.body) if index not in found]
    return layout._replace(body=body), [layout.body[index] for index in sorted(found)]


def _sampled_cells(layout: Layout) -> list[tuple[int, str]]:
    """Cells that show how the numbers are written, even if few of them have a point or comma."""
    marked = [row for row in layout.body if _has_mark_after_id(row.text)]
    chosen = {*sampled(layout.body), *sampled(marked or layout.body)}
    rows = [(row.line, row.cells()) for row in sorted(chosen)]
    columns = spread(layout.value_columns, _SAMPLED_COLUMNS)
    return [(line, cells[column]) for line, cells in rows for column in columns]


def _has_mark_after_id(text: str) -> bool:
    start = text.find("\t")
    return text.find(".", start) > 0 or text.find(",", start) > 0


def _parse(layout: Layout, style: NumberFormat) -> tuple[Floats, NDArray[np.bool_]]:
    """The value columns as numbers, and which cells could not be read."""
    columns = np.array(layout.value_columns)
    values = np.empty((len(layout.body), len(columns)))
    unreadable = np.zeros(values.shape, dtype=bool)
    step = max(1, _CELLS_IN_A_BLOCK // layout.width)

    def parse_block(start: int) -> None:
        block = slice(start, start + step)
        lines = pa.array([row.text for row in layout.body[block]], pa.large_string())
        wanted = np.arange(len(lines))[:, None] * layout.width + columns
        cells = pc.split_pattern(lines, "\t").flatten().take(wanted.ravel())
        numbers, faults = convert(cells, style)
        values[block] = numbers.reshape(wanted.shape)
        unreadable[block] = faults.reshape(wanted.shape)

    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        list(pool.map(parse_block, range(0, len(values), step)))
    return values, unreadable


def _holds_data(layout: Layout, values: Floats, unreadable: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """False for each column that is blank but for a remark or two. A column of NA is data."""
    kept = np.ones(values.shape[1], dtype=bool)
    for index in np.flatnonzero(np.isnan(values).all(axis=0)):
        cells = [row.cell(layout.value_columns[index]) for row in layout.body]
        if unreadable[:, index].any():
            kept[index] = all(cells) or any(map(is_number, cells))
        else:
            kept[index] = any(cells)
    if not kept.any():
        raise ValueError("none of its columns holds numbers")
    return kept


def _without_headings(layout: Layout, values: Floats) -> tuple[Layout, Floats]:
    """Drop the rows that have no numbers, and a phrase or nothing for an id."""
    if layout.id_column is None:
        return layout, values
    kept = np.ones(len(values), dtype=bool)
    for index in np.flatnonzero(np.isnan(values).all(axis=1)):
        row = layout.body[index]
        label = row.cell(layout.id_column)
        kept[index] = bool(label) and not (" " in label and row.text.strip() == label)
    if kept.all():
        return layout, values
    skipped = sorted([*layout.skipped, *compress(layout.body, ~kept)])
    return layout._replace(body=list(compress(layout.body, kept)), skipped=skipped), values[kept]


def _check_cells(layout: Layout, unreadable: NDArray[np.bool_]) -> None:
    if not unreadable.any():
        return
    at_row, at_column = np.unravel_index(unreadable.argmax(), unreadable.shape)
    row, column = layout.body[at_row], layout.value_columns[at_column]
    cell = row.text.split("\t")[column].strip()
    place = f"line {row.line}, column {_column_name(layout, column)}"
    if is_number(cell):
        raise ValueError(
            f"{place}: {quoted(cell)} is not written like the other numbers. {DECIMAL_REMEDY}"
        )
    others = int(unreadable.sum()) - 1
    also = f" ({counted(others, 'more cell')} like it)" if others else ""
    raise ValueError(
        f"{place}: {quoted(cell)} is not a number{also}. Write NA for a value that is missing"
    )


def _column_name(layout: Layout, column: int) -> str:
    name = layout.names[column] if layout.names else ""
    return quoted(name) if name else str(column + 1)


def _ends_in_total(values: Floats) -> bool:
    """Whether the last row is the sum of the others, whatever language its label is in."""
    if min(values.shape) < 2 or not values[-1].all():
        return False
    with np.errstate(invalid="ignore", over="ignore"):
        if not np.allclose(values[:-1].sum(axis=0), values[-1], rtol=1e-9, atol=0):
            return False
    return int(values[:-1].any(axis=1).sum()) >= _FEWEST_ADDENDS


def _tell_what_was_set_aside(layout: Layout, summaries: list[Row]) -> None:
    if layout.skipped:
        shown = ", ".join(map(str, layout.skipped[:4]))
        more = f" and {len(layout.skipped) - 4:,} more" if len(layout.skipped) > 4 else ""
        notice(f"set aside {counted(len(layout.skipped), 'line')} with no data: {shown}{more}")
    if summaries:
        labels = listed(row.cell(layout.id_column or 0) for row in summaries)
        notice(f"set aside {counted(len(summaries), 'summary or annotation row')}: {labels}")
    used = {layout.id_column, *layout.value_columns}
    names = layout.names or [""] * layout.width
    others = [
        name or f"column {column + 1}"
        for column, name in enumerate(names)
        if column not in used and (name or any(row.cell(column) for row in sampled(layout.body)))
    ]
    if others:
        notice(f"set aside {counted(len(others), 'column')} with no data: {listed(others)}")
    if layout.names is None:
        notice(f"found no header, so the columns are numbered and {layout.body[0]} is data")
    if layout.id_column is None:
        notice("found no column of ids, so the rows are numbered and the first column is data")
