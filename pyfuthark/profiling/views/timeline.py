"""The page's timeline: rows of slices, merged where there are too many to carry."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyfuthark.profiling.data import ProfileData
from pyfuthark.profiling.views.names import short_location, short_name, text_of
from pyfuthark.profiling.views.overview import Row, rows
from pyfuthark.profiling.views.tracks import Layout, conversions, lay_out

_ROW = ["lane", "thread", "depth"]
_ENDS = ["after", "before"]
_CALLS_THREAD = -1


@dataclass(frozen=True)
class Timeline:
    payload: dict[str, Any]
    resolution_ns: int  # slices shorter than this were merged; 0 if none were
    rows_left_out: int
    task_keys: dict[tuple[str, str], int]  # the label of each (program, task)
    stretches: dict[int, Row]  # the labels of serial code, with the tasks `after` and `before`

    def labels_of(self, finding: Row) -> list[int]:
        """What to pick out for a finding: its own stretches of serial code, or its task."""
        if finding["cause"] != "serial":
            key = self.task_keys.get((finding["program"], finding["task"]))
            return [] if key is None else [key]
        stretches = {
            label: stretch
            for label, stretch in self.stretches.items()
            if (stretch["program"], stretch["entry"]) == (finding["program"], finding["entry"])
        }
        ends = {end: text_of(finding[end]) for end in _ENDS}
        if text_of(finding["task"]) and not any(ends.values()):  # a task's own sequential stages
            return [k for k, s in stretches.items() if finding["task"] in (s["after"], s["before"])]
        # A task that has no loop is not in the timeline, and so is nobody's neighbour.
        known = [end for end in _ENDS if any(s[end] == ends[end] for s in stretches.values())]
        return [k for k, s in stretches.items() if all(s[end] == ends[end] for end in known)]


def timeline(data: ProfileData, most_slices: int) -> Timeline:
    """Every call, chunk and stretch of serial code as a slice, whose `label` says what it is.

    The first labels are the tasks, most work first, which gives them their colours.
    """
    layout = lay_out(data)
    distinct = dict.fromkeys(zip(data.tasks["program"], data.tasks["name"], strict=True))
    keys = {key: number for number, key in enumerate(distinct)}
    labels, slices, stretches = _slices(data, layout, keys)
    row_numbers = slices.groupby(_ROW).ngroup()
    most_rows = max(most_slices // 100, 1)
    slices, resolution = _thinned(slices[row_numbers < most_rows], most_slices)

    # Only the labels in use travel with the page.
    used = slices["label"].unique().tolist()
    threads = layout.calls.groupby("lane")["threads"].max().tolist()
    payload = {
        "labels": {label: labels[label] for label in used},
        "lanes": [
            {"name": layout.lanes[lane], "threads": min(threads[lane], most_rows)}
            for lane in slices["lane"].unique()
        ],
        "rows": [_packed(row) for _, row in slices.groupby(_ROW)],
        "keptUntil": _kept_until(data),
        "opening": _opening_window(data, layout),
    }
    return Timeline(payload, resolution, max(row_numbers.nunique() - most_rows, 0), keys, stretches)


def _slices(
    data: ProfileData, layout: Layout, keys: dict[tuple[str, str], int]
) -> tuple[list[dict[str, Any]], pd.DataFrame, dict[int, Row]]:
    labels: list[dict[str, Any]] = [
        {
            "kind": "task",
            "name": short_name(task["name"]),
            "place": short_location(task["location"]),
        }
        for task in rows(data.tasks.drop_duplicates(["program", "name"]))
    ]
    owners = zip(layout.chunks["program"], layout.chunks["task"], strict=True)
    chunks = layout.chunks.assign(label=[keys[owner] for owner in owners])

    serial, scheduling = _between_chunks(data, layout)
    place = ["program", "entry", *_ENDS]
    stretches = dict(enumerate(rows(serial[place].drop_duplicates()), start=len(labels)))
    serial = serial.assign(label=len(labels) + serial.groupby(place, sort=False).ngroup())
    name = "Serial code and scheduling" if _lacks_loops(data) else "Serial code"
    labels += [
        {"kind": "serial", "name": name, **{end: short_name(stretch[end]) for end in _ENDS}}
        for stretch in stretches.values()
    ]
    between = [serial, scheduling.assign(label=len(labels))]
    labels.append({"kind": "overhead", "name": "Scheduling"})
    for name, converting in conversions(layout).items():
        between.append(converting.assign(label=len(labels), thread=_CALLS_THREAD))
        labels.append({"kind": "conversion", "name": name})

    sameness = ["program", "entry", "failed", "error", "caller"]
    call_labels = len(labels) + layout.calls.groupby(sameness, sort=False, dropna=False).ngroup()
    calls = layout.calls.assign(label=call_labels, thread=_CALLS_THREAD)
    labels += [
        {
            "kind": "failed" if call["failed"] else "call",
            "name": call["entry"],
            "place": call["program"],
            "error": text_of(call["error"]),
            "caller": text_of(call["caller"]),
        }
        for call in rows(calls.drop_duplicates(sameness))
    ]

    columns = [*_ROW, "label", "start_ns", "end_ns", "start", "stop"]
    pieces = [piece.reindex(columns=columns, fill_value=0) for piece in (chunks, *between, calls)]
    slices = pd.concat([piece.astype(np.int64) for piece in pieces], ignore_index=True)
    slices = slices.assign(busy_ns=slices["end_ns"] - slices["start_ns"], count=1)
    return labels, slices.sort_values([*_ROW, "start_ns"], ignore_index=True), stretches


def _kept_until(data: ProfileData) -> int | None:
    """When the recorder stopped keeping chunks, if it did."""
    if not data.dropped_events:
        return None
    return 0 if data.events.empty else int(data.events["end_ns"].max())


def _lacks_loops(data: ProfileData) -> bool:
    """Format 1 does not say when loops began."""
    return data.loops.empty and not data.events.empty


def _between_chunks(data: ProfileData, layout: Layout) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The stretches in which no thread ran a chunk: serial code, and scheduling."""
    loops = layout.chunks if _lacks_loops(data) else data.loops
    serial = _gaps(data, layout, loops)
    return serial, _gaps(data, layout, layout.chunks, serial)


