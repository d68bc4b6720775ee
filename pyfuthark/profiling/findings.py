"""Rank the causes of lost time, and leave out those that are not worth a fix."""

import pandas as pd

from pyfuthark.profiling.causes import Loss, losses_of
from pyfuthark.profiling.causes.evidence import entry_line
from pyfuthark.profiling.frames import Frames, typed_table
from pyfuthark.toolchain.locations import spans, stack_of

SMALLEST_SHARE = 0.03
SMALLEST_NS = 100_000
# Launches, or a busy machine, can make the wall time far longer than the undisturbed time.
SMALLEST_SHARE_OF_WALL = 0.01


def undisturbed_ns(frames: Frames) -> int:
    """The calls' wall time if launches were free and no thread ever lost its core."""
    serial_ns = frames.calls["own_ns"].sum() - frames.gaps["preempted_ns"].sum()
    return int(serial_ns + frames.losses["ideal_ns"].sum())


def findings_table(frames: Frames, stretches: pd.DataFrame) -> pd.DataFrame:
    types = dict.fromkeys(Loss._fields, "str") | {"recoverable_ns": "int64", "group": "int64"}
    losses = typed_table(losses_of(frames, stretches), types)
    losses["groups"] = [[group] for group in losses["group"]]
    places = _merged(losses[losses["recoverable_ns"] > 0], ["cause", "program", "place"])

    wall_ns = max(frames.calls["wall_ns"].sum() + frames.calls["binding_ns"].sum(), 1)
    worthwhile_ns = max(
        SMALLEST_SHARE * undisturbed_ns(frames), SMALLEST_SHARE_OF_WALL * wall_ns, SMALLEST_NS
    )
    large = places["recoverable_ns"] >= worthwhile_ns
    # One cause can also cost a little in many places.
    scattered = _merged(places[~large], ["cause", "program"])
    scattered = scattered[scattered["recoverable_ns"] >= 2 * worthwhile_ns].copy()
    scattered["evidence"] = [
        f"The sum of {count} small losses, of which this is the largest. {evidence}"
        for count, evidence in scattered[["merged", "evidence"]].to_numpy()
    ]

    table = _largest_first(
        pd.concat([places[large], scattered]) if len(scattered) else places[large]
    )
    table["share"] = table["recoverable_ns"] / wall_ns
    calls = frames.calls.groupby("group").agg(entry=("entry", "first"), count=("count", "sum"))
    table["entry"] = table["group"].map(calls["entry"])
    table["calls"] = [calls["count"].reindex(list(set(groups))).sum() for groups in table["groups"]]
    table["stack"] = [
        stack or stack_of(spans(location)) or entry_line(frames, group)
        for stack, location, group in table[["stack", "location", "group"]].to_numpy()
    ]
    for column in ("hot_line", "stack", "activity"):
        table[column] = table[column].mask(table[column] == "", None)
    return table.astype({"calls": "int64"})[
        [
            *["cause", "task", "location", "recoverable_ns", "advice", "program", "share"],
            *["evidence", "hot_line", "stack", "activity", "entry", "calls", "after", "before"],
        ]
    ]


def _largest_first(losses: pd.DataFrame) -> pd.DataFrame:
    return losses.sort_values("recoverable_ns", ascending=False, kind="stable")


def _merged(losses: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Add up the losses with the same keys. The largest speaks for the others."""
    losses = _largest_first(losses)
    times = losses.groupby(keys)["recoverable_ns"]
    summed = losses.assign(recoverable_ns=times.transform("sum"), merged=times.transform("size"))
    groups = losses.groupby(keys, sort=False)["groups"].sum()
    return summed.drop_duplicates(keys).assign(groups=groups.to_numpy())
