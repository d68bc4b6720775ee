"""Finding the header of a table of numbers, and its body among titles, units and footers."""

import re
from collections import Counter
from itertools import islice, pairwise
from typing import NamedTuple

from pyfuthark.io.cells.grid import COMMENT_MARKS, Grid, Row
from pyfuthark.io.cells.numbers import is_number, is_text, is_value
from pyfuthark.io.cells.parquet import ParquetGrid
from pyfuthark.io.choices import InSheet, advice, argument
from pyfuthark.io.layout.names import names_ids
from pyfuthark.io.layout.parts import Frame
from pyfuthark.io.matrix import spread

_SAMPLED_CELLS = 5000
_LONGEST_PREAMBLE = 1000
_SAY_WHICH = f"Give the header's line, or 'none', as {argument('header', 'N')}"


class _Extent(NamedTuple):
    """Where the rows of numbers have their cells."""

    first: int  # the first column that is not blank
    width: int  # without blank columns at the end
    numeric: list[int]  # the columns after the first that hold numbers
    sample: list[list[str]]

    def of(self, cells: list[str]) -> list[str]:
        return [cells[column] if column < len(cells) else "" for column in self.numeric]


def find_frame(grid: Grid, line: int | None, in_sheet: InSheet | None = None) -> Frame:
    """`line` is the header's: False for none, or None to find it."""
    if isinstance(grid, ParquetGrid):
        return Frame(grid.names, len(grid.names), grid.part(slice(1, None)))
    at = int(grid.lines.searchsorted(line)) if line else None
    if at is not None and (at >= len(grid) - 1 or grid.lines[at] != line):
        raise ValueError(f"line {line} is blank or has no rows below it. {_SAY_WHICH}")
    extent = _measure(grid if at is None else grid.part(slice(at + 1, None)))
    start, names = _first_row_of_numbers(grid, extent), None
    at = _find_header(grid, start, extent, in_sheet) if line is None else at
    if at is None:
        while start and not _is_remark(grid[start - 1], extent):
            start -= 1
    else:
        start, row, names = at + 1, grid[at], _as_names(grid[at], extent)
        # A header that lacks a sample's name must not pass for R's, which lacks the ids' name.
        if not names or (row.width < len(names) and 1 in extent.numeric and names_ids(names[1])):
            raise ValueError(
                f"the header, {row}, has {row.width} names, but the rows have {extent.width} "
                f"cells. Add the missing names, or give another line as {argument('header', 'N')}"
            )
    others = _outside_the_body(grid, start, extent, at)
    if len(others) == len(grid):
        raise ValueError(f"it has no rows of numbers below the header, {grid[at or 0]}")
    skipped = [grid[other] for other in others if other != at]
    return Frame(names, len(names or "") or extent.width, grid.without(others), skipped)


