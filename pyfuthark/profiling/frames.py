"""A raw recording as DataFrames, with names in place of numbers. The analyses start here."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd

from pyfuthark.binding.recording_rows import Recording

_SITE_TEXT = ["program", "name", "level", "kind", "task", "parent", "location", "cutting"]
_SHEET_TYPES = {
    "program": "str",
    "entry": "str",
    "threads": "int64",
    "split": "int64",
    "worker": "str",
}
_OPTIONAL_TEXT = {"location", "parent", "after", "before", "file", "before_task", "after_task"}


@dataclass(frozen=True)
class Frames:
    """The recording's tables. Text that is missing is empty here, so that it can be grouped by."""

    sites: pd.DataFrame
    counters: pd.DataFrame  # these four have the columns of their sheet and their site
    losses: pd.DataFrame
    gaps: pd.DataFrame
    samples: pd.DataFrame
    calls: pd.DataFrame  # has the columns of its sheet
    events: pd.DataFrame
    sources: dict[str, dict[str, str]]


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


def frames_of(recording: Recording) -> Frames:
    labels = program_labels(recording)
    sites = _sites(recording, labels)
    sheet_rows = [asdict(sheet) | {"program": labels[sheet.program]} for sheet in recording.sheets]
    sheets = typed_table(sheet_rows, _SHEET_TYPES)
    raw = {name: pd.DataFrame(rows) for name, rows in recording.tables.items()}

    calls = raw["calls"].join(sheets, on="sheet").rename_axis("call").reset_index()
    of_call = calls[["sheet", *_SHEET_TYPES]]

    def at_sites(table: pd.DataFrame) -> pd.DataFrame:
        return table.merge(sites, on=["program", "site"])

    return Frames(
        sites=sites,
        counters=at_sites(raw["counters"].join(sheets, on="sheet")),
        losses=at_sites(raw["losses"].join(sheets, on="sheet")),
        gaps=at_sites(raw["gaps"].join(sheets, on="sheet")),
        samples=at_sites(raw["samples"].join(of_call, on="call")),
        calls=calls,
        events=raw["events"],
        sources={
            label: facts.sources for label, facts in zip(labels, recording.programs, strict=True)
        },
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
    return sites


def published(table: pd.DataFrame, optional: tuple[str, ...] = ()) -> pd.DataFrame:
    """A table as users get it: empty text is missing, and rows are numbered from 0."""
    table = table.reset_index(drop=True)
    for column in _OPTIONAL_TEXT.union(optional).intersection(table.columns):
        table[column] = table[column].mask(table[column] == "", None)
    return table
