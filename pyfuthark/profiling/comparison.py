"""`pf.compare`: what changed between two profiles, and whether that is more than noise."""

import math
import os
from collections.abc import Iterator
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyfuthark.binding.recording.rows import Recording
from pyfuthark.errors import notice
from pyfuthark.profiling.frames import Frames, frames_of, published, typed_table
from pyfuthark.profiling.matching import Mark, matched
from pyfuthark.profiling.storage import read_recording
from pyfuthark.support.files import StrPath
from pyfuthark.support.wording import listed
from pyfuthark.toolchain.locations import span_text, spans

# Fewer calls than this show no spread, so a generous one is assumed.
FEWEST_CALLS = 3
ASSUMED_NOISE = 0.25
# A part of a call that moves by less than this share of the call has not changed.
NEGLIGIBLE_SHARE = 0.01
_MOST_INPUTS = 20
_STANDARD_ERRORS = 3
# From the median absolute deviation to the standard error of a median, times root n.
_MEDIAN_ERROR = 1.4826 * 1.2533

_TYPES: dict[str, Any] = {
    **dict.fromkeys(["entry", "part", "kind", "location", "text"], str),
    **dict.fromkeys(["before_task", "after_task"], str),
    **{"before_ns": "int64", "after_ns": "int64", "change": "float64", "noise_ns": "int64"},
    **dict.fromkeys(["verdict", "dataset"], str),
}
_Pair = tuple[pd.DataFrame, pd.DataFrame]


@runtime_checkable
class Recorded(Protocol):
    """A `Profile`, as far as a comparison needs it."""

    @property
    def recording(self) -> Recording: ...


class _Part(NamedTuple):
    """A whole call, its serial code or one outermost task, with its time in each call."""

    times: NDArray[np.int64]
    task: str = ""
    location: str = ""
    mark: Mark = Mark("", "")


def compare(
    before: Recorded | StrPath, after: Recorded | StrPath, threshold: float = 0.05
) -> pd.DataFrame:
    """Each entry point's median call, serial code and outermost tasks, before and after.

    The verdict is `slower` or `faster` if the change is beyond the noise among repeated calls,
    and beyond `threshold`, a fraction of the time before.
    """
    if not threshold >= 0:
        raise ValueError(f"threshold must be a fraction from 0 up, such as 0.05, not {threshold}")
    old, new = _frames(before), _frames(after)
    rows = [
        row
        for entry_calls in _same_entries(old, new)
        for old_calls, new_calls in _same_datasets(*entry_calls)
        for row in _entry_rows(_parts(old, old_calls), _parts(new, new_calls), new_calls, threshold)
    ]
    return published(typed_table(rows, _TYPES), ("kind", "text", "dataset"))


def _frames(profile: Recorded | StrPath) -> Frames:
    if isinstance(profile, str | os.PathLike):
        return frames_of(read_recording(profile)[0])
    if not isinstance(profile, Recorded):
        raise TypeError(f"compare takes profiles or their paths, not {type(profile).__name__}")
    return frames_of(profile.recording)


def _same_entries(old: Frames, new: Frames) -> list[_Pair]:
    """The calls to compare: those of the same name, or the only entry point of each."""
    before, after = _calls_by_entry(old), _calls_by_entry(new)
    if len(before) == len(after) == 1:
        return list(zip(before.values(), after.values(), strict=True))
    if not before.keys() & after.keys():
        raise ValueError(
            "the profiles have no successful calls of the same entry point: the first has"
            f" {list(before) or 'none'} and the second {list(after) or 'none'}"
        )
    return [(calls, after[entry]) for entry, calls in before.items() if entry in after]


def _same_datasets(old: pd.DataFrame, new: pd.DataFrame) -> list[_Pair]:
    """Take several inputs one by one, lest their differences pass for noise and hide a change."""
    before, after = (dict(list(calls.groupby("dataset", sort=False))) for calls in (old, new))
    if list(before) == [""] or list(after) == [""]:
        return _same_inputs(old, new)
    both = f"the first profile has {listed(before)} and the second {listed(after)}"
    if len(before) == len(after) == 1:
        if before.keys() != after.keys():
            notice(f"comparing different data sets: {both}")
        return _same_inputs(old, new)
    if not before.keys() & after.keys():
        raise ValueError(f"the calls of {new['entry'].iloc[0]} share no data set: {both}")
    if lone := [name for name in before | after if (name in before) != (name in after)]:
        notice(f"left out {listed(lone)}, which only one of the profiles has")
    return [
        (before[name], calls.assign(entry=calls["entry"] + f" on {name!s}"))
        for name, calls in after.items()
        if name in before
    ]


