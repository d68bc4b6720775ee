"""The one join: which column of a sheet has the ids, where its header is, and each sample's row."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import pandas as pd

from pyfuthark.errors import notice
from pyfuthark.io.failures import naming
from pyfuthark.io.layout.names import names_ids
from pyfuthark.samples.covariates import Cells, cells_of, find_column
from pyfuthark.samples.ids import Pairs, are_row_numbers, extended, respelled
from pyfuthark.samples.privacy import names_people
from pyfuthark.samples.sheets import Sheet
from pyfuthark.support.wording import counted, listed, quoted

_SAY_WHICH = "--sheet-id COLUMN (id_column= in Python)"
_ROW = "index"
_LONG_SHEET = 10_000  # rows, past which a search for other spellings takes seconds
_NUMBER = re.compile(r"\d+(\.\d+)?")
_RECORD = re.compile(r"\d+[-./]\w+[-./]\d+|\D{0,4}\d{5}")  # a date, or a long number
_DIGITS = re.compile(r"\d+")


class _Key(NamedTuple):
    """A column that may hold the ids."""

    sheet: Sheet
    column: int
    pairs: Pairs
    is_extended: bool = False

    @property
    def cells(self) -> Sequence[str]:
        return self.sheet.columns[self.column]

    @property
    def is_numbers(self) -> bool:
        return all(map(_NUMBER.fullmatch, self.pairs.values()))

    def rows(self) -> dict[str, int]:
        """Each matched sample's first row."""
        first = dict(zip(reversed(self.cells), reversed(range(len(self.cells))), strict=True))
        return {ours: first[theirs] for ours, theirs in self.pairs.items()}


def are_named(sheets: list[Sheet], ids: Sequence[str], id_column: str | None = None) -> list[bool]:
    """Which of `ids` the sheet has, in the column that has the most and is not people's names."""
    keys = _keys(sheets, set(ids) - {""}, loosely=len(sheets[0].lines) <= _LONG_SHEET)
    keys = [key for key in keys if id_column in key.cells[:20]] or [
        key
        for key in keys
        if not (key.is_extended and key.is_numbers) and not any(map(names_people, key.cells[:3]))
    ]
    best = max((key.pairs for key in keys), key=len, default={})
    return [name in best for name in ids]


def join(
    sheets: list[Sheet],
    samples: "pd.Index[Any]",
    also: Sequence[str] = (),
    excluded: Collection[str] | None = None,
    id_column: str | None = None,
) -> dict[str, Cells]:
    """The sheet's other columns, with a cell for each of `also` and then of `samples`.

    A notice names the `samples` that it lacks. One names its ids that are neither here nor
    `excluded` if those are known, or else only beside the first, when they may be misspelt.
    """
    ids = list(map(str, samples))
    wanted = {*also, *ids, *(excluded or ())} - {""}
    with naming(sheets[0].origin):
        if id_column is None and _lack_ids(samples, sheets[0]):
            sheets, id_column = [_in_order(sheets[0], ids)], _ROW
        sheets = [_with_index_settled(sheet, samples) for sheet in sheets]
        keys = _keys([sheet for sheet in sheets if not _runs_across(sheet, wanted)], wanted)
        if not keys:
            raise _no_ids(sheets, ids)
        best = max(keys, key=lambda key: (len(key.pairs), id_column in key.cells[:20]))
        names, start = _header(best)
        keys = [key for key in keys if key.sheet is best.sheet and key.column < len(names)]
        if id_column is None:
            keys = [key for key in keys if _is_plausible(key, names, start, len(ids))]
        else:
            named = names.index(find_column(names, id_column))
            cells = set(best.sheet.columns[named][start:]) - {""}
            keys = [_Key(best.sheet, named, respelled(wanted, cells) or extended(wanted, cells))]
        if not any(key.pairs for key in keys):
            raise _no_ids(sheets, ids)
        key = _without_rival(keys, names, start)
        rows = key.rows()
        _check_rows(key, rows, names, start)
    _tell_about_mismatches(key, ids, start, tell_all=excluded is not None)
    if id_column is None and names_people(names[key.column]):
        notice(
            f"the samples' ids are those of the sample sheet's {quoted(names[key.column])}, and "
            "every output holds them. Give the matrix other ids before you share the results"
        )

    sheet, picked = key.sheet, [rows.get(name, -1) for name in [*also, *ids]]
    dtypes = {} if sheet.table is None else dict(enumerate(sheet.table.dtypes, 1))
    columns: dict[str, Cells] = {}
    for index, (name, column) in enumerate(zip(names, sheet.columns, strict=False)):
        texts = [column[row] if row >= 0 else "" for row in picked]
        is_index = sheet.table is not None and index == 0
        is_idle = name in ("", _ROW) if is_index else not (name or any(texts))
        if index != key.column and not is_idle:
            name = name or f"column_{index + 1}"
            name = f"{name}_{index + 1}" if name in columns else name
            columns[name] = cells_of(name, texts, dtypes.get(index), sheet.separator)
    return columns


