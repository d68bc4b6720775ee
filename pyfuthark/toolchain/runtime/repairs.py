"""Repairs to the C of faulty compilers, with the release that mended each, if one has."""

import re
from collections.abc import Callable, Sequence

from pyfuthark.toolchain.compilers.versions import is_before
from pyfuthark.toolchain.runtime.rewriting import (
    expect,
    functions,
    in_functions,
    replace,
    substitute,
)

_ESCAPE = re.compile(r"\\(?:(?P<code_point>1[3-9]\d|[2-9]\d\d|[1-9]\d{3,})(?!\d)(?:\\&)?|.)")
_PER_THREAD_HISTOGRAM = '"subHistogram segHist"'


def repair_sequential(source: str, futhark_version: str) -> str:
    """For the faults that `futhark c` shares with `futhark multicore`."""
    shared = [(_copy_unsigned_arrays, "0.25.33"), (_keep_f64_precision, "0.25.36")]
    runtime, boundary, program = _apply(shared, source, futhark_version).partition(
        "// End of context.h"
    )
    return runtime + boundary + _decode_escapes(program)


def repair_multicore(source: str, futhark_version: str) -> str:
    own = [
        (_pass_f16_as_float, "0.25.36"),
        (_swap_bytes_as_bytes, "0.25.37"),
        (_lock_bins_that_are_arrays, "0.26.4"),
    ]
    source = _wake_nobody_for_no_work(source)
    return repair_sequential(_apply(own, source, futhark_version), futhark_version)


def _apply(repairs: Sequence[tuple[Callable[[str], str], str]], source: str, version: str) -> str:
    for repair, mended_in in repairs:
        if is_before(version, mended_in):
            source = repair(source)
    return source


def _copy_unsigned_arrays(source: str) -> str:
    """A record holds an unsigned array as a signed one, and C refuses to assign between them."""
    return substitute(
        source,
        r"^( +)\*(v->v\d+) = \*([\w>-]+);$",
        r"\1memcpy(\2, \3, sizeof(*\2));",
        len(re.findall(r"\*v->v\d+ =", source)),
    )


def _keep_f64_precision(source: str) -> str:
    """Two f64 functions take or return a `float`."""
    for name in ("nextafter", "copysign"):
        source = substitute(
            source,
            rf"\b(?:float|double) (futrts_{name}64)\(\w+ x, \w+ y\)",
            r"double \1(double x, double y)",
            len(re.findall(rf"^\S.* futrts_{name}64\(", source, re.MULTILINE)),
        )
    return source


def _pass_f16_as_float(source: str) -> str:
    """An f16 is held in a float, but a task takes it for a uint16_t, the type of its bits.

    Nothing else in a task's arguments has that type: a u16 is an int16_t there.
    """
    arguments = set(re.findall(r"^ +uint16_t (free_\w+);$", source, re.MULTILINE))
    results = set(re.findall(r"^ +uint16_t \*(retval_\w+);$", source, re.MULTILINE))
    for field in arguments:
        read = rf"uint16_t (\w+ = \w+\(\w+->{field}\);)"
        source = substitute(source, read, r"f16 \1", source.count(f"->{field})"))
    for field in results:
        launches, tasks = source.count(f".{field} = "), source.count(f"->{field})")
        source = replace(source, f"uint16_t *{field};", f"f16 *{field};", launches)
        source = replace(source, f".{field} = (uint16_t *) &", f".{field} = &", launches)
        source = substitute(
            source, rf"uint16_t (\w+) = \w+(\(\*\w+->{field}\);)", r"f16 \1 = \2", tasks
        )
        source = substitute(source, rf"(\*\w+->{field}) = \w+(\(\w+\);)", r"\1 = \2", tasks)
    return source


def _swap_bytes_as_bytes(source: str) -> str:
    """The 8-bit compare-and-swap is handed a 64-bit variable for the value that it expects."""
    swaps = re.findall(r"compare_exchange_n\(&\(\((\w+) \*\) .*, &(old_bits_\d+),", source)
    expect(len(swaps) == source.count(", &old_bits_"), "its compare-and-swap is of a new form")
    for variable in {variable for width, variable in swaps if width == "int8_t"}:
        source = replace(source, f"int64_t {variable} =", f"int8_t {variable} =")
    return source


def _lock_bins_that_are_arrays(source: str) -> str:
    """Per-thread histograms never load an operand that is an array. The shared one does."""
    if _PER_THREAD_HISTOGRAM not in source:
        return source
    loops = functions(source)

    def choose_route(task: str) -> str:
        loop = re.findall(r"\.fn = (futhark_mc_seghist_stage_1_parloop_\d+);", task)
        expect(len(loop) == 1 and loop[0] in loops, "a histogram is launched in a new way")
        if not _has_array_operand(loops[loop[0]]):
            return task
        choice = rf"if \((sle64\(.*\))\)( \{{\s+if \(ctx->debugging\)\s+.*{_PER_THREAD_HISTOGRAM})"
        return substitute(task, choice, r"if (false && \1)\2")

    return in_functions(source, _PER_THREAD_HISTOGRAM, choose_route)


def _has_array_operand(loop: str) -> bool:
    """Whether the operator's left operand, a bin, is copied rather than loaded as a scalar."""
    uses = re.findall(r"^ +(.*subhistogram_mem_\d+.*extract_bucket_.*)$", loop, re.MULTILINE)
    expect(uses, "a histogram's bins are updated in a new way")
    return any(use.startswith("lmad_copy") for use in uses)


def _wake_nobody_for_no_work(source: str) -> str:
    """An empty loop sends a wake-up to its own thread, whose queue can then never be closed."""
    waking = "wake_up_threads(scheduler, nsubtasks, "
    return replace(source, waking, f"if (nsubtasks > 0) {waking}")


def _decode_escapes(program: str) -> str:
    """Futhark writes an accent in a file's name as a decimal escape, which C reads as octal."""
    return _ESCAPE.sub(lambda e: chr(int(e["code_point"])) if e["code_point"] else e[0], program)
