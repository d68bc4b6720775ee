"""A raw recording as DataFrames, with names in place of numbers. The analyses start here."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyfuthark.binding.recording.rows import Recording
from pyfuthark.profiling.placing import with_callers, with_transposes
from pyfuthark.toolchain.locations import links, stack_of
from pyfuthark.toolchain.runtime.slow_loops import SlowLoop
from pyfuthark.toolchain.runtime.statements import ACTIVITIES

_SITE_TEXT = ["program", "name", "level", "kind", "task", "parent", "location", "cutting"]
_GROUP_TYPES = {
    "program": "str",
    "entry": "str",
    "threads": "int64",
    "split": "int64",
    "worker": "str",
    "spin": "bool",
    "sampled": "bool",
    "dataset": "str",
}
_SEQUENTIAL_TYPES = {"program": "str", "entry": "str", "dataset": "str", "wall_ns": "int64"}
_SEQUENTIAL_TYPES |= {"multicore_ns": "int64"}
_OPTIONAL_TEXT = {"location", "parent", "after", "before", "file", "before_task", "after_task"}
_OPTIONAL_TEXT |= {"error", "hottest_line", "caller"}


@dataclass(frozen=True)
class Frames:
    """The recording's tables. Text that is missing is empty here, so that it can be grouped by."""

    sites: pd.DataFrame
    counters: pd.DataFrame  # these five have the columns of their group and their site
    losses: pd.DataFrame
    gaps: pd.DataFrame
    task_times: pd.DataFrame
    ticks: pd.DataFrame  # the sampler's counts, from which `p.samples` is made
    allocations: pd.DataFrame  # these two have the columns of their group
    calls: pd.DataFrame  # indexed by call
    events: pd.DataFrame
    loops: pd.DataFrame
    sources: dict[str, dict[str, str]]
    slow_loops: dict[str, list[SlowLoop]]
    baseline: "Frames | None"  # the same calls on one thread
    sequential: pd.DataFrame  # a call's time under `futhark c`


def typed_table(rows: Iterable[Any], types: Mapping[str, Any]) -> pd.DataFrame:
    """A table that has its columns and their types even if it has no rows."""
    return pd.DataFrame(list(rows), columns=list(types)).astype(types)


def program_labels(recording: Recording) -> list[str]:
    """The programs' names. A second build under the same name is `name#2`."""
    seen: Counter[str] = Counter()
    labels = []
    for facts in recording.programs:
        seen[facts.name] += 1
        labels.append(facts.name if seen[facts.name] == 1 else f"{facts.name}#{seen[facts.name]}")
    return labels


def frames_of(recording: Recording, dataset: str | None = None) -> Frames:
    """Of all the calls, or of those on one data set. Calls keep their numbers."""
    return _frames(recording, program_labels(recording), dataset)


