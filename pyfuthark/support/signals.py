"""Stopping at a tidy moment. Python handles signals only on its main thread, and so do these."""

import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType

_TERMINATING = (signal.SIGTERM, signal.SIGHUP)

# Handlers that are sure to abandon a Futhark call, so that it may as well be stopped for them.
ABANDONING: dict[int, object] = {signal.SIGINT: signal.default_int_handler}


def before_termination(last_words: Callable[[], None]) -> None:
    """From now on, call `last_words` before SIGTERM or SIGHUP ends this process."""

    def terminate(number: int, frame: FrameType | None) -> None:
        try:
            last_words()
        finally:
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)

    def forget() -> None:
        for number in _fatal_signals():
            signal.signal(number, signal.SIG_DFL)

    for number in _fatal_signals():
        ABANDONING[number] = terminate
        signal.signal(number, terminate)
    os.register_at_fork(after_in_child=forget)


def _fatal_signals() -> list[signal.Signals]:
    default = signal.SIG_DFL
    return [n for n in _TERMINATING if signal.getsignal(n) in (default, ABANDONING.get(n, default))]


@contextmanager
def unwinding_on_termination() -> Iterator[None]:
    """Let the block clean up before SIGTERM or SIGHUP ends the process.

    Only for work that leaves drafts. Elsewhere a handler would keep the process alive until the
    running Futhark call returned.
    """
    received: list[int] = []

    def unwind(number: int, frame: FrameType | None) -> None:
        received.append(number)
        raise SystemExit(128 + number)

    with _handled_then_raised(_fatal_signals(), unwind, received):
        yield


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold Ctrl-C, SIGTERM and SIGHUP back until the block ends."""
    received: list[int] = []
    # A handler that was not set from Python is None, and could not be put back.
    held = [n for n in (signal.SIGINT, *_TERMINATING) if signal.getsignal(n) is not None]
    with _handled_then_raised(held, lambda number, frame: received.append(number), received):
        yield


@contextmanager
def passed_on(send: Callable[[int], None]) -> Iterator[None]:
    """Give SIGTERM and SIGHUP to a child, which we are waiting for."""
    with _handled_then_raised(_fatal_signals(), lambda number, frame: send(number), []):
        yield


@contextmanager
def _handled_then_raised(
    numbers: Iterable[int], handler: Callable[[int, FrameType | None], None], received: list[int]
) -> Iterator[None]:
    try:
        with ExitStack() as handlers:
            if threading.current_thread() is threading.main_thread():
                for number in numbers:
                    handlers.callback(signal.signal, number, signal.signal(number, handler))
            yield
    finally:
        for number in received:
            signal.raise_signal(number)
