"""What a compressed file may unpack to, checked before memory is spent on it."""

import zipfile
from pathlib import Path

from pyfuthark.support.files import StrPath

MIB = 2**20
ALWAYS_ALLOWED = 256 * MIB
MAX_RATIO = 500  # real data, even sparse counts, seldom shrinks by a fifth of this


def check_unpacked(size: int, stored: int) -> None:
    """Refuse `stored` bytes that unpack to `size`, if that is both large and out of proportion."""
    if size > max(ALWAYS_ALLOWED, MAX_RATIO * stored):
        raise ValueError(
            f"it unpacks to more than {ALWAYS_ALLOWED // MIB} MiB and to more than {MAX_RATIO} "
            "times its size, which is the limit"
        )


def check_archive(path: StrPath, most: int | None = None) -> None:
    """The same for a zip archive, which must also unpack to no more than `most` bytes."""
    with zipfile.ZipFile(path) as archive:  # which never gives more than a member declares
        size = sum(member.file_size for member in archive.infolist())
    check_unpacked(size, Path(path).stat().st_size)
    if most is not None and size > most:
        raise ValueError(f"it unpacks to more than {most // MIB:,} MiB, which is the limit")
