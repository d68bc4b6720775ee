"""The table of `compare` as text."""

from collections.abc import Iterator

import pandas as pd
from rich.console import Group, RenderableType
from rich.text import Text

from pyfuthark.profiling.views.console import indented, plain_table
from pyfuthark.profiling.views.names import short_location, short_name, text_of
from pyfuthark.profiling.views.overview import Row, rows
from pyfuthark.support.wording import counted, duration

_MOST_UNCHANGED = 8
_STYLES = {"slower": "bold red", "faster": "bold green", "added": "yellow", "removed": "yellow"}


def comparison_text(comparison: pd.DataFrame) -> Group:
    return Group(*_entries(comparison))


def _entries(comparison: pd.DataFrame) -> Iterator[RenderableType]:
    for entry, parts in comparison.groupby("entry", sort=False):
        yield Text(f"{text_of(entry)}: median times for one call", "bold")
        unchanged = parts[(parts["part"] == "task") & (parts["verdict"] == "same")]
        left_out = unchanged.sort_values("after_ns", ascending=False).index[_MOST_UNCHANGED:]
        table = plain_table(["", ">before", ">after", ">change", ">noise", "verdict"])
        for row in rows(parts.drop(left_out)):
            table.add_row(
                _label(row),
                _time(row["before_ns"]),
                _time(row["after_ns"]),
                "-" if pd.isna(row["change"]) else f"{row['change']:+.1%}",
                _time(row["noise_ns"]),
                Text(row["verdict"], _STYLES.get(row["verdict"], "")),
            )
        yield indented(table)
        if len(left_out):
            yield indented(Text(f"and {counted(len(left_out), 'smaller task')}, the same", "dim"))


def _label(row: Row) -> str:
    if row["part"] != "task":
        return "whole call" if row["part"] == "call" else "serial code"
    if place := short_location(row["location"]):
        return f"{text_of(row['kind'])} at {place}"
    return short_name(row["after_task"]) or short_name(row["before_task"])


def _time(nanoseconds: float) -> str:
    return "-" if pd.isna(nanoseconds) else duration(nanoseconds)
