"""Sizes for the arrays of a sum's other variants. See guard/sums.h."""

import re
from collections import defaultdict

from pyfuthark.toolchain.runtime.rewriting import expect, in_functions, replace, substitute

_EMPTY_ARRAY = "(ctx, NULL, 0"
_SIZE_ERROR = "entry point arguments have invalid sizes"
_SHAPE_ERROR = "Cannot construct arrays with elements of different shapes"

_FIELD = r"in\d+->v\d+"
_SIZE_CHECK = re.compile(r"^    (if \(!\(.*->shape\[.*\{)$", re.MULTILINE)
_WANTED_SIZE = re.compile(rf"(\w+) == ({_FIELD})->shape\[\d+\]")
_COMPARED_SIZE = re.compile(r"elems\[0\]->(v\d+)->shape\[\d+\] !=")


def size_unused_payloads(program: str) -> str:
    if _EMPTY_ARRAY not in program:
        return program
    program = substitute(
        program,
        r"^ +(v->v\d+) = futhark_new_\w+\(ctx, NULL(?:, 0)+\);$",
        r"\g<0> pf_guard_mark_unused(\1);",
        program.count(_EMPTY_ARRAY),
    )
    program = in_functions(program, _SHAPE_ERROR, _fit_to_other_elements)
    return in_functions(program, _SIZE_ERROR, _fit_to_entry_point)


def _fit_to_entry_point(entry: str) -> str:
    """An entry point reads its size variables off its arguments, and then checks every size."""
    checks = _SIZE_CHECK.findall(entry)
    expect(len(checks) == 1, "an entry point checks its sizes in a new way")
    sizes = _WANTED_SIZE.findall(checks[0])
    expect(len(sizes) == len(re.findall(_FIELD, checks[0])), "a size is checked in a new way")
    shapes = defaultdict(list)
    for size, field in sizes:
        shapes[field].append(size)

    fits = ""
    for field, shape in shapes.items():
        loads = re.findall(rf"\w+ = {field}->mem;", entry)
        expect(len(loads) == 1, "an entry point unpacks its arguments in a new way")
        wanted = f"(int64_t[]){{{', '.join(shape)}}}"
        fits += f"pf_guard_fit(ctx, {field}, {len(shape)}, {wanted}); {loads[0]} "
    entry = substitute(
        entry,
        rf"\w+ = ({_FIELD})->shape\[\d+\];",
        r"if (!pf_guard_is_unused(\1)) \g<0>",
        len(re.findall(rf"{_FIELD}->shape", entry)) - len(sizes),
    )
    return replace(entry, checks[0], fits + checks[0])


def _fit_to_other_elements(constructor: str) -> str:
    """The constructor of an array of opaque values, which must all have one shape."""
    fields = _COMPARED_SIZE.findall(constructor)
    expect(len(fields) == constructor.count("!= elems[i]"), "shapes are compared in a new way")
    for field in dict.fromkeys(fields):
        where = f"offsetof(__typeof__(**elems), {field})"
        fit = f"pf_guard_fit_elements(ctx, (void **) elems, n, {where}, {fields.count(field)})"
        mark = f"if (err == 0 && pf_none_{field}) pf_guard_mark_unused(v->{field});"
        constructor = substitute(
            constructor, r"^    int64_t n = .*;$", rf"\g<0> bool pf_none_{field} = !{fit};"
        )
        constructor = replace(constructor, "*out = v;", f"*out = v; {mark}")
    return constructor
