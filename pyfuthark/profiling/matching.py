"""Pair the tasks of two builds. Any edit renumbers them, so their names are of no use."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple


class Mark(NamedTuple):
    """What a task can be known by."""

    kind: str
    text: str  # the code at the end of its chain of calls


def matched(before: Sequence[Mark], after: Sequence[Mark]) -> list[tuple[int | None, int | None]]:
    """Pairs of positions, with None for a task that the other build does not have.

    Both lists are in program order. Tasks of the same kind and text match first, even if they
    moved. Edited tasks then match by kind, between the same unchanged neighbours.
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

    added = sorted(set(range(len(after))) - set(partner.values()))
    return [(i, partner.get(i)) for i in range(len(before))] + [(None, j) for j in added]
