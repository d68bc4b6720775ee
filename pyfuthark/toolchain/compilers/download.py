"""One file out of an archive on a server that may be slow, silent or absent."""

import io
import lzma
import tarfile
import threading
import urllib.request
from http.client import HTTPException

from pyfuthark.errors import ToolchainError

PATIENCE_S = 4.0
_LEAST_PROGRESS = 100_000  # bytes in that time
_LARGEST = 500_000_000  # ten times a release, unpacked


def download_member(url: str, member: str) -> bytes:
    """The content of `member` of the .tar.xz at `url`."""
    try:
        with tarfile.open(fileobj=io.BytesIO(_download(url)), mode="r:xz") as archive:
            found = archive.getmember(member)
            content = archive.extractfile(found)
            if content is None or found.size > _LARGEST:
                raise KeyError(member)
            return content.read()
    except (EOFError, KeyError, lzma.LZMAError, tarfile.TarError) as error:
        raise ToolchainError(f"the download is no archive that holds {member}") from error


def _download(url: str) -> bytes:
    """On a thread that can be left behind: no timeout covers a name server, or a trickle."""
    body = bytearray()
    failures: list[str] = []

    def receive() -> None:
        try:
            with urllib.request.urlopen(url, timeout=PATIENCE_S) as response:
                while not failures and (piece := response.read1(1 << 16)):
                    body.extend(piece)
                    if len(body) > _LARGEST:
                        failures.append("it is too large to be a release")
        except (HTTPException, OSError, ValueError) as error:
            failures.append(str(error))

    receiver = threading.Thread(target=receive, daemon=True)
    receiver.start()
    while receiver.is_alive() and not failures:
        before = len(body)
        receiver.join(PATIENCE_S)
        if receiver.is_alive() and len(body) - before < _LEAST_PROGRESS:
            failures.append(f"little or nothing came in {PATIENCE_S:g} s")
    if failures:
        raise ToolchainError(f"the download failed: {failures[0]}")
    return bytes(body)
