"""Which rows and columns of a table are ids, data and annotation."""

import re
from typing import NamedTuple

from pyfuthark.matrices.header import Extent, find_header, first_row_of_numbers, measure, sampled
from pyfuthark.matrices.names import (
    annotations_among_features,
    annotations_among_samples,
    names_ids,
    plain,
)
from pyfuthark.matrices.numbers import MISSING, is_number, is_text, is_value
from pyfuthark.matrices.rows import Row
from pyfuthark.wording import listed, quoted

Column = tuple[str, ...]


class Layout(NamedTuple):
    names: list[str] | None  # one a column; None without a header
    width: int
    id_column: int | None
    value_columns: list[int]
    body: list[Row]
    skipped: list[Row]  # lines that are no part of the data, for the notice


def infer_layout(rows: list[Row], samples_in_rows: bool) -> Layout:
    extent = measure(rows)
    header = find_header(rows, extent)
    if header:
        names, width = header.names, len(header.names)
        above, below = rows[: header.position], rows[header.position + 1 :]
        body, skipped = _find_body(below, extent, repeat=rows[header.position].text)
        if not body:
            raise ValueError(f"it has no rows of numbers below the header, {rows[header.position]}")
    else:
        start = _start_without_header(rows, extent)
        names, width, above = None, extent.width, rows[:start]
        body, skipped = _find_body(rows[start:], extent, repeat=None)
    body = fitted(body, width)
    columns = list(zip(*(row.cells() for row in sampled(body)), strict=True))
    id_column = _find_id_column(columns, names, extent.first, body)
    if header and rows[header.position].width < width:
        _check_short_header(rows[header.position], header.names, columns)
    if names and id_column is not None:
        _check_pasted_tables(names, id_column, body)
    value_columns = _find_value_columns(columns, names, id_column, samples_in_rows)
    return Layout(names, width, id_column, value_columns, body, above + skipped)


def fitted(rows: list[Row], width: int) -> list[Row]:
    """The rows with exactly `width` cells each. Only blank cells are ever cut off."""
    result = []
    for row in rows:
        if row.width != width:
            cells = row.text.split("\t")
            if len(cells) < width or any(cell.strip() for cell in cells[width:]):
                raise ValueError(f"{row} has {len(cells)} cells, but the table has {width} columns")
            row = Row(row.line, "\t".join(cells[:width]))
        result.append(row)
    return result


def _start_without_header(rows: list[Row], extent: Extent) -> int:
    """The first row of numbers, or an earlier one that is like it but for missing values."""
    start = first_row_of_numbers(rows, extent)
    while start and not _is_remark(rows[start - 1], extent):
        start -= 1
    return start


def _find_body(rows: list[Row], extent: Extent, repeat: str | None) -> tuple[list[Row], list[Row]]:
    """The rows of data, and the others: units, comments, repeats of the header and footers."""
    start, stop = 0, len(rows)
    while start < stop and _describes_columns(rows[start], extent):
        start += 1
    while start < stop and _is_remark(rows[stop - 1], extent):
        stop -= 1
    body: list[Row] = []
    skipped = rows[:start]
    for row in rows[start:stop]:
        is_data = row.text != repeat and not (row.is_comment and _is_remark(row, extent))
        (body if is_data else skipped).append(row)
    return body, skipped + rows[stop:]


def _describes_columns(row: Row, extent: Extent) -> bool:
    cells = row.cells(extent.width)
    values = [cells[column] for column in extent.numeric]
    return any(map(is_text, values)) and not any(map(is_value, values))


def _is_remark(row: Row, extent: Extent) -> bool:
    """Whether the row is prose, rather than data with gaps or faults."""
    cells = row.cells(extent.width)
    values = [cells[column] for column in extent.numeric]
    if row.width < extent.width:
        # A short row with numbers in it is a file cut short, unless it reads like "Rows: 12".
        return row.is_comment or cells[0].endswith(":") or not any(map(is_value, values))
    filled = [cell for cell in values if cell]
    if filled:
        return len(filled) < len(values) and all(map(is_text, filled))
    return row.is_comment or " " in cells[extent.first] or not cells[extent.first]


