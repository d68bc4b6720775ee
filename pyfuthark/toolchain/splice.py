"""Putting our headers into the C that Futhark generates."""

import re
from pathlib import Path

from pyfuthark.errors import ToolchainError

HEADERS = Path(__file__).with_name("c")

# Our functions, as cffi reads them.
API_HEADERS = ("guard_api.h", "probe_api.h")

# Each anchor, and the header to include right after it, in order.
_INCLUDES = {
    "struct scheduler {\n": ["scheduler_fields.h"],
    "// End of scheduler.h\n": [
        "probe.h",
        "guard_errors.h",
        "guard_division.h",
        "guard_counting.h",
    ],
    "// End of context.h\n": ["guard_memory.h"],
}
_AT_END = ["guard_calls.h", "guard_sharing.h", "guard_threads.h", "probe_exports.h"]

_UNCOUNT = "ctx->cur_mem_usage_default -= block->size;"
_REPLACEMENTS = {
    # Chunks allocate from many threads at once.
    "int64_t cur_mem_usage_default;": "_Atomic int64_t cur_mem_usage_default;",
    _UNCOUNT: f"if (pf_is_counted(block->size)) {_UNCOUNT}",
    # From this size malloc gives blocks back to the system, and their pages fault in again.
    "return size < 1024*1024;": "return size < 128*1024;",
    # After a failure or Ctrl-C, the chunks that have not started are skipped.
    "int err = subtask->fn(": "int err = worker->scheduler->error ? 0 : subtask->fn(",
}

# guard_sharing.h reaches an array's block by a cast.
_ARRAY_OF_OTHER_LAYOUT = re.compile(
    r"^struct futhark_\w+_\d+d \{\n(?! +struct memblock mem;)", re.M
)

_LOCAL_ARRAY = re.compile(
    r"lexical_realloc\(ctx, &(?P<grown>\w+), &(?P<size>\w+),|\bfree\((?P<freed>\w+)\);"
)
_RESULT_AS_LOCAL_ARRAY = re.compile(r"^ +(\w+) = (\w+_struct_\d+)\.mem;", re.M)
_ESCAPE = re.compile(r"\\(?:(?P<code_point>1[3-9]\d|[2-9]\d\d|[1-9]\d{3,})(?!\d)(?:\\&)?|.)")


def splice(source: str, futhark_version: str) -> str:
    """`source` with the probe and the guard in it. An unknown runtime raises."""
    edits = {anchor: anchor + _include(headers) for anchor, headers in _INCLUDES.items()}
    for anchor, replacement in {**edits, **_REPLACEMENTS}.items():
        if (count := source.count(anchor)) != 1:
            raise _unknown(futhark_version, f"{anchor.strip()!r} occurs {count} times, not once")
        source = source.replace(anchor, replacement)
    if any("_opaque_" not in array for array in _ARRAY_OF_OTHER_LAYOUT.findall(source)):
        raise _unknown(futhark_version, "its arrays do not start with their memory block")
    runtime, boundary, program = source.partition("// End of context.h")
    program = "\n}\n".join(map(_count_results, program.split("\n}\n")))
    program = _repair_escapes(_release_local_arrays(program))
    return f"{runtime}{boundary}{program}\n{_include(_AT_END)}"


def _count_results(function: str) -> str:
    """See `pf_guard_hold`."""
    for name, result in _RESULT_AS_LOCAL_ARRAY.findall(function):
        held, declaration = f"{name}_held", f"unsigned char *{name} = NULL;"
        function = (
            function.replace(declaration, f"{declaration} struct memblock {held} = {{0}};")
            .replace(f"= {result}.mem;", f"= pf_guard_hold(ctx, &{held}, {result});")
            .replace(f"free({name});", f"memblock_unref(ctx, &{held}, NULL);")
        )
    return function


def _release_local_arrays(program: str) -> str:
    """See `pf_guard_grow`. A function frees each such array once, after its last allocation."""
    sizes: dict[str, str] = {}

    def rewrite(use: re.Match[str]) -> str:
        if use["grown"]:
            sizes[use["grown"]] = use["size"]
        elif use["freed"] in sizes:
            return f"pf_guard_release(ctx, {use['freed']}, {sizes.pop(use['freed'])});"
        return use[0]

    return _LOCAL_ARRAY.sub(rewrite, program)


def _repair_escapes(program: str) -> str:
    """Futhark writes an accent in a file's name as a decimal escape, which C reads as octal."""
    return _ESCAPE.sub(lambda e: chr(int(e["code_point"])) if e["code_point"] else e[0], program)


def _include(headers: list[str]) -> str:
    return "".join(f'#include "{header}"\n' for header in headers)


def _unknown(futhark_version: str, reason: str) -> ToolchainError:
    return ToolchainError(
        f"pyfuthark does not know the multicore runtime of Futhark {futhark_version}: {reason}. "
        "Set FUTHARK to a compiler that it knows, such as 0.25.32."
    )
