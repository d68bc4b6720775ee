"""Reading, step 3: from a table's layout to its matrix, saying what was set aside on the way."""

import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pyfuthark.errors import notice
from pyfuthark.io.cells import matrix_grid
from pyfuthark.io.cells.grid import Columns
from pyfuthark.io.cells.numbers import DECIMAL_REMEDY, is_number
from pyfuthark.io.choices import Choices, advice, argument
from pyfuthark.io.failures import check_shape
from pyfuthark.io.layout.axes import EMPTY, Axis, Matrix, settle
from pyfuthark.io.layout.declared import declared_layout
from pyfuthark.io.layout.evidence import weigh_features, weigh_samples
from pyfuthark.io.layout.exporters import COUNTERS, exporter_layout
from pyfuthark.io.layout.header import find_frame
from pyfuthark.io.layout.names import named_like
from pyfuthark.io.layout.parts import Layout
from pyfuthark.io.layout.plain import plain_layout
from pyfuthark.io.matrix import Mask, Positions, mask, numbered, spread, texts
from pyfuthark.support.wording import counted, listed, quoted


def find_layout(path: Path, choices: Choices) -> Layout:
    """Of delimited text, a workbook or Parquet."""
    grid = replace(matrix_grid(path, choices), missing=choices.missing_words)
    known = declared_layout(grid, choices) if choices.header is None else None
    known = known or exporter_layout(grid, path.name, choices)
    frame = known.frame if known else find_frame(grid, choices.header, choices.in_sheet)
    is_guess, remedy = not known and choices.header is None, argument("header", "N")
    if skipped := frame.skipped:
        text = f"set aside {counted(len(skipped), 'line')} outside the data"
        shown = ", ".join(map(str, skipped[:4])) + " and more" * (len(skipped) > 4)
        notice(text + f" (if one is the header, give {remedy})" * is_guess, private=shown)
    if is_guess and frame.header is None:
        notice(f"found no header, so the columns are numbered. If there is one, give {remedy}")
    return known or plain_layout(frame, choices)


