"""Finding the header of a table of numbers, and its body among titles, units and footers."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from pyfuthark.io.cells.numbers import is_number, is_text, is_value
from pyfuthark.io.cells.row import COMMENT_MARKS, Row
from pyfuthark.io.cells.rows import Body, Rows, spread
from pyfuthark.io.choices import argument
from pyfuthark.io.layout.names import names_ids
from pyfuthark.support.wording import counted

_SAMPLED_CELLS = 5000
_LONGEST_PREAMBLE = 1000
_SAY_WHICH = f"Give the header's line, or 'none', as {argument('header', 'N')}"


class Frame(NamedTuple):
    """A table's header and its rows of data."""

    names: list[str] | None  # one a column; None without a header
    width: int
    body: Body
    skipped: Sequence[Row] = ()
    declared: range | None = None  # the columns of values, where the format says which they are


class _Extent(NamedTuple):
    """Where the rows of numbers have their cells."""

    first: int  # the first column that is not blank
    width: int  # without blank columns at the end
    numeric: list[int]  # the columns after the first that hold numbers
    sample: list[list[str]]

    def of(self, cells: list[str]) -> list[str]:
        return [cells[column] if column < len(cells) else "" for column in self.numeric]


def find_frame(rows: Rows, header: int | None) -> Frame:
    """`header` is the user's: a line, False for none, or None to find it."""
    at: int | None = None
    if header:
        at = int(rows.lines.searchsorted(header))
        if at >= len(rows) - 1 or rows.lines[at] != header:
            raise ValueError(f"line {header} is blank or has no rows below it. {_SAY_WHICH}")
    extent = _measure(rows if at is None else rows.part(slice(at + 1, None)))
    if header is None:
        at = _find_header(rows, extent)
    if at is None:
        start = _first_row_of_numbers(rows, extent)
        while start and not _is_remark(rows[start - 1], extent):
            start -= 1
        body, skipped = _find_body(rows, start, extent, None)
        if not len(body):
            raise ValueError(f"it has no rows of numbers, from {rows[0]} on. {_SAY_WHICH}")
        return Frame(None, extent.width, body, skipped)
    row, names = rows[at], _as_names(rows[at], extent)
    # A header that lacks a sample's name must not pass for R's, which lacks the ids' name.
    if names is None or (row.width < len(names) and 1 in extent.numeric and names_ids(names[1])):
        raise ValueError(
            f"the header, {row}, has {row.width} names, but the rows have {extent.width} cells. "
            f"Add the missing names, or give another line as {argument('header', 'N')}"
        )
    body, skipped = _find_body(rows, at + 1, extent, at)
    if not len(body):
        raise ValueError(f"it has no rows of numbers below the header, {row}. {_SAY_WHICH}")
    return Frame(names, len(names), body, skipped)


