"""Edits to generated C that fail the build when the C is not what they were written for."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from pyfuthark.errors import ToolchainError
from pyfuthark.toolchain.compilers.versions import BEST

_FUNCTION = re.compile(
    r"^(?:static |FUTHARK_FUN_ATTR )?int (?P<name>\w+)\(.*\)\n\{\n(?:.*\n)*?\}$", re.MULTILINE
)


class Mismatch(ToolchainError):
    """The generated C is not as a rewrite expects it."""


@contextmanager
def generated_by(futhark_version: str) -> Iterator[None]:
    """Name the compiler, and the remedy, in any mismatch."""
    try:
        yield
    except Mismatch as mismatch:
        raise ToolchainError(
            f"pyfuthark does not know the C that Futhark {futhark_version} generates: {mismatch}. "
            f"Set FUTHARK to a compiler that it knows, such as {BEST}."
        ) from None


def expect(holds: object, otherwise: str) -> None:
    if not holds:
        raise Mismatch(otherwise)


def replace(source: str, old: str, new: str, times: int = 1) -> str:
    """`str.replace`, where `old` must occur exactly so many times."""
    count = source.count(old)
    expect(count == times, f"{old.strip()!r} occurs {count} times, not {times}")
    return source.replace(old, new)


def substitute(
    source: str, pattern: str, new: str | Callable[[re.Match[str]], str], times: int = 1
) -> str:
    """`re.sub` by lines. Count `times` by something simpler than `pattern`, or it proves little."""
    rewritten, count = re.subn(pattern, new, source, flags=re.MULTILINE)
    expect(count == times, f"{pattern!r} matches {count} times, not {times}")
    return rewritten


def functions(program: str) -> dict[str, str]:
    """The text of each generated function that returns a status, by name."""
    return {function["name"]: function[0] for function in _FUNCTION.finditer(program)}


def with_functions(program: str, texts: Mapping[str, str]) -> str:
    """`program` with new texts for some of its `functions`."""
    return _FUNCTION.sub(lambda function: texts.get(function["name"], function[0]), program)


def in_functions(program: str, marker: str | re.Pattern[str], rewrite: Callable[[str], str]) -> str:
    """Rewrite each function that has `marker` in it. It must occur nowhere else."""
    pattern = re.compile(re.escape(marker)) if isinstance(marker, str) else marker
    everywhere, seen = len(pattern.findall(program)), 0

    def visit(function: re.Match[str]) -> str:
        nonlocal seen
        seen += (count := len(pattern.findall(function[0])))
        return rewrite(function[0]) if count else function[0]

    if not everywhere:
        return program
    rewritten = _FUNCTION.sub(visit, program)
    expect(seen == everywhere, f"{marker!r} occurs outside the functions")
    return rewritten
