"""Stopping at a tidy moment. Python handles signals only on its main thread, and so do these."""

import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType

_TERMINATING = (signal.SIGTERM, signal.SIGHUP)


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

    fatal = [number for number in _TERMINATING if signal.getsignal(number) == signal.SIG_DFL]
    with _handled_then_raised(fatal, unwind, received):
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
