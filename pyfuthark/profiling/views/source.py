"""The page's source listings: hot lines with their surroundings, and the rest folded away."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby

from pygments.lexers.futhark import FutharkLexer
from pygments.token import Token, is_token_subtype

from pyfuthark.profiling.data import ProfileData
from pyfuthark.profiling.views.names import Place
from pyfuthark.profiling.views.overview import rows
from pyfuthark.toolchain import locations

_LINES_BEFORE, _LINES_AFTER = 2, 3
_SHORTEST_FOLD = 4
_WORTH_CONTEXT = 0.005  # cooler lines are shown without their neighbours
_LONGEST_LINE = 400
_LEXER = FutharkLexer(ensurenl=False)
_STYLES = {Token.Comment: "comment", Token.Keyword: "keyword", Token.Literal: "literal"}


@dataclass(frozen=True)
class Heat:
    """A line's sampled time, with that of the functions it calls."""

    ns: int = 0
    share: float = 0
    own_share: float = 0  # without the functions that it calls
    samples: int = 0
    allocated_bytes: int = 0

    @property
    def strength(self) -> float:
        """From 0 to 1. A line that only calls hot code is much paler than that code."""
        return math.sqrt(max(self.own_share, self.share / 12))


_COLD = Heat()


@dataclass(frozen=True)
class Line:
    anchor: str
    number: int
    text: str
    heat: Heat

    @property
    def tokens(self) -> list[tuple[str, str]]:
        """The line in pieces, each with its style, which may be empty."""
        shown = self.text[:_LONGEST_LINE] + "…" * (len(self.text) > _LONGEST_LINE)
        styled = [
            (
                next(
                    (style for kind, style in _STYLES.items() if is_token_subtype(token, kind)), ""
                ),
                text,
            )
            for token, text in _LEXER.get_tokens(shown)
        ]
        runs = groupby(styled, key=lambda piece: piece[0])
        return [(style, "".join(text for _, text in run)) for style, run in runs]


@dataclass(frozen=True)
class Passage:
    """Consecutive lines. A folded passage has `lines` only if the page had room for them."""

    length: int
    folded: bool
    lines: list[Line]


@dataclass(frozen=True)
class Listing:
    file: str
    own_share: float
    passages: list[Passage]


@dataclass(frozen=True)
class Step:
    """A link of a location's chain, with its line if the page shows that."""

    label: str
    line: Line | None


class Source:
    """The listings of a profile, with at most about `most_lines` lines besides those `named`."""

    def __init__(self, data: ProfileData, named: Iterable[Place], most_lines: int) -> None:
        heat = _heat(data, most_lines // (1 + _LINES_BEFORE + _LINES_AFTER + _SHORTEST_FOLD))
        for program, file, number in named:
            heat.setdefault((program, file), {}).setdefault(number, Heat())
        texts = {
            (program, file): data.sources[program][file].rstrip().split("\n")
            for program, file in heat
            if file in data.sources.get(program, {})
        }
        self.whole = sum(map(len, texts.values())) <= most_lines
        self.listings: list[Listing] = []
        self._shown: dict[tuple[str, str, int], Line] = {}
        for index, ((program, file), text) in enumerate(texts.items()):
            heats = heat[program, file]
            lines = [
                Line(f"line-{index}-{number}", number, code.rstrip(), heats.get(number, _COLD))
                for number, code in enumerate(text, start=1)
            ]
            passages = _passages(lines, self.whole)
            own_share = sum(line.own_share for line in heats.values())
            self.listings.append(Listing(file, own_share, passages))
            for passage in passages:
                self._shown.update({(program, file, line.number): line for line in passage.lines})
        self.listings.sort(key=lambda each: (locations.in_library(each.file), -each.own_share))

    def line(self, place: Place) -> Line | None:
        return self._shown.get(place)

    def linked(self, program: str, text: str) -> Iterator[tuple[str, Line | None]]:
        """Text in pieces, with the line of each piece that names one as `file:line`."""
        files = "|".join(re.escape(listing.file) for listing in self.listings) or "(?!)"
        end = 0
        for found in re.finditer(rf"(?<![\w/.-])({files}):(\d+)", text):
            yield text[end : found.start()], None
            yield found[0], self.line(Place(program, found[1], int(found[2])))
            end = found.end()
        yield text[end:], None

    def chain(self, program: str, location: object, ends_only: bool = False) -> list[Step]:
        """The steps of a location, caller first. A file is named only where it changes."""
        spans = locations.spans(location)
        if ends_only:
            spans = spans[:1] + spans[-1:]
        places = dict.fromkeys((span.file, span.line) for span in spans)
        steps, previous = [], None
        for file, number in places:
            place = Place(program, file, number)
            steps.append(
                Step(f"line {number}" if file == previous else place.label, self.line(place))
            )
            previous = file
        return steps


def _heat(data: ProfileData, most: int) -> dict[tuple[str, str], dict[int, Heat]]:
    """The hottest lines, by program and file and then by number."""
    total = max(int(data.lines["sampled_ns"].sum()), 1)
    located = data.lines.dropna(subset=["file", "line"])
    heat: dict[tuple[str, str], dict[int, Heat]] = {}
    for row in rows(located.sort_values("total_ns", ascending=False, kind="stable").head(most)):
        shares = row["total_ns"] / total, row["sampled_ns"] / total
        line = Heat(row["total_ns"], *shares, row["samples"], row["allocated_bytes"])
        heat.setdefault((row["program"], row["file"]), {})[int(row["line"])] = line
    return heat


def _passages(lines: list[Line], with_folded: bool) -> list[Passage]:
    named = {line.number for line in lines if line.heat is not _COLD and not line.heat.ns}
    near = {line.number for line in lines if line.heat is not _COLD}
    for line in lines:
        if line.number in named or line.heat.share >= _WORTH_CONTEXT:
            near.update(range(line.number - _LINES_BEFORE, line.number + _LINES_AFTER + 1))
    passages = []
    for is_near, group in groupby(lines, key=lambda line: line.number in near):
        run = list(group)
        folded = not is_near and len(run) >= _SHORTEST_FOLD
        passages.append(Passage(len(run), folded, run if with_folded or not folded else []))
    return passages
