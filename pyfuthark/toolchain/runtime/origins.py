"""Credit each allocation to the Futhark code whose array it holds. See probe/memory.h.

An allocation has no location, and may be hoisted far, so it goes to what first writes the block.
"""

import re
from collections import defaultdict
from collections.abc import Mapping

from pyfuthark.toolchain.locations import NOT_CODE, Span, definition_at, source_lines, stack_of
from pyfuthark.toolchain.runtime.overlap import BODY
from pyfuthark.toolchain.runtime.statements import ALLOCATION, Chain, Statement

_ALLOCATES = re.compile(r"\b(?:(memblock_alloc)|lexical_realloc)\(ctx, &(\w+),")
_RELEASES = re.compile(r"\bpf_guard_release\(ctx, (\w+),")
_ALIASES = re.compile(r"memblock_set\(ctx, &(\w+), &(\w+),")
_PASSES = re.compile(r"\.(?:free|retval)_\w+ = (\w+)")
_LAUNCHES = re.compile(r"\.(?:top_level_fn|fn) = (futhark_mc_\w+);")
_TOUCHES = re.compile(r"\*\) (\w+)")
_STORED = re.compile(r"\] = (\w+);$")
_DECLARES = re.compile(r" *\w+ (\w+)(?: =|;)")
_MAKES_ARRAY = re.compile(
    r"\b(?:map\d?|tabulate\w*|scan|scatter\w*|hist|reduce_by_index\w*|filter|partition2?|"
    r"replicate|copy|manifest|iota|indices|rotate|concat|with)\b|\+\+|=\s*\["
)


def credit_allocations(
    program: dict[str, list[Statement]], sources: Mapping[str, str]
) -> list[str]:
    """Number the allocations in `program`, and return the stack that each number stands for."""
    writers = _Writers(program)
    origins: dict[str, int] = {}
    for function, statements in program.items():
        numbers: dict[str, str] = {}
        # See `pf_row_for`.
        sign = "~" if function.startswith("futrts_") and "futrts_entry_" not in function else ""
        for position, (code, chain, activity) in enumerate(statements):
            if activity != ALLOCATION:
                continue
            if call := _ALLOCATES.search(code):
                block = call[2]
                chain = _to_maker(writers.first(function, block, position) or chain, sources)
                origin = origins.setdefault(stack_of(chain), len(origins))
                number = numbers.setdefault(block, f"{sign}{origin}")
                counted = "pf_probe_alloc" if call[1] else "pf_probe_grow"
                code = code.replace(call[0], f"{counted}({number}, ctx, &{block},")
            elif (call := _RELEASES.search(code)) and call[1] in numbers:
                code = code.replace(
                    call[0], f"pf_probe_release({numbers[call[1]]}, ctx, {call[1]},"
                )
            statements[position] = Statement(code, chain, activity)
    return list(origins)


class _Writers:
    def __init__(self, program: dict[str, list[Statement]]) -> None:
        self._program = program
        self._indexes: dict[str, tuple[dict[str, list[int]], dict[str, int]]] = {}

    def first(self, function: str, block: str, after: int = 0) -> Chain:
        """The chain of the first use of `block`, followed into tasks and through its aliases."""
        function += BODY * (function + BODY in self._program)
        statements = self._program[function]
        uses, declarations = self._index(function)
        for position in (position for position in uses[block] if position > after):
            code, chain, _ = statements[position]
            if alias := _ALIASES.search(code):
                chain = self.first(function, alias[1], position)
            elif _PASSES.search(code):
                later = (_LAUNCHES.search(s.code) for s in statements[position:])
                chain = self.first(next(filter(None, later))[1], block)
            elif (stored := _STORED.search(code)) and stored[1] in declarations:
                # A fused task stores all its results at its end.
                chain = statements[declarations[stored[1]]].chain or chain
            if chain:
                return chain
        return ()

    def _index(self, function: str) -> tuple[dict[str, list[int]], dict[str, int]]:
        """The lines that use each block, and the line that declares each variable."""
        if function not in self._indexes:
            uses, declarations = self._indexes[function] = defaultdict(list), {}
            for position, (code, _, _) in enumerate(self._program[function]):
                if declared := _DECLARES.match(code):
                    declarations[declared[1]] = position
                if "mem" in code:
                    for block in _blocks_used(code):
                        uses[block].append(position)
        return self._indexes[function]


def _blocks_used(code: str) -> list[str]:
    if alias := _ALIASES.search(code):
        return [alias[2]]
    if "futrts_" in code:
        return re.findall(r"\w+", code)
    return _PASSES.findall(code) or _TOUCHES.findall(code)


def _to_maker(chain: Chain, sources: Mapping[str, str]) -> Chain:
    """Without the functions that only work out an element. A `map` has no link of its own."""
    for length in range(len(chain), 0, -1):
        if _MAKES_ARRAY.search(_lead_up_to(chain[length - 1], sources)):
            return chain[:length]
    return chain


def _lead_up_to(span: Span, sources: Mapping[str, str]) -> str:
    """The code of the definition that holds `span`, as far as the first bracket in the span."""
    first = definition_at(sources, span.file, span.line).line
    *before, last = source_lines(sources, span.file, first, span.line) or [""]
    start = last[: span.column - 1] + last[span.column - 1 :].partition("(")[0]
    return NOT_CODE.sub("", "\n".join([*before, start]))
