"""Run the interior of a loop in a plain version, which has no tests and no divisions.

Bounds checks, tests for an edge, clamped or wrapped indices and the divisions that split a flat
index all keep a loop from being vectorised, though nearly every step takes the same path. So the
loop is compiled again. Before it, a few sums find the range of steps that take that path
(assumptions.py), and those run in a version with all of it settled. The other steps run as before.

Every step runs once, in its old order, and does the same arithmetic on floats. A step that would
fail a check is outside the range, so it fails as before, with the same message.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import lru_cache

from pyfuthark.toolchain.runtime.tuning.assumptions import BITS, Assumptions, Linear, Value
from pyfuthark.toolchain.runtime.tuning.helpers import Helper, helpers_of, inlined
from pyfuthark.toolchain.runtime.tuning.loops import (
    ASSIGNMENT,
    DECLARATION,
    SCALAR,
    VARIABLE,
    Block,
    Statement,
    changed_in,
    code_of,
    declared_in,
    in_innermost_loops,
)

SPARE = "for (/* spare */ "  # starts the copies of a loop that are not its interior

_COUNTED = re.compile(r"for \((int(?:32|64)_t) (\w+) = (.+); \2 < (.+); \2\+\+\) \{")
_UNSUITABLE = re.compile(
    r"__atomic|volatile|scheduler|memblock|alloc\(|lmad_copy|\bbreak;|\bcontinue;"
)
_FAILS = re.compile(r"if \(!(\w+)\) \{\nset_error\(")
_CONDITION = re.compile(r"^bool (\w+) = (!?)(\w+(?: && \w+)*);$", re.MULTILINE)


def split_off_interiors(program: str) -> str:
    helpers = helpers_of(program)
    return in_innermost_loops(program, lambda loop, function: _split(loop, function, helpers))


def _split(loop: Block, function: str, helpers: Mapping[str, Helper]) -> list[Statement] | None:
    counted = _COUNTED.fullmatch(loop.head)
    if not counted or _UNSUITABLE.search("\n".join(code_of(loop.body))):
        return None
    kind, step, start, end = counted.groups()
    body = inlined(loop.body, helpers)
    interior = _Interior(body, _Surroundings.of(function), step, BITS[kind])
    plain = list(interior.settled(body, set()))
    assumed = interior.assumptions
    stays_scalar = any("goto " in line for line in code_of(plain))
    if not (assumed.quotients or (assumed.decisions and not stays_scalar)):
        return None

    def run(until: str, statements: list[Statement]) -> Block:
        head = f"for ({kind} pf_stop = {until}; {step} < pf_stop; {step}++) {{"
        return Block(head, statements, [])

    searched: list[Statement] = [
        *assumed.search,
        run("pf_plain_until(pf_interior)", plain),
        f"if ({step} > pf_interior.at) continue;",
    ]
    both: list[Statement] = [
        f"struct pf_interior pf_interior = {{{step}, {step}, {end}, {end}}};",
        Block(f"if (pf_interior.end - {step} >= PF_SHORTEST_INTERIOR) {{", searched, []),
        _spare(run("pf_original_until(pf_interior)", loop.body)),
    ]
    split = Block(f"for ({kind} {step} = {start}; {step} < {end};) {{", both, [])
    if start != "0":  # a task's chunk, which is searched just once
        return [split]
    # The C compiler makes better code for a short loop if it knows that it starts at 0.
    return [Block(f"if ({end} >= PF_SHORTEST_SPLIT) {{", [split], [_spare(loop)])]


def _spare(loop: Block) -> Block:
    return Block(loop.head.replace("for (", SPARE), loop.body, [])


class _Surroundings:
    """The variables of a loop's function. But for their types, they only inform guesses."""

    def __init__(self, function: str) -> None:
        code = "\n".join(code_of([*function.split("\n")]))
        declared = set(re.findall(rf"\b({SCALAR}) (\w+)", code))
        times = Counter(name for _, name in declared)
        self.types = {name: kind for kind, name in declared if times[name] == 1}
        self.definitions = dict(re.findall(rf"^{SCALAR} (\w+) = (.*);$", code, re.MULTILINE))
        self.positions = set(re.findall(r"(?:for \(\w+ |\b(?=gtid_\d))(\w+)", code))
        for name, definition in self.definitions.items():
            if "[" not in definition and self.positions.intersection(VARIABLE.findall(definition)):
                self.positions.add(name)
        self._guesses: dict[str, Value] = {}

    @staticmethod
    @lru_cache(1)
    def of(function: str) -> "_Surroundings":
        return _Surroundings(function)

    def variable(self, name: str, usually: bool | None) -> Value:
        """An integer, or a guess at a condition."""
        if bits := BITS.get(self.types.get(name, "")):
            return Linear(0, name, bits, name in self.positions)
        if self.types.get(name) != "bool":
            return None
        if usually is None and name not in self._guesses:
            self._guesses[name] = None
            guess = Assumptions(self.variable).value_of(self.definitions.get(name, ""))
            self._guesses[name] = guess if isinstance(guess, bool) else None
        return self._guesses[name] if usually is None else usually


