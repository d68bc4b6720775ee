"""Which Futhark stack each stretch of a library's machine code is for.

It is read from the library's debugging information once, when it is built, and kept as rows of
`struct pf_code` (runtime/probe/rows.h). Sampling therefore needs no tool at all.
"""

import bisect
import itertools
import struct
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from elftools.elf.elffile import ELFFile

from pyfuthark.toolchain.runtime.line_marks import Mark, mark_number
from pyfuthark.toolchain.runtime.statements import COMPUTE

_Code = tuple[int, int, int]  # stack, callers, activity

_RUNTIME: _Code = (-1, 0, COMPUTE)
_NO_LINE = Mark("", COMPUTE, False)


def line_table(library: Path, marks: Sequence[Mark]) -> tuple[bytes, list[str]]:
    """The rows, and the stacks that they number. No rows if it is not ELF for x86-64 with lines."""
    marked: dict[int, Mark] = {}
    inlined: list[tuple[int, int, str]] = []
    with library.open("rb") as stream:
        if stream.read(4) != b"\x7fELF":
            return b"", [""]
        elf: Any = ELFFile(stream)
        symbols = elf.get_section_by_name(".symtab")
        if elf["e_machine"] != "EM_X86_64" or not symbols or not elf.has_section(".debug_line"):
            return b"", [""]
        for unit, program, files in _marked_units(elf.get_dwarf_info(), marks):
            rows = (entry.state for entry in program.get_entries() if entry.state)
            marked |= {
                row.address: files[row.file]
                for row in rows
                if row.line and row.file in files and not row.end_sequence
            }
            if any(mark.calls for mark in marks):
                inlined += _inlined_calls(unit, files)
        functions = {
            (symbol["st_value"], symbol["st_value"] + symbol["st_size"])
            for symbol in symbols.iter_symbols()
            if symbol["st_info"]["type"] == "STT_FUNC"
        }
    return _rows(marked, inlined, functions)


def _rows(
    marked: dict[int, Mark], inlined: list[tuple[int, int, str]], functions: set[tuple[int, int]]
) -> tuple[bytes, list[str]]:
    addresses = sorted(marked)

    def between(begin: int, end: int) -> list[int]:
        return addresses[bisect.bisect_left(addresses, begin) : bisect.bisect_left(addresses, end)]

    callers: dict[int, list[str]] = {}
    for begin, end, stack in inlined:
        for address in between(begin, end):
            callers.setdefault(address, []).append(stack)
    stacks = {"": 0}

    def number(parts: list[str]) -> int:
        return stacks.setdefault("->".join(filter(None, parts)), len(stacks))

    def code(mark: Mark, outer: list[str]) -> _Code:
        whole = number([*outer, mark.stack])
        return whole, whole if mark.calls else number(outer), mark.activity

    # Inside the program's functions, code with no mark (the C compiler's own, or the runtime's
    # as gcc inlines it) stays with the mark before it.
    table: dict[int, _Code] = {}
    for begin, end in sorted(functions):
        if inside := {at: code(marked[at], callers.get(at, [])) for at in between(begin, end)}:
            table |= {begin: code(_NO_LINE, []), **inside, end: _RUNTIME}
    runs = itertools.groupby(sorted(table), table.__getitem__)
    return b"".join(struct.pack("<4i", next(run), *row) for row, run in runs), list(stacks)


def _marked_units(dwarf: Any, marks: Sequence[Mark]) -> Iterator[tuple[Any, Any, dict[int, Mark]]]:
    """Each unit that has marks, its line program, and the marks by its numbers for files."""
    for unit in dwarf.iter_CUs():
        if (program := dwarf.line_program_for_CU(unit)) is None:
            continue
        first = 0 if program["version"] >= 5 else 1
        numbers = enumerate(map(mark_number, _names(program, first)), first)
        if files := {file: marks[number] for file, number in numbers if number is not None}:
            yield unit, program, files


def _names(program: Any, first: int) -> Iterator[str]:
    """Directory 0 is the one that the C compiler ran in."""
    for file in program["file_entry"]:
        directory = program["include_directory"][file.dir_index - first] if file.dir_index else b""
        yield (directory + b"/" * bool(directory) + file.name).decode(errors="replace")


def _inlined_calls(unit: Any, files: dict[int, Mark]) -> Iterator[tuple[int, int, str]]:
    """The code of each call that the C compiler inlined, and the call's stack. Outermost first."""
    for entry in unit.iter_DIEs():
        file = entry.attributes.get("DW_AT_call_file")
        if file and (mark := files.get(file.value)) and mark.calls:
            yield from ((begin, end, mark.stack) for begin, end in _ranges(unit, entry.attributes))


def _ranges(unit: Any, attributes: Any) -> Iterator[tuple[int, int]]:
    if "DW_AT_high_pc" in attributes:
        begin = attributes["DW_AT_low_pc"].value
        yield begin, begin + attributes["DW_AT_high_pc"].value
    elif "DW_AT_ranges" in attributes:
        base = unit.get_top_DIE().attributes["DW_AT_low_pc"].value
        lists = unit.dwarfinfo.range_lists()
        for entry in lists.get_range_list_at_offset(attributes["DW_AT_ranges"].value, cu=unit):
            if hasattr(entry, "base_address"):
                base = entry.base_address
            else:
                start = 0 if entry.is_absolute else base
                yield start + entry.begin_offset, start + entry.end_offset
