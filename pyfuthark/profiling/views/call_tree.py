"""The samples' stacks as a tree of calls: whole for the flame graph, and short for text."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from pyfuthark.profiling.data import ProfileData
from pyfuthark.profiling.views.hot_lines import NO_LINE
from pyfuthark.profiling.views.names import Place, activity_words, places, text_of
from pyfuthark.profiling.views.overview import Row, rows

MEASURES = ("sampled_ns", "samples", "allocated_bytes")
_PASSED = "λ in "
_LEAST_SHARE = 0.02
# In the short tree, a function gives way to one a level further up with this much of its time.
_NEARER = 0.4
# A function that spends this much of its time in what was passed to it is a kind of map or loop.
_MOSTLY = 0.8


class Call(NamedTuple):
    """A function as called from one place. An activity, such as page faults, is a last call."""

    name: str
    kind: str  # own, library or activity
    sites: tuple[Place, ...] = ()  # the caller's lines: several, if through its local functions


@dataclass(eq=False)
class Node:
    call: Call
    sums: Counter[str] = field(default_factory=Counter)
    lines: dict[Place, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    children: dict[Call, "Node"] = field(default_factory=dict)
    passed_ns: int = 0  # the time in functions that were passed to it by its callers

    @property
    def ns(self) -> int:
        return self.sums["sampled_ns"]

    def sites_of(self, child: "Node") -> list[Place]:
        """The line that calls a child, with earlier ones if a namesake is called there too."""
        name, _, sites = child.call
        twins = [c for c in self.children if c.name == name and c.sites[-1:] == sites[-1:]]
        telling = [site for site in sites[:-1] if any(site not in twin.sites for twin in twins)]
        return [*telling, *sites[-1:]]


class Branch(NamedTuple):
    """A row of the short tree. It names several functions if each only calls the next."""

    guide: str  # the lines that draw the tree
    name: str
    sites: list[Place]
    ns: int
    share: float


def calls_in(row: Row) -> Iterator[tuple[Call, Place | None]]:
    """The calls in a row of `stacks`, from the entry point, each with the line that it was on."""
    steps = list(zip(row["functions"], places(row["program"], row["stack"]), strict=True))
    if not steps or steps[0][0] != row["entry"]:
        yield Call(text_of(row["entry"]), "own"), None
    sites: tuple[Place, ...] = ()
    entered = set()
    for function, run in groupby(steps, key=lambda step: (step[0], step[1].file)):
        # A function is entered again only by what it passed to another.
        name = _PASSED * (function in entered) + function[0]
        entered.add(function)
        lines = tuple(dict.fromkeys(place for _, place in run))
        yield Call(text_of(name), "library" if lines[0].in_library else "own", sites), lines[-1]
        sites = lines
    if words := activity_words(row["activity"]) if row["samples"] else "":
        yield Call(f"({words})", "activity", sites[-1:]), None
    elif not steps:
        yield Call(NO_LINE, "activity"), None


def call_tree(data: ProfileData) -> Node:
    """The root's children are the entry points."""
    root = Node(Call("All calls", "activity"))
    for row in rows(data.stacks):
        amounts = {name: row[name] for name in MEASURES}
        path = [root]
        root.sums.update(amounts)
        for call, place in calls_in(row):
            path.append(path[-1].children.setdefault(call, Node(call)))
            path[-1].sums.update(amounts)
            if place:
                path[-1].lines[place].update(amounts)
        for depth in _passing([node.call.name for node in path]):
            path[depth].passed_ns += row["sampled_ns"]
    return root


def _passing(names: list[str]) -> set[int]:
    """The depths of the functions that were passed, and of those that they were passed through."""
    depths: set[int] = set()
    for depth, name in enumerate(names):
        if name.startswith(_PASSED):
            depths.update(range(names.index(name.removeprefix(_PASSED)) + 1, depth + 1))
    return depths


def short_tree(data: ProfileData, most: int) -> list[Branch]:
    """The largest calls, outer ones before inner ones."""
    root = call_tree(data)
    chosen: set[Node] = set()
    waiting = dict.fromkeys(_steps(root), 0)  # with their depths
    while len(chosen) < most:
        large = [node for node in waiting if node.ns >= max(_LEAST_SHARE * root.ns, 1)]
        if not large:
            break
        node = max(large, key=lambda node: node.ns * _NEARER ** waiting[node])
        chosen.add(node)
        waiting |= dict.fromkeys(_steps(_run_from(node)[-1]), waiting.pop(node) + 1)

    def branches(parent: Node, indent: str) -> Iterator[Branch]:
        shown = [node for node in _steps(parent) if node in chosen]
        for node in shown:
            guide, further = ("└ ", "  ") if node is shown[-1] else ("├ ", "│ ")
            guide, further = ("", "") if parent is root else (guide, further)
            run = _run_from(node)
            names = [each.call.name for each in run]
            name = " > ".join(names if len(names) <= 3 else [*names[:2], "…", names[-1]])
            yield Branch(indent + guide, name, parent.sites_of(node), node.ns, node.ns / root.ns)
            yield from branches(run[-1], indent + further)

    return list(branches(root, ""))


def _steps(node: Node) -> list[Node]:
    """What a function calls, seen through the insides of libraries and through maps and loops."""
    steps = []
    for child in node.children.values():
        if child.call.kind == "library":
            steps += _steps(child) if node.call.kind == "library" else [child]
        elif child.call.kind == "own":
            steps += _steps(child) if child.passed_ns >= _MOSTLY * child.ns else [child]
    return sorted(steps, key=lambda step: -step.ns)


def _run_from(node: Node) -> list[Node]:
    """A function, and after it each that has all the time of the one before."""
    steps = _steps(node)
    is_all = steps and steps[0].ns > (1 - _LEAST_SHARE) * node.ns
    return [node, *_run_from(steps[0])] if is_all else [node]
