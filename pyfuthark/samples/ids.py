"""One sample's id in the spellings that programs and people give it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator

_FILE = re.compile(
    r"(?:.*[/\\])?(.+?)(?:[._]?aligned\..*|[._]sorted|[._]dedup)?"
    r"\.(?:bam|sam|cram|cel|raw|d|mzml|mzxml|wiff|rcc)(?:\.gz|\.dia|[/\\])?",
    re.IGNORECASE,
)
_MEASURE = re.compile(r"^lfq.intensity.|.(avg.signal|avg.beta|peak.area)$", re.IGNORECASE)
_NUMBER = re.compile(r"(?:x(?=\d))?0*(\d+)(?:\.0)?")
_SEPARATOR = re.compile(r"(?<=\w)[- _](?=\w)")

Pairs = dict[str, str]  # a sample's id -> the same id as the sheet has it


def are_row_numbers(ids: Iterable[object]) -> bool:
    """Whether these are what samples without ids get, which a saved model holds as text."""
    return all(str(name) == str(row) for row, name in enumerate(ids))


def respelled(ours: set[str], theirs: set[str]) -> Pairs:
    """Equal ids, and then those that have just one counterpart in another spelling."""
    pairs = {name: name for name in ours & theirs}
    # In two rounds, since ctrl.D may be a replicate that R respelled, and not a Bruker folder.
    for loosen in (_loose_id, _loose_file):
        mine = _by_key({name: loosen(name) for name in ours - pairs.keys()})
        left = theirs.difference(pairs.values()) if mine else ()
        others = _by_key({name: loosen(name) for name in left})
        pairs |= {mine[key]: others[key] for key in mine.keys() & others.keys()}
    return pairs


def extended(ours: Collection[str], theirs: Collection[str]) -> Pairs:
    """Ids of which one starts or ends with the other, and with no third, as TCGA's barcodes do."""
    mine, others = (_by_key({name: _loose_file(name) for name in ids}) for ids in (ours, theirs))
    found = {(short, long) for long, short in _containing(others, mine)}
    found |= set(_containing(mine, others))
    for side in (1, 0):
        counts = Counter(pair[side] for pair in found)
        found = {pair for pair in found if counts[pair[side]] == 1}
    return {mine[a]: others[b] for a, b in found}


def _containing(longs: Collection[str], shorts: Collection[str]) -> Iterator[tuple[str, str]]:
    lengths = set(map(len, shorts))
    for long in longs:
        for length in filter(len(long).__gt__, lengths):
            for short, cut in ((long[:length], length), (long[-length:], len(long) - length)):
                # S1 does not start S10.
                if short in shorts and not long[cut - 1 : cut + 1].isdecimal():
                    yield long, short


def _by_key(keys: dict[str, str]) -> dict[str, str]:
    """The ids that are alone in having their key."""
    counts = Counter(keys.values())
    return {key: name for name, key in keys.items() if counts[key] == 1}


def _loose_id(name: str) -> str:
    """What is left of an id after Excel or R's make.names has had it."""
    name = unicodedata.normalize("NFKC", name).casefold()
    if number := _NUMBER.fullmatch(name):
        return number[1]
    return _SEPARATOR.sub(".", name[1:] if name[:1] == "x" and name[1:2].isdecimal() else name)


def _loose_file(name: str) -> str:
    """The same, without the folder and ending of an instrument's or an aligner's file."""
    name = _MEASURE.sub("", name)
    file = _FILE.fullmatch(name)
    return _loose_id(file[1] if file else name)
