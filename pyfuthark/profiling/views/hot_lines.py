"""Time and memory by the user's own line, with what each line called and what called it."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from rich.filesize import decimal

from pyfuthark.profiling.data import ProfileData
from pyfuthark.profiling.notes import FEW_SAMPLES
from pyfuthark.profiling.views.names import Chain, Place, activity_words, chain
from pyfuthark.profiling.views.overview import Row, rows
from pyfuthark.support.wording import counted, duration

K = TypeVar("K", bound=Hashable)

NO_LINE = "(code with no line)"
_SUMS = ("sampled_ns", "samples", "allocated_bytes", "allocations", "peak_bytes")
_LEAST_SHARE = 0.0005  # less would show as 0.0%
_LEAST_OF_A_LINE = 0.05
_LEAST_DETAIL = 0.005
_FEWEST_BYTES = 10_000  # any reduction allocates a few
_MOST_DETAILS = 3  # of each kind


class Detail(NamedTuple):
    """A part of a line's figure: in a library's line, in an activity, or from one caller."""

    share: float
    words: str
    place: Place | None = None


@dataclass(frozen=True)
class HotLine:
    place: Place | None
    share: float
    sums: dict[str, int]
    figures: dict[str, str]  # what a table shows of those, by heading
    details: list[Detail]


def hottest_lines(data: ProfileData, most: int) -> list[HotLine]:
    return _ranked(data, "sampled_ns", most)


def allocating_lines(data: ProfileData, most: int) -> list[HotLine]:
    """Those that allocated most, and those that held most of the peak, which may be others."""
    if data.stacks["allocated_bytes"].sum() < _FEWEST_BYTES:
        return []
    lines = _ranked(data, "allocated_bytes", len(data.stacks))
    holders = sorted(lines, key=lambda line: -line.sums["peak_bytes"])[: most // 2]
    held = [line.place for line in holders if line.sums["peak_bytes"]]
    kept = sorted(lines, key=lambda line: line.place not in held)[:most]
    return sorted(kept, key=lambda line: -line.share)


def basis(data: ProfileData) -> str:
    """What stands behind the times by line and by function, as a sentence."""
    samples = int(data.stacks["samples"].sum())
    if not samples:
        return "No samples were taken, so no time is known by line or by function."
    if samples < FEW_SAMPLES:
        return f"From only {counted(samples, 'sample')}, so the order is uncertain."
    return f"From {counted(samples, 'sample')} of the threads while they worked."


def _ranked(data: ProfileData, measure: str, most: int) -> list[HotLine]:
    by_line: dict[Place | None, list[tuple[Chain, Row]]] = defaultdict(list)
    for row in rows(data.stacks[data.stacks[measure] > 0]):
        steps = chain(row["program"], row["stack"])
        by_line[steps.own].append((steps, row))
    total = data.stacks[measure].sum()
    lines = []
    for place, stacks in by_line.items():
        sums = {name: sum(row[name] for _, row in stacks) for name in _SUMS}
        shares = [(steps, row["activity"], row[measure] / total) for steps, row in stacks]
        details = _details(shares, with_activities=measure == "sampled_ns")
        lines.append(HotLine(place, sums[measure] / total, sums, _figures(sums, measure), details))
    lines = [line for line in lines if line.share >= _LEAST_SHARE or line.sums["peak_bytes"]]
    return sorted(lines, key=lambda line: -line.share)[:most]


def _figures(sums: dict[str, int], measure: str) -> dict[str, str]:
    if measure == "sampled_ns":
        return {"time": duration(sums["sampled_ns"]), "samples": f"{sums['samples']:,}"}
    return {
        "allocated": decimal(sums["allocated_bytes"]),
        "blocks": f"{sums['allocations']:,}",
        "at the peak": decimal(sums["peak_bytes"]) if sums["peak_bytes"] else "-",
    }


def _details(stacks: list[tuple[Chain, str, float]], with_activities: bool) -> list[Detail]:
    least = max(_LEAST_OF_A_LINE * sum(share for *_, share in stacks), _LEAST_DETAIL)
    libraries = _largest(((steps.library, share) for steps, _, share in stacks), least)
    details = [Detail(share, "in", place) for place, share in libraries]
    if with_activities:
        doing = _largest(((activity_words(name), share) for _, name, share in stacks), least)
        details += [Detail(share, f"in {words}") for words, share in doing]
    # The callers that tell its uses apart are the nearest that differ.
    for depth in range(max(len(steps.callers) for steps, *_ in stacks)):
        reaching = [(s.callers[depth], share) for s, _, share in stacks if len(s.callers) > depth]
        if len(callers := _largest(reaching, least)) > 1:
            return details + [Detail(share, "from", place) for place, share in callers]
    return details


def _largest(shares: Iterable[tuple[K | None, float]], least: float) -> list[tuple[K, float]]:
    sums: dict[K, float] = defaultdict(float)
    for key, share in shares:
        if key:
            sums[key] += share
    return [pair for pair in Counter(sums).most_common(_MOST_DETAILS) if pair[1] >= least]
