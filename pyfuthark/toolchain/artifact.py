"""A built program: a directory that holds all that is needed to load it, and can be moved."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

LIBRARY = "library.so"
HEADER = "program.h"
MANIFEST = "program.json"
FACTS = "build.json"
LINES = "lines.bin"  # see line_table.py
STACKS = "stacks.json"  # what the numbers in the lines and in the probe's allocations stand for


@dataclass(frozen=True, eq=False)
class Build:
    directory: Path
    name: str
    sources: dict[str, str]  # by path from the program's directory, as locations spell it
    sites: Any  # see sites.py
    futhark_version: str
    c_compiler: str
    flags: list[str]
    cpu_level: str


def open_build(directory: Path) -> Build:
    return Build(directory, **json.loads((directory / FACTS).read_bytes()))
