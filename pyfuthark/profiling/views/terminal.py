"""The summary of a recording as text: findings, breakdown, call tree, lines and tasks."""

from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.progress_bar import ProgressBar
from rich.text import Text

from pyfuthark.profiling.data import ProfileData
from pyfuthark.profiling.views import hot_lines, overview
from pyfuthark.profiling.views.call_tree import short_tree
from pyfuthark.profiling.views.console import heading, indented, plain_table, plain_text, show
from pyfuthark.profiling.views.names import Place, short_location, text_of
from pyfuthark.profiling.views.no_findings import no_findings
from pyfuthark.profiling.views.scaling import sweep_text
from pyfuthark.support.wording import counted, duration

_MOST_FINDINGS = 5
_MOST_LINES = 5
_MOST_BRANCHES = 14
_MOST_CALLERS = 3
_COLOURS = {"work": "green", "imbalance": "yellow", "serial": "magenta", "overhead": "red"}
_COLOURS |= {"conversion": "blue"}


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
            yield Text(f"\n{overview.dataset_title(name, own)}", "bold underline")
        yield Text(", ".join(f"{value} {label}" for value, label in overview.figures(own)))
        for failure, error in overview.failures(own):
            yield Text.assemble((failure, "bold red"), f": {error}" if error else "")
        yield from _findings(own)
        yield from _breakdown(own)
        yield from _callers(own)
        yield from _tree(own)
        yield from _lines(own)
        yield from _tasks(own, tasks)
    if data.scaling is not None:
        yield sweep_text("Scaling", data.scaling)


def _findings(data: ProfileData) -> Iterator[RenderableType]:
    yield heading("Findings", len(data.findings), _MOST_FINDINGS)
    if data.findings.empty:
        yield indented(Text(no_findings(data)))
    for rank, finding in enumerate(overview.findings(data, _MOST_FINDINGS), start=1):
        time = duration(finding["recoverable_ns"]) + overview.in_calls(finding["calls"])
        gain = f"{time} ({finding['share']:.0%} of wall time)"
        name = (f"{rank}. {text_of(finding['title'])} ({text_of(finding['cause'])})", "bold yellow")
        yield indented(
            Text.assemble(name, f"{finding['of_entry']}: an estimated {gain} to recover")
        )
        own, library, callers = finding["chain"]
        if own:
            yield indented(_line(data, own), 5)
        if library:
            yield indented(_line(data, library, "in "), 7)
        between_tasks = text_of(finding["after"]) or text_of(finding["before"])
        task = "" if between_tasks else text_of(finding["task"])
        context = [
            finding["doing"] and f"in {finding['doing']}",
            callers and f"from {' < '.join(place.label for place in callers[:_MOST_CALLERS])}",
            task and f"task {task}",
        ]
        if any(context):
            yield indented(Text(", ".join(filter(None, context)), "dim"), 7)
        yield indented(Text(text_of(finding["evidence"])), 5)
        yield indented(Text.assemble(("Try: ", "bold"), text_of(finding["advice"])), 5)


def _line(data: ProfileData, place: Place | None, words: str = "") -> Text:
    """A place and its code, cut to fit on one line."""
    label, code = (place.label, place.code(data)) if place else ("", "")
    return Text.assemble(words, (label, "cyan"), f"  {code}", no_wrap=True, overflow="ellipsis")


def _breakdown(data: ProfileData) -> Iterator[RenderableType]:
    yield heading("Breakdown of threads x wall time")
    table = plain_table(["", ">", ">", ""])
    for part in overview.parts(data):
        colour = _COLOURS[part.key]
        bar = ProgressBar(1, part.share, 36, complete_style=colour, finished_style=colour)
        table.add_row(part.label, duration(part.ns), f"{part.share:.1%}", bar)
    yield indented(table)


def _callers(data: ProfileData) -> Iterator[RenderableType]:
    callers = overview.callers(data)
    if not callers:
        return
    yield heading("Calls from Python", len(callers), _MOST_LINES)
    table = plain_table([">time", ">converting", ">calls", "entry", "from"])
    for row in callers[:_MOST_LINES]:
        times = duration(row["wall_ns"]), duration(row["binding_ns"])
        caller = Text(text_of(row["caller"]), "cyan")
        table.add_row(*times, f"{row['count']:,}", text_of(row["entry"]), caller)
    yield indented(table)


def _tree(data: ProfileData) -> Iterator[RenderableType]:
    branches = short_tree(data, _MOST_BRANCHES)
    if not branches:
        return
    yield heading("Call tree")
    table = plain_table([">share", ">time", "function", "called at"])
    for branch in branches:
        sites = Text(" > ".join(site.label for site in branch.sites), "cyan")
        function = Text.assemble((branch.guide, "dim"), branch.name)
        table.add_row(f"{branch.share:.1%}", duration(branch.ns), function, sites)
    yield indented(table)


def _lines(data: ProfileData) -> Iterator[RenderableType]:
    yield heading("Hottest lines")
    yield indented(Text(hot_lines.basis(data), "dim"))
    yield from _table_of_lines(data, hot_lines.hottest_lines(data, _MOST_LINES))
    if allocating := hot_lines.allocating_lines(data, _MOST_LINES):
        yield heading("Memory by line")
        yield from _table_of_lines(data, allocating)


def _table_of_lines(data: ProfileData, lines: list[hot_lines.HotLine]) -> Iterator[RenderableType]:
    if not lines:
        return
    table = plain_table([">share", *(f">{name}" for name in lines[0].figures)])
    table.expand = True
    table.add_column("line", ratio=1)
    for line in lines:
        place = _line(data, line.place) if line.place else hot_lines.NO_LINE
        table.add_row(f"{line.share:.1%}", *line.figures.values(), place)
        for share, words, within in line.details:
            detail = _line(data, within, f"{share:>7.1%} {words} ")
            table.add_row("", *[""] * len(line.figures), detail, style="dim")
    yield indented(table)


def _tasks(data: ProfileData, most: int) -> Iterator[RenderableType]:
    if data.tasks.empty or not most:
        return
    yield heading("Hottest tasks", len(data.tasks), most)
    # A task belongs to some of the entry points, so only with one are all calls its own.
    alone = len(data.calls[["program", "entry"]].drop_duplicates()) == 1
    calls = overview.in_calls(data.calls["count"].sum()) if alone else ""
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
