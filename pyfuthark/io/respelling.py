"""One sample's id in the spellings that programs give it."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable

_FILE = re.compile(
    r"(?:.*[/\\])?(.+?)(?:[._]?aligned\..*|[._]sorted|[._]dedup)?"
    r"\.(?:bam|sam|cram|cel|raw|d|mzml|mzxml|wiff|rcc)(?:\.gz|\.dia|[/\\])?",
    re.IGNORECASE,
)
_MEASURE = re.compile(r"^lfq.intensity.|.(avg.signal|avg.beta|peak.area)$", re.IGNORECASE)


def match_ids(ours: set[str], theirs: set[str]) -> dict[str, str]:
    """Equal ids, and then those that have just one counterpart in another spelling."""
    spelling = {name: name for name in ours & theirs}
    # In two rounds, since ctrl.D may be a replicate that R respelled, and not a Bruker folder.
    for loosened in (_loose_id, _loose_file):
        left = _grouped(ours - spelling.keys(), loosened)
        for key, others in _grouped(
            theirs - set(spelling.values()) if left else (), loosened
        ).items():
            if len(left.get(key, ())) == len(others) == 1:
                spelling[left[key][0]] = others[0]
    return spelling


def _grouped(ids: Iterable[str], key: Callable[[str], str]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for name in ids:
        groups[key(name)].append(name)
    return groups


def _loose_id(name: str) -> str:
    """What is left of an id after Excel or R's make.names has had it."""
    name = re.sub(r"^x(?=\d)", "", unicodedata.normalize("NFKC", name).casefold())
    if number := re.fullmatch(r"0*(\d+)(\.0)?", name):
        return number[1]
    return re.sub(r"(?<=\w)[-. _](?=\w)", ".", name)


def _loose_file(name: str) -> str:
    """The same, without the folder and ending of an instrument's or an aligner's file."""
    name = _MEASURE.sub("", name)
    file = _FILE.fullmatch(name)
    return _loose_id(file[1] if file else name)
