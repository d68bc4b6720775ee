"""Rewrites that make a program faster. Each module says why its own is sound.

None is needed for a right result, so C of a shape that they do not know is left as it is.
"""

from collections.abc import Iterable

from pyfuthark.toolchain.runtime.tuning.interiors import split_off_interiors
from pyfuthark.toolchain.runtime.tuning.reductions import free_the_order

_END_OF_RUNTIME = "// End of copy.h\n"


def tune(c_source: str, sources: Iterable[str]) -> str:
    """`c_source` has been spliced, and `sources` are the texts that it was compiled from."""
    runtime, boundary, program = c_source.partition(_END_OF_RUNTIME)
    program = free_the_order(split_off_interiors(program), sources)
    return f'{runtime}{boundary}#include "tuning/tuning.h"\n{program}'
