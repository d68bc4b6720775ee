"""Places in Futhark source.

The compiler's location is `a.fut:3:5-9`, or a chain of those with the caller first. A stack is a
chain without its columns: `a.fut:3->b.fut:7`.
"""

import bisect
import functools
import itertools
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

NOT_CODE = re.compile(r"""--.*|"(?:[^"\\\n]|\\.)*"|(?<![\w'])'(?:[^'\\]|\\.)'""")

_SPAN = re.compile(r"(.+?):(\d+):(\d+)-(?:(\d+):)?(\d+)(?:->|$)")
_LINK = re.compile(r"(.+?):(\d+)(?:->|$)")
_OPERATOR = r"(?!=[^=<>])[-+*/%=!<>|&^][-+*/%=!<>|&^.]*"
_DEFINITION = re.compile(
    rf"(?:(?<![\w'])(?:def|entry)|^let)\s+(?:\(\s*({_OPERATOR})\s*\)"
    rf"|(?:[\w']+|\([^()]*\))\s*({_OPERATOR})|([\w']+|\([^()]*\)))",
    re.MULTILINE,
)

Link = tuple[str, int]  # a file and a line


class Span(NamedTuple):
    """Lines and columns count from 1, and `last_column` is one past the end."""

    file: str
    line: int
    column: int
    last_line: int
    last_column: int


class Definition(NamedTuple):
    name: str
    line: int


def spans(location: object) -> list[Span]:
    """The links of a chain. A missing location has none."""
    if not isinstance(location, str):
        return []
    return [
        Span(file, int(line), int(column), int(last_line or line), int(last_column))
        for file, line, column, last_line, last_column in _SPAN.findall(location)
    ]


def stack_of(chain: Iterable[Span] | Iterable[Link]) -> str:
    """A line that calls itself stands once."""
    places = (f"{link[0]}:{link[1]}" for link in chain)
    return "->".join(place for place, _ in itertools.groupby(places))


def links(stack: object) -> list[Link]:
    """A missing stack has none."""
    found = _LINK.findall(stack) if isinstance(stack, str) else []
    return [(file, int(line)) for file, line in found]


def in_library(file: str) -> bool:
    """`futhark pkg` puts what it fetches under `lib/`."""
    return "lib" in file.split("/")[:-1]


def own_link(stack: object) -> Link | None:
    """The innermost link outside libraries, or else the outermost."""
    chain = links(stack)
    own = [link for link in chain if not in_library(link[0])]
    return own[-1] if own else next(iter(chain), None)


@functools.lru_cache(256)
def definitions(source: str) -> list[Definition]:
    """Each `def` and `entry`, in order. Each reaches to the next."""
    code = NOT_CODE.sub("", source)
    starts = [0, *(newline.end() for newline in re.finditer("\n", code))]
    return [
        Definition(found[3] or f"({found[1] or found[2]})", bisect.bisect(starts, found.start()))
        for found in _DEFINITION.finditer(code)
    ]


def definition_at(sources: Mapping[str, str], file: str, line: int) -> Definition:
    known = definitions(sources.get(file, ""))
    position = bisect.bisect(known, line, key=lambda definition: definition.line)
    return known[position - 1] if position else Definition(file, 1)


def source_lines(sources: Mapping[str, str], file: str, first: int, last: int) -> list[str]:
    return _lines(sources.get(file, ""))[first - 1 : last]


@functools.lru_cache(256)
def _lines(source: str) -> list[str]:
    # Not splitlines(), which also breaks at characters that the compiler does not count.
    return source.split("\n")


def span_text(sources: Mapping[str, str], span: Span) -> str:
    """The code that a span covers, on one line."""
    lines = source_lines(sources, span.file, span.line, span.last_line)
    if lines:
        lines[-1] = lines[-1][: span.last_column - 1]
        lines[0] = lines[0][span.column - 1 :]
    return " ".join(" ".join(lines).split())
