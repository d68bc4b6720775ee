"""Tell the C compiler that a loop's results do not overlap its inputs, wherever that is so.

A C compiler vectorises a loop only if it can rule that out, and it cannot where an index is
clamped or wrapped, as in a stencil. Two names in generated code may well be the same block, so
nothing is assumed. The loop is compiled twice, and each chunk takes the `restrict` version only if
no block that it writes has the address of another that it is given. That is enough:

- A block's address is the start of an allocation; offsets are in the indices. Blocks that start
  apart are therefore disjoint. Only memory lent by NumPy can overlap otherwise, and it is never
  written: an argument that is consumed is copied first.
- The loops chosen here reach memory only by indexing those blocks. They pass none to a function,
  launch no task, and share no element with other threads through atomics.
"""

import re

from pyfuthark.toolchain.runtime.rewriting import functions, replace, substitute

BODY = "_body"
APART = "_apart"

_GIVEN = re.compile(r"^    struct memblock (\w+) = \{.* \.mem =(\w+)->free_\1, ", re.M)
_INDEXED = re.compile(r"\(\(\w+ \*\) (\w+)\.mem\)\[")
_WRITTEN = re.compile(r"^ +\(\(\w+ \*\) (\w+)\.mem\)\[", re.M)
_IRREGULAR = re.compile(r" int64_t (\w+) = (?:smin64|smax64|smod64|sext_i32_i64)\(")
_READ_AT = re.compile(r"^( +)\w.* = \(\(\w+ \*\) \w+\.mem\)\[.*\b(\w+)\];", re.M)
_LOOP = re.compile(r"^( +)for \(", re.M)
# A bounds check, which `set_error` reports, keeps a loop from being vectorised in any case.
_UNSUITABLE = re.compile(r"__atomic|volatile|scheduler_|set_error|ctx->constants|lmad_copy|alloc\(")
_PARAMETERS = "void *args, int64_t start, int64_t end, int subtask_id, int tid"
_ARGUMENTS = "args, start, end, subtask_id, tid"


def tell_blocks_apart(c_source: str) -> str:
    for name, text in functions(c_source).items():
        if "_parloop_" in name and _reads_irregularly(text) and _is_plain(text):
            c_source = replace(c_source, text, _in_two_versions(name, text))
    return c_source


def _reads_irregularly(loop: str) -> bool:
    """Whether its innermost loop has such reads, and none of them under a condition.

    For other indices the C compiler tests for overlap itself. Under a condition, the masked
    gathers that it would choose were slower than scalar code.
    """
    irregular = set(_IRREGULAR.findall(loop))
    indents = [indent for indent, index in _READ_AT.findall(loop) if index in irregular]
    return bool(indents) and max(indents) == max(_LOOP.findall(loop), default="") + "    "


def _is_plain(loop: str) -> bool:
    """Whether it writes a block, and every mention of one is its declaration or an index."""
    given = dict(_GIVEN.findall(loop))
    indexed = _INDEXED.findall(loop)
    declared = 2  # times that a declaration has the name as a word: `.desc` is the second
    return (
        len(given) == loop.count("struct memblock ") > 1
        and _WRITTEN.search(loop) is not None
        and set(indexed) <= given.keys()
        and all(len(re.findall(rf"\b{b}\b", loop)) == declared + indexed.count(b) for b in given)
        and "&((" not in loop
        and not _UNSUITABLE.search(loop)
    )


def _in_two_versions(name: str, loop: str) -> str:
    given = dict(_GIVEN.findall(loop))
    written = list(dict.fromkeys(_WRITTEN.findall(loop)))
    struct = given[written[0]]
    own = {block: f"pf_{block}" for block in written}

    def parameters(qualifier: str) -> str:
        return ", ".join([_PARAMETERS, *(f"unsigned char *{qualifier}{p}" for p in own.values())])

    body = replace(loop, f"{name}({_PARAMETERS})", f"{name}{BODY}({parameters('')})")
    for block, pointer in own.items():
        body = substitute(body, rf"\.mem ={struct}->free_{block},", f".mem ={pointer},")
    passed = ", ".join([_ARGUMENTS, *(f"given->free_{block}" for block in written)])
    distinct = " && ".join(
        f"given->free_{block} != given->free_{other}"
        for position, block in enumerate(written)
        for other in given
        if other not in written[: position + 1]
    )
    return "\n".join(
        [
            f"static inline __attribute__((always_inline)) int {name}{BODY}({parameters('')});",
            body,
            f"static int {name}{APART}({parameters('restrict ')})\n{{",
            f"    return {name}{BODY}({', '.join([_ARGUMENTS, *own.values()])});\n}}",
            f"static int {name}({_PARAMETERS})\n{{",
            f"    const struct {struct} *given = args;",
            f"    return {distinct} ? {name}{APART}({passed}) : {name}{BODY}({passed});\n}}",
        ]
    )
