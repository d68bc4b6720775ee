"""Record the Futhark calls that a thread makes. The result is raw: see `profiling` for tables."""

import operator
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from types import FrameType
from typing import Any, Protocol, Self, TypeVar

from pyfuthark.binding.library import Library
from pyfuthark.binding.recording import ticking
from pyfuthark.binding.recording.buffers import GroupBuffers
from pyfuthark.binding.recording.code_map import code_map
from pyfuthark.binding.recording.ledger import Ledger
from pyfuthark.binding.recording.rows import CallGroup, ProgramFacts, Recording
from pyfuthark.toolchain.cpu import cpu_name, usable_cores

T = TypeVar("T")

MAX_EVENTS = 250_000
MAX_CALLS = 100_000
MAX_TASK_TIMES = 200_000

# The recorders that were entered, the innermost last. Each asyncio task has a list of its own,
# copied when the task is made, which may therefore name recorders that have since been left.
_entered: ContextVar[tuple["Recorder", ...]] = ContextVar("recorders", default=())
_dataset: ContextVar[str] = ContextVar("dataset", default="")
_for_every_thread: list["Recorder"] = []
os.register_at_fork(after_in_child=_for_every_thread.clear)


class Recordable(Protocol):
    """What a recorder needs of a context."""

    library: Library
    pointer: Any
    threads: int
    split: int | None
    spins: bool


def current() -> "Recorder | None":
    """The recorder that a call made here goes through, if there is one."""
    if not _entered.get() and not _for_every_thread:
        return None
    for recorder in reversed(_entered.get()):
        if recorder._thread == threading.get_ident():
            return recorder
    for recorder in _for_every_thread[-1:]:
        return recorder._deputy()
    return None


@contextmanager
def named_dataset(name: str) -> Iterator[None]:
    """Keep the calls that are made inside the block apart from others, under this name."""
    token = _dataset.set(name)
    try:
        yield
    finally:
        _dataset.reset(token)


