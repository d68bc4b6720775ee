"""Tables that declare their own layout: GCT and GEO's series matrix."""

from pyfuthark.errors import notice
from pyfuthark.io.cells.grid import Grid
from pyfuthark.io.choices import Choices
from pyfuthark.io.layout.measures import choose_measure
from pyfuthark.io.layout.parts import Frame, Layout
from pyfuthark.support.wording import counted

_GCT_SIZES = {"#1.2": 2, "#1.3": 4}
_GEO_BEGIN = "!series_matrix_table_begin"
_GEO_END = "!series_matrix_table_end"


def declared_layout(grid: Grid, choices: Choices) -> Layout | None:
    opening = grid[0].cells()[0]
    if opening in _GCT_SIZES:
        frame, first = _gct_frame(grid, opening)
    elif opening.lower().startswith("!series_"):
        frame, first = _geo_frame(grid), 1
    else:
        return None
    layout = Layout(frame, choices)
    if not layout.take_given_ids():
        preview = layout.preview
        better = preview.next_unique_text(0) if first > 1 and preview.counts_the_rows(0) else None
        layout.take_ids_from(better or 0)
    layout.declare(range(first, frame.width))
    if choices.measure is not None:
        choose_measure(layout)
    return layout


def _gct_frame(grid: Grid, version: str) -> tuple[Frame, int]:
    """Also the first column of values."""
    if len(grid) < 3:
        raise ValueError(f"the GCT file is cut short: it ends at {grid[-1]}")
    size_row, header = grid[1], grid[2]
    sizes = size_row.text.split()
    if len(sizes) != _GCT_SIZES[version] or not all(map(str.isdecimal, sizes)):
        raise ValueError(f"{size_row} should give the {_GCT_SIZES[version]} sizes of a GCT file")
    # Version 1.2 always has one column of descriptions and no rows about the samples.
    features, samples, fact_columns, fact_rows = [*map(int, sizes), 1, 0][:4]
    body = grid.part(slice(3 + fact_rows, None))
    if len(body) != features:
        cause = ": the file is cut short" if len(body) < features else ""
        raise ValueError(
            f"line {size_row.line} promises {counted(features, 'row')} of data, but there are "
            f"{len(body):,}{cause}"
        )
    names = header.text.rstrip().split("\t")
    if len(names) != 1 + fact_columns + samples:
        raise ValueError(
            f"line {size_row.line} promises {counted(samples, 'sample')}, but line {header.line} "
            f"names {len(names) - 1 - fact_columns}"
        )
    notice(f"recognised a GCT {version[1:]} file")
    skipped = list(grid.part(slice(3, 3 + fact_rows)))
    return Frame(names, len(names), body, skipped), 1 + fact_columns


def _geo_frame(grid: Grid) -> Frame:
    marks = {grid[at].cells()[0].lower(): at for at in grid.starting_with("!", '"!').tolist()}
    for mark in (_GEO_BEGIN, _GEO_END):
        if mark not in marks:
            raise ValueError(
                f"the series matrix is cut short: it ends at line {grid[-1].line} with no {mark}"
            )
    begin, end = marks[_GEO_BEGIN], marks[_GEO_END]
    if end <= begin + 2:
        raise ValueError(
            f"the series matrix's table is empty (line {grid[begin].line}). For sequencing "
            "studies, GEO keeps the values in the series' supplementary files"
        )
    notice(
        f"recognised a series matrix, and set aside {counted(begin, 'line')} of GEO's description "
        "of the series and samples"
    )
    names = grid[begin + 1].text.rstrip().split("\t")
    body, after = grid.part(slice(begin + 2, end)), grid.part(slice(end + 1, None))
    return Frame(names, len(names), body, list(after))
