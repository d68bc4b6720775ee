"""What a build says about its own code: the stacks that the probe's numbers stand for."""

import functools
import json
from typing import TYPE_CHECKING, NamedTuple

from pyfuthark.binding.library import Library
from pyfuthark.toolchain import artifact

if TYPE_CHECKING:  # opening a built program needs none of the rewrites
    from pyfuthark.toolchain.runtime.slow_loops import SlowLoop


class CodeMap(NamedTuple):
    lines: bytes  # rows of `struct pf_code`
    stacks: list[str]
    origins: list[str]  # of allocations
    has_chains: bool
    slow_loops: list["SlowLoop"]


@functools.lru_cache(32)
def code_map(library: Library) -> CodeMap:
    named = json.loads(library.files[artifact.STACKS])
    return CodeMap(library.files[artifact.LINES], **named)
