"""A built program: a directory that holds all that is needed to load it, and can be moved."""

import json
import platform
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pyfuthark.toolchain import cpu
from pyfuthark.toolchain.cache import digest, is_intact

LIBRARY = "library.so"
HEADER = "program.h"
MANIFEST = "program.json"
FACTS = "build.json"
LINES = "lines.bin"  # see line_table.py
STACKS = "stacks.json"  # what the numbers in the lines and in the probe's allocations stand for

# Beside all of the runtime.
_SHAPE_A_BUILD = (
    *("building.py", "faults.py", "interface.py", "line_table.py", "locations.py"),
    "compilers/c_compiler.py",
)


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
    safe: bool = False
    fast_math: bool = False
    reorders: bool = False  # a sum or product of its floats may be vectorised
    maker: str = ""  # see `this_maker`


def open_build(directory: Path) -> Build:
    return Build(directory, **json.loads((directory / FACTS).read_bytes()))


def this_maker() -> str:
    """A digest of our own code that shapes a build. No other's libraries fit our binding."""
    here = Path(__file__).parent
    ours = sorted(file for file in (here / "runtime").rglob("*") if file.suffix in (".h", ".py"))
    ours += [here / name for name in _SHAPE_A_BUILD]
    return digest([file.read_text("utf-8") for file in ours], sys.platform, platform.machine())


def why_unusable(directory: Path) -> str | None:
    """For a build that was made elsewhere, in words that follow its name."""
    if not is_intact(directory):
        return "is damaged"
    facts = json.loads((directory / FACTS).read_bytes())
    if facts.get("maker") != this_maker():
        return "is for another release of pyfuthark, or another system"
    if facts["cpu_level"] not in cpu.allowed_levels():
        return "is for another CPU"
    return None
