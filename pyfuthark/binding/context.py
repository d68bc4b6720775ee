"""A Futhark context: its workers, its lock, its errors, and its life across forks."""

import _signal  # type: ignore[import-not-found]
import functools
import operator
import os
import threading
import weakref
from collections import deque
from collections.abc import Callable
from typing import Any

from pyfuthark.binding.library import Library
from pyfuthark.binding.recording.recorder import Recorder
from pyfuthark.errors import FutharkError
from pyfuthark.support.signals import ABANDONING
from pyfuthark.toolchain.cpu import usable_cores
from pyfuthark.toolchain.manifest import EntryPoint
from pyfuthark.toolchain.sources import with_line_quoted

MAX_THREADS = 1024
MAX_SPLIT = 65536

# Freed blocks that a context may keep between calls, to spare the next call their page faults.
KEPT_BYTES = 256 << 20
_RECYCLED_FROM = 128 << 10  # malloc keeps smaller blocks itself

Garbage = deque[tuple[Callable[[Any, Any], int], Any]]

_contexts: "weakref.WeakSet[Context]" = weakref.WeakSet()
_main_thread = threading.main_thread().ident


class SizeError(ValueError):
    """Arrays that must agree in size do not."""


def thread_count(threads: int | None) -> int:
    if threads is None:
        return min(usable_cores(), MAX_THREADS)
    return _checked_count("threads", threads, MAX_THREADS)


def _checked_count(name: str, value: int, limit: int) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(f"{name} must be a whole number or None, not {value!r}")
    if not 1 <= value <= limit:
        raise ValueError(f"{name} must be from 1 to {limit}, not {value}")
    return operator.index(value)


