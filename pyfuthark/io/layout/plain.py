"""The layout of a plain table: its ids, and which way it runs, by the evidence of its values."""

import re
from itertools import combinations

import numpy as np
import pandas as pd

from pyfuthark.errors import notice
from pyfuthark.io.cells.numbers import MISSING
from pyfuthark.io.choices import Choices, InSheet, advice, argument
from pyfuthark.io.layout import names as known
from pyfuthark.io.layout.evidence import decimals, resemblance
from pyfuthark.io.layout.measures import check_one_measure, choose_measure
from pyfuthark.io.layout.names import all_named, is_named, names_ids, stem
from pyfuthark.io.layout.parts import Frame, Layout
from pyfuthark.io.matrix import Floats, spread, texts
from pyfuthark.support.wording import listed, quoted


def plain_layout(frame: Frame, choices: Choices) -> Layout:
    layout, in_rows = Layout(frame, choices), choices.samples_in_rows
    if choices.long:
        return layout
    if not layout.take_given_ids() and frame.header:
        _check_not_long(layout)
    if choices.in_sheet and in_rows is not False:
        in_rows = _ask_sheet(layout, choices.in_sheet)
    if layout.id_column is None and choices.id_column is None:
        find_ids(layout)
    layout.set_aside_text()
    if choices.measure is not None:
        choose_measure(layout)
    elif in_rows is None:
        in_rows = _ask_values(layout)
    elif not in_rows:
        check_one_measure(layout)
    if in_rows and not layout.samples_in_rows:
        notice(f"took each row for a sample. If it is not, give {advice(samples_in_rows=False)}")
    layout.samples_in_rows = bool(in_rows)
    return layout


def find_ids(layout: Layout) -> None:
    preview = layout.preview
    first = next((at for at in range(layout.frame.width) if any(preview.cells(at))), 0)
    column, is_text = _id_column(layout, first), preview.is_textual(first)
    cause = f"{quoted(layout.label(first))} is {'only a category' if is_text else 'data'}"
    cause += f". Name the ids' column with {argument('id_column')}"
    if column is None:
        notice(f"found no column of ids, so the rows are numbered: {cause}")
    elif column != first and is_text:
        notice(f"took the ids from {quoted(layout.label(column))}, since {cause}")
    layout.take_ids_from(column)


def _id_column(layout: Layout, first: int) -> int | None:
    """The first column, unless it is a category, counts the rows or is a sample."""
    preview, names, has_header = layout.preview, layout.written, layout.frame.header is not None
    name, cells, values = names[first], preview.cells(first), preview.values[first]
    worded = [at for at in preview.textual() if at > first and all(preview.cells(at))]
    # A sample may be called Patient, so a column of numbers needs a surer name than text does.
    named = [at for at in np.flatnonzero(all_named(known.ID, texts(names))).tolist() if at > first]
    named = [at for at in named if at in worded or is_named(".*(id|gene|probe)", names[at])]
    is_level = _is_category(cells) and not names_ids(name)
    if preview.is_textual(first):
        kinds = len(set(cells))
        varied = [at for at in named + worded if len(set(preview.cells(at))) > 1.5 * kinds]
        return next(iter(varied), first if 4 * kinds > len(cells) else None) if is_level else first
    if preview.counts_the_rows(first) and (unique := preview.next_unique_text(first)):
        return unique
    later = (preview.numbers > preview.words) & (np.arange(len(names)) > first)
    like, unlike = resemblance(preview.values, later)
    is_sample = like[first] or stem(name) in map(stem, names[first + 1 :])
    is_sample = is_sample and bool(name) and not names_ids(name)
    if first + 1 in preview.textual():
        is_index = preview.counts_the_rows(first) and is_named("|x|unnamed0|index|no|row", name)
        is_index |= is_named(known.OF_SAMPLES, names[first + 1]) and not names_ids(name)
        is_level = is_level and not _is_category(preview.cells(first + 1))
        return first + 1 if is_index or is_sample or is_level else first
    if has_header and (not name or names_ids(name)):
        return first
    found = [at for at in named if not _is_category(preview.cells(at))]
    if found := found + [at for at in worded if has_header and not names[at]]:
        return min(found)
    if re.search(known.ENDS_IN_ID, name) or cells[-1].startswith("_"):  # as counters do
        return first
    repeats = len(set(cells)) < len(cells) and (not name or set(cells) & {"0", *MISSING})
    rises = len(values) >= 8 and (values[1:] > values[:-1]).all()
    may_be_ids = name and not layout.samples_in_rows and (unlike[first] or rises)
    if is_sample or repeats or (decimals(values) and not may_be_ids):
        return None
    raise ValueError(
        f"the first column{f', {quoted(name)},' if name else ''} holds numbers that could be ids "
        f"or data. If they are ids, give {advice(id_column=name or first + 1)}. If not, give "
        f"{advice(id_column=False)}"
    )


def _is_category(cells: list[str]) -> bool:
    return len(cells) >= 4 and len(set(cells)) <= min(30, max(2, len(cells) / 3))


