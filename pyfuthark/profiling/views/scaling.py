"""Speed-up against threads, as text and as the points of the page's plot."""

from typing import Any

import pandas as pd
from rich.console import Group
from rich.text import Text

from pyfuthark.profiling.data import ProfileData
from pyfuthark.profiling.scaling import scaling_note
from pyfuthark.profiling.views.console import heading, indented, plain_table
from pyfuthark.profiling.views.names import text_of
from pyfuthark.support.wording import duration

_LIMIT_THREADS = (1, 2, 4, 8, 16, 32)


def sweep_text(title: str, scaling: pd.DataFrame) -> Group:
    table = plain_table([">threads", ">wall time", ">speed-up", ">spread", ">predicted"])
    for row in scaling.to_dict("records"):
        measured = ["-", "-", "-"]
        if not pd.isna(row["speedup"]):
            spread = f"{row['speedup_low']:.2f} to {row['speedup_high']:.2f}"
            measured = [duration(row["wall_ns"]), f"{row['speedup']:.2f}", spread]
        predicted = "-" if pd.isna(row["predicted_speedup"]) else f"{row['predicted_speedup']:.2f}"
        table.add_row(str(row["threads"]), *measured, predicted)
    note = Text(scaling_note(scaling), "dim")
    return Group(heading(text_of(title)), indented(table), indented(note))


def scaling_plot(data: ProfileData) -> dict[str, Any]:
    """The sweep that was saved with the profile or, without one, what the recording alone says."""
    if data.scaling is None:
        return {"limit": _serial_limit(data), "busy": _busy_threads(data)}
    sweep = data.scaling.sort_values("threads")
    return {
        "measured": _points(sweep[["threads", "speedup", "speedup_low", "speedup_high"]]),
        "predicted": _points(sweep[["threads", "predicted_speedup"]]),
    }


def _points(columns: pd.DataFrame) -> list[list[float]]:
    return [list(point) for point in columns.dropna().astype(float).itertuples(index=False)]


def _busy_threads(data: ProfileData) -> list[list[float]]:
    """Work over wall time, for each number of threads that calls were made on."""
    calls = data.calls.merge(data.breakdown[["call", "work_ns"]], on="call")
    sums = calls.groupby("threads", as_index=False)[["work_ns", "wall_ns"]].sum()
    sums = sums[sums["work_ns"] > 0]
    return _points(sums[["threads"]].assign(busy=sums["work_ns"] / sums["wall_ns"]))


def _serial_limit(data: ProfileData) -> list[list[float]]:
    """Amdahl's law: the speed-up if everything but the serial code were shared out evenly."""
    work = int(data.breakdown["work_ns"].sum())
    serial = min(int(data.serial["wall_ns"].sum()) / work, 1) if work else 1
    counts = sorted({*_LIMIT_THREADS, *data.calls["threads"].tolist()})
    return [[threads, 1 / (serial + (1 - serial) / threads)] for threads in counts]
