"""Contexts for the programs that come with pyfuthark, kept from call to call."""

import functools
import threading

from pyfuthark.binding.context import thread_count
from pyfuthark.binding.library import Library, open_library
from pyfuthark.binding.program import Program
from pyfuthark.toolchain.shipped import shipped_build

_KEPT_CONTEXTS = 4
_PARTS_A_THREAD = 32


@functools.cache
def shipped_library(name: str) -> Library:
    return open_library(shipped_build(name))


def _open(name: str, threads: int) -> Program:
    # Cores that share hardware run at uneven speeds, which splitting evens out. It changes no bit.
    split = _PARTS_A_THREAD * threads if threads > 1 else None
    return Program(shipped_library(name), threads, split)


class _PerThread(threading.local):
    """A context runs one call at a time, so Python threads that shared one would take turns."""

    def __init__(self) -> None:
        self.open = functools.lru_cache(_KEPT_CONTEXTS)(_open)


_kept = _PerThread()


def shipped_program(name: str, threads: int | None = None) -> Program:
    """`name` is a key of `toolchain.shipped.PROGRAMS`. Do not close the result."""
    return _kept.open(name, thread_count(threads))
