"""Output that is written whole or not at all."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

StrPath = str | os.PathLike[str]


@contextmanager
def written_whole(path: StrPath) -> Iterator[Path]:
    """Yield a path to write to, which replaces `path` only if the block succeeds."""
    final = Path(path).resolve()
    if final.exists() and not final.is_file():
        raise OSError(f"cannot write {path}: it is a directory or a device, not a file")
    if not final.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: there is no directory {final.parent}")
    draft = final.with_name(f".{uuid.uuid4().hex}{final.suffix}")
    try:
        yield draft
        draft.replace(final)
    finally:
        draft.unlink(missing_ok=True)
