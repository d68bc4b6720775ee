"""What a build says about its own code: the stacks that the probe's numbers stand for."""

import functools
import json
from pathlib import Path
from typing import NamedTuple

from pyfuthark.toolchain import artifact


class CodeMap(NamedTuple):
    lines: bytes  # rows of `struct pf_code`
    stacks: list[str]
    origins: list[str]  # of allocations
    has_chains: bool


@functools.lru_cache(32)
def code_map(directory: Path) -> CodeMap:
    named = json.loads((directory / artifact.STACKS).read_bytes())
    return CodeMap((directory / artifact.LINES).read_bytes(), **named)