def _frames(recording: Recording, labels: list[str], dataset: str | None) -> Frames:
    sites = _sites(recording, labels)
    sources = {label: p.sources for label, p in zip(labels, recording.programs, strict=True)}
    group_rows = [asdict(group) | {"program": labels[group.program]} for group in recording.groups]
    groups = typed_table(group_rows, _GROUP_TYPES)
    sequential_rows = [asdict(t) | {"program": labels[t.program]} for t in recording.sequential]
    sequential = typed_table(sequential_rows, _SEQUENTIAL_TYPES)
    if dataset is not None:
        groups, sequential = (table[table["dataset"] == dataset] for table in (groups, sequential))
    raw = {name: pd.DataFrame(rows) for name, rows in recording.tables.items()}

    def of_groups(name: str) -> pd.DataFrame:
        return raw[name][raw[name]["group"].isin(groups.index)].join(groups, on="group")

    calls = of_groups("calls")
    calls = calls.assign(call=calls.index, error=_texts(calls.index, recording.errors))
    places = dict(enumerate(recording.places))
    calls["caller"] = _texts(calls["caller"], places)
    # Each program's peak is that of one call.
    allocations = of_groups("allocations")
    highest = allocations.sort_values("highest_peak").groupby("program")["group"].last()
    allocations["peak_bytes"] *= allocations["group"].isin(highest)

    def of_calls(name: str) -> pd.DataFrame:
        return raw[name][raw[name]["call"].isin(calls.index)]

    def at_sites(table: pd.DataFrame) -> pd.DataFrame:
        return with_transposes(table.merge(sites, on=["program", "site"]), sites, sources)

    baseline = None
    if recording.baseline is not None:
        own_labels = _labels_in(recording, labels, recording.baseline)
        baseline = _frames(recording.baseline, own_labels, dataset)
    return Frames(
        sites=sites,
        counters=at_sites(of_groups("counters")),
        losses=at_sites(of_groups("losses")),
        gaps=at_sites(of_groups("gaps")),
        task_times=at_sites(
            of_calls("task_times").join(calls[["group", *_GROUP_TYPES]], on="call")
        ),
        ticks=_named_ticks(at_sites(of_groups("ticks")), sites, places, sources),
        allocations=allocations.assign(stack=_texts(allocations["stack"], places)),
        calls=calls.rename_axis(None),
        events=of_calls("events"),
        loops=of_calls("loops"),
        sources=sources,
        slow_loops={
            label: p.slow_loops for label, p in zip(labels, recording.programs, strict=True)
        },
        baseline=baseline,
        sequential=sequential,
    )


def _labels_in(recording: Recording, labels: list[str], baseline: Recording) -> list[str]:
    known = {(p.name, p.digest): label for p, label in zip(recording.programs, labels, strict=True)}
    return [known.get((p.name, p.digest), f"{p.name}#baseline") for p in baseline.programs]


def _texts(keys: Iterable[Any], texts: Mapping[Any, str]) -> Any:
    return np.array([texts.get(key, "") for key in keys], object)


def _named_ticks(
    ticks: pd.DataFrame,
    sites: pd.DataFrame,
    places: dict[int, str],
    sources: dict[str, dict[str, str]],
) -> pd.DataFrame:
    tasks = sites.set_index(["program", "site"])["task"].to_dict()
    stacks = _texts(ticks["stack"], {n: stack_of(links(places[n])) for n in set(ticks["stack"])})
    for row in np.flatnonzero(ticks["transposes"]):
        location, program = ticks[["location", "program"]].iloc[row]
        stacks[row] = with_callers(location, stacks[row], sources[program])
    ends = {stack: links(stack)[-1] for stack in set(stacks) if stack}
    return ticks.assign(
        serial=ticks["level"] != "parloop",
        after=_texts(zip(ticks["program"], ticks["after"], strict=True), tasks),
        file=_texts(stacks, {stack: file for stack, (file, _) in ends.items()}),
        line=np.array([ends.get(stack, ("", 0))[1] for stack in stacks], np.int64),
        stack=stacks,
        activity=_texts(ticks["activity"], dict(enumerate(ACTIVITIES))),
    )


def _sites(recording: Recording, labels: list[str]) -> pd.DataFrame:
    """Every program's sites, and one more with no name that stands for a call's start or end."""
    rows = [
        {**site, "program": label, "site": number}
        for label, facts in zip(labels, recording.programs, strict=True)
        for number, site in enumerate([*facts.sites, {}])
    ]
    text = {column: [row.get(column) or "" for row in rows] for column in _SITE_TEXT}
    sites = pd.DataFrame(text, dtype=str)
    sites["site"] = pd.Series([row["site"] for row in rows], dtype="int64")
    sites["traits"] = pd.Series([row.get("traits", {}) for row in rows], dtype=object)
    return sites


def published(table: pd.DataFrame, optional: tuple[str, ...] = ()) -> pd.DataFrame:
    """A table as users get it: empty text is missing, and rows are numbered from 0."""
    table = table.reset_index(drop=True)
    for column in _OPTIONAL_TEXT.union(optional).intersection(table.columns):
        table[column] = table[column].mask(table[column] == "", None)
    return table
