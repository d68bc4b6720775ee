"""The test cases in a program's comments, in the notation of `futhark test`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, count

_BLOCK = re.compile(r"^-- ==(.*(?:\n--(?! ==).*)*)", re.MULTILINE)
_TOKEN = re.compile(
    r"""
      (?P<directive> (?:entry|error|warning|property): .* )
    | " (?P<name> (?:[^"\\]|\\.)* ) "
    | \{ (?P<inline> (?:[^{}]|\{[^{}]*\})* ) \}
    | @ \s* (?P<file> \S+ )
    | (?P<word> [\w-]+ )
    """,
    re.VERBOSE,
)
_TAGS = re.compile(r"\s*tags\s*\{([^}]*)\}")
_COMPILE_ERROR = re.compile(r"\s*(?:tags\s*\{[^}]*\}\s*)?error:(.*)")
_LONGEST_NAME = 50


@dataclass(frozen=True)
class Case:
    """One input for some entry points. `text` is a file's name, or what stood in the braces."""

    entries: tuple[str, ...]
    name: str
    tags: frozenset[str]
    text: str
    in_file: bool
    error: str | None = None  # a regular expression for the message that it must fail with
    output: str | None = None  # as `text`
    output_in_file: bool = False

    @property
    def must_fail(self) -> bool:
        return self.error is not None


def cases_in(source: str) -> list[Case]:
    """Every test case of a program, in order."""
    return [case for block in _blocks(source) for case in _block_cases(block)]


def cases_for(entry: str, source: str) -> list[Case]:
    """The test cases of one entry point, each with a name that no other has."""
    cases: dict[str, Case] = {}
    for case in cases_in(source):
        if entry in case.entries:
            names = chain([case.name], (f"{case.name} ({number})" for number in count(2)))
            name = next(name for name in names if name not in cases)
            cases[name] = replace(case, name=name)
    return list(cases.values())


def program_tags(source: str) -> frozenset[str]:
    found = _TAGS.match(next(_blocks(source), ""))
    return frozenset(found[1].split() if found else ())


def compile_error(source: str) -> str | None:
    """A regular expression for the message, if the compiler is meant to reject the program."""
    found = _COMPILE_ERROR.match(next(_blocks(source), ""))
    return found[1].strip() if found else None


def _blocks(source: str) -> Iterator[str]:
    """What follows each `-- ==`, on its line and in the comments below, without their marks."""
    return (block.replace("\n--", "\n") for block in _BLOCK.findall(source))


def _block_cases(block: str) -> list[Case]:
    cases: list[Case] = []
    entries: tuple[str, ...] = ("main",)
    name: str | None = None
    words: list[str] = []
    for token in _TOKEN.finditer(block):
        kind = str(token.lastgroup)
        text = token[kind].strip()
        if kind == "word":
            # `auto output` ends a case: it is no tag of the next one.
            words = [] if [*words, text] == ["auto", "output"] else [*words, text]
            continue
        if kind in ("inline", "file") and words[-1:] == ["input"]:
            name = name or " ".join(text.split())[:_LONGEST_NAME] or "no input"
            cases.append(Case(entries, name, frozenset(words[:-1]), text, in_file=kind == "file"))
        elif kind in ("inline", "file") and words == ["output"] and cases:
            cases[-1] = replace(cases[-1], output=text, output_in_file=kind == "file")
        elif kind == "directive" and text.startswith("entry:"):
            entries = tuple(text.removeprefix("entry:").split())
        elif kind == "directive" and text.startswith("error:") and cases:
            cases[-1] = replace(cases[-1], error=text.removeprefix("error:").strip())
        name = text if kind == "name" else None
        words = []
    return cases
