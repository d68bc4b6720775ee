"""The innermost loops that read across rows, or that stay scalar for a reason in the source.

The first is read off the generated C. The second is what clang says of each loop as it compiles it.
"""

import ast
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypedDict

from pyfuthark.toolchain.locations import stack_of
from pyfuthark.toolchain.runtime.overlap import BODY
from pyfuthark.toolchain.runtime.statements import Statement
from pyfuthark.toolchain.runtime.traits import PARAMETER
from pyfuthark.toolchain.runtime.tuning.interiors import SPARE
from pyfuthark.toolchain.runtime.tuning.loops import (
    ASSIGNMENT,
    as_python,
    changed_in,
    innermost,
)

# Of clang's reasons, those that a user can remove, and what the loop must have for that to be so.
_REMOVABLE = {
    "order": (r"reorder floating-point", ""),
    "check": (r"early exit|uncountable|could not determine number of loop iter", "set_error("),
}
_NO_REASON = re.compile(r"interleav|^loop not vectorized(?: \(.*\))?$")
_TASK = re.compile(r"futhark_mc_\w+_task_")
_LOOP = re.compile(r"( +)(?:for|while) \(.*[^;]\) \{$")

# How far an integer moves from one step to the next.
_STILL, _NEAR, _FAR = range(3)
_ELEMENTS_IN_A_CACHE_LINE = 16
# A loop with more work than this for each far read does not wait for them.
_MOST_STATEMENTS_A_READ = 15
_READ = re.compile(r"= (?:\w+\()?\(\([\w ]+\*\) (\w+)(?:\.mem)?\)\[(.*)\]\)?;")


class SlowLoop(TypedDict):
    function: str  # in the C
    stacks: list[str]  # of its statements. One that ends in `->` stands for all that it calls.
    obstacle: str  # "stride", or a key of _REMOVABLE
    detail: str  # for a stride, the array if it is a parameter; otherwise, clang's words


@dataclass(frozen=True)
class Loop:
    function: str
    lines: range
    depth: int
    stacks: list[str]
    code: list[str]


def loops_of(program: Mapping[str, list[Statement]]) -> list[Loop]:
    """Not those that combine a task's parts, nor the spare copies of one that has an interior."""
    loops = []
    for name, statements in program.items():
        lines = [] if _TASK.match(name) else [statement.code for statement in statements]
        depths = list(_depths(lines))
        for start, end in innermost(lines):
            if SPARE in lines[start]:
                continue
            inside = [s for s in statements[start:end] if s.activity is not None]
            stacks = {
                stack_of(s.chain) + "->" * ("(ctx, &" in s.code): 0 for s in inside if s.chain
            }
            code = [statement.code.strip() for statement in inside]
            loops.append(Loop(name, range(start, end), depths[start], list(stacks), code))
    return loops


def _depths(lines: list[str]) -> Iterator[int]:
    """How many loops each line is in. The one that looks for an interior does not count."""
    ends: list[str] = []
    for line in lines:
        if ends and line == ends[-1]:
            ends.pop()
        elif head := _LOOP.match(line):
            ends.append(f"{head[1]}}}")
        yield len(ends)


def slow_loops(loops: Sequence[Loop], remarks: Iterable[tuple[int, str]]) -> list[SlowLoop]:
    """`remarks` are clang's, each with the number of its loop."""
    said = defaultdict(list)
    for number, words in remarks:
        said[number].append(words)
    verdicts = [_stride(loop) or _reason(loop, said[number]) for number, loop in enumerate(loops)]

    # A sample cannot tell two loops on one line apart. It is taken for the deeper, and if they are
    # equally deep and either is fine, for that one.
    owners: dict[tuple[str, str], int] = {}
    for number in sorted(range(len(loops)), key=lambda n: (loops[n].depth, not verdicts[n])):
        owners |= {(loops[number].function, stack): number for stack in loops[number].stacks}
    return [
        SlowLoop(
            function=loop.function.removesuffix(BODY),
            stacks=stacks,
            obstacle=verdict[0],
            detail=verdict[1],
        )
        for number, (loop, verdict) in enumerate(zip(loops, verdicts, strict=True))
        if verdict and (stacks := [s for s in loop.stacks if owners[loop.function, s] == number])
    ]


def _reason(loop: Loop, remarks: list[str]) -> tuple[str, str] | None:
    """The first reason, if the user could remove them all. A vectorised loop says so instead."""
    code = "\n".join(loop.code)
    reasons = [(_kind(words, code), words) for words in remarks if not _NO_REASON.search(words)]
    if not reasons or any(words.startswith("vectorized loop") for words in remarks):
        return None
    kind, words = reasons[0]
    words = words.removeprefix("loop not vectorized: ").partition(";")[0]
    return (kind, words) if all(kind for kind, _ in reasons) else None


def _kind(words: str, code: str) -> str:
    kinds = (k for k, (said, has) in _REMOVABLE.items() if re.search(said, words) and has in code)
    return next(kinds, "")


def _stride(loop: Loop) -> tuple[str, str] | None:
    blocks = list(_read_far_apart(loop.code))
    if "_copy_" in loop.function or len(loop.code) > _MOST_STATEMENTS_A_READ * len(blocks):
        return None
    parameter = PARAMETER.fullmatch(blocks[0])
    return "stride", parameter[1] if parameter else ""


def _read_far_apart(code: list[str]) -> Iterator[str]:
    moves: dict[str, int | None] = dict.fromkeys(changed_in(code))
    moves |= dict.fromkeys(re.findall(r"(\w+)\+\+", code[0]), _NEAR)
    for line in code[1:]:
        if (read := _READ.search(line)) and _move(as_python(read[2]), moves) == _FAR:
            yield read[1]
        if (assigned := ASSIGNMENT.fullmatch(line)) and assigned[1] not in moves:
            moves[assigned[1]] = _move(as_python(assigned[2]), moves)


def _move(node: ast.expr | None, moves: Mapping[str, int | None]) -> int | None:
    """None if it jumps about, as a value that is loaded may."""
    match node:
        case ast.Name(name):
            return moves.get(name, _STILL)
        case ast.Constant() | ast.Call(ast.Name("long")):
            return _STILL
        case ast.BinOp(left, operator, right):
            operation, operands = type(operator).__name__.lower(), [left, right]
        case ast.Call(ast.Name(operation), operands):
            pass
        case _:
            return None
    each = [_move(operand, moves) for operand in operands]
    if None in each or not any(each):
        return None if None in each else _STILL
    furthest = max(filter(None, each))
    if operation.startswith("mul") and _STILL in each:
        return _FAR if _is_wide(operands[each.index(_STILL)]) else furthest
    return furthest if operation.startswith(("add", "sub", "sext", "smin", "smax")) else None


def _is_wide(factor: ast.expr) -> bool:
    """A stride that the compiler left open, which it names `ext`, is nearly always 1."""
    text = ast.unparse(factor)
    if constant := re.fullmatch(r"(?:long\()?-?(\d+)\)?", text):
        return int(constant[1]) >= _ELEMENTS_IN_A_CACHE_LINE
    return not re.fullmatch(r"(?:ctx_param_)?ext_\d+", text)
