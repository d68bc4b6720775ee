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
    "// End of scheduler.h\n": ["probe.h", "guard_errors.h", "guard_division.h"],
    "// End of context.h\n": ["guard_memory.h"],
}
_AT_END = ["guard_calls.h", "guard_threads.h", "probe_exports.h"]

_REPLACEMENTS = {
    # Chunks allocate from many threads at once.
    "int64_t cur_mem_usage_default;": "_Atomic int64_t cur_mem_usage_default;",
    # After a failure or Ctrl-C, the chunks that have not started are skipped.
    "int err = subtask->fn(": "int err = worker->scheduler->error ? 0 : subtask->fn(",
}

# guard_memory.h reaches an array's block by a cast.
_ARRAY_OF_OTHER_LAYOUT = re.compile(
    r"^struct futhark_\w+_\d+d \{\n(?! +struct memblock mem;)", re.M
)


def splice(source: str, futhark_version: str) -> str:
    """`source` with the probe and the guard in it. An unknown runtime raises."""
    edits = {anchor: anchor + _include(headers) for anchor, headers in _INCLUDES.items()}
    for anchor, replacement in {**edits, **_REPLACEMENTS}.items():
        if (count := source.count(anchor)) != 1:
            raise _unknown(futhark_version, f"{anchor.strip()!r} occurs {count} times, not once")
        source = source.replace(anchor, replacement)
    if any("_opaque_" not in array for array in _ARRAY_OF_OTHER_LAYOUT.findall(source)):
        raise _unknown(futhark_version, "its arrays do not start with their memory block")
    return f"{source}\n{_include(_AT_END)}"


def _include(headers: list[str]) -> str:
    return "".join(f'#include "{header}"\n' for header in headers)


def _unknown(futhark_version: str, reason: str) -> ToolchainError:
    return ToolchainError(
        f"pyfuthark does not know the multicore runtime of Futhark {futhark_version}: {reason}. "
        "Set FUTHARK to a compiler that it knows, such as 0.25.32."
    )
