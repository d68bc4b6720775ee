"""Sample sheets, joined to a matrix's samples on their ids."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from pyfuthark.errors import collected_notices, notice
from pyfuthark.io.arrays import h5ad_sample_rows
from pyfuthark.io.cells import parquet, workbooks
from pyfuthark.io.cells.delimited import read_rows
from pyfuthark.io.cells.numbers import MISSING, find_format, is_number
from pyfuthark.io.cells.row import Row
from pyfuthark.io.failures import naming
from pyfuthark.io.layout.declared import geo_sample_rows, is_series_matrix
from pyfuthark.io.layout.names import names_ids, plain
from pyfuthark.io.reading import existing
from pyfuthark.io.respelling import match_ids
from pyfuthark.support.files import StrPath
from pyfuthark.support.wording import counted, listed, quoted

# Among words these are labels too: no treatment, or the negative of a marker.
_MISSING_AMONG_WORDS = MISSING - {"none", "-", "--"}


class _Join(NamedTuple):
    rows: list[Row]
    column: int
    spelling: dict[str, str]  # a sample's id -> the same id as the sheet has it
    separator: str | None


def read_sample_sheet(
    path: StrPath, samples: Sequence[str], also: Iterable[str] = ()
) -> pd.DataFrame:
    """The sheet's columns as text, with a row for each of `samples`, in their order.

    The ids may be in any column. Samples that the sheet lacks get blank cells, with a notice.
    Ids of `also` get rows after them if the sheet has any, and no notice either way. A missing
    value is blank, and numbers have decimal points.
    """
    path, given = existing(path), set(samples)
    further = [name for name in dict.fromkeys(also) if name not in given]
    with naming(path):
        join = _best_join(path, [*samples, *further])
        names, body = _split_header(join)
        records = _records(body, join, len(names))
    _tell_about_mismatches(samples, join.spelling, records)
    ids, blank = [*samples, *filter(join.spelling.__contains__, further)], [""] * len(names)
    cells = [records[join.spelling[name]] if name in join.spelling else blank for name in ids]
    columns = {}
    for index, column in enumerate(zip(*cells, strict=True)):
        if index != join.column and (names[index] or any(column)):
            name = names[index] or f"column_{index + 1}"
            name = f"{name}_{index + 1}" if name in columns else name
            columns[name] = _as_in_a_matrix(name, column, join.separator)
            _tell_about_near_twins(name, columns[name])
    return pd.DataFrame(columns, index=pd.Index(ids, name="sample"))


def _as_in_a_matrix(name: str, cells: Sequence[str], separator: str | None) -> list[str]:
    """The cells with blanks for missing values and, if they are numbers, decimal points."""
    filled = [cell for cell in cells if cell.lower() not in MISSING]
    if not filled or not all(map(is_number, filled)):
        return ["" if cell.lower() in _MISSING_AMONG_WORDS else cell for cell in cells]
    cells = ["" if cell.lower() in MISSING else cell for cell in cells]
    try:
        with collected_notices(quiet=True):
            style = find_format([(0, cell) for cell in filled], separator)
    except ValueError:
        style = None
    if style and all(re.fullmatch(style.pattern, cell) for cell in filled):
        return list(map(style.with_point, cells))
    notice(
        f"left the sample sheet's column {quoted(name)} as it is, since its numbers do not show "
        "which is the decimal mark. Write them with points, and no marks between thousands"
    )
    return cells


def find_column(sheet: pd.DataFrame, name: str) -> str:
    """The sheet's column of that name, in any letter case."""
    if name in sheet.columns:
        return name
    alike = [str(column) for column in sheet.columns if plain(column) == plain(name)]
    if len(alike) != 1:
        has = listed(sheet.columns, most=40) or "nothing but ids"
        raise ValueError(f"the sample sheet has no column {quoted(name)}: it has {has}")
    return alike[0]


def _tables(path: Path) -> tuple[list[list[Row]], str | None]:
    """The tables that the file holds, and its separator if it is text."""
    suffix = path.suffix.lower()
    if suffix in workbooks.SUFFIXES:
        return list(map(list, workbooks.read_worksheets(path).values())), None
    if suffix in parquet.SUFFIXES:
        names, body = parquet.read_parquet(path)
        return [[Row.of(1, names), *body]], None
    if suffix == ".h5ad":
        return [h5ad_sample_rows(path)], None
    rows = read_rows(path)
    return [geo_sample_rows(rows) if is_series_matrix(rows) else list(rows)], rows.separator


