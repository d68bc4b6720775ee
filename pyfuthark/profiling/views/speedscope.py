"""The samples' stacks in the file format of speedscope, a viewer of flame graphs."""

import json
from typing import Any

from pyfuthark import __version__
from pyfuthark.profiling.data import ProfileData
from pyfuthark.profiling.views import overview
from pyfuthark.profiling.views.call_tree import Call, calls_in
from pyfuthark.support.files import StrPath, written_whole


def write_speedscope(data: ProfileData, path: StrPath) -> None:
    """Write a profile for each data set. A function has a frame for each line that calls it."""
    frames: dict[tuple[Any, ...], int] = {}
    profiles = []
    for name, own in overview.datasets(data).items():
        stacks = overview.rows(own.stacks[own.stacks["samples"] > 0])
        weights = [row["sampled_ns"] for row in stacks]
        profiles.append(
            {
                "type": "sampled",
                "name": name or overview.title(own),
                "unit": "nanoseconds",
                "startValue": 0,
                "endValue": sum(weights),
                "samples": [
                    [frames.setdefault(_frame(call), len(frames)) for call, _ in calls_in(row)]
                    for row in stacks
                ],
                "weights": weights,
            }
        )
    document = {
        "$schema": "https://www.speedscope.app/file-format-schema.json",
        "name": overview.title(data),
        "exporter": f"pyfuthark@{__version__}",
        "shared": {
            "frames": [dict(zip(("name", "file", "line"), f, strict=False)) for f in frames]
        },
        "profiles": profiles,
    }
    with written_whole(path) as draft:
        draft.write_text(json.dumps(document, separators=(",", ":")), encoding="utf-8")


def _frame(call: Call) -> tuple[Any, ...]:
    """Its place is the call's, as in a traceback."""
    return (call.name, call.sites[-1].file, call.sites[-1].line) if call.sites else (call.name,)
