"""`#line` directives that give each generated statement its Futhark line, and so each instruction.

The compiler puts a comment with a location before most statements. A directive has room for a
file and a line only, so what a statement does is spelt as `./` repeated before the file's name.
That names the same file to `perf` and to debuggers.
"""

import functools
import re
from collections.abc import Collection
from typing import NamedTuple

from pyfuthark.toolchain.runtime.overlap import APART, BODY
from pyfuthark.toolchain.runtime.rewriting import expect, functions, replace
from pyfuthark.toolchain.runtime.sites import Site

# In the order of probe/rows.h. The last two are only known while the program runs.
ACTIVITIES = ("compute", "atomic", "copy", "allocation", "library", "page_fault")
COMPUTE, ATOMIC, COPY, ALLOCATION = range(4)

NO_FILE = "(no line)"

_PLACE = re.compile(r"(?:.*->)?(?P<file>.+?):(?P<line>\d+):\d+-[\d:]+$")
_DOES = re.compile(
    r"(__atomic_|\bvolatile\b)|(lmad_copy_|\bmem(?:cpy|move)\()|(memblock_|lexical_re|pf_guard_rel)"
)
_ATOMIC_LOOP = re.compile(r"while \((?:run_loop|continue)_\d+")
_SCAN_OWN = re.compile(r"scan_flags_mem|work_index_mem")

# With clang, the runtime's code takes the line of the statement into which it is inlined.
_RUNTIME_BEGINS = "#define SCALAR_FUN_ATTR static inline\n"
_RUNTIME_ENDS = "// End of copy.h\n"
_NO_LINES = "push(__attribute__((nodebug)), apply_to = hasType(functionType))"


class Place(NamedTuple):
    file: str = NO_FILE
    line: int = 1


class Mark(NamedTuple):
    place: Place
    activity: int


def mark_lines(c_source: str, sites: list[Site], files: Collection[str]) -> str:
    """`c_source` with directives in the program's own functions. Locations are in `files`."""
    for anchor, pragma in {_RUNTIME_BEGINS: _NO_LINES, _RUNTIME_ENDS: "pop"}.items():
        only_clang = f"#ifdef __clang__\n#pragma clang attribute {pragma}\n#endif\n"
        c_source = replace(c_source, anchor, anchor + only_clang)

    homes = {site["name"]: site["location"] or site["traits"].get("origin", "") for site in sites}
    own = {
        name: text
        for name, text in functions(c_source).items()
        if name.startswith(("futrts_", "futhark_mc_"))
    }
    launched = {site["name"] for site in sites if site["cutting"] != "serial"}
    expect(launched <= own.keys(), "its tasks are laid out in a new way")
    pieces, position = [], 0
    for name, text in own.items():
        start = c_source.index(text, position)
        lines = text.split("\n")
        marks = _marks(lines, _home(name, lines, homes, files), files)
        pieces.append(c_source[position:start])
        pieces += [f"{_directive(mark)}{line}\n" for mark, line in zip(marks, lines, strict=True)]
        pieces.append('#line 1 "program.c"')
        position = start + len(text)
    return "".join([*pieces, c_source[position:]])


def unmarked(name: str) -> tuple[str, int]:
    """The file and the activity that a directive's file name stands for."""
    file = re.sub(r"^(\./)+", "", name)
    return file, max((len(name) - len(file)) // 2 - 1, COMPUTE)


def _home(name: str, lines: list[str], homes: dict[str, str], files: Collection[str]) -> Place:
    """The line of a function's code that has none of its own: its task's, or else its first."""
    task = homes.get(name.removesuffix(BODY).removesuffix(APART))
    if task is not None or name.startswith("futrts_entry_"):
        return _place(task or "", files) or Place()
    comments = (line.strip()[3:] for line in lines if line.lstrip().startswith("// "))
    return next(filter(None, (_place(comment, files) for comment in comments)), Place())


def _marks(lines: list[str], home: Place, files: Collection[str]) -> list[Mark | None]:
    """A comment holds until the next, or to the end of its block. `home` is the task's line."""
    marks: list[Mark | None] = []
    blocks = [Mark(home, COMPUTE)]  # what each open block began with
    place, commented = home, False
    unplaced: list[int] = []  # allocations, which come before the statement that they are for
    for line in map(str.strip, lines):
        if not line or line.startswith(("//", "#")):
            if line.startswith("// ") and (found := _place(line[3:], files)):
                place, commented = found, True
                for earlier in unplaced:
                    marks[earlier] = Mark(place, ALLOCATION)
                unplaced = []
            marks.append(None)
            continue
        if line.startswith("}") and len(blocks) > 1:
            place = blocks.pop().place
        if line == "cleanup:":
            place = home
        activity = ATOMIC if _ATOMIC_LOOP.match(line) else _activity(line) or blocks[-1].activity
        # A copy with no location of its own is not part of the statement before it.
        marks.append(
            Mark(blocks[-1].place if activity == COPY and not commented else place, activity)
        )
        if "alloc(ctx" in line:
            unplaced.append(len(marks) - 1)
        if _opens_block(line):
            blocks.append(Mark(place, ATOMIC if activity == ATOMIC else COMPUTE))
        if "= scheduler_prepare_task(" in line:
            place = blocks[-1].place
        commented = False
    return marks


def _opens_block(line: str) -> bool:
    """The guard adds statements after some braces."""
    code = re.sub(r'"(?:[^"\\]|\\.)*"', "", line) if '"' in line else line
    return code.removeprefix("}").count("{") > code.removeprefix("}").count("}")


def _activity(line: str) -> int:
    does = _DOES.search(line)
    return does.lastindex or COMPUTE if does and not _SCAN_OWN.search(line) else COMPUTE


def _place(location: str, files: Collection[str]) -> Place | None:
    """The innermost link of a location, unless it is in Futhark's prelude."""
    found = _PLACE.match(location)
    return Place(found["file"], int(found["line"])) if found and found["file"] in files else None


@functools.lru_cache(1024)
def _directive(mark: Mark | None) -> str:
    if mark is None:
        return ""
    # Not one `./`, which a C compiler may take for the directory that it runs in.
    name = "./" * (mark.activity + 1 if mark.activity else 0) + mark.place.file
    escaped = re.sub(r'["\\?]', r"\\\g<0>", name)
    return f'#line {mark.place.line} "{escaped}"\n'