def _gaps(data: ProfileData, layout: Layout, *covering: pd.DataFrame) -> pd.DataFrame:
    """The parts of calls that lie in none of these intervals, and the tasks at their ends."""
    # Empty intervals at a call's two ends make its first and last stretch gaps like the others.
    opening = layout.calls.assign(end_ns=layout.calls["start_ns"], task="")
    closing = layout.calls.assign(start_ns=layout.calls["end_ns"], task="")
    pieces = [p[["call", "task", "start_ns", "end_ns"]] for p in (opening, *covering, closing)]
    busy = pd.concat(pieces, ignore_index=True).sort_values(["call", "start_ns"], kind="stable")
    busy["busy_until"] = busy.groupby("call")["end_ns"].cummax()
    previous = busy.groupby("call")[["busy_until", "task"]].shift()
    gaps = busy.assign(start_ns=previous["busy_until"], end_ns=busy["start_ns"])
    gaps = gaps.assign(after=previous["task"], before=busy["task"])
    gaps = gaps[gaps["start_ns"] < gaps["end_ns"]].astype({"start_ns": np.int64})
    gaps = gaps.merge(layout.calls[["call", "lane", "program", "entry"]], on="call")
    kept_until = _kept_until(data)
    return gaps if kept_until is None else gaps[gaps["end_ns"] <= kept_until]


def _thinned(slices: pd.DataFrame, most: int) -> tuple[pd.DataFrame, int]:
    """Merge short neighbours into blocks, so that nothing that ran is lost from view.

    A block has a slice for each label in it. They all span the block, and tasks come first.
    """
    if len(slices) <= most:
        return slices, 0
    resolution, labels = 64, slices["label"].max() + 1
    span = slices["end_ns"].max()
    while True:
        blocks = _block_numbers(slices, resolution)
        parts = blocks * labels + slices["label"]
        if resolution > span or (blocks.iloc[-1] <= most and parts.nunique() <= most):
            break
        resolution *= 2
    slices = slices.assign(
        start_ns=slices.groupby(blocks)["start_ns"].transform("first"),
        end_ns=slices.groupby(blocks)["end_ns"].transform("max"),
    )
    how = dict.fromkeys(slices.columns, "first") | {"busy_ns": "sum", "count": "sum"}
    return slices.groupby(parts.rename("part")).agg(how), resolution


def _block_numbers(slices: pd.DataFrame, resolution: int) -> "pd.Series[int]":
    """Short slices of a row that start in the same interval get the same number."""
    cells = slices[_ROW].assign(interval=slices["start_ns"] // resolution)
    begins = (cells != cells.shift()).any(axis=1) | (slices["busy_ns"] >= resolution)
    return begins.astype(np.int64).cumsum()


def _packed(row: pd.DataFrame) -> dict[str, Any]:
    """Differences between starts take fewer digits than the starts."""
    lengths = row["end_ns"] - row["start_ns"]
    return {
        **{name: int(row[name].iloc[0]) for name in _ROW},
        "steps": np.diff(row["start_ns"], prepend=0).tolist(),
        "lengths": lengths.tolist(),
        "idle": (lengths - row["busy_ns"]).tolist(),
        "labels": row["label"].tolist(),
        "counts": row["count"].tolist(),
        "first": row["start"].tolist(),
        "iterations": (row["stop"] - row["start"]).tolist(),
    }


def _opening_window(data: ProfileData, layout: Layout) -> list[int] | None:
    """What to show first: a typical call where one entry point was repeated, else everything."""
    calls, kept_until = layout.calls, _kept_until(data)
    if kept_until is not None:
        calls = calls[calls["start_ns"] < kept_until]
        calls = calls.assign(left_ns=calls["left_ns"].clip(upper=kept_until))
    if calls.empty:
        return None
    if len(layout.lanes) == 1 and calls["entry"].nunique() == 1:
        # The call that holds the middle of the time, so that many tiny calls do not outvote it.
        calls = calls.sort_values("wall_ns")
        calls = calls[calls["wall_ns"].cumsum() >= calls["wall_ns"].sum() / 2].head(1)
    return [int(calls["entered_ns"].min()), int(calls["left_ns"].max())]
