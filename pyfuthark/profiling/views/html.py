"""A recording as one offline HTML page, thinned until it is small enough to send."""

from typing import Any

from rich.filesize import decimal

from pyfuthark.pages.rendering import render
from pyfuthark.profiling.data import ProfileData
from pyfuthark.profiling.scaling import scaling_note
from pyfuthark.profiling.views import hot_lines, names, overview
from pyfuthark.profiling.views.call_tree import call_tree
from pyfuthark.profiling.views.flame import Flame
from pyfuthark.profiling.views.no_findings import no_findings
from pyfuthark.profiling.views.scaling import scaling_plot
from pyfuthark.profiling.views.source import Source
from pyfuthark.profiling.views.timeline import timeline
from pyfuthark.support.files import StrPath, written_whole
from pyfuthark.support.wording import counted, duration

MOST_BYTES = 9_500_000

# What a page carries at full detail. All four are halved for as long as it is too large.
_MOST_SLICES = 150_000
_MOST_TASKS = 1_000
_MOST_LINES = 20_000
_MOST_CALLS = 4_000
_MOST_HALVINGS = 10

_MOST_FINDINGS = 10
_MOST_HOT_LINES = 6
_MOST_ENTRIES = 20
_MOST_DATASETS = 20


def write_html(data: ProfileData, path: StrPath) -> None:
    """Write the page, which docs/profile-views.md describes."""
    for halvings in range(_MOST_HALVINGS):
        page = _page(data, halvings).encode()
        if len(page) <= MOST_BYTES:
            break
    with written_whole(path) as draft:
        draft.write_bytes(page)


def _page(data: ProfileData, halvings: int) -> str:
    datasets = overview.datasets(data)
    shown = list(datasets.items())[:_MOST_DATASETS]
    share = len(shown) << halvings
    parts = [_part(name, own, share) for name, own in shown if not own.calls.empty]
    notes = list(data.notes)
    if len(shown) < len(datasets):
        notes.append(f"This page has the first {len(shown)} of {len(datasets):,} data sets.")
    return render(
        __package__,
        "profile.html",
        title=overview.title(data),
        notes=notes,
        parts=parts,
        overview=overview,
        names=names,
        hot_lines=hot_lines,
        no_findings=no_findings,
        size=decimal,
        duration=duration,
        counted=counted,
        data=[part["drawn"] for part in parts],
    )


def _part(name: str, data: ProfileData, share: int) -> dict[str, Any]:
    """What the page holds of one data set, in one `share`-th of the room."""
    line = timeline(data, _MOST_SLICES // share)
    tasks = overview.hottest_tasks(data, _MOST_TASKS // share)
    findings = overview.findings(data, _MOST_FINDINGS)
    flame = Flame(call_tree(data), _MOST_CALLS // share)
    named = [place for row in findings for place in names.places(row["program"], row["stack"])]
    source = Source(data, [*named, *sorted(flame.places)], _MOST_LINES // share)

    cuts = []
    if line.resolution_ns:
        cuts.append(f"the timeline merges neighbours shorter than {duration(line.resolution_ns)}")
    if data.dropped_events:
        cuts.append(f"the timeline lacks {counted(data.dropped_events, 'later chunk')}")
    if line.rows_left_out:
        cuts.append(f"the timeline leaves out its last {counted(line.rows_left_out, 'row')}")
    if len(tasks) < len(data.tasks):
        cuts.append(f"the table has the hottest {len(tasks):,} of {len(data.tasks):,} tasks")
    if flame.calls_left_out:
        cuts.append(f"the flame graph leaves out {counted(flame.calls_left_out, 'small call')}")
    if not source.whole:
        cuts.append("the source has only the hottest lines and their neighbours")

    return {
        "name": name,
        "profile": data,
        "findings": [row | {"picks": line.labels_of(row)} for row in findings],
        "entries": overview.entries(data)[:_MOST_ENTRIES],
        "tasks": tasks,
        "task_keys": line.task_keys,
        "callers": overview.callers(data)[:_MOST_ENTRIES],
        "hottest": hot_lines.hottest_lines(data, _MOST_HOT_LINES),
        "allocating": hot_lines.allocating_lines(data, _MOST_HOT_LINES),
        "source": source,
        "programs": overview.rows(data.programs.head(_MOST_ENTRIES)),
        "cuts": cuts,
        "caveat": "" if data.scaling is None else scaling_note(data.scaling),
        "drawn": {
            "timeline": line.payload,
            "flame": flame.payload(source),
            "scaling": scaling_plot(data),
        },
    }
