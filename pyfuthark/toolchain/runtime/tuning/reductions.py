"""Let the C compiler vectorise a `reduce` of floats, whose order the language leaves open.

The compiler names a reduce's accumulators itself, and no other construct gets those names. A loop
is changed only if they are all that it carries from one step to the next, and each is read just
once: by one operator, whose result goes only back into it. So no operand depends on any
accumulator, which rules out compound operators such as a compensated sum. See reductions.h.
"""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from pyfuthark.toolchain.runtime.tuning.loops import (
    ASSIGNMENT,
    VARIABLE,
    Block,
    Statement,
    changed_in,
    code_of,
    declared_in,
    in_innermost_loops,
)

IN_ORDER = "-DPF_IN_ORDER"  # a C flag that undoes this for sums and products

_ACCUMULATORS = ("redout", "local_acc")
_OPERATION = re.compile(r"(\w+) (\w+) = (?:(\w+)\((.+), (.+)\)|(\S+) (\S+) (\S+));")
_SHORT_AND_FIXED = re.compile(r" < \(int64_t\) (?:1[6-9]|[2-9]\d);")
_FLOATS = {"float": 32, "double": 64}
_EXACT = re.compile(r"(?:add|mul|[su]min|[su]max)\d+|&&?|\|\|?|\^")


@dataclass(frozen=True)
class _Update:
    statement: str
    type: str
    result: str
    operator: str
    accumulator: str
    operand: str


def free_the_order(program: str, sources: Iterable[str]) -> str:
    # A variable of the user's with such a name would look just like an accumulator.
    words = "\n".join(re.sub(r"(?m)^\s*--.*", "", source) for source in sources)
    names = "|".join(name for name in _ACCUMULATORS if name not in words)
    if not names:
        return program
    accumulator = re.compile(rf"(?:{names})_\d+")
    return in_innermost_loops(program, lambda loop, _: _freed(loop, accumulator))


def reorders(c_source: str) -> bool:
    return "PF_ADD_FREELY" in c_source or "PF_MULTIPLY_FREELY" in c_source


def _freed(loop: Block, accumulator: re.Pattern[str]) -> list[Statement] | None:
    code = code_of(loop.body)
    carried = changed_in(code) - set(declared_in(code))
    steps = [s for s in _unconditional(loop.body) if not s.startswith("//")]
    reads = Counter(name for line in code for name in VARIABLE.findall(_read_part(line)))
    accumulators = sorted(filter(accumulator.fullmatch, carried))
    updates = [update for name in accumulators if (update := _update_of(name, steps, reads))]
    if len(updates) < len(accumulators) or not all(
        _is_set_first(name, code, steps) for name in carried - {*accumulators}
    ):
        return None

    before: list[Statement] = []
    after: list[Statement] = []
    edits = {}
    for update in updates:
        if (bits := _FLOATS.get(update.type)) is None:
            continue
        acc, result = update.accumulator, f"{update.type} {update.result}"
        if update.operator == "+":
            edits[update.statement] = f"{result} = PF_ADD_FREELY({acc}, {update.operand});"
        elif update.operator != "*":
            end, key = update.operator[1:4], f"pf_key_{acc}"
            before.append(f"int{bits}_t {key} = pf_{end}_key{bits}({acc});")
            step = f"{key} = s{end}{bits}({key}, pf_{end}_key{bits}({update.operand}));"
            edits[update.statement] = f"{result} = {acc}; {step}"
            after.append(f"{acc} = pf_from_key{bits}({key});")
    multiplies = any(update.operator == "*" for update in updates)
    if not edits and not multiplies:
        return None
    hints = ["PF_MULTIPLY_FREELY"] * multiplies
    hints += ["PF_KEEP_ROLLED"] * bool(_SHORT_AND_FIXED.search(loop.head))
    freed = [*hints, *_edited([loop], edits)]
    return [Block("{", [*before, *freed, *after], [])] if before else freed


def _update_of(accumulator: str, steps: list[str], reads: Counter[str]) -> _Update | None:
    """Follow its value through one step of the loop: copies, one operation, and copies again."""
    holder, update = accumulator, None
    for statement in steps:
        if holder not in VARIABLE.findall(_read_part(statement)):
            continue
        assigned = ASSIGNMENT.fullmatch(statement)
        if reads[holder] != 1 or not assigned:
            return None
        is_copy = assigned[2] == holder
        if not is_copy and (update or not (update := _operation(statement, holder, accumulator))):
            return None
        holder = assigned[1]
        if holder == accumulator:
            return update
    return None


def _operation(statement: str, holder: str, accumulator: str) -> _Update | None:
    if not (found := _OPERATION.fullmatch(statement)):
        return None
    kind, result = found[1], found[2]
    operator, *operands = found.group(3, 4, 5) if found[3] else found.group(7, 6, 8)
    bits = _FLOATS.get(kind)
    known = (
        operator in ("+", "*", f"fmin{bits}", f"fmax{bits}") if bits else _EXACT.fullmatch(operator)
    )
    if not known or holder not in operands:
        return None
    operands.remove(holder)
    return _Update(statement, kind, result, operator, accumulator, operands[0])


def _is_set_first(name: str, code: list[str], steps: list[str]) -> bool:
    """As an operator's parameters are, which are declared before the loop but carry nothing."""
    first = next(line for line in code if name in re.findall(r"\w+", line))
    sets = first in steps and first.startswith(f"{name} = ") and first.count(name) == 1
    return sets or name == "err"


def _read_part(line: str) -> str:
    assigned = ASSIGNMENT.fullmatch(line)
    return assigned[2] if assigned else "" if re.fullmatch(r"\w+ \w+;", line) else line


def _unconditional(statements: list[Statement]) -> Iterable[str]:
    for statement in statements:
        if isinstance(statement, str):
            yield statement
        elif statement.head == "{":
            yield from _unconditional(statement.body)


def _edited(statements: list[Statement], edits: dict[str, str]) -> list[Statement]:
    return [
        edits.get(s, s)
        if isinstance(s, str)
        else Block(s.head, _edited(s.body, edits), s.otherwise)
        for s in statements
    ]
