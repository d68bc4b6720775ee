"""A recording as one offline HTML page, thinned until it is small enough to send."""

from typing import Any

from pyfuthark.pages.rendering import render
from pyfuthark.profiling.data import ProfileData
from pyfuthark.profiling.scaling import scaling_note
from pyfuthark.profiling.views import names, overview
from pyfuthark.profiling.views.hot_lines import hot_lines
from pyfuthark.profiling.views.scaling import scaling_plot
from pyfuthark.profiling.views.source import Source
from pyfuthark.profiling.views.timeline import task_keys, timeline
from pyfuthark.support.files import StrPath, written_whole
from pyfuthark.support.wording import counted, duration

MOST_BYTES = 9_500_000

# What a page carries at full detail. All three are halved for as long as it is too large.
_MOST_SLICES = 150_000
_MOST_TASKS = 1_000
_MOST_LINES = 20_000
_MOST_HALVINGS = 10

_MOST_FINDINGS = 10
_MOST_ENTRIES = 20
_MOST_DATASETS = 20


def write_html(data: ProfileData, path: StrPath) -> None:
    """Write the page: findings, breakdown, lines, timeline, tasks, source and scaling."""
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
        duration=duration,
        counted=counted,
        data=[part["drawn"] for part in parts],
    )


def _part(name: str, data: ProfileData, share: int) -> dict[str, Any]:
    """What the page holds of one data set, in one `share`-th of the room."""
    line = timeline(data, _MOST_SLICES // share)
    tasks = overview.hottest_tasks(data, _MOST_TASKS // share)
    hot = hot_lines(data)
    source = Source(data, hot, _MOST_LINES // share)

    cuts = []
    if line.resolution_ns:
        cuts.append(f"the timeline merges neighbours shorter than {duration(line.resolution_ns)}")
    if data.dropped_events:
        cuts.append(f"the timeline lacks {counted(data.dropped_events, 'later chunk')}")
    if line.rows_left_out:
        cuts.append(f"the timeline leaves out its last {counted(line.rows_left_out, 'row')}")
    if len(tasks) < len(data.tasks):
        cuts.append(f"the table has the hottest {len(tasks):,} of {len(data.tasks):,} tasks")
    if not source.whole:
        cuts.append("the source has only the hottest lines and their neighbours")

    return {
        "name": name,
        "profile": data,
        "findings": overview.findings(data, _MOST_FINDINGS),
        "entries": overview.entries(data)[:_MOST_ENTRIES],
        "tasks": tasks,
        "task_keys": task_keys(data),
        "hot": hot,
        "source": source,
        "unlocated": overview.rows(hot.table[hot.table["file"].isna()].head(_MOST_ENTRIES)),
        "programs": overview.rows(data.programs.head(_MOST_ENTRIES)),
        "cuts": cuts,
        "caveat": "" if data.scaling is None else scaling_note(data.scaling),
        "drawn": {"timeline": line.payload, "scaling": scaling_plot(data)},
    }
