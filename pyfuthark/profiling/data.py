"""Everything that is known about one recording, as plain data for the views."""

from dataclasses import dataclass, field

import pandas as pd


@dataclass(frozen=True)
class ProfileData:
    """The tables of a profile, whose columns docs/profiling.md explains."""

    counters: pd.DataFrame
    tasks: pd.DataFrame
    events: pd.DataFrame
    calls: pd.DataFrame
    breakdown: pd.DataFrame
    lines: pd.DataFrame
    serial: pd.DataFrame
    findings: pd.DataFrame
    programs: pd.DataFrame
    sources: dict[str, dict[str, str]]  # program -> file -> text
    dropped_events: int
    notes: list[str]  # what a reader must know to trust the tables, such as why they are empty
    scaling: pd.DataFrame | None
    samples: pd.DataFrame = field(default_factory=pd.DataFrame)
    stacks: pd.DataFrame = field(default_factory=pd.DataFrame)
    functions: pd.DataFrame = field(default_factory=pd.DataFrame)
    baselines: pd.DataFrame = field(default_factory=pd.DataFrame)
    loops: pd.DataFrame = field(default_factory=pd.DataFrame)  # the outermost, for the timeline
    datasets: "dict[str, ProfileData]" = field(default_factory=dict)  # each one's own tables
