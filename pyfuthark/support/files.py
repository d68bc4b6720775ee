"""Output that is written whole or not at all, even if Ctrl-C or SIGTERM comes."""

import os
import shutil
import stat
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from pyfuthark.support.signals import uninterrupted, unwinding_on_termination

StrPath = str | os.PathLike[str]


@contextmanager
def written_whole(path: StrPath) -> Iterator[Path]:
    """Yield a path to write to, which replaces `path` only if the block succeeds."""
    with _drafts_of([path]) as (draft,):
        yield draft


@contextmanager
def written_together(directory: Path, names: Sequence[str]) -> Iterator[dict[str, Path]]:
    """Yield a path to write to for each name. They take their places once all are written."""
    created = [path for path in (directory, *directory.parents) if not path.exists()]
    with unwinding_on_termination():
        try:
            directory.mkdir(parents=True, exist_ok=True)
            with _drafts_of([directory / name for name in names]) as drafts:
                yield dict(zip(names, drafts, strict=True))
        except BaseException:
            for path in created:
                with suppress(OSError):
                    path.rmdir()
            raise


@contextmanager
def _drafts_of(paths: Sequence[StrPath]) -> Iterator[list[Path]]:
    finals = [_writable(path) for path in paths]
    drafts = [final.with_name(f".{uuid.uuid4().hex}{final.suffix}") for final in finals]
    with unwinding_on_termination():
        try:
            for draft, final in zip(drafts, finals, strict=True):
                if final.exists():
                    draft.touch(0o600)  # what it replaces may be private
            yield drafts
            with uninterrupted():
                for draft, final in zip(drafts, finals, strict=True):
                    if final.exists():
                        _copy_permissions(final, draft)
                    draft.replace(final)
        finally:
            with uninterrupted():
                for draft in drafts:
                    draft.unlink(missing_ok=True)


def _copy_permissions(old: Path, new: Path) -> None:
    """The owner, the group, the mode and any access list."""
    had = old.stat()
    with suppress(OSError):  # a file system may have none of them
        shutil.copystat(old, new)
        os.utime(new)
    with suppress(OSError):
        os.chown(new, -1, had.st_gid)
        os.chown(new, had.st_uid, -1)
    if new.stat().st_gid != had.st_gid:  # what that group may do is not for ours
        new.chmod(had.st_mode & ~stat.S_IRWXG)


def _writable(path: StrPath) -> Path:
    final = Path(path).resolve()
    if final.exists() and not final.is_file():
        raise OSError(f"cannot write {path}: it is a directory or a device, not a file")
    if not final.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: there is no directory {final.parent}")
    return final
