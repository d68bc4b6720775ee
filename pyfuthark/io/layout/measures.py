"""Columns that repeat for each sample, such as `a_count, a_TPM, b_count, b_TPM`."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from pyfuthark.io.layout.evidence import decimals, magnitudes, nonzero
from pyfuthark.io.layout.names import is_named, plain
from pyfuthark.io.matrix import Floats

Grid = dict[str, list[int]]  # each measure's template, and its column for each sample

_BREAK = re.compile(r"(?<=[^ _.:|-])[ _.:|-]+(?=.)")
_UNIT = re.compile("(tpm|[fr]pkm|cpm|count|lfq|intensity|stderr|stdev)s?$|$")
_REPLICATE = r"(r|rep|replicate)?\d\d?(\D.*)?"


def several_measures(names: dict[int, str], values: Floats) -> list[str]:
    """The measures' templates, if they differ in kind. Those of a factorial design do not."""
    # In "a_1 Intensity", the number belongs to the sample.
    grids = sorted(_grids(names), key=lambda each: plain(next(iter(each[0])))[:1].isdigit())
    for grid, samples in sorted(grids, key=lambda each: -len(each[0]) * len(each[1])):
        if len(grid) > 2 and len({re.sub(r"\d+", "0", measure) for measure in grid}) == 1:
            continue  # samples come in numbered series, and measures do not
        # Blanks and controls are far smaller than samples, and are numbered as they are.
        sizes_tell = not all(is_named(_REPLICATE, sample) for sample in samples)
        groups = [values[columns] for columns in list(grid.values())[:12]]
        if len({_UNIT.findall(plain(measure))[0] for measure in grid}) > 1 or any(
            _differ(one, other, sizes_tell) for one, other in combinations(groups, 2)
        ):
            return list(grid)
    return []


def _grids(names: dict[int, str]) -> Iterator[tuple[Grid, list[str]]]:
    """Each way to see some names as every pair of two or more measures and samples."""
    cells: dict[tuple[str, str], int] = {}
    copies = defaultdict(list)
    for column, name in names.items():
        copies[name].append(column)
        cells[name, ""] = column
        cells |= {(name[: at.start()], name[at.end() :]): column for at in _BREAK.finditer(name)}
    singles = [columns[0] for columns in copies.values() if len(columns) == 1]
    repeats = {name: columns for name, columns in copies.items() if len(columns) == len(singles)}
    if repeats and len(singles) > 1:
        yield {"*": singles} | repeats, [names[column] for column in singles]
    for side in (0, 1):
        partners: dict[str, dict[str, None]] = defaultdict(dict)
        alike = defaultdict(list)
        for pair in cells:
            partners[pair[side]][pair[1 - side]] = None
        for part, theirs in partners.items():
            alike[frozenset(theirs)].append(part)
        for parts in alike.values():
            heads, tails = (parts, list(partners[parts[0]]))[:: -1 if side else 1]
            if min(len(heads), len(tails)) > 1:
                yield {f"* {t}".strip(): [cells[h, t] for h in heads] for t in tails}, heads
                yield {f"{h} *": [cells[h, t] for t in tails] for h in heads}, tails


def _differ(one: Floats, other: Floats, sizes_tell: bool) -> bool:
    """Whether two measures differ in kind, in the same way for every sample."""
    both = nonzero(one) & nonzero(other)
    if not (telling := both.sum(axis=1) >= 5).any() or 2 * telling.sum() <= len(telling):
        return False
    one, other = one[telling][:20], other[telling][:20]
    for has in (lambda values: decimals(values) == 0, lambda values: (values < 0).mean() > 0.1):
        if [{has(row) for row in group} for group in (one, other)] in (
            [{True}, {False}],
            [{False}, {True}],
        ):
            return True
    # A rescaled copy orders the features just as its original does, which two samples never do.
    if all(map(_in_one_order, one, other)) and not _in_one_order(one[0], one[1]):
        return True
    gaps = magnitudes(one) - magnitudes(other)
    return sizes_tell and bool(gaps.min() > 1 or gaps.max() < -1)


def _in_one_order(one: Floats, other: Floats) -> bool:
    both = nonzero(one) & nonzero(other)
    falls = np.diff(other[both][np.lexsort((other[both], one[both]))]) < 0
    return min(len(set(one[both])), len(set(other[both]))) >= 20 and not falls.any()
