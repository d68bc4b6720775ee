"""Tables that declare their own layout: GCT and GEO's series matrix."""

from collections import defaultdict
from itertools import takewhile

from pyfuthark.io.cells.row import Row
from pyfuthark.io.cells.rows import Rows
from pyfuthark.io.layout.header import Frame
from pyfuthark.support.wording import counted

_GCT_SIZES = {"#1.2": 2, "#1.3": 4}
_GEO_BEGIN = "!series_matrix_table_begin"
_GEO_END = "!series_matrix_table_end"
_GEO_FACTS = ("geo_accession", "title", "source_name", "source_name_ch2", "label", "label_ch2")


def declared_frame(rows: Rows, notes: list[str]) -> Frame | None:
    if rows[0].cell(0) in _GCT_SIZES:
        return _gct_frame(rows, notes)
    if is_series_matrix(rows):
        return _geo_frame(rows, notes)
    return None


def is_series_matrix(rows: Rows) -> bool:
    return rows[0].text.lower().startswith("!series_")


def geo_sample_rows(rows: Rows) -> list[Row]:
    """A series matrix's titles, sources and characteristics of its samples, as a sample sheet."""
    facts: dict[str, dict[int, str]] = defaultdict(dict)
    for row in takewhile(lambda row: row.is_comment, rows):
        field, *cells = row.cells()
        field = field.lower().removeprefix("!sample_").removesuffix("_ch1")
        for sample, cell in enumerate(cells):
            # "tissue: blood". One line can hold different characteristics for different samples.
            name, colon, value = cell.partition(":")
            if field in ("characteristics", "characteristics_ch2") and colon:
                facts[name + field.removeprefix("characteristics")][sample] = value
            elif field in _GEO_FACTS:
                facts[field][sample] = cell
    if "label_ch2" not in facts:
        facts.pop("label", None)  # the dye, which matters only where two can be swapped
    samples = facts["geo_accession"]
    sheet = [[column.get(sample, "") for column in facts.values()] for sample in samples]
    return [Row.of(line, cells) for line, cells in enumerate([list(facts), *sheet], start=1)]


def _gct_frame(rows: Rows, notes: list[str]) -> Frame:
    if len(rows) < 3:
        raise ValueError(f"the GCT file is cut short: it ends at {rows[-1]}")
    version, size_row, header = rows[0].cell(0), rows[1], rows[2]
    sizes = size_row.text.split()
    if len(sizes) != _GCT_SIZES[version] or not all(map(str.isdecimal, sizes)):
        raise ValueError(f"{size_row} should give the {_GCT_SIZES[version]} sizes of a GCT file")
    # Version 1.2 always has one column of descriptions and no rows about the samples.
    features, samples, fact_columns, fact_rows = [*map(int, sizes), 1, 0][:4]
    body = rows.part(slice(3 + fact_rows, None))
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
    notes.append(f"recognised a GCT {version[1:]} file")
    skipped = list(rows.part(slice(3, 3 + fact_rows)))
    return Frame(names, width, body, skipped, declared=range(1 + fact_columns, width))


def _geo_frame(rows: Rows, notes: list[str]) -> Frame:
    marks = {rows[at].cell(0).lower(): at for at in rows.starting_with(b"!", b'"!').tolist()}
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
    notes.append(
        f"recognised a series matrix, and set aside {counted(begin, 'line')} of GEO's description "
        "of the series and samples"
    )
    header = rows[begin + 1]
    names = Row(header.line, header.text.rstrip()).cells()
    body, after = rows.part(slice(begin + 2, end)), rows.part(slice(end + 1, None))
    return Frame(names, len(names), body, list(after), declared=range(1, len(names)))
