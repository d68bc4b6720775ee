"""Where the time went by line: from the samples or, if those are too few, from the tasks."""

from dataclasses import dataclass

import pandas as pd

from pyfuthark.profiling.data import ProfileData
from pyfuthark.profiling.views.names import text_of
from pyfuthark.support.wording import counted

# With fewer, a line's share would be uncertain by more than 20 points either way.
_FEWEST_SAMPLES = 25


@dataclass(frozen=True)
class HotLines:
    """`table` is the profile's lines, hottest first, with a line's `own_ns` and `own_share`."""

    table: pd.DataFrame
    sampled: bool
    basis: str  # what stands behind the figures, as a sentence


def hot_lines(data: ProfileData) -> HotLines:
    lines = data.lines
    samples = int(lines["samples"].sum())
    sampled = samples >= _FEWEST_SAMPLES
    own_ns = lines["sampled_ns" if sampled else "innermost_ns"]
    places = [
        "" if pd.isna(line) else f"{text_of(file)}:{line}"
        for file, line in zip(lines["file"], lines["line"], strict=True)
    ]
    table = lines.assign(own_ns=own_ns, own_share=own_ns / max(own_ns.sum(), 1), place=places)
    table = table.sort_values("own_ns", ascending=False, kind="stable")
    return HotLines(table, sampled, _basis(samples, sampled))


def _basis(samples: int, sampled: bool) -> str:
    if sampled:
        return f"From {counted(samples, 'sample')} of the threads while they worked."
    why = f"too few samples were taken ({samples})" if samples else "no samples were taken"
    return f"Each task's work is put on one of its lines, as {why}."