class _Interior:
    """One pass over a loop's body, in order, that settles what it can."""

    def __init__(self, body: list[Statement], outside: _Surroundings, step: str, bits: int) -> None:
        code = code_of(body)
        declared = Counter(declared_in(code))
        self.assumptions = Assumptions(self._variable)
        self._outside, self._step = outside, step
        self._ambiguous = {name for name, times in declared.items() if times > 1}
        self._values: dict[str, Value] = {step: Linear(1, "0", bits, is_position=True)}
        self._values |= dict.fromkeys([*declared, *changed_in(code)])
        self._passing = _passing_checks(code)

    def settled(self, statements: list[Statement], sure: set[str]) -> Iterator[Statement]:
        """`sure` are the variables since whose declaration no unsettled branch has been taken."""
        for statement in statements:
            if isinstance(statement, str):
                yield self._statement(statement, sure)
            elif block := self._block(statement, sure):
                yield block
        self._forget(*declared_in([s for s in statements if isinstance(s, str)]))

    def _block(self, block: Block, sure: set[str]) -> Block | None:
        condition = re.fullmatch(r"if \((.*)\) \{", block.head)
        taken = self.assumptions.value_of(condition[1]) if condition else block.head == "{" or None
        if isinstance(taken, bool):
            branch = list(self.settled(block.body if taken else block.otherwise, {*sure}))
            return Block("{", branch, []) if branch else None
        self._forget(*changed_in(code_of([block])))
        body, otherwise = (list(self.settled(b, set())) for b in (block.body, block.otherwise))
        return Block(block.head, body, otherwise)

    def _statement(self, statement: str, sure: set[str]) -> str:
        declared = DECLARATION.fullmatch(statement)
        if declared and declared[2] not in self._ambiguous:
            sure.add(declared[2])
        assigned = ASSIGNMENT.fullmatch(statement)
        if not assigned or assigned[1] not in sure or ";" in assigned[2]:
            self._forget(*changed_in([statement] * (not statement.startswith("//"))))
            return statement
        name, made = assigned[1], self.assumptions.made
        if declared and declared[1] not in ("bool", *BITS):
            return statement
        value = self.assumptions.value_of(assigned[2], self._passing.get(name))
        if declared and isinstance(value, Linear) and value.bits != BITS.get(declared[1]):
            value = None
        self._values[name] = value
        target = statement[: assigned.start(2)]
        if isinstance(value, bool):
            return f"{target}{value:d};"
        if value and self.assumptions.made > made:
            return f"{target}{value.at(self._step)};"
        return statement

    def _forget(self, *names: str) -> None:
        self._values |= dict.fromkeys(names)

    def _variable(self, name: str, usually: bool | None) -> Value:
        if name in self._values:
            return self._values[name]
        value = self._outside.variable(name, self._passing.get(name, usually))
        if isinstance(value, bool):
            self.assumptions.assume(name if value else f"!{name}")
            self.assumptions.decisions += 1
        return value


def _passing_checks(code: list[str]) -> dict[str, bool]:
    """The value that each condition has if no check fails."""
    passing = dict.fromkeys(_FAILS.findall("\n".join(code)), True)
    for name, negated, parts in reversed(_CONDITION.findall("\n".join(code))):
        if name in passing and (passing[name] or "&&" not in parts):
            passing |= dict.fromkeys(parts.split(" && "), passing[name] != bool(negated))
    return passing
