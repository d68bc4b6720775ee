"""What pyfuthark raises and warns about, beyond Python's own exceptions."""

import inspect
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

_PACKAGE = str(Path(__file__).parent)
_collector: ContextVar[tuple[list[str], bool] | None] = ContextVar("collector", default=None)


class FutharkError(RuntimeError):
    """A Futhark program failed while it ran. The message has the source location."""


class CompileError(RuntimeError):
    """Futhark rejected a program. The message is the compiler's own."""


class ToolchainError(RuntimeError):
    """A compiler is missing, broken or of a version that we cannot work with."""


class Notice(UserWarning):
    """Something about the data that the user should know, though the work goes on."""


def notice(text: str, private: str = "") -> None:
    """Warn with a `Notice`, pointing at the caller's line rather than at ours.

    `private` follows a colon. It is for cells that may identify a person, and is never collected.
    """
    texts, quiet = _collector.get() or ([], False)
    texts.append(text)
    if quiet:
        return
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(f"{text}: {private}" if private else text, Notice, stacklevel=level)


@contextmanager
def collected_notices(*, quiet: bool = False) -> Iterator[list[str]]:
    """Yield the list of the block's notices, as a page may show them. `quiet` ones do not warn."""
    texts: list[str] = []
    token = _collector.set((texts, quiet))
    try:
        yield texts
    finally:
        _collector.reset(token)
