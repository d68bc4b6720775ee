"""Pair the tasks of two builds. Any edit renumbers them, so their names are of no use."""

import bisect
import operator
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple


class Mark(NamedTuple):
    """What a task can be known by."""

    kind: str
    text: str  # the code at the end of its chain of calls
    move: str = ""  # of a copy: what it reads, and by which indices


def matched(before: Sequence[Mark], after: Sequence[Mark]) -> list[tuple[int | None, int | None]]:
    """Pairs of positions, with None for a task that the other build does not have.

    Both lists are in program order.
    """
    old, new = ([i for i, m in enumerate(marks) if m.kind != "copy"] for marks in (before, after))
    among_them = _computing([before[i] for i in old], [after[j] for j in new])
    partner = {old[i]: new[j] for i, j in among_them.items()}

    # The start and the end of a call are neighbours too.
    anchors = {-1: -1, len(before): len(after), **partner}
    copies = {j: _around(j, new, len(after)) for j, m in enumerate(after) if m.kind == "copy"}
    for i in (i for i, mark in enumerate(before) if mark.kind == "copy"):
        expected = [anchors.get(neighbour) for neighbour in _around(i, old, len(before))]
        shared = {j: sum(map(operator.eq, expected, found)) for j, found in copies.items()}
        likely = [j for j in copies if _same_copy(before[i], after[j], shared[j])]
        if likely:
            partner[i] = max(likely, key=shared.__getitem__)
            del copies[partner[i]]

    added = sorted(set(range(len(after))) - set(partner.values()))
    return [(i, partner.get(i)) for i in range(len(before))] + [(None, j) for j in added]


def _around(position: int, others: list[int], end: int) -> tuple[int, int]:
    """The nearest of the `others` on each side."""
    padded = [-1, *others, end]
    following = bisect.bisect(padded, position)
    return padded[following - 1], padded[following]


def _same_copy(before: Mark, after: Mark, shared_neighbours: int) -> bool:
    """The less is known of two copies, the more of their neighbours must be the same."""
    if not all(mark.text or mark.move for mark in (before, after)):
        return shared_neighbours == 2
    return before == after and (bool(before.text) or shared_neighbours > 0)


def _computing(before: Sequence[Mark], after: Sequence[Mark]) -> dict[int, int]:
    """Tasks of the same kind and text match first, even if they moved.

    Edited tasks then match by kind, between the same unchanged neighbours.
    """
    blocks = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    partner: dict[int, int] = {}
    for tag, first, end, other_first, other_end in blocks:
        if tag == "equal":
            partner.update(zip(range(first, end), range(other_first, other_end), strict=True))

    def free(old: range, new: range) -> Iterator[tuple[int, int]]:
        for i in old:
            for j in new:
                if i not in partner and j not in partner.values():
                    yield i, j

    for i, j in free(range(len(before)), range(len(after))):
        if before[i].text and before[i] == after[j]:
            partner[i] = j
    for _, first, end, other_first, other_end in blocks:
        for i, j in free(range(first, end), range(other_first, other_end)):
            if before[i].kind == after[j].kind:
                partner[i] = j
    return partner
