"""Errors that name the file and what is wrong with it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def naming(path: Path | str) -> Iterator[None]:
    """Put the file's name in front of what is wrong with it."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error


@contextmanager
def parsing(kind: str, unless: type[Exception] = MemoryError) -> Iterator[None]:
    """Report a library's failure on a damaged file, for which each has its own exceptions."""
    try:
        yield
    except (MemoryError, PermissionError, unless):
        raise
    except Exception as error:
        raise ValueError(f"it is damaged, cut short or not {kind} ({error})") from error