def _measure(rows: Rows) -> _Extent:
    some = rows.part(spread(len(rows), max(8, _SAMPLED_CELLS // rows[len(rows) // 2].width)))
    numeric_rows = [cells for row in some if any(map(is_value, (cells := row.cells())[1:]))]
    if not numeric_rows:
        if all(row.width == 1 for row in some):
            raise ValueError(
                f"{rows[0]} and the rest have one column: expected ids and numbers, separated by "
                "tabs, commas, semicolons or spaces"
            )
        raise ValueError(f"it has no rows of numbers, from {rows[0]} on")
    widths = Counter(map(len, numeric_rows))
    usual = max(widths, key=lambda width: width * widths[width])
    sample = [cells for cells in numeric_rows if len(cells) == usual]
    columns = list(zip(*sample, strict=True))
    filled = [index for index, column in enumerate(columns) if any(column)]
    numeric = [index for index in filled[1:] if any(map(is_value, columns[index]))]
    return _Extent(filled[0], filled[-1] + 1, numeric or filled, sample)


def _find_header(rows: Rows, extent: _Extent) -> int | None:
    start = _first_row_of_numbers(rows, extent)
    merits = {}
    for at, row in enumerate(islice(rows, start)):
        names = _as_names(row, extent) or []
        above = extent.of(names)
        # Most columns of numbers must be named, and not just by NA and a few values.
        if 2 * sum(map(bool, above)) > len(above) and any(map(is_text, above)):
            heads_ids = names_ids(names[extent.first])
            merits[at] = heads_ids or not row.is_comment, len(set(above) - {""}), heads_ids
    best = max(merits, key=merits.__getitem__, default=None)
    if best is not None and merits[best][:2] == (True, len(extent.numeric)):
        return best
    if _numbers_are_names(rows[start], extent, alone=best is None):
        return start
    if best is None:
        _check_headerless(rows, start, extent)
    return best


def _first_row_of_numbers(rows: Rows, extent: _Extent) -> int:
    """The first row that is mostly numbers or, in a table full of gaps, that has any."""
    counts = []
    for index, row in enumerate(islice(rows, _LONGEST_PREAMBLE)):
        counts.append(sum(map(is_value, extent.of(row.cells()))))
        if 2 * counts[-1] > len(extent.numeric) and row.width >= extent.width - 1:
            return index
    return next((index for index, count in enumerate(counts) if count), 0)


def _as_names(row: Row, extent: _Extent) -> list[str] | None:
    """The row's cells over the columns that they would name, if there are enough of them."""
    cells = row.cells()
    length = max((index + 1 for index, cell in enumerate(cells) if cell), default=0)
    if length == extent.width - 1 and cells[0]:
        is_unnamed = names_ids(cells[0]) or length not in extent.numeric
        if len(cells) < extent.width or not is_unnamed:
            return ["", *cells[:length]]  # R leaves out the name of the id column
    if len(cells) < extent.width or (row.is_comment and length > extent.width):
        return None
    return cells[: max(length, extent.width)]


def _numbers_are_names(row: Row, extent: _Extent, alone: bool) -> bool:
    """Whether a row that is mostly numbers is the header, as when samples are called 01005."""
    if not (names := _as_names(row, extent)):
        return False
    corner, ids = names[extent.first], [cells[extent.first] for cells in extent.sample[1:]]
    if names_ids(corner) or any(re.fullmatch(r"0\d+", name) for name in extent.of(names)):
        return True
    is_cut = row.width < extent.width and is_text(row.cell(0)) and not any(map(is_number, ids))
    heads_numeric_ids = is_text(corner) and bool(ids) and all(map(is_number, ids))
    return alone and not is_cut and (not corner or heads_numeric_ids)


def _check_headerless(rows: Rows, start: int, extent: _Extent) -> None:
    """Refuse a table that seems to have no header if one of its lines might be meant as one."""
    if start and not (above := rows[start - 1]).is_comment:
        filled = sum(map(bool, above.cells()))
        words = len(re.split("[ ,;]+", above.text.strip()))
        if filled == 1 and words > 2 and extent.width - words in (0, 1):
            raise ValueError(
                f"{above} could be the header, but is not separated as the rest are. {_SAY_WHICH}"
            )
        if filled > 1 and not any(map(is_number, above.cells())):
            raise ValueError(
                f"{above} has {counted(filled, 'name')}, but the rows below it have "
                f"{extent.width} cells. {_SAY_WHICH}"
            )
    cells, rest = rows[start].cells(extent.width), extent.sample[1:]
    top, below = extent.of(cells), [cell for row in rest for cell in extent.of(row)]
    # Samples are often numbered: whole numbers that count up, or stand above fractions or under
    # words that the rows below never use.
    could_number = len(set(top)) == len(top) > 2 and all(map(str.isdecimal, top))
    unused = Counter(filter(is_text, cells)) - Counter(cell for row in rest for cell in row)
    if any(map(is_text, top)) or (
        could_number
        and is_text(cells[extent.first])
        and (
            all(int(a) + 1 == int(b) for a, b in pairwise(top))
            or 2 * sum("." in cell or "," in cell for cell in below) > len(below)
            or any(count > 2 or names_ids(word) for word, count in unused.items())
        )
    ):
        raise ValueError(
            f"{rows[start]} could be the header or the first row of data. {_SAY_WHICH}"
        )


def _find_body(
    rows: Rows, start: int, extent: _Extent, header: int | None
) -> tuple[Rows, list[Row]]:
    """The rows of data, and the others: titles, units, comments, repeated headers and footers."""
    stop = len(rows)
    while start < stop and any(map(is_text, cells := extent.of(rows[start].cells()))):
        if any(map(is_value, cells)):
            break
        start += 1
    while start < stop and _is_remark(rows[stop - 1], extent):
        stop -= 1
    comments = rows.starting_with(*map(str.encode, COMMENT_MARKS)).tolist()
    others = {at for at in comments if _is_remark(rows[at], extent)}
    if header is not None:
        alike, text = rows.starting_with(rows.raw(header)[:40]).tolist(), rows[header].text
        others |= {at for at in alike if rows[at].text == text}
    others |= {*range(start), *range(stop, len(rows))}
    return rows.without(list(others)), [rows[at] for at in sorted(others) if at != header]


def _is_remark(row: Row, extent: _Extent) -> bool:
    """Whether the row is prose, rather than data with gaps or faults."""
    cells = row.cells(extent.width)
    values = extent.of(cells)
    if row.width < extent.width:
        # A short row with numbers in it is a file cut short, unless it reads like "Rows: 12".
        return row.is_comment or cells[0].endswith(":") or not any(map(is_value, values))
    if filled := [cell for cell in values if cell]:
        return len(filled) < len(values) and all(map(is_text, filled))
    return row.is_comment or " " in cells[extent.first] or not cells[extent.first]
