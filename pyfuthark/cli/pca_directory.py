"""An output directory that gets all of its files or none, and never at an input's expense."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from pyfuthark.cli.outputs import refuse_overwriting
from pyfuthark.files import written_whole


def check_directory(directory: Path, names: Sequence[str], inputs: Iterable[Path | None]) -> None:
    """Refuse now what would go wrong after the work is done."""
    nearest = next(path for path in (directory, *directory.parents) if path.exists())
    if not nearest.is_dir():
        raise NotADirectoryError(f"cannot write to {directory}: {nearest} is not a directory")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise PermissionError(f"cannot write to {directory}: {nearest} is not writable")
    refuse_overwriting((directory / name for name in names), filter(None, inputs))


@contextmanager
def written_together(directory: Path, names: Sequence[str]) -> Iterator[dict[str, Path]]:
    """Yield a path to write to for each name. They take their places once all are written."""
    created = [path for path in (directory, *directory.parents) if not path.exists()]
    try:
        directory.mkdir(parents=True, exist_ok=True)
        with ExitStack() as drafts:
            yield {name: drafts.enter_context(written_whole(directory / name)) for name in names}
    except BaseException:
        for path in created:
            with suppress(OSError):
                path.rmdir()
        raise