class Context:
    """Hold `lock` from converting the arguments until the error has been fetched.

    The C context is freed when this object dies, which is after every opaque value in it.
    """

    def __init__(
        self, library: Library, threads: int | None, split: int | None, spin: bool = True
    ) -> None:
        if not isinstance(spin, bool):
            raise TypeError(f"spin must be True or False, not {spin!r}")
        self.library = library
        self.threads = thread_count(threads)
        self.split = None if split is None else _checked_count("split", split, MAX_SPLIT)
        self.asked_threads = None if threads is None else self.threads
        self.spin = spin  # as asked for
        self.spins = False
        self.lock = threading.RLock()
        self.closed = False
        self.kept_bytes = KEPT_BYTES
        self.idle = False  # its workers are gone: by `rest`, `close` or a fork
        self._unended = False  # a second Ctrl-C may have left the last call's error behind
        self._garbage: Garbage = deque()

        lib = library.lib
        self._begin_call, self._end_call = lib.pf_guard_begin_call, lib.pf_guard_end_call
        self._trim = lib.pf_guard_trim
        self._require_threads()
        config = lib.futhark_context_config_new()
        lib.futhark_context_config_set_num_threads(config, self.threads)
        self.pointer = lib.futhark_context_new(config)
        self._spare_blocks = lib.pf_guard_spare_blocks(self.pointer)
        self._owner = _Owner(lib, config, self.pointer, self._garbage)
        # Not at exit, when a daemon thread may still be inside a call.
        weakref.finalize(self, self._owner.free).atexit = False
        _contexts.add(self)
        if message := self._take_message():  # a top-level constant failed
            raise self._error_for(message)
        self._tune_scheduler()

    def call(
        self,
        entry: EntryPoint,
        function: Callable[..., int],
        arguments: list[Any],
        recording: Recorder | None,
    ) -> None:
        """Run an entry point's C function, without the GIL, and raise if it fails."""
        pointer = self.pointer
        watched = self._unended or not entry.plain  # which takes two system calls
        try:
            if watched:
                self._begin_call(pointer, _stopping_signals())
            if recording is None:
                status = function(pointer, *arguments)
            else:
                run = functools.partial(function, pointer, *arguments)
                status = recording.call(self, entry.name, run)
            if not (watched or status):
                return
            pending = self._end_call(pointer)
            self._unended = False
        except BaseException:  # from a signal's handler, at any point above
            self._unended = True
            self._take_message()
            raise
        if status or pending:  # see guard/division.h for a failure with no status
            message = self._text_of(pending) or f"{entry.name} was stopped"
            if recording is not None:
                recording.failed(str(self._error_for(message)))
            raise self._error_for(message)  # in a variable, it would keep the arguments in a cycle

    def failure(self) -> Exception:
        """The error that a C function other than an entry point has just reported."""
        return self._error_for(self._take_message() or "a Futhark value could not be made")

    def discard(self, free: Callable[[Any, Any], int], handle: Any) -> None:
        """Free a value now, or after the running call: a finaliser must never wait for a lock."""
        self._garbage.append((free, handle))
        if self.lock.acquire(blocking=False):
            try:
                self.tidy()
            finally:
                self.lock.release()

    def disposal_for(self, size: int) -> Callable[[Any], object]:
        """What to call on a result's block of memory when NumPy drops it."""
        lib = self.library.lib
        free: Callable[[Any], object] = lib.pf_guard_free
        if not _RECYCLED_FROM <= size <= self.kept_bytes:
            return free
        take_back = lib.pf_guard_recycle  # now: see `_Owner`
        maker = weakref.ref(self)  # a result does not keep the workers

        def recycle(memory: Any) -> None:
            if (context := maker()) is None:
                free(memory)
            else:
                context.discard(lambda ctx, block: take_back(ctx, block, size), memory)

        return recycle

    def tidy(self) -> None:
        if self._garbage:
            _free_garbage(self.pointer, self._garbage)
        if self._spare_blocks[0]:
            self._trim(self.pointer, self.kept_bytes)

    def rest(self) -> None:
        """End the workers until the next call, and give back spare memory. It waits for a call."""
        with self.lock:
            self.idle = True
            self.library.lib.pf_guard_set_threads(self.pointer, 1)
            self._trim(self.pointer, 0)

    def close(self) -> None:
        with self.lock:
            if not self.closed:
                self.closed = self.idle = True
                self.kept_bytes = 0
                self.rest()
                self.tidy()

    def repair_after_fork(self) -> None:
        self.lock = threading.RLock()
        self.library.ffi._lock = threading.Lock()  # cffi holds it while it looks up a new name
        self.library.lib.pf_guard_after_fork(self.pointer)
        self._owner.process = os.getpid()
        self.idle = True  # until the first call: most children never make one

    def wake(self) -> None:
        if self.closed:
            raise ValueError(f"{self.library.build.name} is closed")
        self._require_threads()
        self.library.lib.pf_guard_set_threads(self.pointer, self.threads)
        self._tune_scheduler()
        self.idle = False

    def _require_threads(self) -> None:
        if not self.library.lib.pf_guard_can_start(self.threads):
            raise OSError(f"the system refuses to start {self.threads} threads: ask for fewer")

    def _tune_scheduler(self) -> None:
        # A spinning worker with no core of its own would hold up one that has work.
        self.spins = self.spin and (self.threads == 1 or self.threads <= usable_cores())
        if self.spins and self.threads > 1:
            self.library.lib.pf_probe_set_spin(self.pointer)
        if self.split is not None:
            self.library.lib.pf_probe_set_split(self.pointer, self.split)

    def _take_message(self) -> str | None:
        return self._text_of(self._end_call(self.pointer))

    def _text_of(self, message: Any) -> str | None:
        if not message:
            return None
        text: bytes = self.library.ffi.string(message)
        self.library.lib.pf_guard_free(message)
        return text.decode(errors="replace").strip()

    def _error_for(self, message: str) -> Exception:
        """The C API tells its errors apart only by their words."""
        message = message.removeprefix("Error: ")
        if message.startswith("Failed to allocate"):
            return MemoryError(message)
        if message.startswith(("entry point arguments have invalid sizes", "Cannot zip arrays")):
            return SizeError(message.rstrip("."))
        build = self.library.build
        return FutharkError(with_line_quoted(message, build.name, build.sources))


class _Owner:
    """What is left to free when a `Context` has died.

    A finaliser must find its C functions looked up already. A collection can start while cffi is
    looking up another, under a lock that the finaliser would wait for for ever.
    """

    def __init__(self, lib: Any, config: Any, pointer: Any, garbage: Garbage) -> None:
        self.process = os.getpid()
        self._config, self._pointer, self._garbage = config, pointer, garbage
        self._end_call, self._free_message = lib.pf_guard_end_call, lib.pf_guard_free
        self._free_context = lib.futhark_context_free
        self._free_config = lib.futhark_context_config_free

    def free(self) -> None:
        # A context that was dying during a fork was not repaired, and would wait for its workers.
        if self.process == os.getpid():
            self._free_message(self._end_call(self._pointer))
            _free_garbage(self._pointer, self._garbage)
            self._free_context(self._pointer)
            self._free_config(self._config)


def _free_garbage(pointer: Any, garbage: Garbage) -> None:
    while garbage:
        free, handle = garbage.popleft()
        free(pointer, handle)


def _stopping_signals() -> int:
    """A bit for each. A program with a handler of its own may want the call to finish."""
    bits = 0
    if threading.get_ident() == _main_thread:
        for number, handler in ABANDONING.items():
            # signal.getsignal makes an enum of the handler, which takes a third of a small call.
            bits |= (_signal.getsignal(number) is handler) << number
    return bits


def _repair_all() -> None:
    global _main_thread
    _main_thread = threading.get_ident()
    for context in list(_contexts):
        context.repair_after_fork()


os.register_at_fork(after_in_child=_repair_all)
