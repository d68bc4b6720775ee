"""A recording in the Trace Event format, which Perfetto and chrome://tracing open."""

import json
from collections.abc import Iterator
from typing import Any

from pyfuthark.profiling.data import ProfileData
from pyfuthark.profiling.views import overview
from pyfuthark.profiling.views.names import short_location, short_name, text_of
from pyfuthark.profiling.views.tracks import Layout, lay_out
from pyfuthark.support.files import StrPath, written_whole

Event = dict[str, Any]


def write_perfetto(data: ProfileData, path: StrPath) -> None:
    """Write a process for each lane, with a track of calls and one of chunks for each thread."""
    layout = lay_out(data)
    trace = {
        "displayTimeUnit": "ns",
        "otherData": {"notes": " ".join(data.notes)},
        "traceEvents": [*_names(data, layout), *_calls(layout), *_chunks(data, layout)],
    }
    with written_whole(path) as draft:
        draft.write_text(json.dumps(trace, separators=(",", ":")), encoding="utf-8")


def _track(lane: int, thread: int = -1) -> Event:
    """Perfetto takes the id 0 for the kernel's idle task, so ours start at 1, for the calls."""
    return {"pid": lane + 1, "tid": thread + 2}


def _slice(name: str, start_ns: int, end_ns: int) -> Event:
    return {"ph": "X", "name": name, "ts": start_ns / 1000, "dur": (end_ns - start_ns) / 1000}


def _names(data: ProfileData, layout: Layout) -> Iterator[Event]:
    most_threads = layout.calls.groupby("lane")["threads"].max()
    for lane, worker in enumerate(layout.lanes):
        process = worker or overview.title(data)
        yield {"ph": "M", "name": "process_name", **_track(lane), "args": {"name": process}}
        for thread in range(-1, most_threads[lane]):
            name = "calls" if thread < 0 else f"thread {thread}"
            yield {"ph": "M", "name": "thread_name", **_track(lane, thread), "args": {"name": name}}


def _calls(layout: Layout) -> Iterator[Event]:
    details = ("call", "program", "threads", "peak_bytes", "failed", "binding_ns")
    for call in overview.rows(layout.calls):
        yield {
            **_slice(call["entry"], call["start_ns"], call["end_ns"]),
            **_track(call["lane"]),
            "cat": "call",
            "args": {**{name: call[name] for name in details}, "caller": text_of(call["caller"])},
        }


def _chunks(data: ProfileData, layout: Layout) -> Iterator[Event]:
    places = {
        (task["program"], task["name"]): short_location(task["location"])
        for task in overview.rows(data.tasks)
    }
    # Of two slices that start together, the outer one must come first.
    for chunk in overview.rows(layout.chunks.sort_values(["start_ns", "depth"], kind="stable")):
        place = places.get((chunk["program"], chunk["task"]), "")
        details = {name: chunk[name] for name in ("task", "start", "stop")}
        yield {
            **_slice(short_name(chunk["name"]), chunk["start_ns"], chunk["end_ns"]),
            **_track(chunk["lane"], chunk["thread"]),
            "cat": chunk["kind"],
            "args": {**details, "location": place},
        }
