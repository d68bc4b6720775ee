"""A file's lines of text, whether or not it is compressed."""

import bz2
import gzip
import io
import lzma
from collections.abc import Callable
from pathlib import Path
from typing import Any

import charset_normalizer

from pyfuthark.matrices.failures import parsing
from pyfuthark.matrices.limits import check_line_count, check_text_size

_DECOMPRESSORS: dict[bytes, Callable[[io.BufferedReader], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
# What R, Python and Excel write. A table of numbers has too few letters to tell others apart.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_PIECE = 2**26
_OTHER_FORMATS = {
    b"PK\x03\x04": "a zip archive: unpack it or, if it is a workbook, end its name in .xlsx",
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel file: save it as plain .xlsx",
    b"\x89HDF": "an HDF5 file: of those, only AnnData's is read, and its name must end in .h5ad",
    b"\x93NUMPY": "a NumPy file, which must be uncompressed and end in .npy",
    b"X\n\0\0": "R's own format: export the matrix with write.csv",
    b"RDX3\n": "R's own format: export the matrix with write.csv",
    b"PAR1\x15": "a Parquet file: load it with pandas and pass the table to pyfuthark.pca",
}


def read_lines(path: Path) -> list[str]:
    text = _decode(_unless_other_format(read_bytes(path)))
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    check_line_count(text.count("\n"))
    return text.split("\n")


def read_bytes(path: Path) -> bytes:
    """The file's content, decompressed, unless that is past the size limit."""
    stored = path.stat().st_size
    check_text_size(stored)
    with path.open("rb") as file:
        start = file.peek()
        openers = [opener for magic, opener in _DECOMPRESSORS.items() if start.startswith(magic)]
        stream = openers[0](file) if openers else file
        pieces: list[bytes] = []
        while piece := _read_piece(stream):
            pieces.append(piece)
            size = sum(map(len, pieces))
            check_text_size(size)
            if stored and len(pieces) > 1:
                # Far past the limit at this rate: no need to unpack gigabytes to be sure.
                check_text_size(size * stored / file.tell() / 2)
    return b"".join(pieces)


def _read_piece(stream: io.BufferedIOBase) -> bytes:
    with parsing("a whole compressed file"):
        return stream.read(_PIECE)


def _unless_other_format(data: bytes) -> bytes:
    for magic, description in _OTHER_FORMATS.items():
        if data.startswith(magic):
            raise ValueError(f"it is {description}")
    return data


def _decode(data: bytes) -> str:
    # Judging how much the text looks like prose would turn a UTF-8 gene name into Windows-1252.
    match = charset_normalizer.from_bytes(
        data, cp_isolation=_ENCODINGS, steps=1, chunk_size=1
    ).best()
    if match is None:
        raise ValueError("it is not text in UTF-8, UTF-16 or Windows-1252")
    return str(match)
