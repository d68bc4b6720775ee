"""How the views write names and places."""

from typing import NamedTuple

from pyfuthark.profiling.causes.evidence import ACTIVITIES
from pyfuthark.profiling.data import ProfileData
from pyfuthark.support.wording import printable
from pyfuthark.toolchain import locations


class Place(NamedTuple):
    """A line of a program's source."""

    program: str
    file: str
    line: int

    @property
    def in_library(self) -> bool:
        return locations.in_library(self.file)

    @property
    def label(self) -> str:
        """A library's file goes without the host and the owner in its path."""
        parts = self.file.split("/")
        short = ["lib", "…", *parts[-2:]] if self.in_library and len(parts) > 4 else parts
        return f"{printable('/'.join(short))}:{self.line}"

    def code(self, data: ProfileData) -> str:
        sources = data.sources.get(self.program, {})
        lines = locations.source_lines(sources, self.file, self.line, self.line)
        return printable("".join(lines).strip())


class Chain(NamedTuple):
    """A call stack as the views tell it: the user's own line first."""

    own: Place | None
    library: Place | None  # the line under it that ran, if that is a library's
    callers: list[Place]  # the user's lines that led to it, nearest first


def places(program: str, stack: object) -> list[Place]:
    return [Place(program, *link) for link in locations.links(stack)]


def chain(program: str, stack: object) -> Chain:
    steps = places(program, stack)
    if not steps:
        return Chain(None, None, [])
    own, *callers = dict.fromkeys([s for s in reversed(steps) if not s.in_library] or steps[:1])
    return Chain(own, None if steps[-1] == own else steps[-1], callers)


def activity_words(activity: object) -> str:
    """Empty for plain computing."""
    return ACTIVITIES.get(text_of(activity), "")


def text_of(cell: object) -> str:
    """A table's cell as text that cannot steer a terminal. A missing cell is empty."""
    return printable(cell) if isinstance(cell, str) else ""


def short_name(task: object) -> str:
    return text_of(task).removeprefix("futhark_mc_")


def short_location(location: object) -> str:
    """The two ends of a chain: `a.fut:3 -> b.fut:7`."""
    labels = [Place("", span.file, span.line).label for span in locations.spans(location)]
    return " -> ".join(dict.fromkeys(labels[:1] + labels[-1:]))
