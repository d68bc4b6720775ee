"""The page's flame graph: the call tree, with as many of its largest calls as there is room for."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from pyfuthark.profiling.views.call_tree import Node
from pyfuthark.profiling.views.names import Place
from pyfuthark.profiling.views.source import Source

_MOST_LINES = 4  # of a call, by time and by bytes
_WIDTHS = ("sampled_ns", "allocated_bytes")


class Flame:
    def __init__(self, root: Node, most_calls: int) -> None:
        self._root = root
        nodes = list(_descendants(root))
        # The sort is stable and callers come first, so a call is never kept without its caller.
        kept = sorted(nodes, key=self._largest_share, reverse=True)[:most_calls]
        self._kept = set(kept)
        self.calls_left_out = len(nodes) - len(kept)
        self.places = {place for node in kept for place in (*node.call.sites, *_hottest(node))}

    def payload(self, source: Source) -> dict[str, Any] | None:
        def link(place: Place) -> dict[str, Any]:
            line = source.line(place)
            return {"label": place.label, "anchor": line and line.anchor}

        def packed(node: Node, sites: list[Place]) -> dict[str, Any]:
            children = [child for child in node.children.values() if child in self._kept]
            return {
                "name": node.call.name,
                "kind": node.call.kind,
                "sites": [link(site) for site in sites],
                "lines": [link(place) | _amounts(node.lines[place]) for place in _hottest(node)],
                "children": [packed(child, node.sites_of(child)) for child in children],
                **_amounts(node.sums),
            }

        return packed(self._root, []) if self._root.children else None

    def _largest_share(self, node: Node) -> float:
        return max(node.sums[width] / max(self._root.sums[width], 1) for width in _WIDTHS)


def _descendants(node: Node) -> Iterator[Node]:
    for child in node.children.values():
        yield child
        yield from _descendants(child)


def _hottest(node: Node) -> list[Place]:
    by_width = [Counter({p: sums[width] for p, sums in node.lines.items()}) for width in _WIDTHS]
    return list({place: 0 for each in by_width for place, _ in each.most_common(_MOST_LINES)})


def _amounts(sums: Counter[str]) -> dict[str, int]:
    return {"ns": sums["sampled_ns"], "samples": sums["samples"], "bytes": sums["allocated_bytes"]}