def _keys(sheets: list[Sheet], ours: set[str], loosely: bool = True) -> list[_Key]:
    """Each column that has some of the ids. Looser matches are tried while it is in doubt."""
    columns = [
        (_Key(sheet, index, {}), set(cells) - {"", *filter(names_ids, cells[:3])})
        for sheet in sheets
        for index, cells in enumerate(sheet.columns)
    ]
    keys = [key._replace(pairs={name: name for name in ours & cells}) for key, cells in columns]
    for match in (respelled, extended) if loosely else ():
        is_settled = any(2 * len(key.pairs) > len(ours) and not key.is_numbers for key in keys)
        for at, (key, cells) in enumerate(columns):
            if match is respelled and 0 < len(keys[at].pairs) < len(ours):
                keys[at] = key._replace(pairs=respelled(ours, cells))
            elif not (is_settled or keys[at].pairs or _is_measured(key.cells)):
                pairs = match(ours, cells)
                if match is respelled or 2 * len(pairs) > min(len(ours), len(key.cells) - 1):
                    keys[at] = key._replace(pairs=pairs, is_extended=match is extended)
    return [key for key in keys if key.pairs]


def _is_measured(cells: Sequence[str]) -> bool:
    """Whether the last cells have fractions, which spares thousands of columns the search."""
    return any(re.fullmatch(r"-?\d*[.,]\d*[1-9]\d*", cell) for cell in cells[-5:])


def _lack_ids(ids: "pd.Index[Any]", sheet: Sheet) -> bool:
    """A saved model has its row numbers as text, as a file may have its samples' ids."""
    if isinstance(ids, pd.RangeIndex) or not are_row_numbers(ids):
        return are_row_numbers(ids)
    return sheet.table is not None and not any(map(set(map(str, ids)).issubset, sheet.columns))


def _with_index_settled(sheet: Sheet, ids: "pd.Index[Any]") -> Sheet:
    """A table's row numbers are ids only if they cover the samples, and nothing better does."""
    own = None if sheet.table is None else sheet.table.index
    if own is None or own.name or own.dtype.kind != "i" or not are_row_numbers(own.sort_values()):
        return sheet
    names = set(map(str, ids))
    index, *others = (names.issubset(cells) for cells in sheet.columns)
    is_key = index and (ids.dtype.kind == "i" or are_row_numbers(ids) or not any(others))
    first = [_ROW, *sheet.columns[0][1:]] if is_key else [""] * len(sheet.widths)
    return sheet._replace(columns=[first, *sheet.columns[1:]])


def _in_order(sheet: Sheet, names: list[str]) -> Sheet:
    """A table for samples that have no ids, with their row numbers as its first column."""
    if sheet.table is None:
        raise ValueError(
            "the samples have no ids to look up in it: give them ids with model.with_ids, or pass "
            "a DataFrame with a row for each, in order"
        )
    index = sheet.columns[0][1:]
    if not set(names).issubset(index):
        if len(index) != len(names):
            raise ValueError(
                f"the {counted(len(names), 'sample')} have no ids, so it needs a row for each, in "
                f"order, but it has {counted(len(index), 'row')}"
            )
        index = names
    return sheet._replace(columns=[[_ROW, *index], *sheet.columns[1:]])


