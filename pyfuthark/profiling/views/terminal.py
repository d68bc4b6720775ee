"""The summary of a recording as text: findings, breakdown, and the hottest lines and tasks."""

from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.progress_bar import ProgressBar
from rich.text import Text

from pyfuthark.profiling.data import ProfileData
from pyfuthark.profiling.views import overview
from pyfuthark.profiling.views.console import heading, indented, plain_table, plain_text, show
from pyfuthark.profiling.views.hot_lines import hot_lines
from pyfuthark.profiling.views.names import short_location, text_of
from pyfuthark.profiling.views.scaling import sweep_text
from pyfuthark.support.wording import counted, duration

_MOST_FINDINGS = 5
_MOST_LINES = 5
_LINE_WIDTH = 44
_COLOURS = {"work": "green", "imbalance": "yellow", "serial": "magenta", "overhead": "red"}


def print_summary(data: ProfileData, tasks: int = 5) -> None:
    """Print the summary, in colour if standard output is a terminal."""
    show(Group(*_sections(data, tasks)))


def summary(data: ProfileData, tasks: int = 5) -> str:
    """The summary as plain text, with the counters of the `tasks` hottest tasks."""
    return plain_text(Group(*_sections(data, tasks)))


def _sections(data: ProfileData, tasks: int) -> Iterator[RenderableType]:
    yield Text(overview.title(data), "bold")
    for note in data.notes:
        yield Text(f"Note: {text_of(note)}", "yellow")
    if data.calls.empty:
        return
    for name, own in overview.datasets(data).items():
        if data.datasets:
            yield Text(f"\nData set {name}" if name else "\nOther calls", "bold underline")
        yield Text(", ".join(f"{value} {label}" for value, label in overview.figures(own)))
        for failure, error in overview.failures(own):
            yield Text.assemble((failure, "bold red"), f": {error}" if error else "")
        yield from _findings(own)
        yield from _breakdown(own)
        yield from _lines(own)
        yield from _tasks(own, tasks)
    if data.scaling is not None:
        yield sweep_text("Scaling", data.scaling)


def _findings(data: ProfileData) -> Iterator[RenderableType]:
    yield heading("Findings", len(data.findings), _MOST_FINDINGS)
    if data.findings.empty:
        yield indented(Text(overview.no_findings(data)))
    for rank, finding in enumerate(overview.findings(data, _MOST_FINDINGS), start=1):
        time = duration(finding["recoverable_ns"]) + overview.over_calls(data)
        gain = f"{time} ({finding['share']:.0%} of wall time)"
        name = (f"{rank}. {text_of(finding['title'])} ({text_of(finding['cause'])})", "bold yellow")
        yield indented(Text.assemble(name, f": an estimated {gain} to recover"))
        place = "  ".join(
            filter(None, [short_location(finding["location"]), text_of(finding["task"])])
        )
        if place:
            yield indented(Text(place, "cyan"), 5)
        yield indented(Text(text_of(finding["evidence"])), 5)
        yield indented(Text.assemble(("Try: ", "bold"), text_of(finding["advice"])), 5)


def _breakdown(data: ProfileData) -> Iterator[RenderableType]:
    yield heading("Breakdown of threads x wall time")
    table = plain_table(["", ">", ">", ""])
    for part in overview.parts(data.breakdown):
        colour = _COLOURS[part.key]
        bar = ProgressBar(1, part.share, 36, complete_style=colour, finished_style=colour)
        table.add_row(part.label, duration(part.ns), f"{part.share:.1%}", bar)
    yield indented(table)


def _lines(data: ProfileData) -> Iterator[RenderableType]:
    lines = hot_lines(data)
    yield heading("Hottest lines")
    yield indented(Text(lines.basis, "dim"))
    table = plain_table([">share", ">time", *[">samples"] * lines.sampled, "line", "code"])
    for line in overview.hottest_lines(lines, _MOST_LINES):
        code = Text(text_of(line["text"]))
        code.truncate(_LINE_WIDTH, overflow="ellipsis")
        samples = [f"{line['samples']:,}"] * lines.sampled
        time = f"{line['own_share']:.1%}", duration(line["own_ns"])
        table.add_row(*time, *samples, Text(line["place"], "cyan"), code)
    yield indented(table)


def _tasks(data: ProfileData, most: int) -> Iterator[RenderableType]:
    if data.tasks.empty or not most:
        return
    yield heading("Hottest tasks", len(data.tasks), most)
    calls = overview.over_calls(data)
    for rank, task in enumerate(overview.hottest_tasks(data, most)):
        if rank:
            yield Text()
        worker = f" on {text_of(task['worker'])}" if task["worker"] else ""
        place = (short_location(task["location"]), "cyan")
        yield indented(Text.assemble((text_of(task["name"]), "bold"), worker, "  ", place))
        work = f"{duration(task['work_ns'])} of work{calls} ({task['share']:.0%})"
        how = f"{text_of(task['schedule'])}, {counted(task['runs'], 'run')}"
        yield indented(Text(f"{work}, {how}, imbalance {task['imbalance']:.2f}"))
        if extras := overview.task_extras(task):
            yield indented(Text(", ".join(extras)))
        table = plain_table(["counter", "level", ">thread", ">runtime", ">runs", ">iterations"])
        for counter in task["counters"]:
            table.add_row(
                text_of(counter["name"]),
                text_of(counter["level"]),
                str(counter["thread"]),
                duration(counter["runtime_ns"]),
                f"{counter['runs']:,}",
                f"{counter['iterations']:,}",
            )
        yield indented(table, 4)
