"""The test cases in a program's comments, in the notation of `futhark test`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

_COMMENT_RUN = re.compile(r"(?:^--.*\n?)+", re.MULTILINE)
_SEPARATOR = re.compile(r"^--[ \t]*==[ \t]*$", re.MULTILINE)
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
_LONGEST_NAME = 50


@dataclass(frozen=True)
class Case:
    """One input for some entry points. `text` is a file's name, or what stood in the braces."""

    entries: tuple[str, ...]
    name: str
    tags: frozenset[str]
    text: str
    in_file: bool
    must_fail: bool = False


def cases_in(source: str) -> list[Case]:
    """Every test case of a program, in order."""
    return [case for block in _blocks(source) for case in _block_cases(block)]


def _blocks(source: str) -> Iterator[str]:
    """What follows the `==` line in each run of comments, without the comment marks."""
    for comments in _COMMENT_RUN.findall(source):
        if separator := _SEPARATOR.search(comments):
            yield re.sub(r"^--", "", comments[separator.end() :], flags=re.MULTILINE)


def _block_cases(block: str) -> list[Case]:
    cases: list[Case] = []
    entries: tuple[str, ...] = ("main",)
    name: str | None = None
    words: list[str] = []
    for token in _TOKEN.finditer(block):
        kind = str(token.lastgroup)
        text = token[kind].strip()
        if kind == "word":
            words.append(text)
            continue
        if kind in ("inline", "file") and words[-1:] == ["input"]:
            name = name or " ".join(text.split())[:_LONGEST_NAME]
            cases.append(Case(entries, name, frozenset(words[:-1]), text, in_file=kind == "file"))
        elif kind == "directive" and text.startswith("entry:"):
            entries = tuple(text.removeprefix("entry:").split())
        elif kind == "directive" and text.startswith("error:") and cases:
            cases[-1] = replace(cases[-1], must_fail=True)
        name = text if kind == "name" else None
        words = []
    return cases
