"""The cache directory, and entries that appear in it whole or not at all."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path

import platformdirs

from pyfuthark.errors import ToolchainError


def cache_directory() -> Path:
    chosen = os.environ.get("PYFUTHARK_CACHE")
    return Path(chosen).absolute() if chosen else platformdirs.user_cache_path("pyfuthark")


def make_once(entry: Path, fill: Callable[[Path], None]) -> Path:
    """Return the directory `entry`, which `fill` fills first unless some process already has."""
    if entry.is_dir():
        return entry
    from filelock import FileLock  # slow to import, and a warm cache never needs it

    try:
        entry.parent.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(dir=entry.parent, prefix=".draft-")
    except OSError as error:
        raise ToolchainError(
            f"cannot write to the cache in {entry.parent} ({error.strerror}): "
            "set PYFUTHARK_CACHE to a writable directory"
        ) from error
    with scratch, FileLock(entry.with_name(f".{entry.name}.lock")):
        if not entry.is_dir():
            draft = Path(scratch.name, entry.name)
            draft.mkdir()
            fill(draft)
            draft.rename(entry)
    return entry