def _check_not_long(layout: Layout) -> None:
    """In long form, two columns repeat, and tell the rows apart only together."""
    preview, frame, count = layout.preview, layout.frame, len(layout.frame.body)
    worded = preview.textual()[:12]
    numeric = [at for at in np.flatnonzero(preview.numbers).tolist() if at not in worded]
    labels = worded + [at for at in numeric[:20] if names_ids(layout.written[at])]
    if len(labels) < 2 or len(numeric) > 20:
        return
    cells = frame.body.read(frame.width, [], labels).strings
    codes = {at: cells[at].dictionary_encode().indices.to_numpy().astype(int) for at in labels}
    levels = {at: codes[at].max() + 1 for at in labels}
    # Of the two, the samples are named as such or else are the fewer.
    labels.sort(key=lambda at: (not is_named(known.OF_SAMPLES, layout.written[at]), levels[at]))
    numeric.sort(key=lambda at: (-len(set(preview.cells(at))), -at))
    for one, other in combinations([at for at in labels if 1 < levels[at] <= count / 2], 2):
        is_full = levels[one] * levels[other] <= 4 * count and count not in map(levels.get, worded)
        names = [layout.written[at] or str(at + 1) for at in dict.fromkeys([one, other, *numeric])]
        if is_full and len(names) > 2 and pd.Index(codes[one] * count + codes[other]).is_unique:
            raise ValueError(
                f"it seems to be in long form, with a row for each pair of {listed(names[:2])}. "
                f"Name the columns of the sample, feature and value (one of {listed(names[2:])}), "
                f"as in {advice(long=tuple(names[:3]))}. If not, give {advice(id_column=names[1])}"
            )


def _ask_sheet(layout: Layout, in_sheet: InSheet) -> bool | None:
    """Whether the sheet names the rows, and so their ids' column, or the columns, or neither."""
    preview, given = layout.preview, layout.choices.samples_in_rows

    def share(ids: list[str]) -> float:
        named = {name for name, is_in in zip(ids, in_sheet(ids), strict=True) if is_in}
        return len(named) / len(ids) if len(named) > 1 else 0

    candidates = [layout.id_column] if layout.choices.id_column else [*preview.textual()[:12], 0]
    shares = {at: share(preview.cells(at)) for at in dict.fromkeys(candidates) if at is not None}
    # Numbers may meet the sheet's by chance.
    shares = {at: part for at, part in shares.items() if part > 0.5 or preview.is_textual(at)}
    header = [name for name, count in zip(layout.written, preview.numbers, strict=True) if count]
    across = share(header) if any(header) and not given else 0
    if max(shares.values(), default=0) > across:
        layout.take_ids_from(max(shares, key=shares.__getitem__))
        return True
    return False if across else given


def _ask_values(layout: Layout) -> bool:
    columns = np.array(layout.possible_samples(), np.intp)
    values = layout.preview.values[columns[spread(len(columns), 400)]]
    # Where many columns agree, the rest may be annotation, which must not tip the scale.
    like = resemblance(values, np.ones(len(values), bool))[0]
    values = values[like] if like.sum() >= max(2, len(values) / 3) else values
    corner = "" if layout.id_column is None else layout.written[layout.id_column]
    tallness = len(layout.frame.body) / max(len(columns), 1)
    if is_named(known.OF_SAMPLES, corner) and has_samples_in_rows(values.T, corner, tallness):
        return True
    check_one_measure(layout)  # which would also make the columns differ
    return has_samples_in_rows(values.T, corner, tallness)


def has_samples_in_rows(values: Floats, corner: str = "", rows_per_column: float = 1) -> bool:
    """Features differ in level, and samples hardly do. `values` are some, as they lie in a table
    whose first cell is `corner`. Doubt is refused."""
    by_row, by_column = _level_share(values), _level_share(values.T)
    names_samples = is_named(known.OF_SAMPLES, corner)
    if by_column > max(by_row, 0.12):
        if names_samples:
            return True
        if is_named(known.OF_FEATURES, corner) and rows_per_column >= 2:
            return False  # blanks, say, beside the samples
        cause = "its columns differ in level more than its rows do, as features would"
    else:
        rows_are_features = by_row > 0.34 and by_column < 0.06 and rows_per_column > 0.1
        if rows_are_features or rows_per_column >= 10 or not names_samples:
            return False
        cause = f"its first cell is {quoted(corner)}, and its values do not show which way it runs"
    raise ValueError(
        f"{cause}. If each row is a sample, give {advice(samples_in_rows=True)}. If each column "
        f"is, give {advice(samples_in_rows=False)}"
    )


def _level_share(values: Floats) -> float:
    """The share of the ranks' variance that the rows' means explain, beyond what chance could."""
    ranks = pd.Series(values.ravel()).rank().to_numpy().reshape(values.shape)
    counts = np.isfinite(ranks).sum(axis=1)
    ranks = np.nan_to_num(ranks - (counts.sum() + 1) / 2)
    share = (ranks.sum(axis=1) ** 2 / np.maximum(counts, 1)).sum() / max((ranks**2).sum(), 1)
    # Kruskal and Wallis: by chance, share x (count - 1) follows chi-squared.
    freedom = max(int((counts > 0).sum()) - 1, 1)
    chance = freedom / max(counts.sum() - 1, 1)
    return (share - chance) / (1 - chance) if share > chance * (1 + 4 * (2 / freedom) ** 0.5) else 0
