"""Which Futhark line each stretch of a library's machine code is for.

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

from pyfuthark.toolchain.runtime.line_marks import COMPUTE, NO_FILE, unmarked

_Code = tuple[int, int, int]  # file, line, activity

_RUNTIME: _Code = (-1, 0, COMPUTE)
_NO_LINE: _Code = (0, 0, COMPUTE)


def line_table(library: Path, files: Sequence[str]) -> bytes:
    """Empty for a library that cannot be sampled: not ELF for x86-64, or with no lines."""
    with library.open("rb") as stream:
        if stream.read(4) != b"\x7fELF":
            return b""
        elf: Any = ELFFile(stream)
        symbols = elf.get_section_by_name(".symtab")
        if elf["e_machine"] != "EM_X86_64" or not symbols or not elf.has_section(".debug_line"):
            return b""
        marked = dict(_marked_addresses(elf.get_dwarf_info(), files))
        functions = {
            (symbol["st_value"], symbol["st_value"] + symbol["st_size"])
            for symbol in symbols.iter_symbols()
            if symbol["st_info"]["type"] == "STT_FUNC"
        }

    # Inside the program's functions, code with no mark (the C compiler's own, or the runtime's
    # as gcc inlines it) stays with the mark before it.
    addresses = sorted(marked)
    table: dict[int, _Code] = {}
    for begin, end in sorted(functions):
        inside = addresses[
            bisect.bisect_left(addresses, begin) : bisect.bisect_left(addresses, end)
        ]
        if inside:
            table |= {begin: _NO_LINE, **{at: marked[at] for at in inside}, end: _RUNTIME}
    runs = itertools.groupby(sorted(table), table.__getitem__)
    return b"".join(struct.pack("<4i", next(run), *code) for code, run in runs)


def _marked_addresses(dwarf: Any, files: Sequence[str]) -> Iterator[tuple[int, _Code]]:
    numbers = {file: number for number, file in enumerate([NO_FILE, *files])}
    for unit in dwarf.iter_CUs():
        if (program := dwarf.line_program_for_CU(unit)) is None:
            continue
        first = 0 if program["version"] >= 5 else 1
        known = {
            index: (numbers[file], activity)
            for index, (file, activity) in enumerate(map(unmarked, _names(program, first)), first)
            if file in numbers
        }
        for entry in program.get_entries() if known else ():
            row = entry.state
            if row and row.line and row.file in known and not row.end_sequence:
                file, activity = known[row.file]
                yield row.address, (file, row.line if file else 0, activity)


def _names(program: Any, first: int) -> Iterator[str]:
    """Directory 0 is the one that the C compiler ran in."""
    for file in program["file_entry"]:
        directory = program["include_directory"][file.dir_index - first] if file.dir_index else b""
        yield (directory + b"/" * bool(directory) + file.name).decode(errors="replace")
