"""The compiler's source locations: `a.fut:3:5-9`, or a chain of them with the caller first."""

import re
from collections.abc import Mapping
from typing import NamedTuple

_SPAN = re.compile(r"(.+?):(\d+):(\d+)-(?:(\d+):)?(\d+)(?:->|$)")


class Span(NamedTuple):
    """Lines and columns count from 1, and `last_column` is one past the end."""

    file: str
    line: int
    column: int
    last_line: int
    last_column: int


def spans(location: object) -> list[Span]:
    """The links of a chain. A missing location has none."""
    if not isinstance(location, str):
        return []
    return [
        Span(file, int(line), int(column), int(last_line or line), int(last_column))
        for file, line, column, last_line, last_column in _SPAN.findall(location)
    ]


def short(location: object) -> str:
    """The two ends of a chain, without columns: `a.fut:3 -> b.fut:7`."""
    places = [f"{span.file}:{span.line}" for span in spans(location)]
    return " -> ".join(dict.fromkeys(places[:1] + places[-1:]))


def source_lines(sources: Mapping[str, str], file: str, first: int, last: int) -> list[str]:
    # Not splitlines(), which also breaks at characters that the compiler does not count.
    return sources.get(file, "").split("\n")[first - 1 : last]


def span_text(sources: Mapping[str, str], span: Span) -> str:
    """The code that a span covers, on one line."""
    lines = source_lines(sources, span.file, span.line, span.last_line)
    if lines:
        lines[-1] = lines[-1][: span.last_column - 1]
        lines[0] = lines[0][span.column - 1 :]
    return " ".join(" ".join(lines).split())
