"""Tables that declare their own layout: GCT and GEO's series matrix."""

from collections import defaultdict
from itertools import takewhile

from pyfuthark.errors import notice
from pyfuthark.matrices.layout import Layout, fitted
from pyfuthark.matrices.rows import Row
from pyfuthark.wording import counted

_GCT_SIZES = {"#1.2": 2, "#1.3": 4}
_GEO_BEGIN = "!series_matrix_table_begin"
_GEO_END = "!series_matrix_table_end"


def declared_layout(rows: list[Row]) -> Layout | None:
    if rows[0].cell(0) in _GCT_SIZES:
        return _gct_layout(rows)
    if is_series_matrix(rows):
        return _geo_layout(rows)
    return None


def is_series_matrix(rows: list[Row]) -> bool:
    return rows[0].text.lower().startswith("!series_")


def geo_sample_rows(rows: list[Row]) -> list[Row]:
    """A series matrix's titles, sources and characteristics of its samples, as a sample sheet."""
    facts: dict[str, dict[int, str]] = defaultdict(dict)
    for row in takewhile(lambda row: row.is_comment, rows):
        field, *cells = row.cells()
        field = field.lower().removeprefix("!sample_").removesuffix("_ch1")
        for sample, cell in enumerate(cells):
            # "tissue: blood". One line can hold different characteristics for different samples.
            name, colon, value = cell.partition(":")
            if field == "characteristics" and colon:
                facts[name][sample] = value
            elif field in ("geo_accession", "title", "source_name"):
                facts[field][sample] = cell
    samples = facts["geo_accession"]
    sheet = [[column.get(sample, "") for column in facts.values()] for sample in samples]
    return [Row.of(line, cells) for line, cells in enumerate([list(facts), *sheet], start=1)]


def _gct_layout(rows: list[Row]) -> Layout:
    if len(rows) < 3:
        raise ValueError(f"the GCT file is cut short: it ends at {rows[-1]}")
    version, size_row, header = rows[0].cell(0), rows[1], rows[2]
    sizes = size_row.text.split()
    if len(sizes) != _GCT_SIZES[version] or not all(map(str.isdecimal, sizes)):
        raise ValueError(f"{size_row} should give the {_GCT_SIZES[version]} sizes of a GCT file")
    # Version 1.2 always has one column of descriptions and no rows about the samples.
    features, samples, fact_columns, fact_rows = [*map(int, sizes), 1, 0][:4]
    body = rows[3 + fact_rows :]
    if len(body) != features:
        cause = ": the file is cut short" if len(body) < features else ""
        raise ValueError(
            f"line {size_row.line} promises {counted(features, 'row')} of data, but there are "
            f"{len(body):,}{cause}"
        )
    width = 1 + fact_columns + samples
    names = Row(header.line, header.text.rstrip()).cells()
    if len(names) != width:
        raise ValueError(
            f"line {size_row.line} promises {counted(samples, 'sample')}, but line {header.line} "
            f"names {len(names) - 1 - fact_columns}"
        )
    value_columns = list(range(1 + fact_columns, width))
    return Layout(names, width, 0, value_columns, fitted(body, width), rows[3 : 3 + fact_rows])


def _geo_layout(rows: list[Row]) -> Layout:
    marks = {row.cell(0).lower(): index for index, row in enumerate(rows) if row.is_comment}
    for mark in (_GEO_BEGIN, _GEO_END):
        if mark not in marks:
            raise ValueError(
                f"the series matrix is cut short: it ends at line {rows[-1].line} with no {mark}"
            )
    begin, end = marks[_GEO_BEGIN], marks[_GEO_END]
    if end <= begin + 2:
        raise ValueError(
            f"the series matrix's table is empty (line {rows[begin].line}). For sequencing "
            "studies, GEO keeps the values in the series' supplementary files"
        )
    notice(f"set aside {counted(begin, 'line')} of GEO's description of the series and samples")
    header = rows[begin + 1]
    names = Row(header.line, header.text.rstrip()).cells()
    body = fitted(rows[begin + 2 : end], len(names))
    return Layout(names, len(names), 0, list(range(1, len(names))), body, rows[end + 1 :])
