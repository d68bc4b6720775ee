"""A recording as one offline HTML page, thinned until it is small enough to send."""

from pyfuthark.files import StrPath, written_whole
from pyfuthark.pages.rendering import render
from pyfuthark.profiling.data import ProfileData
from pyfuthark.profiling.scaling import CAVEAT
from pyfuthark.profiling.views import names, overview, units
from pyfuthark.profiling.views.scaling import scaling_plot
from pyfuthark.profiling.views.source import Source
from pyfuthark.profiling.views.timeline import task_keys, timeline
from pyfuthark.profiling.views.units import duration
from pyfuthark.wording import counted

MOST_BYTES = 9_500_000

# What a page carries at full detail. All three are halved for as long as it is too large.
_MOST_SLICES = 150_000
_MOST_TASKS = 1_000
_MOST_LINES = 20_000
_MOST_HALVINGS = 10

_MOST_FINDINGS = 10
_MOST_ENTRIES = 20


def write_html(data: ProfileData, path: StrPath) -> None:
    """Write the page: findings, breakdown, timeline, tasks, source and scaling."""
    for halvings in range(_MOST_HALVINGS):
        page = _page(data, halvings).encode()
        if len(page) <= MOST_BYTES:
            break
    with written_whole(path) as draft:
        draft.write_bytes(page)


def _page(data: ProfileData, halvings: int) -> str:
    line = timeline(data, _MOST_SLICES >> halvings)
    tasks = overview.hottest_tasks(data, _MOST_TASKS >> halvings)
    source = Source(data, _MOST_LINES >> halvings)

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

    return render(
        __package__,
        "profile.html",
        profile=data,
        overview=overview,
        names=names,
        units=units,
        counted=counted,
        findings=overview.findings(data, _MOST_FINDINGS),
        entries=overview.entries(data)[:_MOST_ENTRIES],
        tasks=tasks,
        task_keys=task_keys(data),
        source=source,
        unlocated=overview.rows(data.lines[data.lines["file"].isna()].head(_MOST_ENTRIES)),
        programs=overview.rows(data.programs.head(_MOST_ENTRIES)),
        cuts=cuts,
        caveat=CAVEAT,
        data={"timeline": line.payload, "scaling": scaling_plot(data)},
    )