def read_table(layout: Layout) -> Matrix:
    choices, in_rows, symbols = layout.choices, layout.samples_in_rows, layout.symbol_column()
    columns = _column_axis(layout)
    pointed = [columns.hits(each) for each in choices.only or () if each != "*"]
    columns.converted = numbers = np.flatnonzero(np.any([columns.kept, *pointed], axis=0))
    _check_any(columns, len(numbers))
    labels = [layout.id_column, symbols, *layout.id_copies(), *(at for _, at in layout.id_parts)]
    read = _convert(layout, numbers, labels + [at for at, _, _ in layout.flags])
    rows, values = _row_axis(layout, read), read.values

    # From here on it is all one which way the file runs. Each is judged by some of the other.
    samples, features = (rows, columns) if in_rows else (columns, rows)
    for axis, other, weigh, count in (
        (samples, features, weigh_samples, np.clip(20_000 // len(samples.names), 24, 400)),
        (features, samples, weigh_features, np.clip(200_000 // len(features.names), 6, 400)),
    ):
        some = np.flatnonzero(other.kept)
        if not len(some := some[spread(len(some), count)]):
            continue
        if axis is rows:
            probe = values[:, numbers.searchsorted(some)]
        else:
            probe = np.full((layout.frame.width, len(some)), np.nan)
            probe[numbers] = values[some].T
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # of NaN and inf
            weigh(axis, probe, layout.is_declared or layout.frame.header is None)
    unnamed = np.flatnonzero(columns.kept & mask(pc.equal(columns.names, ""))).tolist()
    columns.doubts |= dict.fromkeys(unnamed, "it holds numbers but has no name in the header")
    settle(samples, features, choices)
    for axis in (columns, rows):
        _check_any(axis, axis.kept.sum())
    if read.faults is not None:
        faults = read.faults & rows.kept[:, None] & columns.kept[numbers]
        _check_cells(layout, faults, numbers, [columns, rows])
    return Matrix(values if in_rows else values.T, samples, features, read.strings.get(symbols))


def read_long(layout: Layout) -> Matrix:
    """A table with a row for each value. Samples and features come in the order first seen."""
    layout.choices.refuse(["id_column", "measure"], "a table in long form")
    sample, feature, value = (layout.frame.given_column(n, "long") for n in layout.choices.long)
    values, faults, cells = _convert(layout, np.array([value]), [sample, feature])
    if faults is not None:
        _check_cells(layout, faults, np.array([value]), [])
    samples, features = (cells[at].dictionary_encode() for at in (sample, feature))
    check_shape(*(shape := (len(samples.dictionary), len(features.dictionary))))
    places = samples.indices.to_numpy(), features.indices.to_numpy()
    matrix = np.full(shape, np.nan)
    matrix[places] = values[:, 0]
    if not (same := np.isclose(matrix[places], values[:, 0], 0, 0, equal_nan=True)).all():
        at = int(same.argmin())
        raise ValueError(
            f"line {layout.frame.body.lines[at]} and a later one give different values for "
            f"{quoted(cells[feature][at])} in {quoted(cells[sample][at])}. Name columns that tell "
            f"them apart in {argument('long', 'S F V')}, or remove one"
        )
    return Matrix(matrix, Axis("sample", samples.dictionary), Axis("feature", features.dictionary))


def _convert(layout: Layout, numbers: Positions, labels: list[int | None]) -> Columns:
    body, width = layout.frame.body, layout.frame.width
    check_shape(len(body), len(numbers))
    strings = [at for at in dict.fromkeys(labels) if at is not None]
    style = layout.number_format(numbers)
    # A sample's values lie together.
    read = body.read(width, numbers, strings, style, "C" if layout.samples_in_rows else "F")
    layout.choices.blank_missing_numbers(read.values)
    return read


def _column_axis(layout: Layout) -> Axis:
    names = np.array(layout.names, object)
    if is_numbered := layout.frame.header is None:
        noun = "feature" if layout.samples_in_rows else "sample"
        names[layout.kept] = numbered(noun, len(layout.kept))
    return Axis("column", texts(names), texts(layout.written), is_numbered, dict(layout.aside))


def _row_axis(layout: Layout, read: Columns) -> Axis:
    (values, faults, cells), body = read, layout.frame.body
    noun = "sample" if layout.samples_in_rows else "feature"
    ids = texts(numbered(noun, len(body))) if layout.id_column is None else cells[layout.id_column]
    for copy in layout.id_copies():
        if (differ := mask(pc.not_equal(ids, cells[copy]))).any():
            raise ValueError(
                f"line {body.lines[differ.argmax()]} has different ids in its "
                f"{quoted(layout.label(copy))} columns: the tables that were pasted together are "
                "not in one order"
            )
    for mark, at in layout.id_parts:
        ids = pc.binary_join_element_wise(ids, cells[at], pa.scalar(mark, ids.type))
    rows = Axis("row", ids, is_numbered=layout.id_column is None, lines=body.lines)
    for at, cell, what in layout.flags:
        flagged = mask(pc.match_substring_regex(cells[at], f"^({cell})$"))
        rows.set_aside(flagged, f"marked as {what}")
    for at in np.flatnonzero(mask(pc.is_in(ids, texts(list(COUNTERS))))).tolist():
        rows.aside[at] = f"recognised as {COUNTERS[ids[at].as_py()]}'s counters"
    # A heading has no numbers, and a phrase or nothing for an id.
    empty = np.flatnonzero(np.isnan(values[:, 0]))
    empty = empty[mask(pc.match_substring_regex(ids.take(empty), "^$| "))]
    empty = empty[np.isnan(values[empty]).all(axis=1)]
    for at in (empty if faults is None else empty[~faults[empty].any(axis=1)]).tolist():
        if ids[at].as_py() in ("", body[at].text.strip()):
            rows.aside.setdefault(at, EMPTY)
    return rows


def _check_any(axis: Axis, count: int) -> None:
    if not count:
        names = listed(axis.named(sorted(axis.aside)), 12)
        raise ValueError(f"none of its {axis.noun}s holds data: {names} are ids or annotation")


def _check_cells(layout: Layout, faults: Mask, numbers: Positions, axes: list[Axis]) -> None:
    """Refuse text among the numbers. Only what may not be data is offered for leaving out."""
    bad = numbers[faults.any(axis=0)], np.flatnonzero(faults.any(axis=1))
    if not len(bad[0]):
        return
    body, width, some = layout.frame.body, layout.frame.width, bad[1][: 1000 // len(bad[0]) + 1]
    at_row, at_column = np.nonzero(faults[some])
    cells = body.part(some).fitted(width).take(at_row * width + numbers[at_column])
    words = pc.utf8_trim_whitespace(cells).unique().to_pylist()
    column = int(numbers[at_column[0]])
    name = quoted(layout.written[column]) if layout.written[column] else column + 1
    text = f"line {body.lines[some[0]]}, column {name}: {quoted(words[0])} is not"
    if is_number(words[0]):
        raise ValueError(f"{text} written like the other numbers. {DECIMAL_REMEDY}")
    text += f" a number ({counted(int(faults.sum()), 'such cell')}). If such text means missing, "
    text += f"give {advice(na_values=words[:12])}"
    for axis, blamed in sorted(zip(axes, bad, strict=False), key=lambda each: len(each[1]))[:1]:
        usual = np.setdiff1d(np.flatnonzero(axis.kept), blamed)
        belongs = named_like(axis.named(usual[spread(len(usual), 200)]))
        if len(blamed) <= min(len(usual), 30) and not any(map(belongs, axis.named(blamed))):
            handles = axis.handles(blamed.tolist())
            text += f". If {listed(handles)} is not data, give {advice(exclude=handles)}"
    raise ValueError(text)
