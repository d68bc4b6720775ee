"""The edits to a program's own functions that the guard needs."""

import re

from pyfuthark.toolchain.compilers.versions import is_before
from pyfuthark.toolchain.runtime.rewriting import (
    expect,
    functions,
    in_functions,
    replace,
    substitute,
)

_RESULT = re.compile(r"= \w+_struct_\d+\.mem;")
_RESULT_AS_LOCAL_ARRAY = re.compile(r"^ +(\w+) = (\w+_struct_\d+)\.mem;", re.M)
_GROWTH = re.compile(r"lexical_realloc\(ctx, &(\w+), &(\w+),")
_LOCK = "volatile int32_t continue_"
_SCAN_WAIT = "__atomic_load_n("
_UNFLATTENING = re.compile(
    r"(\w+) = squot64\((\w+), (slice_\d+)\);(?=\s+int64_t remnant_\d+ = \2 - \1 \* \3;)"
)
_CALLEE = re.compile(r"\b(?:futrts|futhark_mc)_\w+")


def guard(program: str, futhark_version: str) -> str:
    program = _trust_index_arithmetic(program)
    program = in_functions(program, _RESULT, _count_results)
    program = in_functions(program, "lexical_realloc(", _release_local_arrays)
    program = in_functions(program, _LOCK, _release_locks)
    if "futhark_mc_segscan_task" in program and not is_before(futhark_version, "0.25.35"):
        expect(_SCAN_WAIT in program, "its scans do not wait for earlier blocks as we know them to")
    program = in_functions(program, _SCAN_WAIT, _leave_failed_scan)
    return _watch_recursion(program)


def _trust_index_arithmetic(program: str) -> str:
    """A flat index is split by products of dimensions, which are positive in a loop that runs.

    Guarding those divisions would keep the C compiler from cancelling them and vectorising.
    """
    program = _UNFLATTENING.sub(r"\1 = \2 / \3;", program)
    expect(
        not re.search(r"squot64\(copy_i_\d+, slice_", program),
        "a copy splits its index in a new way",
    )
    return program


def _count_results(function: str) -> str:
    """See `pf_guard_hold`."""
    results = _RESULT_AS_LOCAL_ARRAY.findall(function)
    expect(len(results) == len(_RESULT.findall(function)), "a call's result is kept in a new way")
    for name, result in results:
        function = replace(
            function, f"= {result}.mem;", f"= pf_guard_hold(ctx, &{name}_held, {result});"
        )
    for name in dict(results):
        declaration = f"unsigned char *{name} = NULL;"
        held = f"struct memblock {name}_held = {{0}};"
        function = replace(function, declaration, f"{declaration} {held}")
        function = replace(function, f"free({name});", f"memblock_unref(ctx, &{name}_held, NULL);")
    return function


def _release_local_arrays(function: str) -> str:
    """See `pf_guard_grow`. A function frees each such array once, after its last allocation."""
    grown = _GROWTH.findall(function)
    expect(len(grown) == function.count("lexical_realloc("), "local arrays grow in a new way")
    for name, size in dict(grown).items():
        function = replace(function, f"free({name});", f"pf_guard_release(ctx, {name}, {size});")
    return function


def _release_locks(function: str) -> str:
    """See `pf_guard_unlock`."""
    locks = function.count(_LOCK)
    exchange = r"(continue_\d+) = __atomic_compare_exchange_n\((.*), &old_\d+, {}, 0, .*;$"
    function = substitute(function, exchange.format(1), r"\g<0> if (\1) pf_lock = \2;", locks)
    function = substitute(function, exchange.format(0), r"\g<0> pf_lock = NULL;", locks)
    return _at_start(function, "int32_t *pf_lock __attribute__((cleanup(pf_guard_unlock))) = NULL;")


def _leave_failed_scan(function: str) -> str:
    """A thread spins until the block before its own is published, which a failed one never is."""
    leave = r"\g<0> if ((err = ctx->scheduler.error) != 0) goto cleanup;"
    function = substitute(function, r"while \(slt64\(block_idx_\d+, nblocks_\d+\)\) \{$", leave)
    return substitute(function, r"while \(!\(old_flag_\d+ == .*\{$", leave)


def _watch_recursion(program: str) -> str:
    """See `pf_guard_descend`."""
    if program.count("FUTHARK_FUN_ATTR int ") == program.count("ATTR int futrts_entry_"):
        return program  # every function was inlined
    texts = functions(program)
    callees = {
        name: texts.keys() & _CALLEE.findall(text.partition("\n")[2])
        for name, text in texts.items()
    }
    for name in filter(lambda name: name.startswith("futrts_"), texts):
        reached: set[str] = set()
        frontier = callees[name]
        while frontier:
            reached |= frontier
            frontier = {callee for caller in frontier for callee in callees[caller]} - reached
        if name in reached:
            watched = _at_start(texts[name], "if ((err = pf_guard_descend(ctx)) != 0) return err;")
            program = replace(program, texts[name], watched)
    return program


def _at_start(function: str, statement: str) -> str:
    return substitute(function, r"^    int err = 0;$", rf"\g<0> {statement}")
