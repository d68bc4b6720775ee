"""Mending the locations that the compiler gives tasks.

A transpose makes no code, so its copy is located at some statement before it, or not at all. And
the location of a task in a function that was not inlined lacks that function's callers.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from pyfuthark.toolchain.locations import (
    NOT_CODE,
    Definition,
    Span,
    definition_at,
    definitions,
    links,
    span_text,
    spans,
    stack_of,
)

_NAME = re.compile(r"[^\W\d][\w']*")
_MOVES = re.compile(r"\+\+|\[[^\]]*:|\b(?:transpose|concat|reverse|rotate|copy|manifest|with)\b")


def with_callers(location: object, sampled: str, sources: Mapping[str, str]) -> str:
    """A location as a stack, after the calls that led to its function in a sample of that task."""
    chain = [(span.file, span.line) for span in spans(location)]
    if not chain:
        return ""
    functions = [_function_at(sources, *link) for link in links(sampled)]
    outermost = _function_at(sources, *chain[0])
    callers = links(sampled)[: functions.index(outermost)] if outermost in functions else []
    return stack_of([*callers, *chain])


def with_transposes(
    table: pd.DataFrame, sites: pd.DataFrame, sources: Mapping[str, Mapping[str, str]]
) -> pd.DataFrame:
    """Rows of sites, with each copy that `transposes` located at its transpose."""
    table = table.assign(transposes=False)
    computing = sites[(sites["level"] == "task") & (sites["kind"] != "copy")]
    for _, rows in table[table["kind"] == "copy"].groupby(["program", "entry", "task"]):
        site = rows.iloc[0].to_dict()
        if not _may_transpose(site):
            continue
        later = (computing["program"] == site["program"]) & (computing["site"] > site["site"])
        following = spans(next(iter(computing.loc[later, "location"]), ""))
        if location := _transposed_at(sources[site["program"]], site, following):
            table.loc[rows.index, ["location", "transposes"]] = location, True
    return table


def _function_at(sources: Mapping[str, str], file: str, line: int) -> tuple[str, Definition]:
    return file, definition_at(sources, file, line)


def _transposed_at(
    sources: Mapping[str, str], site: Mapping[Any, Any], following: list[Span]
) -> str:
    """The transpose is between the copy's own location and that of the `following` task."""
    origin = spans(site["location"] or site["traits"].get("origin"))
    if origin and _MOVES.search(span_text(sources, origin[-1])):
        return ""
    # From the innermost function, outwards.
    for depth, span in reversed(list(enumerate(origin))):
        file, function = _function_at(sources, span.file, span.line)
        ends = [
            end.last_line
            for end in following[depth : depth + 1]
            if _function_at(sources, end.file, end.line) == (file, function)
        ]
        found = list(_uses(sources, file, function.name, {"transpose"}, set()))
        found = [chain for chain in found if all(chain[0].line <= end for end in ends)] or found
        if found:
            nearest = min(found, key=lambda chain: _order(chain[0], span))
            return _location([*origin[:depth], *nearest])
    # On one thread, a reversal's copy has no location either.
    sought = {"transpose", "reverse"} if site["cutting"] == "serial" else {"transpose"}
    for file in sources:
        if found := list(_uses(sources, file, site["entry"], sought, set())):
            return _location(found[-1])
    return ""


def _may_transpose(site: Mapping[Any, Any]) -> bool:
    """Of a copy on one thread, the indices are not known. An inserted one is not in the source."""
    if "read_at" in site["traits"]:
        return False
    read, _, written = site["traits"].get("move", "").partition(" -> ")
    *rows, column = written.split(" + ")
    return bool(site["cutting"] == "serial" or (rows and not read.endswith(f" + {column}")))


def _order(transpose: Span, producer: Span) -> tuple[int, int]:
    """First one that encloses the producer on its line, then those below it, and then the rest."""
    lines = transpose.line - producer.line
    encloses = lines == 0 and transpose.column < producer.column
    return (0 if encloses else 1 if lines > 0 else 2), abs(lines)


def _uses(
    sources: Mapping[str, str], file: str, name: str, sought: set[str], seen: set[str]
) -> Iterator[list[Span]]:
    """The chain to each `sought` name in a function, or in those of its file that it calls."""
    seen.add(name)
    lines, known = sources.get(file, "").split("\n"), definitions(sources.get(file, ""))
    ends = [*(each.line for each in known[1:]), len(lines) + 1]
    bodies = {each.name: range(each.line, end) for each, end in zip(known, ends, strict=False)}
    for number in bodies.get(name, ()):
        for word in _NAME.finditer(
            NOT_CODE.sub(lambda text: " " * len(text[0]), lines[number - 1])
        ):
            span = Span(file, number, word.start() + 1, number, word.end() + 1)
            if word[0] in sought:
                yield [span]
            elif word[0] in bodies and word[0] not in seen:
                inner = _uses(sources, file, word[0], sought, seen)
                yield from ([span, *rest] for rest in inner)


def _location(chain: list[Span]) -> str:
    return "->".join("{}:{}:{}-{}:{}".format(*span) for span in chain)
