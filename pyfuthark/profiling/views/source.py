"""The page's source listings: hot lines with their surroundings, and the rest folded away."""

from dataclasses import dataclass
from itertools import groupby

from pygments.lexers.futhark import FutharkLexer
from pygments.token import Token, is_token_subtype

from pyfuthark.profiling import locations
from pyfuthark.profiling.data import ProfileData
from pyfuthark.profiling.views.overview import rows

_LINES_BEFORE, _LINES_AFTER = 2, 3
_SHORTEST_FOLD = 4
_LONGEST_LINE = 400
_LEXER = FutharkLexer(ensurenl=False)
_STYLES = {Token.Comment: "comment", Token.Keyword: "keyword", Token.Literal: "literal"}


@dataclass(frozen=True)
class Line:
    number: int
    text: str
    inclusive_ns: int
    share: float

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
    share: float  # of the hottest line
    passages: list[Passage]


class Source:
    """The listings of a profile, hottest file first, with at most `most_lines` lines in all."""

    def __init__(self, data: ProfileData, most_lines: int) -> None:
        work = max(int(data.breakdown["work_ns"].sum()), 1)
        located = data.lines.dropna(subset=["file", "line"])
        hottest = located.sort_values("inclusive_ns", ascending=False, kind="stable")
        heat: dict[tuple[str, str], dict[int, int]] = {}
        for row in rows(
            hottest.head(most_lines // (_LINES_BEFORE + _LINES_AFTER + _SHORTEST_FOLD))
        ):
            heat.setdefault((row["program"], row["file"]), {})[int(row["line"])] = row[
                "inclusive_ns"
            ]

        texts = {
            (program, file): data.sources[program][file]
            .replace("\r\n", "\n")
            .rstrip("\n")
            .split("\n")
            for program, file in heat
            if file in data.sources.get(program, {})
        }
        self.whole = sum(map(len, texts.values())) <= most_lines
        self.listings: list[Listing] = []
        self._shown: dict[tuple[str, str, int], tuple[str, Line]] = {}
        for index, ((program, file), text) in enumerate(texts.items()):
            times = heat[program, file]
            lines = [
                Line(number, line, times.get(number, 0), times.get(number, 0) / work)
                for number, line in enumerate(text, start=1)
            ]
            passages = _passages(lines, set(times), self.whole)
            self.listings.append(Listing(file, max(times.values()) / work, passages))
            for line in (line for passage in passages for line in passage.lines):
                self._shown[program, file, line.number] = (f"line-{index}-{line.number}", line)

    def chain(self, program: str, location: object) -> list[tuple[str, str | None, Line | None]]:
        """Each step of a location: "file:line", and its anchor and line if the page has them."""
        spans = locations.spans(location) if isinstance(location, str) else []
        places = dict.fromkeys((span.file, span.line) for span in spans)
        steps = []
        for file, number in places:
            anchor, line = self._shown.get((program, file, number), (None, None))
            steps.append((f"{file}:{number}", anchor, line))
        return steps


def _passages(lines: list[Line], hot: set[int], with_folded: bool) -> list[Passage]:
    near = {number + offset for number in hot for offset in range(-_LINES_BEFORE, _LINES_AFTER + 1)}
    passages = []
    for is_near, group in groupby(lines, key=lambda line: line.number in near):
        run = list(group)
        folded = not is_near and len(run) >= _SHORTEST_FOLD
        passages.append(Passage(len(run), folded, run if with_folded or not folded else []))
    return passages