def _measure(grid: Grid) -> _Extent:
    some = list(grid.part(spread(len(grid), max(8, _SAMPLED_CELLS // grid[len(grid) // 2].width))))
    if all(row.width == 1 for row in some):
        raise ValueError(f"{grid[0]} and the rest have one column, but need ids and numbers")
    rows = [cells for row in some if any(map(is_value, (cells := row.cells())[1:]))]
    if not (rows := rows or [row.cells() for row in some if is_value(row.cells()[0])]):
        raise ValueError(f"it has no rows of numbers, from {grid[0]} on")
    widths = Counter(map(len, rows))
    usual = max(widths, key=lambda width: width * widths[width])
    sample = [cells for cells in rows if len(cells) == usual]
    columns = list(zip(*sample, strict=True))
    filled = [index for index, column in enumerate(columns) if any(column)]
    numeric = [index for index in filled[1:] if any(map(is_value, columns[index]))]
    return _Extent(filled[0], filled[-1] + 1, numeric or filled, sample)


def _first_row_of_numbers(grid: Grid, extent: _Extent) -> int:
    """The first row that is mostly numbers or, in a table full of gaps, that has any."""
    counts = []
    for index, row in enumerate(islice(grid, _LONGEST_PREAMBLE)):
        counts.append(sum(map(is_value, extent.of(row.cells()))))
        if 2 * counts[-1] > len(extent.numeric) and row.width >= extent.width - 1:
            return index
    return next((index for index, count in enumerate(counts) if count), 0)


def _find_header(grid: Grid, start: int, extent: _Extent, in_sheet: InSheet | None) -> int | None:
    merits = {}
    for at, row in enumerate(islice(grid, start)):
        above = extent.of(names := _as_names(row, extent) or [])
        # Most columns of numbers must be named, and not just by NA and a few values.
        if 2 * sum(map(bool, above)) > len(above) and any(map(is_text, above)):
            heads_ids = names_ids(names[extent.first])
            named = sum(in_sheet(above)) if in_sheet and start > 1 else 0
            merits[at] = heads_ids or not row.is_comment, len(set(above) - {""}), named, heads_ids
    best = max(merits, key=merits.__getitem__, default=None)
    if best is not None and merits[best][:2] == (True, len(extent.numeric)):
        rivals = {grid[at].text: grid[at].line for at in merits if merits[at] == merits[best]}
        if len(rivals) > 1 and len(extent.numeric) > 2:
            ways = " or ".join(advice(header=line) for line in rivals.values())
            raise ValueError(f"several lines could be the header. Give {ways}")
        return best
    if _numbers_are_names(grid[start], extent, alone=best is None):
        return start
    if best is None:
        _check_headerless(grid, start, extent)
    return best


def _as_names(row: Row, extent: _Extent) -> list[str] | None:
    """The row's cells over the columns that they would name, if there are enough of them."""
    cells, length = row.cells(), row.text.rstrip("\t").count("\t") + 1
    is_unnamed = names_ids(cells[0]) or length not in extent.numeric
    if length == extent.width - 1 and cells[0] and (len(cells) < extent.width or not is_unnamed):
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
    is_cut = row.width < extent.width and is_text(row.cells()[0]) and not any(map(is_number, ids))
    heads_numeric_ids = is_text(corner) and bool(ids) and all(map(is_number, ids))
    return alone and not is_cut and (not corner or heads_numeric_ids)


def _check_headerless(grid: Grid, start: int, extent: _Extent) -> None:
    """Refuse a table that seems to have no header if one of its lines might be meant as one."""
    if start and not (above := grid[start - 1]).is_comment:
        filled, words = list(filter(None, above.cells())), re.split("[ ,;]+", above.text.strip())
        is_unsplit = len(filled) == 1 and len(words) > 2 and extent.width - len(words) in (0, 1)
        if is_unsplit or (len(filled) > 1 and not any(map(is_number, filled))):
            raise ValueError(
                f"{above} could be the header, but is not separated into {extent.width} cells as "
                f"the rows below it are. {_SAY_WHICH}"
            )
    cells, rest = grid[start].cells(extent.width), extent.sample[1:]
    top, below = extent.of(cells), [cell for row in rest for cell in extent.of(row)]
    # Samples are often numbered: whole numbers that count up, or stand above fractions or under
    # words that the rows below never use.
    unused = Counter(filter(is_text, cells)) - Counter(cell for row in rest for cell in row)
    could_number = len(set(top)) == len(top) > 2 and all(map(str.isdecimal, top))
    could_number = could_number and (
        all(int(a) + 1 == int(b) for a, b in pairwise(top))
        or 2 * sum("." in cell or "," in cell for cell in below) > len(below)
        or any(count > 2 or names_ids(word) for word, count in unused.items())
    )
    if any(map(is_text, top)) or (could_number and is_text(cells[extent.first])):
        raise ValueError(
            f"{grid[start]} could be the header or the first row of data. Give "
            f"{advice(header=grid[start].line)} or {advice(header=False)}"
        )


def _outside_the_body(grid: Grid, start: int, extent: _Extent, header: int | None) -> list[int]:
    """Titles, units, comments, the header and its copies, and footers."""
    stop = len(grid)
    while start < stop and any(map(is_text, cells := extent.of(grid[start].cells()))):
        if any(map(is_value, cells)):
            break
        start += 1
    while start < stop and _is_remark(grid[stop - 1], extent):
        stop -= 1
    others = [at for at in grid.starting_with(*COMMENT_MARKS) if _is_remark(grid[at], extent)]
    if header is not None:
        opening, text = grid.part([header]).written()[0].as_py()[:40].rstrip(), grid[header].text
        others += [at for at in grid.starting_with(opening) if grid[at].text == text]
    return sorted({*others, *range(start), *range(stop, len(grid))})


def _is_remark(row: Row, extent: _Extent) -> bool:
    """Whether the row is prose, rather than data with gaps or faults."""
    values = extent.of(cells := row.cells(extent.width))
    if row.width < extent.width:
        # A short row with numbers in it is a file cut short, unless it reads like "Rows: 12".
        return row.is_comment or cells[0].endswith(":") or not any(map(is_value, values))
    if filled := [cell for cell in values if cell]:
        return len(filled) < len(values) and all(map(is_text, filled))
    return row.is_comment or " " in cells[extent.first] or not cells[extent.first]
