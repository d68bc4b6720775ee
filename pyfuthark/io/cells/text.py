"""A text file as a grid, however it is compressed, encoded and separated."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from xopen import xopen

from pyfuthark.errors import notice
from pyfuthark.io.cells.grid import Grid, parse_record
from pyfuthark.io.cells.numbers import is_number
from pyfuthark.io.choices import advice, argument
from pyfuthark.io.failures import MAX_COLUMNS, MAX_TEXT_BYTES, check_text, parsing
from pyfuthark.io.matrix import Positions, in_parallel, spread, texts
from pyfuthark.support.limits import check_unpacked

Bytes = NDArray[np.uint8]

_PIECE = 2**20
_SEPARATORS = "\t;,| "
# What R, Python and Excel write. A table of numbers has too few letters to tell others apart.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_OTHER_FORMATS = {
    b"PK\x03\x04": "a zip archive: unpack it or, if it is a workbook, end its name in .xlsx",
    b"\xd0\xcf\x11\xe0": "an old Excel file, whose name must end in .xls",
    b"\x89HDF": "an HDF5 file: of those, only AnnData's is read, and its name must end in .h5ad",
    b"\x93NUMPY": "a NumPy file, which must be uncompressed and end in .npy",
    b"X\n\0\0": "R's own format: export the matrix with write.csv",
    b"RDX3\n": "R's own format: export the matrix with write.csv",
    b"PAR1\x15": "a Parquet file, which must not be compressed again, and must end in .parquet",
}


def read_text(path: Path, encoding: str | None = None, separator: str | None = None) -> Grid:
    data = read_bytes(path)
    for magic, description in _OTHER_FORMATS.items():
        if data[: len(magic)].tobytes() == magic:
            raise ValueError(f"it is {description}")
    if data[1:2].tolist() == [0] and not encoding:
        raise ValueError(f"it is not text, unless you give {advice(encoding='utf-16-le')}")
    ends, is_ascii, has_quotes = _survey(data)
    if encoding or not is_ascii:
        ends, _, has_quotes = _survey(data := _decoded(data.tobytes(), encoding))
    source = pa.LargeStringArray.from_buffers(len(ends) - 1, *map(pa.py_buffer, (ends, data)))
    check_text(line_length=(lengths := np.diff(ends)).max())
    grid = Grid(source, 1 + np.flatnonzero(lengths))
    separator = separator or _find_separator(grid)
    for long in np.flatnonzero(lengths >= MAX_COLUMNS):
        check_text(columns=1 + source[long].as_py().count(separator))
    grid = replace(grid, separator=separator, has_quotes=has_quotes)
    grid = _with_cells_joined(grid, separator) if has_quotes else grid
    initials = data[ends[grid.lines - 1]]
    maybe = np.flatnonzero((initials <= ord('"')) | (initials > 127) | (initials == ord(separator)))
    grid = grid.without(maybe[grid.part(maybe).matching(rf'^([\s\p{{Z}}{separator}]|"\s*")*$')])
    if not len(grid):
        raise ValueError("it is empty")
    return grid


def read_bytes(path: Path) -> Bytes:
    """The file's content, decompressed. It is copied, so it cannot change while we parse it."""
    stored = path.stat().st_size  # 0 for a pipe
    check_text(size=stored)
    data, size = np.empty(stored, np.uint8), 0
    for piece in _pieces(path):
        if 0 < stored < size <= MAX_TEXT_BYTES / 8 < size + len(piece):
            all(_pieces(path))  # if it is past the limit, find that out before it is all held
        if (end := size + len(piece)) > len(data):
            data.resize(min(end + end // 8, end + 16 * _PIECE), refcheck=False)
        data[size:end], size = np.frombuffer(piece, np.uint8), end
    return data[:size]


def _pieces(path: Path) -> Iterator[bytes]:
    size = unbroken = 0
    with path.open("rb") as stored, parsing("a whole compressed file", unless=ValueError):
        stored.raw.name = ""  # type: ignore[attr-defined]  # or xopen would trust its ending
        file = xopen(stored, "rb", threads=0)
        while piece := file.read(_PIECE):
            size += len(piece)
            unbroken = 0 if b"\n" in piece or b"\r" in piece else unbroken + len(piece)
            check_text(size=size, line_length=unbroken)
            check_unpacked(size, stored.tell() if stored.seekable() else size)
            yield piece


def _survey(data: Bytes) -> tuple[Positions, bool, bool]:
    """Where the lines start and end, whether the text is ASCII, and whether it has quotes."""

    def survey(start: int) -> tuple[Positions, bool, bool]:
        piece = data[start : start + _PIECE]
        raw, ends = piece.tobytes(), np.flatnonzero(piece == ord("\n"))
        if b"\r" in raw:  # which ends a line by itself, unless a line feed follows
            returns = np.flatnonzero(piece == ord("\r"))
            ends = np.union1d(ends, returns[data.take(start + returns + 1, mode="clip") != 10])
        return start + ends + 1, raw.isascii(), b'"' in raw

    found, count = [(np.zeros(1, np.intp), True, False)], 0
    for each in in_parallel(survey, range(0, len(data), _PIECE)):
        check_text(lines=(count := count + len(each[0])))
        found.append(each)
    ends, is_ascii, has_quotes = zip(*found, strict=True)
    return np.concatenate([*ends, [len(data)]]), all(is_ascii), any(has_quotes)


def _decoded(content: bytes, encoding: str | None) -> Bytes:
    import charset_normalizer

    # A table does not look like prose in any encoding, so that is not judged.
    tried = [encoding] if encoding else _ENCODINGS
    match = charset_normalizer.from_bytes(content, cp_isolation=tried, steps=1, chunk_size=1).best()
    if match is None:
        raise ValueError(
            f"it is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}. If it is in "
            f"another encoding, name that with {argument('encoding')}"
        )
    if encoding is None and not match.encoding.startswith("utf"):
        notice(
            "read the file as Windows-1252, since it is not Unicode. If its ids look garbled, "
            f"name its encoding with {argument('encoding')}"
        )
    return np.frombuffer(str(match).encode(), np.uint8)


def _find_separator(grid: Grid) -> str:
    """Tabs if they are common, and otherwise the mark that cuts out the most numbers."""
    starts = [line.as_py()[:1000] for line in grid.part(spread(len(grid), 60)).written()]
    starts = [start for start in starts if start[0] not in "#!"] or starts
    sample = [re.sub('"[^"]*"', "q", start) for start in starts if start.strip()]
    uses = {mark: sum(mark in line for line in sample) for mark in _SEPARATORS}
    common = [mark for mark in _SEPARATORS if 3 * uses[mark] >= len(sample)]
    if not common or "\t" in common:
        return "\t"

    def merit(mark: str) -> tuple[bool, bool, int]:
        cells = [cell.strip() for line in sample for cell in line.split(mark)[1:] if cell.strip()]
        return 2 * sum(map(is_number, cells)) > len(cells), mark != " ", uses[mark]

    return max(common, key=merit)


def _with_cells_joined(grid: Grid, separator: str) -> Grid:
    """The lines, with those that a quoted cell runs over made one."""

    def count_quotes(block: slice) -> Positions:
        lines = grid.part(block).written()
        bare = pc.replace_substring(lines, '"', "")
        return np.asarray(pc.subtract(pc.binary_length(lines), pc.binary_length(bare)))

    source, joined = grid.source, {}
    is_start, is_rest = np.zeros((2, len(source)), bool)
    quotes = np.concatenate(list(in_parallel(count_quotes, grid.blocks())))
    for first in (grid.lines[quotes % 2 == 1] - 1).tolist():
        following = (source[at].as_py() for at in range(first, len(source)))
        if not is_rest[first] and (record := parse_record(following, separator)):
            cells, taken = record
            lines = source[first : first + taken].to_pylist()
            # If each line is a whole row, the quotes are part of the text, as in 5" end.
            if len(cells) <= 2 or min(line.count(separator) for line in lines) < len(cells) - 1:
                joined[first] = "".join(lines)
                is_start[first] = is_rest[first + 1 : first + taken] = True
    if joined:
        source = pc.replace_with_mask(source, is_start, texts(joined.values()))
    return replace(grid, source=source).part(~is_rest[grid.lines - 1])