def _same_inputs(old: pd.DataFrame, new: pd.DataFrame) -> list[_Pair]:
    """Tell inputs that have no names apart by their sizes."""
    before, after = (
        [own for _, own in calls.groupby(["threads", "split", "iterations"], sort=False)]
        for calls in (old, new)
    )
    if len(before) != len(after) or not 1 < len(before) <= _MOST_INPUTS:
        return [(old, new)]
    return [
        (was, now.assign(entry=now["entry"] + f" #{number}"))
        for number, (was, now) in enumerate(zip(before, after, strict=True), start=1)
    ]


def _calls_by_entry(frames: Frames) -> dict[str, pd.DataFrame]:
    calls = frames.calls[(frames.calls["failed"] == 0) & (frames.calls["count"] == 1)]
    # The program's name only counts where it has to, so that a renamed file still matches.
    ambiguous = calls.groupby("entry")["program"].transform("nunique") > 1
    calls = calls.assign(
        entry=calls["entry"].mask(ambiguous, calls["program"] + ":" + calls["entry"])
    )
    return {str(entry): own for entry, own in calls.groupby("entry", sort=False)}


def _parts(frames: Frames, calls: pd.DataFrame) -> list[_Part]:
    """The whole call, its serial code, and then its tasks in program order."""
    task_times = frames.task_times[frames.task_times["call"].isin(calls["call"])]
    times = (
        task_times.pivot(index="call", columns="site", values="wall_ns").fillna(0).astype("int64")
    )
    timed = calls.set_index("call").loc[times.index] if len(times) else calls
    serial = timed["wall_ns"].to_numpy() - (times.to_numpy().sum(axis=1) if len(times) else 0)
    parts = [_Part(calls["wall_ns"].to_numpy()), _Part(serial)]
    for task in task_times.drop_duplicates("site").sort_values("site").to_dict("records"):
        traits = task["traits"]
        location = task["location"] or traits.get("origin") or traits.get("read_at", [""])[0]
        chain = spans(location)
        text = span_text(frames.sources[task["program"]], chain[-1]) if chain else ""
        mark = Mark(task["kind"], text, traits.get("array", "") + traits.get("move", ""))
        parts.append(_Part(times[task["site"]].to_numpy(), task["name"], location, mark))
    return parts


def _entry_rows(
    old: list[_Part], new: list[_Part], calls: pd.DataFrame, threshold: float
) -> Iterator[tuple[Any, ...]]:
    (old_call, old_serial, *old_tasks), (new_call, new_serial, *new_tasks) = old, new
    pairs: list[tuple[str, _Part | None, _Part | None]] = [
        ("task", None if i is None else old_tasks[i], None if j is None else new_tasks[j])
        for i, j in matched([t.mark for t in old_tasks], [t.mark for t in new_tasks])
    ]
    pairs.sort(key=lambda pair: -abs(_median(pair[2]) - _median(pair[1])))
    negligible_ns = NEGLIGIBLE_SHARE * _median(old_call)
    for part, was, now in [
        ("call", old_call, new_call),
        ("serial", old_serial, new_serial),
        *pairs,
    ]:
        shown = now or was
        assert shown is not None
        place = (calls["entry"].iloc[0], part, shown.mark.kind, shown.location, shown.mark.text)
        names = (was.task if was else "", now.task if now else "")
        judged = _judged(was, now, threshold, 0 if part == "call" else negligible_ns)
        yield *place, *names, *judged, calls["dataset"].iloc[0]


def _judged(
    was: _Part | None, now: _Part | None, threshold: float, least_noise_ns: float
) -> tuple[int, int, float, int, str]:
    before_ns, after_ns = _median(was), _median(now)
    if was is None or now is None:
        return before_ns, after_ns, math.nan, 0, "added" if was is None else "removed"
    noise_ns = round(max(_noise(was.times, now.times), least_noise_ns))
    verdict = "same"
    if abs(after_ns - before_ns) > max(noise_ns, threshold * before_ns):
        verdict = "slower" if after_ns > before_ns else "faster"
    change = after_ns / before_ns - 1 if before_ns else math.nan
    return before_ns, after_ns, change, noise_ns, verdict


def _median(part: _Part | None) -> int:
    return 0 if part is None else round(float(np.median(part.times)))


def _noise(before: NDArray[np.int64], after: NDArray[np.int64]) -> float:
    """How far the two medians could differ by chance. One disturbed call does not widen it."""
    if min(len(before), len(after)) < FEWEST_CALLS:
        return ASSUMED_NOISE * float(np.median(before))
    errors = [
        _MEDIAN_ERROR * np.median(np.abs(times - np.median(times))) / math.sqrt(len(times))
        for times in (before, after)
    ]
    return _STANDARD_ERRORS * math.hypot(*errors)
