"""Short functions of scalars, such as a test for an edge, written out where a loop calls them.

The C compiler inlines them too, but only after interiors.py has had to look at the loop.
"""

import itertools
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from pyfuthark.toolchain.runtime.rewriting import functions
from pyfuthark.toolchain.runtime.tuning.loops import (
    SCALAR,
    VARIABLE,
    Block,
    Statement,
    code_of,
    declared_in,
)

_LONGEST = 40
_OPENING = ["{", "(void) ctx;", "int err = 0;"]
_CLOSING = ["cleanup:", "{ }", "return err;", "}"]
_PARAMETER = re.compile(rf", ({SCALAR} \*?\w+)(?=[,)])")
_SIMPLE = re.compile(rf"(?:{SCALAR} |\*)?\w+(?: = [^;\[]*)?;")
_CALL = re.compile(r"if \((futrts_\w+)\(ctx, (.*)\) != 0\) \{")


class Helper(NamedTuple):
    parameters: list[str]
    statements: list[str]


def helpers_of(program: str) -> dict[str, Helper]:
    """The functions that run straight through, and so cannot fail."""
    found = {}
    for name, text in functions(program).items():
        head, *rest = text.split("\n")
        parameters, lines = _PARAMETER.findall(head), list(filter(None, code_of([*rest])))
        statements = lines[len(_OPENING) : -len(_CLOSING)]
        if (
            lines == _OPENING + statements + _CLOSING
            and len(parameters) == head.count(",")
            and len(statements) <= _LONGEST
            and all(map(_SIMPLE.fullmatch, statements))
        ):
            found[name] = Helper(parameters, statements)
    return found


def inlined(body: list[Statement], helpers: Mapping[str, Helper]) -> list[Statement]:
    numbers = itertools.count(1)

    def visit(statements: list[Statement]) -> Iterator[Statement]:
        for s in statements:
            if isinstance(s, str):
                yield s
            elif (call := _CALL.fullmatch(s.head)) and call[1] in helpers:
                yield from _written_out(helpers[call[1]], call[2].split(", "), next(numbers))
            else:
                yield Block(s.head, list(visit(s.body)), list(visit(s.otherwise)))

    return list(visit(body))


def _written_out(helper: Helper, arguments: list[str], number: int) -> Iterator[str]:
    own = {*VARIABLE.findall(" ".join(helper.parameters)), *declared_in(helper.statements)}

    def renamed(code: str) -> str:
        return VARIABLE.sub(lambda name: name[0] + f"_{number}" * (name[0] in own), code)

    results = {}
    for parameter, argument in zip(map(renamed, helper.parameters), arguments, strict=True):
        if "*" in parameter:
            results[parameter.split()[1]] = argument.removeprefix("&")
        else:
            yield f"{parameter} = {argument};"
    for statement in map(renamed, helper.statements):
        target, space, rest = statement.partition(" ")
        yield results.get(target, target) + space + rest
