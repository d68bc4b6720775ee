"""The samples' stacks as a tree of calls: whole for the flame graph, and short for text."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count, groupby
from typing import NamedTuple

from pyfuthark.profiling.data import ProfileData
from pyfuthark.profiling.views.hot_lines import NO_LINE
from pyfuthark.profiling.views.names import Place, activity_words, places, text_of
from pyfuthark.profiling.views.overview import Row, rows

MEASURES = ("sampled_ns", "samples", "allocated_bytes")
_LEAST_SHARE = 0.02
# In the short tree, a function gives way to one a level further up with this much of its time.
_NEARER = 0.4


class Call(NamedTuple):
    """A function as called from one place. An activity, such as page faults, is a last call."""

    name: str
    kind: str  # own, library or activity
    sites: tuple[Place, ...] = ()  # the caller's lines: several, if through its local functions


@dataclass
class Node:
    call: Call
    sums: Counter[str] = field(default_factory=Counter)
    lines: dict[Place, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    children: dict[Call, "Node"] = field(default_factory=dict)

    def largest_children(self) -> list["Node"]:
        return sorted(self.children.values(), key=lambda child: -child.sums["sampled_ns"])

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
        name = f"λ in {function[0]}" if function in entered else function[0]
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
        node = root
        root.sums.update(amounts)
        for call, place in calls_in(row):
            node = node.children.setdefault(call, Node(call))
            node.sums.update(amounts)
            if place:
                node.lines[place].update(amounts)
    return root


def short_tree(data: ProfileData, most: int) -> list[Branch]:
    """The largest calls, outer ones before inner ones. It does not go into libraries."""
    root = call_tree(data)
    total = root.sums["sampled_ns"]

    def inner(node: Node) -> list[Node]:
        children = [child for child in node.largest_children() if child.call.kind != "activity"]
        if node.call.kind == "library":
            return [found for child in children for found in _outside_libraries(child)]
        return children

    def run_from(node: Node) -> list[Node]:
        below = inner(node)
        is_all = (
            below and below[0].sums["sampled_ns"] > (1 - _LEAST_SHARE) * node.sums["sampled_ns"]
        )
        return [node, *run_from(below[0])] if is_all else [node]

    chosen: set[int] = set()
    waiting: list[tuple[float, int, int, Node]] = []
    order = count()

    def offer(nodes: list[Node], depth: int) -> None:
        for node in nodes:
            if total and (ns := node.sums["sampled_ns"]) >= _LEAST_SHARE * total:
                heapq.heappush(waiting, (-ns * _NEARER**depth, next(order), depth, node))

    offer(inner(root), 0)
    while waiting and len(chosen) < most:
        *_, depth, node = heapq.heappop(waiting)
        chosen.add(id(node))
        offer(inner(run_from(node)[-1]), depth + 1)

    def branches(parent: Node, indent: str) -> Iterator[Branch]:
        shown = [node for node in inner(parent) if id(node) in chosen]
        for node in shown:
            guide, further = ("└ ", "  ") if node is shown[-1] else ("├ ", "│ ")
            guide, further = ("", "") if parent is root else (guide, further)
            run, ns = run_from(node), node.sums["sampled_ns"]
            names = [each.call.name for each in run]
            name = " > ".join(names if len(names) <= 4 else [*names[:2], "…", names[-1]])
            yield Branch(indent + guide, name, parent.sites_of(node), ns, ns / total)
            yield from branches(run[-1], indent + further)

    return list(branches(root, ""))


def _outside_libraries(node: Node) -> Iterator[Node]:
    """The user's functions that a library calls back."""
    if node.call.kind == "own":
        yield node
    else:
        for child in node.largest_children():
            yield from _outside_libraries(child)
