"""Sizes of arrays that cannot overflow unnoticed. See `pf_guard_size`."""

import re

from pyfuthark.toolchain.runtime.rewriting import expect, in_functions

_ALLOCATES = re.compile(
    r"memblock_alloc\(ctx, &(?!arr->|v->)|lexical_realloc\(|int64_t bytes_\d+ ="
)
_DEFINITION = re.compile(r"^ +int64_t (\w+) = (.*);$", re.MULTILINE)
# The compiler's own products are infix. The program's wrap round, as calls of mul64.
_SIZE = re.compile(
    r"(int64_t bytes_\d+ = (?=.* \* |smax64))(.*)(;)$"
    r'|(memblock_alloc\(ctx, &\w+, )(.*)(, "\w+"\)\) \{)$'
    r"|(_cached_sizze_\d+ < )(.*)(\) \{)$"
    r"|(lexical_realloc\(ctx, &\w+, &\w+, )(.*)(\);)$",
    re.MULTILINE,
)
_GROWS = re.compile(r"(?:[\w *+,()]|(?<=\) )-(?=\d))*")
_OPERAND = re.compile(r"\(int64_t\) (-?\d+)|\b([A-Za-z_]\w*)(\(?)")
_IN_DOUBLES = {"mul64": "pf_times", "add64": "pf_plus", "smax64": "pf_larger"}
_DEEPEST = 8


def check_sizes(program: str) -> str:
    return in_functions(program, _ALLOCATES, _check_sizes)


def _check_sizes(function: str) -> str:
    definitions = dict(_DEFINITION.findall(function))

    def grows(expression: str) -> bool:
        calls = set(re.findall(r"(\w+)\(", expression))
        return _GROWS.fullmatch(expression) is not None and calls <= _IN_DOUBLES.keys()

    def in_doubles(expression: str, depth: int) -> str:
        def operand(found: re.Match[str]) -> str:
            literal, name, call = found.groups()
            if literal or call:
                return f"{literal}.0" if literal else f"{_IN_DOUBLES[name]}("
            if depth < _DEEPEST and name in definitions and grows(definitions[name]):
                return f"({in_doubles(definitions[name], depth + 1)})"
            return f"(double) {name}"

        return _OPERAND.sub(operand, expression)

    def checked(found: re.Match[str]) -> str:
        before, size, after = filter(None, found.groups())
        if not grows(size) or re.fullmatch(r"\(int64_t\) \d+", size):
            return found[0]
        if re.fullmatch(r"bytes_\d+", size) and not re.match("mul|add", definitions.get(size, "")):
            return found[0]  # checked where it is worked out, perhaps outside this task
        return f"{before}pf_guard_size({size}, {in_doubles(size, 0)}){after}"

    allocations = len(re.findall(r"memblock_alloc\(ctx, &\w+,|lexical_realloc\(", function))
    seen = sum(bool(found[4] or found[10]) for found in _SIZE.finditer(function))
    expect(seen == allocations, "it allocates in a new way")
    return _SIZE.sub(checked, function)
