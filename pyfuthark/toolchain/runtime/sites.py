"""Find the tasks and loops in generated C, and number them for the probe."""

import hashlib
import re
from collections.abc import Mapping
from typing import NotRequired, TypedDict

from pyfuthark.toolchain.runtime.rewriting import expect, functions, replace, substitute
from pyfuthark.toolchain.runtime.traits import Traits


class Site(TypedDict):
    """A task, a task's nested version or a loop. Its number is its place in the list."""

    name: str
    level: str  # task, nested_task or parloop
    kind: str
    task: str  # the task that owns it
    parent: str | None  # the task inside which its task is launched
    location: str | None
    cutting: str  # how far its task may be cut up: freely, by_threads, never, or serial (no loop)
    traits: NotRequired[Traits]  # of its task; profiles of version 1 have none


class Sites(TypedDict):
    digest: str  # tells builds of the same name apart
    sites: list[Site]


_FUNCTION = re.compile(r"^(?:static |FUTHARK_FUN_ATTR )?int (\w+)\(", re.MULTILINE)
_LAUNCH = re.compile(
    r'^ *(?P<struct>\w+)\.name = "(?P<name>futhark_mc_\w+)";$'
    r"(?:(?:\n.*){0,8}?\n *(?P=struct)\.nested_fn = (?P<nested>\w+);)?",
    re.MULTILINE,
)
_CALL = re.compile(r"= scheduler_(?:prepare|execute)_task\(&ctx->scheduler")
_LOCATION = re.compile(r'add_event\(ctx, "(\w+)", "((?:[^"\\]|\\.)+)",')
_ESCAPE = re.compile(r"\\(?:(\d+)|&|(.))")
_KIND = re.compile(r"futhark_mc_([a-z]+)_")
_COPY = (
    r"(?:^ *// (?P<location>.+:\d+:\d+-[\d:]+)\n\s*)?"
    r"\blmad_copy_\db\(ctx, (?P<rank>\d+), .*, (?P<shape>\(int64_t \[\]\) \{[^{}\n]*\})\);"
)
_STRUCTS = ("struct scheduler_segop {", "struct scheduler_parloop {")
_FIELDS = "int pf_site, pf_cutting, pf_combines, pf_has_callers;"


def instrument(c_source: str, traits: Mapping[str, Traits]) -> tuple[str, Sites]:
    """Return the C with a site number in every task and loop, and what the numbers stand for."""
    launches = list(_LAUNCH.finditer(c_source))
    expect(len(launches) == len(_CALL.findall(c_source)), "it launches tasks in a new way")

    sites = _describe(c_source, traits)
    of_entries = _launched_by_entries(c_source)
    numbers = {site["name"]: number for number, site in enumerate(sites)}
    tasks = " ".join(f"X({n}, {s['name']})" for n, s in enumerate(sites) if s["level"] == "task")

    def numbered(launch: re.Match[str]) -> str:
        struct, name = launch["struct"], launch["name"]
        number = numbers[name]
        cutting = f"PF_CUT_{sites[number]['cutting'].upper()}"
        combines = int(sites[number]["kind"] not in ("segmap", "copy"))
        fields = {"pf_site": number, "pf_cutting": cutting, "pf_combines": combines}
        fields["pf_has_callers"] = int(name not in of_entries)
        return launch[0] + "".join(f" {struct}.{name} = {value};" for name, value in fields.items())

    rewritten = _LAUNCH.sub(numbered, c_source)
    for struct in _STRUCTS:
        rewritten = replace(rewritten, struct, f"{struct} {_FIELDS}")
    rewritten = _time_serial_copies(rewritten, sites)
    defines = f"#define PF_SITES {len(sites)}\n#define PF_TASKS(X) {tasks}\n"
    digest = hashlib.sha256(c_source.encode()).hexdigest()[:16]
    return defines + rewritten, {"digest": digest, "sites": sites}


def _launched_by_entries(c_source: str) -> set[str]:
    """The tasks and loops that are in no function but an entry point."""
    texts = functions(c_source)
    found = re.findall(r"\bret = (futrts_entry_\w+)\(", c_source)
    for name in found:
        found += re.findall(r"[._]fn = (futhark_mc_\w+);", texts[name])
    return set(found)


def _time_serial_copies(c_source: str, sites: list[Site]) -> str:
    """Add a site for each copy that the runtime makes outside a task. See `pf_begin_copy`."""

    def timed(copy: re.Match[str]) -> str:
        number, name = len(sites), f"futhark_mc_copy_serial_task_{len(sites)}"
        sites.append(
            Site(
                name=name,
                level="task",
                kind="copy",
                task=name,
                parent=None,
                location=None,
                cutting="serial",
                traits={"origin": copy["location"]} if copy["location"] else {},
            )
        )
        begin = f"pf_begin_copy(&ctx->scheduler, {number}, {copy['rank']}, {copy['shape']})"
        before, call, arguments = copy[0].partition("lmad_copy_")
        end = f"pf_end_copy(&ctx->scheduler, {number}, pf_began)"
        return f"{before}{{ int64_t pf_began = {begin}; {call}{arguments} {end}; }}"

    for name, text in functions(c_source).items():
        if name.startswith("futrts_") and (copies := text.count("lmad_copy_")):
            c_source = replace(c_source, text, substitute(text, _COPY, timed, copies))
    return c_source


def _describe(c_source: str, traits: Mapping[str, Traits]) -> list[Site]:
    launcher: dict[str, str] = {}  # of each task and loop: the C function that launches it
    task_of: dict[str, str] = {}  # of each version of a task
    levels: dict[str, str] = {}
    _, *pieces = _FUNCTION.split(c_source)
    for function, body in zip(pieces[::2], pieces[1::2], strict=True):
        for launch in _LAUNCH.finditer(body):
            name, nested = launch["name"], launch["nested"]
            launcher[name] = function
            levels[name] = "parloop" if nested is None else "task"
            if nested is not None:
                task_of[name] = name
            if nested not in (None, "NULL"):
                task_of[nested] = name
                levels[nested] = "nested_task"  # the probe expects it right after its task

    for name, level in levels.items():
        if level == "parloop":
            task_of[name] = task_of[launcher[name]]
    cutting = _limits_on_cutting(task_of)
    locations = {name: _unescape(text) for name, text in _LOCATION.findall(c_source)}
    return [
        Site(
            name=name,
            level=level,
            kind=_KIND.findall(task_of[name])[0],
            task=task_of[name],
            parent=task_of.get(launcher[task_of[name]]),
            location=locations.get(task_of[name]),
            cutting=cutting.get(task_of[name], "freely"),
            traits=traits.get(task_of[name], {}),
        )
        for name, level in levels.items()
    ]


def _unescape(text: str) -> str:
    """The compiler writes Haskell's string literals, whose escapes are decimal code points."""
    return _ESCAPE.sub(lambda escape: chr(int(escape[1])) if escape[1] else escape[2] or "", text)


def _limits_on_cutting(task_of: dict[str, str]) -> dict[str, str]:
    limits = {}
    for name, task in task_of.items():
        if task.startswith("futhark_mc_seghist"):
            limits[task] = "by_threads"
        # From 0.25.35, a scan is one loop called segmap, whose parts share out the work themselves.
        if task.startswith("futhark_mc_segscan") and name.startswith("futhark_mc_segmap_parloop"):
            limits[task] = "never"
    return limits
