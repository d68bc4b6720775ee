"""Finding in the source the transpose that a copy stores.

A transpose makes no code, so the compiler locates its copy at the statement before it, which
usually made the array, or not at all.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from pyfuthark.toolchain.locations import (
    NOT_CODE,
    Span,
    definition_at,
    definitions,
    span_text,
    spans,
)

_NAME = re.compile(r"[^\W\d][\w']*")
_MOVES = re.compile(r"\+\+|\[[^\]]*:|\b(?:transpose|concat|reverse|rotate|copy|manifest|with)\b")


def with_transposes(table: pd.DataFrame, sources: Mapping[str, Mapping[str, str]]) -> pd.DataFrame:
    """Rows of sites, with each copy that `transposes` located at its transpose."""
    table = table.assign(transposes=False)
    for _, rows in table[table["kind"] == "copy"].groupby(["program", "entry", "task"]):
        site = rows.iloc[0].to_dict()
        if location := _transposed_at(sources[site["program"]], site):
            table.loc[rows.index, ["location", "transposes"]] = location, True
    return table


def _transposed_at(sources: Mapping[str, str], site: Mapping[Any, Any]) -> str:
    origin = spans(site["location"] or site["traits"].get("origin"))
    if not _may_transpose(site) or (origin and _MOVES.search(span_text(sources, origin[-1]))):
        return ""
    # From the function that made the array, outwards.
    for depth, span in reversed(list(enumerate(origin))):
        name = definition_at(sources, span.file, span.line).name
        if found := list(_transposes(sources, span.file, name, {name})):
            nearest = min(found, key=lambda chain: _order(chain[0], span))
            return _location([*origin[:depth], *nearest])
    for file in sources:
        if found := list(_transposes(sources, file, site["entry"], {site["entry"]})):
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


def _transposes(
    sources: Mapping[str, str], file: str, name: str, seen: set[str]
) -> Iterator[list[Span]]:
    """The chain to each transpose in a function, or in those of its file that it names."""
    lines, known = sources.get(file, "").split("\n"), definitions(sources.get(file, ""))
    ends = [*(each.line for each in known[1:]), len(lines) + 1]
    bodies = {each.name: range(each.line, end) for each, end in zip(known, ends, strict=False)}
    for number in bodies.get(name, ()):
        for word in _NAME.finditer(
            NOT_CODE.sub(lambda text: " " * len(text[0]), lines[number - 1])
        ):
            span = Span(file, number, word.start() + 1, number, word.end() + 1)
            if word[0] == "transpose":
                yield [span]
            elif word[0] in bodies and word[0] not in seen:
                seen.add(word[0])
                yield from ([span, *rest] for rest in _transposes(sources, file, word[0], seen))


def _location(chain: list[Span]) -> str:
    return "->".join("{}:{}:{}-{}:{}".format(*span) for span in chain)
