"""Reading generated C, which has one statement to a line, and blocks that indentation shows."""

import ast
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from pyfuthark.toolchain.runtime.rewriting import functions, with_functions

SCALAR = r"(?:bool|u?int\d+_t|f16|float|double)"
DECLARATION = re.compile(rf"({SCALAR}) (\w+)(?: = (.*))?;")
ASSIGNMENT = re.compile(rf"(?:{SCALAR} )?(\w+) = (.*);")
VARIABLE = re.compile(r"\b[A-Za-z_]\w*_\d+\b")

_UNROLLED = re.compile(r"for \(\w+ \w+ = 0; \w+ < (?:\(\w+\) )?[0-8];")
_CHANGED = re.compile(r"^(\w+) \S?= |&(\w+)|(\w+)\+\+")


@dataclass(frozen=True)
class Block:
    """A line that opens a block, and what is in it. Only an `if` has an `otherwise`."""

    head: str
    body: list["Statement"]
    otherwise: list["Statement"]


Statement = str | Block


def _up_to(lines: Iterator[str], closing: str | None) -> tuple[list[Statement], str]:
    """The statements before a line that starts with `closing`, and that line."""
    statements: list[Statement] = []
    for line in lines:
        if closing is not None and line.startswith(closing):
            return statements, line
        code = line.strip()
        if code.endswith("{") and not code.startswith("//"):
            brace = line[: -len(line.lstrip())] + "}"
            body, last = _up_to(lines, brace)
            otherwise = _up_to(lines, brace)[0] if last == f"{brace} else {{" else []
            statements.append(Block(code, body, otherwise))
        elif code:
            statements.append(code)
    return statements, ""


def lines_of(statements: list[Statement], indent: str = "") -> Iterator[str]:
    for statement in statements:
        if isinstance(statement, str):
            yield indent + statement
            continue
        yield indent + statement.head
        yield from lines_of(statement.body, indent + "    ")
        if statement.otherwise:
            yield indent + "} else {"
            yield from lines_of(statement.otherwise, indent + "    ")
        yield indent + "}"


def code_of(statements: list[Statement]) -> list[str]:
    """Every line but the comments."""
    return [line for line in map(str.strip, lines_of(statements)) if not line.startswith("//")]


def as_python(expression: str) -> ast.expr | None:
    """Scalar arithmetic reads as Python, with `long(1)` for a 64-bit constant. A load does not."""
    python = re.sub(r"\(int64_t\) (-?\d+)", r"long(\1)", expression)
    python = re.sub(r"!(?!=)", " not ", python).replace("&&", "and").replace("||", "or")
    try:
        return ast.parse(python.strip(), mode="eval").body
    except (SyntaxError, RecursionError):
        return None


def declared_in(code: list[str]) -> list[str]:
    return [found[1] for line in code if (found := re.match(rf"(?:for \()?{SCALAR} (\w+)", line))]


def changed_in(code: list[str]) -> set[str]:
    """The variables that are assigned to after their declaration, or whose address is taken."""
    return {"".join(names) for line in code for names in _CHANGED.findall(line)}


def in_innermost_loops(
    program: str, rewrite: Callable[[Block, str], list[Statement] | None]
) -> str:
    """Replace each innermost `for` by what `rewrite` makes of it and its function, if anything."""

    def visit(function: str) -> str:
        lines, done = function.split("\n"), []
        position = 0
        for start, end in innermost(lines):
            statements = _up_to(iter(lines[start:end]), None)[0]
            loop = statements[0]
            # Code of any other shape would not survive being read and written again.
            understood = code_of(statements) == code_of([*filter(str.strip, lines[start:end])])
            if understood and isinstance(loop, Block) and (new := rewrite(loop, function)):
                indent = lines[start][: -len(lines[start].lstrip())]
                done += [*lines[position:start], *lines_of(new, indent)]
                position = end
        return "\n".join(done + lines[position:])

    return with_functions(program, {name: visit(text) for name, text in functions(program).items()})


def innermost(lines: list[str]) -> Iterator[tuple[int, int]]:
    """The start and end of each innermost `for`. One of a few fixed steps counts as no loop."""
    start, closing = 0, None
    for number, line in enumerate(lines):
        code = line.lstrip()
        if code.startswith(("for (", "while (")) and not _UNROLLED.match(code):
            is_counted = code.startswith("for (") and code.endswith("{")
            start, closing = number, line[: -len(code)] + "}" if is_counted else None
        elif line == closing:
            yield start, number + 1
            closing = None
