"""The cache directory, and entries that appear in it whole or not at all."""

import hashlib
import json
import os
import tempfile
import zlib
from collections.abc import Callable
from pathlib import Path

import platformdirs

from pyfuthark.errors import ToolchainError
from pyfuthark.support.signals import unwinding_on_termination

_CHECKSUMS = "checksums.json"


def cache_directory() -> Path:
    chosen = os.environ.get("PYFUTHARK_CACHE")
    return Path(chosen).absolute() if chosen else platformdirs.user_cache_path("pyfuthark")


def digest(*parts: object) -> str:
    """A name for an entry."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


def seal(directory: Path) -> None:
    """Note what the files in `directory` hold, for `is_intact`."""
    sums = {file.name: zlib.crc32(file.read_bytes()) for file in directory.iterdir()}
    (directory / _CHECKSUMS).write_text(json.dumps(sums))


def is_intact(directory: Path) -> bool:
    """A crash or a full disk can leave a file cut short, and loading such a library is fatal."""
    try:
        sums = json.loads((directory / _CHECKSUMS).read_bytes())
        return all(zlib.crc32((directory / name).read_bytes()) == sums[name] for name in sums)
    except (OSError, ValueError):
        return False


def make_once(
    entry: Path, fill: Callable[[Path], None], is_usable: Callable[[Path], bool] = Path.is_dir
) -> Path:
    """Return the directory `entry`, which `fill` fills first unless some process already has."""
    if is_usable(entry):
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
    with unwinding_on_termination(), scratch, FileLock(entry.with_name(f".{entry.name}.lock")):
        if not is_usable(entry):
            draft = Path(scratch.name, entry.name)
            draft.mkdir()
            fill(draft)
            if os.path.lexists(entry):
                entry.rename(Path(scratch.name, ".damaged"))
            draft.rename(entry)
    return entry