def _runs_across(rows: list[Row], samples: set[str]) -> bool:
    """Whether one of the first rows names most of the samples, as a matrix's header does."""
    enough = max(3, len(samples) // 2 + 1)
    return any(len(samples.intersection(row.cells())) >= enough for row in rows[:10])


def _best_join(path: Path, samples: Sequence[str]) -> _Join:
    """The column, in any worksheet, that names the most samples."""
    tables, separator = _tables(path)
    exact = set(samples)
    best, best_merit = None, (0, False, 0)
    upright = [rows for rows in tables if not _runs_across(rows, exact)]
    if not upright:
        raise ValueError("it has a column for each sample, but a sample sheet needs a row for each")
    for rows in upright:
        width = max(row.width for row in rows)
        columns = zip(*(row.cells(width) for row in rows), strict=True)
        for index, column in enumerate(columns):
            spelling = match_ids(exact, set(column) - {""})
            unchanged = sum(ours == theirs for ours, theirs in spelling.items())
            merit = (len(spelling), any(map(names_ids, column[:20])), unchanged)
            if spelling and merit > best_merit:
                best, best_merit = _Join(rows, index, spelling, separator), merit
    if best is None:
        raise ValueError(
            f"none of its columns has any of the matrix's samples, which are {listed(samples)}. "
            f"It starts with {upright[0][0]}"
        )
    return best


def _split_header(join: _Join) -> tuple[list[str], list[Row]]:
    """The columns' names, and the rows below them."""
    known = set(join.spelling.values())
    matched = [at for at, row in enumerate(join.rows) if row.cell(join.column) in known]
    first = matched[0]
    width = Counter(join.rows[at].width for at in matched).most_common(1)[0][0]
    last_is_filled = any(join.rows[at].cell(width - 1) for at in matched)

    def names_in(row: Row) -> list[str]:
        # R leaves out the name of the id column.
        is_short = row.width == width - 1 and join.column == 0 and last_is_filled
        return ["", *row.cells()] if is_short and not names_ids(row.cell(0)) else row.cells(width)

    def merit(at: int) -> tuple[bool, bool, int, bool]:
        row, names = join.rows[at], names_in(join.rows[at])
        id_name = names.pop(join.column) if join.column < len(names) else ""
        adjoins_data = join.rows[first].line - row.line == first - at
        named = len(set(names) - {""})
        heads_ids = names_ids(id_name) and 2 * named >= len(names)
        return heads_ids, not row.is_comment, named, adjoins_data

    if first == 0:
        notice("the sample sheet has no header, so its columns are column_2, column_3 and so on")
        return [""] * max(row.width for row in join.rows), join.rows
    header = max(range(first), key=merit)
    if header:
        notice(f"took {join.rows[header]} for the sample sheet's header")
    repeat = join.rows[header].text
    body = [row for row in join.rows[header + 1 :] if row.text != repeat]
    names = names_in(join.rows[header])
    return names + [""] * (join.column + 1 - len(names)), body


def _records(body: list[Row], join: _Join, width: int) -> dict[str, list[str]]:
    """The cells for each id in the sheet."""
    wanted = set(join.spelling.values())
    records: dict[str, list[str]] = {}
    lines: dict[str, int] = {}
    for row in body:
        cells = row.cells(width)
        name = cells[join.column]
        if name in wanted and any(cells[width:]):
            raise ValueError(f"{row} has {row.width} cells, but the sheet has {width} columns")
        if name in wanted and records.get(name, cells[:width]) != cells[:width]:
            raise ValueError(
                f"lines {lines[name]} and {row.line} say different things about the sample "
                f"{quoted(name)}"
            )
        if name in wanted or (name and not row.is_comment):
            records[name], lines[name] = cells[:width], row.line
    return records


def _tell_about_mismatches(
    samples: Sequence[str], spelling: dict[str, str], records: dict[str, list[str]]
) -> None:
    respelled = [name for name in samples if spelling.get(name, name) != name]
    if respelled:
        example = f"{quoted(respelled[0])} as {quoted(spelling[respelled[0]])}"
        notice(
            f"matched {counted(len(respelled), 'sample')} that the sample sheet spells "
            f"differently, such as {example}"
        )
    if absent := [name for name in samples if name not in spelling]:
        notice(f"the sample sheet lacks {counted(len(absent), 'sample')}: {listed(absent)}")
    matched = set(spelling.values())
    if extra := [name for name in records if name not in matched]:
        notice(f"the matrix lacks {counted(len(extra), 'id')} of the sample sheet: {listed(extra)}")


def _tell_about_near_twins(column: str, cells: Iterable[str]) -> None:
    """Labels are never merged, since Aa and AA are two genotypes, but a typo should be seen."""
    spellings = defaultdict(list)
    for label in sorted(set(cells) - {""}):
        spellings[unicodedata.normalize("NFKC", label).casefold().rstrip(".")].append(label)
    if twins := [label for group in spellings.values() if len(group) > 1 for label in group]:
        notice(
            f"the sample sheet's column {quoted(column)} has labels that are nearly the same, "
            f"and are kept apart: {listed(twins)}"
        )
