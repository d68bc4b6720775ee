"""Finding the header of a table of numbers, below any title and above any row of units."""

import re
from collections import Counter
from typing import NamedTuple

from pyfuthark.matrices.names import names_ids
from pyfuthark.matrices.numbers import is_number, is_text, is_value
from pyfuthark.matrices.rows import Row, spread
from pyfuthark.wording import counted

_SAMPLED_CELLS = 5000
_LONGEST_PREAMBLE = 1000
_ANY_SEPARATOR = re.compile("[ ,;]+")
_LEADING_ZERO = re.compile(r"0\d+")


class Extent(NamedTuple):
    """Where the rows of numbers have their cells."""

    first: int  # the first column that is not blank
    width: int  # without blank columns at the end
    numeric: list[int]  # the columns after the first that hold numbers
    sample: list[list[str]]


class Header(NamedTuple):
    position: int
    names: list[str]  # one a column


def sampled(rows: list[Row]) -> list[Row]:
    """Enough rows to tell what each column holds, in a time that does not grow with the file."""
    return list(spread(rows, max(6, _SAMPLED_CELLS // rows[len(rows) // 2].width)))


def measure(rows: list[Row]) -> Extent:
    numeric_rows = [
        cells for row in sampled(rows) if any(map(is_value, (cells := row.cells())[1:]))
    ]
    if not numeric_rows:
        if all(row.width == 1 for row in rows):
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
    return Extent(filled[0], filled[-1] + 1, numeric or filled, sample)


def find_header(rows: list[Row], extent: Extent) -> Header | None:
    start = first_row_of_numbers(rows, extent)
    candidates = [
        Header(index, names)
        for index, row in enumerate(rows[:start])
        if (names := _as_names(row, extent)) and _could_be_names(names, extent)
    ]

    def merit(header: Header) -> tuple[bool, int, bool]:
        corner = header.names[extent.first]
        is_remark = rows[header.position].is_comment and not names_ids(corner)
        return not is_remark, _distinct(header.names, extent), names_ids(corner)

    best = max(candidates, key=merit, default=None)
    if best and merit(best)[:2] == (True, len(extent.numeric)):
        return best
    names = _as_names(rows[start], extent)
    if names and _numbers_are_names(rows[start], names, extent, alone=best is None):
        return Header(start, names)
    if best is None:
        _check_headerless(rows, start, extent)
    return best


def first_row_of_numbers(rows: list[Row], extent: Extent) -> int:
    """The first row that is mostly numbers or, in a table full of gaps, that has any."""
    counts = []
    for index, row in enumerate(rows[:_LONGEST_PREAMBLE]):
        cells = row.cells(extent.width)
        counts.append(sum(is_value(cells[column]) for column in extent.numeric))
        if 2 * counts[-1] > len(extent.numeric) and row.width >= extent.width - 1:
            return index
    return next((index for index, count in enumerate(counts) if count), 0)


def _distinct(names: list[str], extent: Extent) -> int:
    return len({names[column] for column in extent.numeric} - {""})


def _could_be_names(names: list[str], extent: Extent) -> bool:
    """Whether most columns of numbers are named, and not just by NA and a few values."""
    above_numbers = [names[column] for column in extent.numeric]
    return 2 * sum(map(bool, above_numbers)) > len(above_numbers) and any(
        map(is_text, above_numbers)
    )


def _as_names(row: Row, extent: Extent) -> list[str] | None:
    """The row's cells over the columns that they would name, if there are enough of them."""
    cells = row.cells()
    length = max((index + 1 for index, cell in enumerate(cells) if cell), default=0)
    if length == extent.width - 1 and cells[0]:
        last_is_unnamed = len(cells) >= extent.width and (
            names_ids(cells[0]) or length not in extent.numeric
        )
        if not last_is_unnamed:
            return ["", *cells[:length]]  # R leaves out the name of the id column
    if len(cells) < extent.width or (row.is_comment and length > extent.width):
        return None
    return cells[: max(length, extent.width)]


def _numbers_are_names(row: Row, names: list[str], extent: Extent, alone: bool) -> bool:
    """Whether a row that is mostly numbers is the header, as when samples are called 01005."""
    corner = names[extent.first]
    above_numbers = [names[column] for column in extent.numeric]
    if names_ids(corner) or any(map(_LEADING_ZERO.fullmatch, above_numbers)):
        return True
    if not alone:
        return False
    ids = [cells[extent.first] for cells in extent.sample[1:]]
    if row.width < extent.width and is_text(row.cell(0)) and not any(map(is_number, ids)):
        return False  # a row of data that is a cell short
    heads_numeric_ids = is_text(corner) and bool(ids) and all(map(is_number, ids))
    return not corner or heads_numeric_ids


def _check_headerless(rows: list[Row], start: int, extent: Extent) -> None:
    """Refuse a table that seems to have no header if one of its lines might be meant as one."""
    if start and not rows[start - 1].is_comment:
        above = rows[start - 1]
        filled = sum(map(bool, above.cells()))
        words = len(_ANY_SEPARATOR.split(above.text.strip()))
        if filled == 1 and words > 2 and extent.width - words in (0, 1):
            raise ValueError(f"{above} could be the header, but is not separated as the rest are")
        if filled > 1 and not any(map(is_number, above.cells())):
            raise ValueError(
                f"{above} has {counted(filled, 'name')}, but the rows below it have "
                f"{extent.width} cells"
            )
    cells = rows[start].cells(extent.width)
    top = [cells[column] for column in extent.numeric]
    if any(map(is_text, top)) or (is_text(cells[extent.first]) and _could_number(top, extent)):
        raise ValueError(
            f"{rows[start]} could be the header or the first row of data. If it is the header, "
            "change its first cell to 'id'; if not, add a header"
        )


def _could_number(top: list[str], extent: Extent) -> bool:
    """Whether a first row looks like the samples' numbers rather than their values."""
    if len(top) < 3 or len(set(top)) < len(top) or not all(map(str.isdecimal, top)):
        return False
    below = [cells[column] for cells in extent.sample[1:] for column in extent.numeric]
    above_fractions = 2 * sum("." in cell or "," in cell for cell in below) > len(below)
    counts_up = [int(cell) - int(top[0]) for cell in top] == list(range(len(top)))
    return above_fractions or counts_up
