"""Reading, step 3: from a table's layout to its numbers, saying what was set aside on the way."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pyfuthark.io.cells import parquet, workbooks
from pyfuthark.io.cells.delimited import read_rows
from pyfuthark.io.cells.numbers import DECIMAL_REMEDY, NumberFormat, find_format, is_number
from pyfuthark.io.cells.row import Row
from pyfuthark.io.cells.rows import Body, Order, spread
from pyfuthark.io.choices import Choices, Picks, argument
from pyfuthark.io.layout import evidence
from pyfuthark.io.layout.columns import Layout, find_column, find_layout
from pyfuthark.io.layout.declared import declared_frame
from pyfuthark.io.layout.exporters import COUNTERS, Exporter, recognise, star_header
from pyfuthark.io.layout.header import Frame, find_frame
from pyfuthark.io.layout.verdicts import EMPTY, Verdicts
from pyfuthark.io.limits import check_shape
from pyfuthark.io.matrix import Floats, Mask, Matrix, mask, numbered, texts
from pyfuthark.support.wording import counted, listed, quoted

_CELLS_FOR_THE_FORMAT = 5000
_ENOUGH_MARKS = 30


class Table(NamedTuple):
    matrix: Matrix
    notes: list[str]  # for notices
    exporter: Exporter | None
    is_one_sample: bool


def read_table(path: Path, choices: Choices) -> Table:
    """Delimited text, a workbook or Parquet."""
    notes: list[str] = []
    picks = Picks(choices)
    frame = _frame(path, choices, notes)
    layout = find_layout(frame, choices, picks, notes)
    check_shape(len(frame.body), len(layout.values))
    labels = _label_columns(layout)
    order: Order = "C" if choices.samples_in_rows else "F"  # a sample's values lie together
    values, faults, strings = frame.body.read(
        frame.width, list(layout.values), labels, _number_format(layout, choices), order
    )
    cells = dict(zip(labels, strings, strict=True))
    choices.blank_missing_numbers(values, *(layout.exporter.missing if layout.exporter else ()))
    ids = None if layout.id_column is None else cells[layout.id_column]
    kept = _kept_rows(layout, values, faults, cells, picks, notes)
    picks.check_all_matched()
    if faults is not None:
        _check_cells(layout, faults & kept[:, None], ids)

    names, every = texts(list(layout.values.values())), np.ones(len(layout.values), dtype=bool)
    if choices.samples_in_rows:
        matrix = Matrix(values, ids, names).keeping(kept, every)
    else:
        symbols = None if layout.symbol_column is None else cells[layout.symbol_column]
        matrix = Matrix(values.T, names, ids, symbols).keeping(every, kept)
    return Table(matrix, notes, layout.exporter, layout.is_one_sample)


def _frame(path: Path, choices: Choices, notes: list[str]) -> Frame:
    if path.suffix.lower() in parquet.SUFFIXES:
        choices.refuse(["header"], "Parquet, which names its columns")
        names, body = parquet.read_parquet(path)
        return Frame(names, len(names), body)
    if path.suffix.lower() in workbooks.SUFFIXES:
        rows = workbooks.matrix_worksheet(path, choices.worksheet)
    else:
        rows = read_rows(path)
    rows = replace(rows, missing=choices.missing_words)
    if (exporter := recognise(rows[0].cells())) and exporter.is_ragged:
        rows = replace(rows, least_width=rows[0].width)
    if choices.header is None and (declared := declared_frame(rows, notes)):
        frame = declared
    elif not choices.header and (strands := star_header(rows, path.name)):
        frame = Frame(strands, len(strands), rows)
    else:
        frame = find_frame(rows, choices.header)
    if not len(frame.body):
        raise ValueError("it has no rows of data")
    if skipped := frame.skipped:
        shown = ", ".join(map(str, skipped[:4]))
        more = f" and {len(skipped) - 4:,} more" if len(skipped) > 4 else ""
        is_guess = choices.header is None and frame.declared is None
        remedy = f". If one is the header, give {argument('header', 'N')}" if is_guess else ""
        notes.append(
            f"set aside {counted(len(skipped), 'line')} outside the data: {shown}{more}{remedy}"
        )
    if frame.names is None and choices.header is None:
        notes.append(
            f"found no header, so the columns are numbered and {_row(frame.body, 0)} is data. "
            f"If there is one, give its line as {argument('header', 'N')}"
        )
    return frame


def _row(body: Body, position: int) -> Row:
    return next(iter(body.part([position])))


def _flag_columns(layout: Layout) -> dict[int, tuple[str, str]]:
    flags = layout.exporter.flags if layout.exporter else ()
    found = {find_column(layout.frame.names or [], name): flag for name, *flag in flags}
    return {at: (cell, noun) for at, (cell, noun) in found.items() if at is not None}


def _id_copies(layout: Layout) -> list[int]:
    """The other columns that are named as the ids are, as in tables pasted side by side."""
    names, own = layout.frame.names or [], layout.id_column
    return [at for at, name in enumerate(names) if own not in (None, at) and name == names[own]]


def _label_columns(layout: Layout) -> list[int]:
    wanted = {layout.id_column, layout.symbol_column, *_flag_columns(layout), *_id_copies(layout)}
    return [at for at in wanted if at is not None]


def _number_format(layout: Layout, choices: Choices) -> NumberFormat:
    if choices.decimal:
        return NumberFormat(choices.decimal, grouped=True, missing=choices.missing_words)
    body, sample, wanted = layout.frame.body, layout.sample, list(layout.values)
    columns = [wanted[at] for at in spread(len(wanted), _CELLS_FOR_THE_FORMAT // 8)]
    most = _CELLS_FOR_THE_FORMAT // len(columns)
    some = spread(len(sample.lines), most).tolist()
    cells = {(sample.lines[row], at): sample.cells[at][row] for row in some for at in columns}
    if sum("." in cell or "," in cell for cell in cells.values()) < _ENOUGH_MARKS:
        marked = body.with_marked_numbers()
        for row in marked.part(spread(len(marked), most)):
            written = row.cells(layout.frame.width)
            cells |= {(row.line, at): written[at] for at in columns}
    if isinstance(body, parquet.ParquetRows):  # whose numbers were never written in any way
        cells = {(line, at): cell for (line, at), cell in cells.items() if body.holds_text(at)}
    style = find_format([(line, cells[line, at]) for line, at in sorted(cells)], body.separator)
    return style._replace(missing=choices.missing_words)


def _kept_rows(
    layout: Layout,
    values: Floats,
    faults: Mask | None,
    cells: dict[int, pa.Array],
    picks: Picks,
    notes: list[str],
) -> Mask:
    count, samples_in_rows = len(values), picks.choices.samples_in_rows
    verdicts = Verdicts()
    if layout.id_column is None:
        ids = texts(numbered("sample" if samples_in_rows else "feature", count))
    else:
        ids = cells[layout.id_column]
        _check_pasted_tables(layout, cells)
        verdicts.aside |= _headings(layout.frame.body, ids, values, faults)
    for at, (cell, noun) in _flag_columns(layout).items():
        flagged = np.flatnonzero(pc.match_substring_regex(cells[at], f"^({cell})$")).tolist()
        verdicts.aside |= dict.fromkeys(flagged, f"marked as a {noun}")
    for maker, names in COUNTERS.items():
        counters = np.flatnonzero(pc.is_in(ids, texts(names))).tolist()
        verdicts.aside |= dict.fromkeys(counters, f"recognised as {maker}'s counters")
    if samples_in_rows:
        some = values[:, spread(values.shape[1], max(20, 500_000 // count))]
        some[~verdicts.kept(count)] = np.nan
        verdicts.add(*evidence.among_samples(ids, some))
        verdicts.overrule(picks.samples(verdicts.kept(count), ids))
        verdicts.doubt_the_unlike(some, verdicts.kept(count))
    else:
        verdicts.add(*evidence.among_features(ids, values, verdicts.kept(count)))
        verdicts.overrule(picks.features(verdicts.kept(count), ids))
    named = np.array([*verdicts.aside, *verdicts.doubts], np.intp)
    labels = zip(named.tolist(), ids.take(named).to_pylist(), strict=True)
    lines = layout.frame.body.lines
    said = verdicts.notes("row", {at: label or f"line {lines[at]}" for at, label in labels})
    if len(verdicts.aside) == count:
        raise ValueError(f"its only rows are summaries or annotation: {'; '.join(said)}")
    notes += said
    return verdicts.kept(count)


def _headings(body: Body, ids: pa.Array, values: Floats, faults: Mask | None) -> dict[int, str]:
    """The rows that have no numbers, and a phrase or nothing for an id."""
    empty = np.flatnonzero(np.isnan(values[:, 0]))
    empty = empty[mask(pc.match_substring_regex(ids.take(empty), "^$| "))]
    empty = empty[np.isnan(values[empty]).all(axis=1)]
    if faults is not None:
        empty = empty[~faults[empty].any(axis=1)]
    rows = zip(empty.tolist(), ids.take(empty).to_pylist(), body.part(empty), strict=True)
    return {at: EMPTY for at, label, row in rows if label in ("", row.text.strip())}


def _check_pasted_tables(layout: Layout, cells: dict[int, pa.Array]) -> None:
    names, own = layout.frame.names or [], layout.id_column or 0
    for copy in (at for at in _id_copies(layout) if names[at]):
        if (differ := mask(pc.not_equal(cells[own], cells[copy]))).any():
            at = int(differ.argmax())
            raise ValueError(
                f"line {layout.frame.body.lines[at]} has different ids in its "
                f"{quoted(names[own])} columns: {listed([cells[own][at], cells[copy][at]])}. "
                "The tables that were pasted together are not in one order"
            )


def _check_cells(layout: Layout, faults: Mask, ids: pa.Array | None) -> None:
    if not faults.any():
        return
    at_row, at_column = np.unravel_index(faults.argmax(), faults.shape)
    row, column = _row(layout.frame.body, int(at_row)), list(layout.values)[at_column]
    cell = row.text.split("\t")[column].strip()
    name = quoted(layout.frame.names[column]) if layout.frame.names else column + 1
    place = f"line {row.line}, column {name}"
    if is_number(cell):
        raise ValueError(
            f"{place}: {quoted(cell)} is not written like the other numbers. {DECIMAL_REMEDY}"
        )
    others = int(faults.sum()) - 1
    also = f" ({counted(others, 'more cell')} like it)" if others else ""
    rows, remedy = faults.any(axis=1), "If the column is not data, name it"
    if ids is not None and rows.sum() < faults.any(axis=0).sum():  # the text runs along rows
        remedy = f"If the rows with text are not data, name {listed(ids.filter(rows), most=30)}"
    raise ValueError(
        f"{place}: {quoted(cell)} is not a number{also}. If it means missing, give it as "
        f"{argument('na_values')}. {remedy} in {argument('exclude')}"
    )