def _check_short_header(row: Row, names: list[str], columns: list[Column]) -> None:
    """A header that lacks a sample's name must not pass for R's, which lacks the ids' name."""
    if not names[0] and names_ids(names[1]) and _is_numeric(columns[1]):
        raise ValueError(
            f"the header, {row}, has {row.width} names, but the rows have {len(names)} cells"
        )


def _check_pasted_tables(names: list[str], id_column: int, body: list[Row]) -> None:
    """Tables pasted side by side repeat their column of ids, which must then agree."""
    copies = [index for index, name in enumerate(names) if name and name == names[id_column]]
    for row in body if len(copies) > 1 else ():
        cells = row.text.split("\t")
        if len(ids := {cells[index].strip() for index in copies}) > 1:
            raise ValueError(
                f"line {row.line} has different ids in its {quoted(names[id_column])} columns: "
                f"{listed(sorted(ids))}. The tables that were pasted together are not in one order"
            )


def _is_numeric(column: Column) -> bool:
    return sum(map(is_value, column)) > sum(map(is_text, column))


def _is_textual(column: Column) -> bool:
    return any(map(is_text, column)) and not _is_numeric(column)


def _find_id_column(
    columns: list[Column], names: list[str] | None, first: int, body: list[Row]
) -> int | None:
    if _is_textual(columns[first]):
        return first
    name = names[first] if names else ""
    ids = [row.cell(first) for row in body]
    if any(map(_is_textual, columns[first + 1 : first + 2])):
        counts_rows = any(ids == list(map(str, range(base, base + len(ids)))) for base in (0, 1))
        is_unnamed = plain(name) in ("", "x", "unnamed0", "index", "no", "row")
        return first + 1 if counts_rows and is_unnamed else first
    if names and (not name or names_ids(name)):
        return first
    for index, other in enumerate(names or []):
        is_unnamed_text = not other and _is_textual(columns[index]) and all(columns[index])
        if is_unnamed_text or (names_ids(other) and any(columns[index])):
            return index
    return first if _numbers_are_ids(ids, names, first) else None


def _numbers_are_ids(ids: list[str], names: list[str] | None, first: int) -> bool:
    """Decide for a first column of numbers whose name does not say that they are ids."""
    if any(is_number(cell) and not cell.isdecimal() for cell in ids):
        return False
    if names:
        stems = [re.sub(r"\d+|(?<![^\W_])[^\W_]$", "", name) for name in names[first:]]
        if stems[0] in stems[1:]:
            return False
    if len(set(ids)) < len(ids) and (names is None or MISSING.intersection(ids) or "0" in ids):
        return False
    called = f", {quoted(names[first])}," if names else ""
    raise ValueError(
        f"the first column{called} holds whole numbers, which could be ids or data. If they are "
        "ids, head it 'id'; if not, add a column of ids before it"
    )


def _find_value_columns(
    columns: list[Column], names: list[str] | None, id_column: int | None, samples_in_rows: bool
) -> list[int]:
    """The columns that should hold numbers. Text in one of them is a fault, found later."""
    candidates: list[int] = []
    for index, column in enumerate(columns):
        is_row_number = id_column is not None and index == id_column - 1 and not candidates
        if index == id_column or is_row_number:
            continue
        values = sum(map(is_value, column))
        texts = sum(map(is_text, column)) if values < len(column) else 0
        # Left of the data, a number among names is a name. Elsewhere it shows a faulty sample.
        if texts and (values == 0 or (not candidates and 4 * values < texts)):
            continue
        candidates.append(index)
    if names is None:
        return candidates
    if samples_in_rows:
        annotations = annotations_among_features([names[index] for index in candidates])
        return [index for at, index in enumerate(candidates) if at not in annotations]
    annotations = annotations_among_samples(names)
    return [index for index in candidates if index not in annotations]
