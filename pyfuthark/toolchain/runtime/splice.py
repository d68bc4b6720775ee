"""Putting our headers into the C that Futhark generates."""

import re
from pathlib import Path

from pyfuthark.toolchain.runtime import guarding, repairs, sizes, sums
from pyfuthark.toolchain.runtime.rewriting import expect, generated_by, replace

HEADERS = Path(__file__).parent

# Our functions, as cffi reads them.
API_HEADERS = ("guard/api.h", "probe/api.h")

_END_OF_RUNTIME = "// End of context.h\n"

# Each anchor, and the header to include right after it, in order.
_INCLUDES = {
    "struct scheduler {\n": ["scheduler_fields.h"],
    "// End of scheduler.h\n": [
        "probe/probe.h",
        "guard/errors.h",
        "guard/division.h",
        "guard/counting.h",
    ],
    _END_OF_RUNTIME: ["guard/memory.h", "guard/stack.h", "guard/sums.h", "rounding.h"],
}
_AT_END = ["guard/calls.h", "guard/sharing.h", "guard/threads.h", "probe/exports.h"]

_WORKER = "__thread struct worker* worker_local = NULL;\n"
_UNCOUNT = "ctx->cur_mem_usage_default -= block->size;"
_JOIN = "while(join_counter != 0) {"
_FAILED_CHUNK = "// Even a failed task counts as finished."
_LAUNCH = "volatile int join_counter = nsubtasks;"
_RUN = "int run_subtask(struct worker* worker, struct subtask* subtask)\n{"
_REPLACEMENTS = {
    _WORKER: '#include "per_thread.h"\n#include "cores.h"\n',
    # See cores.h.
    _LAUNCH: f"{_LAUNCH} pf_note_callers_core(worker);",
    _RUN: f"{_RUN} pf_avoid_callers_core(worker);",
    # Chunks allocate from many threads at once.
    "int64_t cur_mem_usage_default;": "_Atomic int64_t cur_mem_usage_default;",
    _UNCOUNT: f"if (pf_is_counted(block->size)) {_UNCOUNT}",
    # From this size malloc gives blocks back to the system, and their pages fault in again.
    "return size < 1024*1024;": "return size < 128*1024;",
    # After a failure or Ctrl-C, the chunks that have not started are skipped.
    "int err = subtask->fn(": "int err = worker->scheduler->error ? 0 : subtask->fn(",
    # A chunk's writes must be seen by the thread that waits for it, also if the chunk failed.
    _JOIN: "while (__atomic_load_n(&join_counter, __ATOMIC_ACQUIRE) != 0) {",
    _FAILED_CHUNK: f"{_FAILED_CHUNK}\n    __atomic_thread_fence(__ATOMIC_RELEASE);",
}

# Our headers take these over with macros, which would miss a new name without a word.
_TAKEN_OVER = ("int memblock_alloc(", "int lexical_realloc(")

# See per_thread.h.
_THREAD_LOCAL = re.compile(r"^ *(?:static )?(?:__thread|_Thread_local) ", re.M)

# guard/sharing.h and guard/sums.h reach an array's block and shape by a cast.
_ARRAY_OF_OTHER_LAYOUT = re.compile(
    r"^struct futhark_\w+_\d+d \{\n(?! +struct memblock mem;\n +int64_t shape\[)", re.M
)


def splice(source: str, futhark_version: str) -> str:
    """`source` repaired, with the probe and the guard in it. C that we do not know raises."""
    with generated_by(futhark_version):
        for function in _TAKEN_OVER:
            expect(function in source, f"{function!r} is missing")
        expect(
            all("_opaque_" in array for array in _ARRAY_OF_OTHER_LAYOUT.findall(source)),
            "its arrays do not start with their memory block and shape",
        )
        source = repairs.repair_multicore(source, futhark_version)
        edits = {anchor: anchor + _include(headers) for anchor, headers in _INCLUDES.items()}
        for anchor, replacement in {**edits, **_REPLACEMENTS}.items():
            source = replace(source, anchor, replacement)
        expect(not _THREAD_LOCAL.search(source), "it has a new thread-local variable")
        runtime, boundary, program = source.partition(_END_OF_RUNTIME)
        program = sizes.check_sizes(guarding.guard(program, futhark_version))
        program = sums.size_unused_payloads(program)
    return f"{runtime}{boundary}{program}\n{_include(_AT_END)}"


def _include(headers: list[str]) -> str:
    return "".join(f'#include "{header}"\n' for header in headers)