class Recorder:
    """Records the calls that a thread, or an asyncio task, makes inside a `with` block.

    With `rehearsed_threads`, tasks are cut up as if there were that many threads. A recorder that
    is `within` another hands its calls on to that one too. Without a `tick_ns`, it samples as fast
    as it can afford.
    """

    def __init__(
        self,
        max_events: int = MAX_EVENTS,
        rehearsed_threads: int = 0,
        *,
        sampling: bool = False,
        tick_ns: int = 0,
        within: "Recorder | None" = None,
        every_thread: bool = False,
    ) -> None:
        if operator.index(max_events) < 0:
            raise ValueError(f"max_events cannot be negative, but it is {max_events}")
        self.sampling = bool(sampling)
        self._tick_ns = tick_ns
        self._max_events = max_events
        self._rehearsed_threads = rehearsed_threads
        self._every_thread = every_thread
        self._thread: int | None = None  # while it is entered

        self._outer = within
        self._inner: list[Recorder] = []
        self._deputies: dict[int, Recorder] = {}
        kept = max(max_events, within._ledger.logs["events"].room if within else 0)
        capacities = {
            "calls": MAX_CALLS,
            "events": kept,
            "loops": kept,
            "task_times": MAX_TASK_TIMES,
        }
        self._ledger: Ledger = Ledger(capacities)
        self._buffers: dict[tuple[Any, ...], GroupBuffers] = {}
        self._before_call: dict[str, int] = {}  # the logs' lengths, while a call runs
        self._running: Recordable | None = None
        self._last_call: int | None = None  # its row, if it has one
        self._last_buffers: GroupBuffers | None = None
        self._c_began_ns = self._c_ended_ns = 0

    def __enter__(self) -> Self:
        self._thread = threading.get_ident()
        _entered.set((*_entered.get(), self))
        if self._outer is not None:
            self._outer._inner.append(self)
        if self._every_thread:
            _for_every_thread.append(self)
        return self

    def __exit__(self, *exception: object) -> None:
        if self._thread == threading.get_ident():
            self._end_call(1)  # if a signal's handler ends the block
        self._thread = None
        _entered.set(tuple(other for other in _entered.get() if other._thread is not None))
        if self in _for_every_thread:
            _for_every_thread.remove(self)
        # Blocks may end in any order. One that outlasts this block goes on inside the outer one.
        outer, self._outer = self._outer, None
        if outer is not None:
            outer._inner.remove(self)
            outer._ledger.absorb(self._own_calls(), "", "")
            outer._inner += self._inner
        for recording in self._calls_of_inner_blocks():
            self._ledger.absorb(recording, "", "")
        for inner in self._inner:
            inner._outer = outer
        self._inner = []

    @property
    def samples(self) -> int:
        return sum(buffers.samples for buffers in self._buffers.values())

    def ration_events(self, shares: int) -> None:
        """Leave the room for events to so many data sets, of which one is about to run."""
        for name in ("events", "loops"):
            self._ledger.logs[name].ration(shares)

    def prepare(self, context: Recordable, entry: str) -> GroupBuffers:
        """Make ready for such calls. That takes long enough to let workers fall asleep."""
        settings = context.threads, context.split, context.spins
        key = (context.library, entry, *settings, _dataset.get())
        if key not in self._buffers:
            self._buffers[key] = self._new_buffers(context, entry)
        return self._buffers[key]

    def bracket(self, convert_and_call: Callable[[], T]) -> T:
        """Add its caller to the `call` that this makes, and the time that it takes round it."""
        self._last_buffers = None
        began_ns = time.perf_counter_ns()
        try:
            return convert_and_call()
        finally:
            self._note_binding(began_ns, time.perf_counter_ns())

    def _note_binding(self, began_ns: int, ended_ns: int) -> None:
        if self._last_buffers is None:
            return
        is_summed = self._last_call is None
        rows = self._last_buffers.surplus if is_summed else self._ledger.logs["calls"]
        row, arguments_ns = rows[self._last_call or 0], self._c_began_ns - began_ns
        row["arguments_ns"] += arguments_ns
        row["binding_ns"] += arguments_ns + ended_ns - self._c_ended_ns
        row["caller"] = 0 if is_summed else self._ledger.place_number(_caller())

    def call(self, context: Recordable, entry: str, run: Callable[[], int]) -> int:
        """Record `run()`, which calls `entry` and returns its status. Needs the context's lock."""
        self._c_began_ns = time.perf_counter_ns()
        lib, logs = context.library.lib, self._ledger.logs
        self._last_buffers = self.prepare(context, entry)
        group = self._last_buffers.struct
        self._last_call = len(logs["calls"]) if logs["calls"].room else None
        try:
            self._running = context
            if self._outer is not None:
                self._before_call = {name: len(log) for name, log in logs.items()}
            if group.code_count:
                group.signal = ticking.shared_signal.borrow(lib, self)
            if lib.pf_probe_begin(context.pointer, group):
                raise MemoryError("there is no memory left for the profiler")
            status = run()
            self._end_call(status)
        except BaseException:  # also from a signal's handler, at any point above
            self._end_call(1)
            raise
        if group.unsampled_threads:
            self._ledger.notes[ticking.NO_TIMER] = None
        return status

    def _end_call(self, status: int) -> None:
        """Safe to call again, however far it got."""
        if self._running is not None:
            self._running.library.lib.pf_probe_end(self._running.pointer, status)
            self._before_call = {}
            if self.sampling:
                ticking.shared_signal.give_back(self)
            self._running = None
            self._c_ended_ns = time.perf_counter_ns()

    def failed(self, message: str) -> None:
        """Note the error of the call that has just ended."""
        if self._last_call is not None:
            self._ledger.logs["calls"][self._last_call]["failed"] = 1
            self._ledger.add_error(self._last_call, message)

    def absorb(self, recording: Recording, worker: str = "") -> None:
        """Add a recording that was made elsewhere, labelled with the worker that made it."""
        self._ledger.absorb(recording, worker, _dataset.get())

    def snapshot(self) -> Recording:
        """A copy of what has been recorded so far."""
        lengths = dict.fromkeys(["events", "loops"], self._max_events)
        return self._ledger.snapshot(self._buffers.values(), lengths)

    def _own_calls(self) -> Recording:
        """With every event that was kept for outer blocks. Another thread may be in a call."""
        return self._ledger.snapshot(self._buffers.values(), self._before_call)

    def _calls_of_inner_blocks(self) -> Iterator[Recording]:
        for inner in list(self._inner):
            yield inner._own_calls()
            yield from inner._calls_of_inner_blocks()

    def _deputy(self) -> "Recorder":
        """A recorder for this thread, since only one call at a time can write to the logs."""
        thread = threading.get_ident()
        if thread == self._thread:
            return self
        if thread not in self._deputies:
            self._deputies[thread] = Recorder(0, sampling=self.sampling, within=self)
            self._inner.append(self._deputies[thread])
        return self._deputies[thread]

    def _new_buffers(self, context: Recordable, entry: str) -> GroupBuffers:
        library, ledger = context.library, self._ledger
        facts = _facts(library)
        code = code_map(library)
        obstacle = ticking.obstacle(facts.name, code) if self.sampling else None
        if not code.has_chains:
            ledger.notes[ticking.NO_CHAINS.format(facts.name)] = None
        if obstacle:
            ledger.notes[obstacle] = None
        group = CallGroup(
            program=ledger.program_number(facts),
            entry=entry,
            threads=context.threads,
            split=context.split or 0,
            worker="",
            spin=context.spins,
            sampled=self.sampling and not obstacle,
            dataset=_dataset.get(),
        )
        number = ledger.group_number(group)
        sites = len(facts.sites)
        buffers = GroupBuffers(library.ffi, number, context.threads, sites, code, ledger.logs)
        buffers.struct.origin_ns = ledger.origin_ns
        buffers.struct.rehearsed_threads = self._rehearsed_threads
        if group.sampled:
            library.lib.pf_sampler_prepare()
            buffers.sample(self._tick_ns or ticking.shared_signal.tick_ns(library.lib))
        return buffers


def _caller() -> str:
    """The innermost line of Python that is not ours. Our own commands have none."""
    frame: FrameType | None = sys._getframe(1)
    while frame is not None:
        package = str(frame.f_globals.get("__name__")).partition(".")[0]
        if package == "click":
            break
        if package not in ("pyfuthark", "contextlib"):
            return f"{_shown(frame.f_code.co_filename)}:{frame.f_lineno}"
        frame = frame.f_back
    return ""


def _shown(file: str) -> str:
    """Profiles are passed round, so they name no folder above the working one."""
    with suppress(OSError):
        file = file.removeprefix(os.getcwd() + os.sep)  # noqa: PTH109 (pathlib doubles a small call)
    return file.rpartition(os.sep)[2] if file.startswith(os.sep) else file


def _facts(library: Library) -> ProgramFacts:
    build = library.build
    return ProgramFacts(
        name=build.name,
        digest=build.sites["digest"],
        sites=build.sites["sites"],
        sources=dict(build.sources),
        futhark_version=str(build.futhark_version),
        c_compiler=str(build.c_compiler),
        flags=list(build.flags),
        cpu_level=str(build.cpu_level),
        cpu=cpu_name(),
        cores=usable_cores(),
        slow_loops=code_map(library).slow_loops,
    )
