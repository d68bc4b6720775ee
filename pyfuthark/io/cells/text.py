"""A file's text as UTF-8 bytes, however it is compressed or encoded."""

import bz2
import codecs
import gzip
import io
import lzma
import mmap
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pyfuthark.io import limits
from pyfuthark.io.failures import parsing

Bytes = NDArray[np.uint8]

_DECOMPRESSORS: dict[bytes, Callable[[io.BufferedReader], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
# What R, Python and Excel write. A table of numbers has too few letters to tell others apart.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_PIECE = 2**24
_OTHER_FORMATS = {
    b"PK\x03\x04": "a zip archive: unpack it or, if it is a workbook, end its name in .xlsx",
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel file: save it as plain .xlsx",
    b"\x89HDF": "an HDF5 file: of those, only AnnData's is read, and its name must end in .h5ad",
    b"\x93NUMPY": "a NumPy file, which must be uncompressed and end in .npy",
    b"X\n\0\0": "R's own format: export the matrix with write.csv",
    b"RDX3\n": "R's own format: export the matrix with write.csv",
    b"PAR1\x15": "a Parquet file, which must not be compressed again, and must end in .parquet",
}


def read_text(path: Path) -> Bytes:
    content = read_bytes(path)
    for magic, description in _OTHER_FORMATS.items():
        if content[: len(magic)] == magic:
            raise ValueError(f"it is {description}")
    data = np.frombuffer(content, np.uint8)
    if data.max(initial=0) >= 0x80 and not _is_utf8(data):
        return np.frombuffer(_decoded(bytes(content)).encode(), np.uint8)
    return data[3:] if content[:3] == codecs.BOM_UTF8 else data


def read_bytes(path: Path) -> mmap.mmap | bytearray:
    """The file's content, decompressed, unless that is past the size limit."""
    stored = path.stat().st_size  # 0 for a pipe
    limits.check_text_size(stored)
    with path.open("rb") as file:
        if stored and not file.peek().startswith(tuple(_DECOMPRESSORS)):
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        content, is_measured = bytearray(), False
        for piece, foreseen in _pieces(file, stored):
            if stored and not is_measured and foreseen > limits.MAX_TEXT_BYTES / 4:
                # It may be past the limit: find that out by unpacking it without keeping any.
                with path.open("rb") as again:
                    is_measured = all(_pieces(again, stored))
            content += piece
        return content


def _pieces(file: io.BufferedReader, stored: int) -> Iterator[tuple[bytes, float]]:
    """The content in pieces, each with the whole size that the rate so far points to."""
    start = file.peek()
    openers = [opener for magic, opener in _DECOMPRESSORS.items() if start.startswith(magic)]
    stream, size = openers[0](file) if openers else file, 0
    while True:
        with parsing("a whole compressed file"):
            piece = stream.read(_PIECE)
        if not piece:
            return
        size += len(piece)
        foreseen = size * stored / file.tell() if stored else size
        # Far past the limit at a steady rate: no need to unpack gigabytes to be sure.
        limits.check_text_size(max(size, foreseen / 2) if size > 4 * _PIECE else size)
        yield piece, foreseen


def _is_utf8(data: Bytes) -> bool:
    offsets = pa.py_buffer(np.array([0, len(data)], np.int64))
    try:
        pa.LargeStringArray.from_buffers(1, offsets, pa.py_buffer(data)).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def _decoded(data: bytes) -> str:
    import charset_normalizer

    # A table does not look like prose in any encoding, so that is not judged.
    match = charset_normalizer.from_bytes(
        data, cp_isolation=_ENCODINGS, steps=1, chunk_size=1
    ).best()
    if match is None:
        raise ValueError("it is not text in UTF-8, UTF-16 or Windows-1252")
    return str(match)
