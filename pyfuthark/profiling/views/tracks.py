"""Calls and chunks laid out on tracks, so that whatever shares a track nests."""

from dataclasses import dataclass

import pandas as pd

from pyfuthark.profiling.data import ProfileData
from pyfuthark.profiling.views.overview import with_worker


@dataclass(frozen=True)
class Layout:
    """A lane is a series of calls that do not overlap. A track is one thread of a lane.

    Usually there is one lane. Each Dask worker adds one for every call that it ran at once.
    """

    lanes: list[str]  # names; "" for the recording thread's own calls
    calls: pd.DataFrame  # with `lane`, `end_ns`, and `entered_ns` and `left_ns` as Python saw them
    chunks: pd.DataFrame  # with `lane`


def lay_out(data: ProfileData) -> Layout:
    # A row that sums many calls has no place in time.
    calls = with_worker(data.calls[data.calls["count"] == 1]).sort_values("start_ns", kind="stable")
    calls = calls.assign(end_ns=calls["start_ns"] + calls["wall_ns"], lane=0)
    calls["entered_ns"] = calls["start_ns"] - calls["arguments_ns"]
    calls["left_ns"] = calls["entered_ns"] + calls["wall_ns"] + calls["binding_ns"]
    lanes: list[str] = []
    for worker, own in calls.groupby("worker"):
        slots = _free_slots(own["entered_ns"].tolist(), own["left_ns"].tolist())
        calls.loc[own.index, "lane"] = [len(lanes) + slot for slot in slots]
        lanes += [
            f"{worker} #{slot + 1}" if slot else str(worker) for slot in range(max(slots) + 1)
        ]
    chunks = data.events.merge(calls[["call", "lane"]], on="call")
    return Layout(lanes, calls, chunks)


def conversions(layout: Layout) -> dict[str, pd.DataFrame]:
    """The stretches on either side of the calls, by name."""
    calls = layout.calls
    sides = {
        "Converting arguments": calls.assign(
            start_ns=calls["entered_ns"], end_ns=calls["start_ns"]
        ),
        "Converting results": calls.assign(start_ns=calls["end_ns"], end_ns=calls["left_ns"]),
    }
    return {name: side[side["start_ns"] < side["end_ns"]] for name, side in sides.items()}


def _free_slots(starts: list[int], ends: list[int]) -> list[int]:
    """For each interval, the first slot in which the last one has ended."""
    busy_until: dict[int, int] = {}
    slots = []
    for start, end in zip(starts, ends, strict=True):
        free = (slot for slot, until in busy_until.items() if until <= start)
        slots.append(next(free, len(busy_until)))
        busy_until[slots[-1]] = end
    return slots
