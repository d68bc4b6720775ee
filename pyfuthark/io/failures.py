"""Errors that name the file and what is wrong with it, and the limits on its size."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pyfuthark.support.limits import MIB
from pyfuthark.support.memory import usable_memory

GIB = 2**30
MAX_TEXT_BYTES = 4 * GIB
MAX_WORKBOOK_BYTES = GIB
MAX_LINE_BYTES = 64 * MIB
MAX_LINES = 20_000_000
MAX_COLUMNS = 2_000_000
MAX_VALUES = 2_000_000_000

_REMEDY = "Store a larger matrix as Zarr or .npy, which `pyfuthark pca` reads in blocks"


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


def check_text(size: int = 0, lines: int = 0, line_length: int = 0, columns: int = 0) -> None:
    for count, most, what in (
        (size, MAX_TEXT_BYTES, f"more than {MAX_TEXT_BYTES / GIB:g} GiB of text"),
        (lines, MAX_LINES, f"more than {MAX_LINES:,} lines"),
        (line_length, MAX_LINE_BYTES, f"a line of more than {MAX_LINE_BYTES / MIB:g} MiB"),
        (columns, MAX_COLUMNS, f"more than {MAX_COLUMNS:,} columns"),
    ):
        if count > most:
            raise ValueError(f"it holds {what}, which is the limit. {_REMEDY}")


def check_shape(rows: int, columns: int) -> None:
    """Refuse a matrix that is empty, past the limit, or too large for memory when dense."""
    count = int(rows) * int(columns)
    if count == 0:
        raise ValueError(f"it holds no values: its shape is {rows} x {columns}")
    size = f"{rows:,} x {columns:,} values take {8 * count / GIB:,.1f} GiB as a dense matrix"
    if count > MAX_VALUES:
        raise ValueError(f"{size}, and the limit is {MAX_VALUES:,} values. {_REMEDY}")
    memory = usable_memory()
    if 8 * count > memory / 2:
        raise ValueError(
            f"{size}, more than half of this machine's {memory / GIB:.1f} GiB. {_REMEDY}"
        )
