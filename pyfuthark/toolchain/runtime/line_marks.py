"""`#line` directives that give each generated statement its Futhark stack, and so each instruction.

A directive has room for a file and a line only. It gives the innermost of each, which is what
`perf` shows, and puts the file in a directory that is named by the number of a `Mark`.
"""

import re
from pathlib import PurePosixPath
from typing import NamedTuple

from pyfuthark.toolchain.locations import stack_of
from pyfuthark.toolchain.runtime.rewriting import replace, with_functions
from pyfuthark.toolchain.runtime.slow_loops import Loop
from pyfuthark.toolchain.runtime.statements import Chain, Statement

_CALL = re.compile(r"\bfutrts_\w+\(ctx\b")
_NUMBER = re.compile(r"(?:\./)?mark(\d+)/")

# With clang, the runtime's code takes the line of the statement into which it is inlined.
_RUNTIME_BEGINS = "#define SCALAR_FUN_ATTR static inline\n"
_RUNTIME_ENDS = "// End of copy.h\n"
_NO_LINES = "push(__attribute__((nodebug)), apply_to = hasType(functionType))"


class Mark(NamedTuple):
    stack: str  # from the function that the statement is in, which the compiler did not inline
    activity: int
    calls: bool  # another such function
    loop: int = -1  # the number of the innermost loop that it is in


def mark_lines(
    c_source: str, program: dict[str, list[Statement]], loops: list[Loop]
) -> tuple[str, list[Mark]]:
    """`c_source` with the functions of `program`, marked, and the marks by their numbers."""
    for anchor, pragma in {_RUNTIME_BEGINS: _NO_LINES, _RUNTIME_ENDS: "pop"}.items():
        only_clang = f"#ifdef __clang__\n#pragma clang attribute {pragma}\n#endif\n"
        c_source = replace(c_source, anchor, anchor + only_clang)

    marks: dict[Mark, int] = {}
    directives: dict[tuple[Chain, int, bool, int], str] = {}
    in_loop = {(loop.function, line): n for n, loop in enumerate(loops) for line in loop.lines}

    def marked(statement: Statement, loop: int) -> str:
        code, chain, activity = statement
        if activity is None:
            return f"{code}\n"
        calls = "futrts_" in code and _CALL.search(code) is not None
        if (directive := directives.get((chain, activity, calls, loop))) is None:
            number = marks.setdefault(Mark(stack_of(chain), activity, calls, loop), len(marks))
            directive = directives[chain, activity, calls, loop] = _directive(number, chain)
        return f"{directive}{code}\n"

    texts = {
        name: "".join(marked(s, in_loop.get((name, line), -1)) for line, s in enumerate(statements))
        + '#line 1 "program.c"'
        for name, statements in program.items()
    }
    return with_functions(c_source, texts), list(marks)


def mark_number(file_name: str) -> int | None:
    """Of a file that the C compiler names, if it is from one of our directives."""
    found = _NUMBER.match(file_name)
    return int(found[1]) if found else None


def _directive(number: int, chain: Chain) -> str:
    file, line = (PurePosixPath(chain[-1].file).name, chain[-1].line) if chain else ("(no line)", 1)
    escaped = re.sub(r'["\\?]', r"\\\g<0>", file)
    return f'#line {line} "mark{number}/{escaped}"\n'
