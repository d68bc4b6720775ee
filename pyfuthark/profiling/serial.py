"""Where serial code ran. No hook sees it, so it is placed by the tasks around it."""

import pandas as pd

from pyfuthark.profiling.frames import Frames

SEVERAL_TASKS = "(several)"
_PLACE = ["worker", "program", "entry", "after", "before", "inside", "location"]


def serial_stretches(frames: Frames) -> pd.DataFrame:
    """The gaps between outermost tasks, and those tasks' own sequential stages, by group."""
    columns = [*_PLACE, "group", "threads", "after_location", "before_location"]
    columns += ["runs", "wall_ns", "preempted_ns", "kind", "cutting"]
    stretches = pd.concat([_between_tasks(frames)[columns], _inside_tasks(frames)[columns]])
    return stretches.reset_index(drop=True)


def serial_table(stretches: pd.DataFrame) -> pd.DataFrame:
    table = stretches.groupby(_PLACE, as_index=False)[["runs", "wall_ns"]].sum()
    table = table.sort_values("wall_ns", ascending=False, kind="stable")
    return table[[*_PLACE[1:], "runs", "wall_ns", "worker"]]


def _between_tasks(frames: Frames) -> pd.DataFrame:
    previous = frames.sites[["program", "site", "task", "location"]].set_axis(
        ["program", "after_site", "after", "after_location"], axis=1
    )
    gaps = frames.gaps.rename(
        columns={"after": "after_site", "task": "before", "location": "before_location"}
    )
    gaps = gaps.merge(previous, on=["program", "after_site"], how="left")
    gaps = gaps.fillna({"after": SEVERAL_TASKS, "after_location": ""})
    known = gaps["after_location"] != ""
    location = gaps["after_location"].where(known, gaps["before_location"])
    return gaps.assign(inside=False, location=location, kind="", cutting="")


def _inside_tasks(frames: Frames) -> pd.DataFrame:
    stages = frames.losses[frames.losses["serial_ns"] > 0]
    # An outermost task has a gap before each of its runs.
    runs = frames.gaps.groupby(["group", "site"], as_index=False)[["runs"]].sum()
    stages = stages.merge(runs, on=["group", "site"])
    return stages.assign(
        after=stages["task"],
        before=stages["task"],
        after_location=stages["location"],
        before_location=stages["location"],
        inside=True,
        wall_ns=stages["serial_ns"],
        preempted_ns=0,
    )
