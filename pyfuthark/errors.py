"""What pyfuthark raises and warns about, beyond Python's own exceptions."""

import inspect
import warnings
from pathlib import Path

_PACKAGE = str(Path(__file__).parent)


class FutharkError(RuntimeError):
    """A Futhark program failed while it ran. The message has the source location."""


class CompileError(RuntimeError):
    """Futhark rejected a program. The message is the compiler's own."""


class ToolchainError(RuntimeError):
    """A compiler is missing, broken or of a version that we cannot work with."""


class Notice(UserWarning):
    """Something about the data that the user should know, though the work goes on."""


def notice(text: str) -> None:
    """Warn with a `Notice`, pointing at the caller's line rather than at ours."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(text, Notice, stacklevel=level)
