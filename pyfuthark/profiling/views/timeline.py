"""The page's timeline: rows of slices, merged where there are too many to carry."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyfuthark.profiling.data import ProfileData
from pyfuthark.profiling.views.names import short_location, short_name, text_of
from pyfuthark.profiling.views.overview import rows
from pyfuthark.profiling.views.tracks import Layout, lay_out

_ROW = ["lane", "thread", "depth"]
_CALLS_THREAD = -1


@dataclass(frozen=True)
class Timeline:
    payload: dict[str, Any]
    resolution_ns: int  # slices shorter than this were merged; 0 if none were
    rows_left_out: int


def timeline(data: ProfileData, most_slices: int) -> Timeline:
    """Every call, chunk and stretch of serial code as a slice, whose `label` says what it is.

    The first labels are the tasks, in the order of `task_keys`.
    """
    layout = lay_out(data)
    labels, slices = _slices(data, layout)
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
    return Timeline(payload, resolution, max(row_numbers.nunique() - most_rows, 0))


def task_keys(data: ProfileData) -> dict[tuple[str, str], int]:
    """A number for each (program, task), most work first, which gives it its colour."""
    distinct = dict.fromkeys(zip(data.tasks["program"], data.tasks["name"], strict=True))
    return {key: number for number, key in enumerate(distinct)}


def _slices(data: ProfileData, layout: Layout) -> tuple[list[dict[str, Any]], pd.DataFrame]:
    keys = task_keys(data)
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

    between = []
    for (kind, name), stretches in _between_chunks(data, layout).items():
        between.append(stretches.assign(label=len(labels), thread=0))
        labels.append({"kind": kind, "name": name})

    sameness = ["program", "entry", "failed", "error"]
    call_labels = len(labels) + layout.calls.groupby(sameness, sort=False, dropna=False).ngroup()
    calls = layout.calls.assign(label=call_labels, thread=_CALLS_THREAD)
    labels += [
        {
            "kind": "failed" if call["failed"] else "call",
            "name": call["entry"],
            "place": call["program"],
            "error": text_of(call["error"]),
        }
        for call in rows(calls.drop_duplicates(sameness))
    ]

    columns = [*_ROW, "label", "start_ns", "end_ns", "start", "stop"]
    pieces = [piece.reindex(columns=columns, fill_value=0) for piece in (chunks, *between, calls)]
    slices = pd.concat([piece.astype(np.int64) for piece in pieces], ignore_index=True)
    slices = slices.assign(busy_ns=slices["end_ns"] - slices["start_ns"], count=1)
    return labels, slices.sort_values([*_ROW, "start_ns"], ignore_index=True)


def _kept_until(data: ProfileData) -> int | None:
    """When the recorder stopped keeping chunks, if it did."""
    if not data.dropped_events:
        return None
    return 0 if data.events.empty else int(data.events["end_ns"].max())


def _between_chunks(data: ProfileData, layout: Layout) -> dict[tuple[str, str], pd.DataFrame]:
    """The stretches in which no thread ran a chunk, by their kind and name."""
    if data.loops.empty and not data.events.empty:  # format 1 does not say when loops began
        return {("serial", "Serial code and scheduling"): _gaps(data, layout, layout.chunks)}
    loops = data.loops.merge(layout.calls[["call", "lane"]], on="call")
    serial = _gaps(data, layout, loops)
    return {
        ("serial", "Serial code"): serial,
        ("overhead", "Scheduling"): _gaps(data, layout, layout.chunks, serial),
    }


def _gaps(data: ProfileData, layout: Layout, *covering: pd.DataFrame) -> pd.DataFrame:
    """The parts of calls that lie in none of these intervals."""
    call = ["lane", "call"]
    # Empty intervals at a call's two ends make its first and last stretch gaps like the others.
    opening = layout.calls.assign(end_ns=layout.calls["start_ns"])
    closing = layout.calls.assign(start_ns=layout.calls["end_ns"])
    pieces = [piece[[*call, "start_ns", "end_ns"]] for piece in (opening, *covering, closing)]
    busy = pd.concat(pieces, ignore_index=True).sort_values([*call, "start_ns"], kind="stable")
    busy["busy_until"] = busy.groupby(call)["end_ns"].cummax()
    gaps = busy.assign(start_ns=busy.groupby(call)["busy_until"].shift(), end_ns=busy["start_ns"])
    gaps = gaps[gaps["start_ns"] < gaps["end_ns"]].astype({"start_ns": np.int64})
    kept_until = _kept_until(data)
    return gaps if kept_until is None else gaps[gaps["end_ns"] <= kept_until]


def _thinned(slices: pd.DataFrame, most: int) -> tuple[pd.DataFrame, int]:
    """Merge short neighbours rather than drop them, so that a busy thread never looks idle."""
    if len(slices) <= most:
        return slices, 0
    resolution = 64
    while (blocks := _block_numbers(slices, resolution)).iloc[-1] > most:
        resolution *= 2
    by_label = slices.groupby([blocks, "label"])["busy_ns"].sum()
    busiest = by_label.sort_values(kind="stable").reset_index("label").groupby(level=0).last()
    how = {"end_ns": "max", "busy_ns": "sum", "count": "sum"}
    merged = slices.groupby(blocks).agg(dict.fromkeys(slices.columns, "first") | how)
    return merged.assign(label=busiest["label"]), resolution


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
        calls = calls.assign(end_ns=calls["end_ns"].clip(upper=kept_until))
    if calls.empty:
        return None
    if len(layout.lanes) == 1 and calls["entry"].nunique() == 1:
        # The call that holds the middle of the time, so that many tiny calls do not outvote it.
        calls = calls.sort_values("wall_ns")
        calls = calls[calls["wall_ns"].cumsum() >= calls["wall_ns"].sum() / 2].head(1)
    return [int(calls["start_ns"].min()), int(calls["end_ns"].max())]