def _runs_across(sheet: Sheet, ours: set[str]) -> bool:
    """Whether one of the first rows names most of the samples, as a matrix's header does."""
    tops = range(min(10 if sheet.table is None else 1, len(sheet.widths)))
    return any(len(ours.intersection(sheet.row(at))) > max(2, len(ours) // 2) for at in tops)


def _no_ids(sheets: list[Sheet], ids: Sequence[str]) -> ValueError:
    if all(_runs_across(sheet, set(ids)) for sheet in sheets):
        return ValueError("it has a column for each sample, but needs a row for each: transpose it")
    return ValueError(
        f"it has no column of the samples' ids, which are {listed(ids)}. It starts with "
        f"{listed(sheets[0].row(0))}. Add such a column or, if one has the ids in short, name it "
        f"with {_SAY_WHICH}"
    )


def _header(key: _Key) -> tuple[list[str], int]:
    """The columns' names, and the first row below them."""
    sheet, known = key.sheet, set(key.pairs.values())
    if sheet.table is not None:
        return sheet.row(0), 1
    matched = [at for at, cell in enumerate(key.cells) if cell in known][:1000]
    width = Counter(sheet.widths[at] for at in matched).most_common(1)[0][0]
    last_is_filled = any(sheet.columns[width - 1][at] for at in matched)
    # A row with an id or a record like the samples' is about someone too, and is no header.
    first, shapes = matched[0], {_DIGITS.sub("0", key.cells[at]) for at in matched}
    records = [cells for cells in sheet.columns if _RECORD.match(cells[first])]
    while first and (
        _DIGITS.sub("0", key.cells[first - 1]) in shapes
        or any(_RECORD.match(cells[first - 1]) for cells in records)
    ):
        first -= 1

    def names_in(at: int) -> list[str]:
        names = sheet.row(at)
        # R leaves out the name of the id column.
        if len(names) == width - 1 and key.column == 0 and last_is_filled:
            names = names if names_ids(names[0]) else ["", *names]
        return names + [""] * (max(width, key.column + 1) - len(names))

    def merit(at: int) -> tuple[bool, bool, int, bool, bool]:
        names = names_in(at)
        id_name = names.pop(key.column)
        named = len(set(names) - {""})
        words = sum(name[:1].isalpha() and not _RECORD.match(name) for name in set(names))
        adjoins_data = sheet.lines[first] - sheet.lines[at] == first - at
        heads_ids = names_ids(id_name) and 2 * named >= len(names)
        return heads_ids, not sheet.columns[0][at].startswith("#"), words, named > 0, adjoins_data

    if first == 0:
        notice("the sample sheet has no header, so its columns are column_2, column_3 and so on")
        return [""] * len(sheet.columns), 0
    if header := max(range(min(first, 100)), key=merit):
        notice(f"took line {sheet.lines[header]} for the sample sheet's header")
    return names_in(header), header + 1


def _is_plausible(key: _Key, names: list[str], start: int, n_samples: int) -> bool:
    """Ages or batch numbers may equal a few numbered ids by chance."""
    if not key.is_numbers or names_ids(names[key.column]):
        return True
    n_rows = len(key.cells) - start
    return not key.is_extended and 2 * len(key.pairs) > min(n_samples, n_rows)


def _without_rival(keys: list[_Key], names: list[str], start: int) -> _Key:
    """The column with the most ids, unless another could be theirs and gives them other rows."""

    def counts_rows(key: _Key) -> bool:
        return are_row_numbers(key.cells[start:]) or are_row_numbers(["0", *key.cells[start:]])

    def trust(key: _Key) -> int:
        """2 for an index that the user set, and 1 for a column that is named like ids."""
        if counts_rows(key):
            return 0
        if key.sheet.table is None or key.column:
            return names_ids(names[key.column])
        return 2 * bool(key.sheet.table.index.name or key.sheet.table.index.dtype.kind != "i")

    best = max(keys, key=lambda key: (len(key.pairs), trust(key), not key.is_extended))
    for key in keys:
        # Nearly as many different values, and over half as many samples.
        if key is best or 4 * len(set(key.cells)) < 3 * len(set(best.cells)):
            continue
        gives_way = trust(best) + (len(key.pairs) < len(best.pairs) or counts_rows(key)) >= 2
        if 2 * len(key.pairs) > len(best.pairs) and not gives_way:
            ours, theirs = best.rows(), key.rows()
            if any(ours.get(name, row) != row for name, row in theirs.items()):
                both = sorted((best.column, key.column))
                first, second = (quoted(names[at] or f"column_{at + 1}") for at in both)
                raise ValueError(
                    f"both {first} and {second} could hold the samples' ids, and they give the "
                    f"samples different rows. Say which with {_SAY_WHICH}"
                )
    return best


def _check_rows(key: _Key, rows: dict[str, int], names: list[str], start: int) -> None:
    sheet, first = key.sheet, {key.pairs[name]: row for name, row in rows.items()}
    noun, compared = ("line", sheet.columns) if sheet.table is None else ("row", sheet.columns[1:])
    for at, name in enumerate(key.cells[start:], start):
        if name in first and sheet.widths[at] > len(names) and any(sheet.row(at)[len(names) :]):
            raise ValueError(
                f"line {sheet.lines[at]} has {sheet.widths[at]} cells, but there are {len(names)} "
                "columns. Put quotes around a cell that holds the separator"
            )
        earlier = first.get(name, at)
        if earlier != at and any(column[at] != column[earlier] for column in compared):
            raise ValueError(
                f"{noun}s {sheet.lines[earlier]} and {sheet.lines[at]} say different things about "
                f"the sample {quoted(name)}. Keep one of them"
            )


def _tell_about_mismatches(key: _Key, ids: Sequence[str], start: int, tell_all: bool) -> None:
    if other := [name for name in ids if key.pairs.get(name, name) != name]:
        notice(
            f"matched {counted(len(other), 'sample')} that the sample sheet spells differently",
            private=f"{quoted(other[0])} is its {quoted(key.pairs[other[0]])}",
        )
    if absent := [name for name in ids if name not in key.pairs]:
        notice(f"the sample sheet lacks {counted(len(absent), 'sample')}: {listed(absent)}")
    known = {*key.pairs.values(), *key.cells[:start], ""}
    extra = [name for name in dict.fromkeys(key.cells) if name not in known and name[0] != "#"]
    if extra and (absent or tell_all):
        notice(f"the matrix lacks {counted(len(extra), 'id')} of the sample sheet", listed(extra))
