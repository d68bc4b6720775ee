"""Where a text file's rows are, and what separates their cells."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from pyfuthark.io.cells.numbers import is_number
from pyfuthark.io.cells.row import parse_record
from pyfuthark.io.cells.rows import Rows, spread
from pyfuthark.io.cells.splitting import LINE_FEED, QUOTE, RETURN
from pyfuthark.io.cells.text import Bytes, read_text
from pyfuthark.io.limits import check_line_count
from pyfuthark.io.matrix import Mask, Positions
from pyfuthark.io.threads import in_parallel

_SEPARATORS = "\t;,| "
_QUOTED = re.compile('"[^"]*"')
_ENOUGH_OF_A_LINE = 1000
_BYTES_IN_A_SCAN = 2**20


def read_rows(path: Path, separator: str | None = None) -> Rows:
    lines, odd_quotes = _lines(read_text(path))
    rows = replace(lines, separator=separator or _find_separator(lines))
    rows = _without_blanks(_joined(rows, odd_quotes) if odd_quotes.any() else rows)
    if not len(rows):
        raise ValueError("it is empty")
    return rows


def _lines(data: Bytes) -> tuple[Rows, Mask]:
    """Every line, and whether it has an odd number of quotes. LF, CRLF and CR all end one."""

    def scan(start: int) -> tuple[Positions, Positions, int]:
        piece = data[start : start + _BYTES_IN_A_SCAN]
        raw = piece.tobytes()  # to look for a byte that is seldom there, at memchr's speed
        ends = np.flatnonzero(piece == LINE_FEED)
        if RETURN in raw:
            returns = np.flatnonzero(piece == RETURN)
            alone = data.take(start + returns + 1, mode="clip") != LINE_FEED
            ends = np.sort(np.concatenate([ends, returns[alone]]))
        quotes = np.flatnonzero(piece == QUOTE) if QUOTE in raw else ends[:0]
        return start + ends, np.searchsorted(quotes, ends), len(quotes)

    ends, quotes_before, count, quotes = [], [], 0, 0
    for found, before, more in in_parallel(scan, range(0, len(data), _BYTES_IN_A_SCAN)):
        check_line_count(count := count + len(found))
        ends.append(found)
        quotes_before.append(quotes + before)
        quotes += more
    stops = np.concatenate([*ends, [len(data)]])
    starts = np.concatenate([[0], stops[:-1] + 1])
    filled = np.flatnonzero(stops > starts)
    stops[filled] -= data[stops[filled] - 1] == RETURN
    lines = Rows(
        data, np.stack([starts, stops], axis=1), np.arange(count + 1) + 1, "\t", quotes > 0
    )
    return lines, np.diff(np.concatenate([[0], *quotes_before, [quotes]])) % 2 == 1


def _find_separator(lines: Rows) -> str:
    lines = lines.part(lines.spans[:, 0] < lines.spans[:, 1])
    lines = lines.without(lines.starting_with(b"#", b"!")) or lines
    starts = (lines.raw(index)[:_ENOUGH_OF_A_LINE] for index in spread(len(lines), 45).tolist())
    sample = [_QUOTED.sub("q", start.decode(errors="ignore")) for start in starts if start.strip()]
    uses = {mark: sum(mark in line for line in sample) for mark in _SEPARATORS}
    common = [mark for mark in _SEPARATORS if 3 * uses[mark] >= len(sample)]
    if not common or "\t" in common:
        return "\t"

    def merit(mark: str) -> tuple[bool, bool, int]:
        cells = [cell.strip() for line in sample for cell in line.split(mark)[1:] if cell.strip()]
        gives_numbers = 2 * sum(map(is_number, cells)) > len(cells)
        return gives_numbers, mark != " ", uses[mark]

    return max(common, key=merit)


def _joined(lines: Rows, odd_quotes: Mask) -> Rows:
    """The lines, with those that a quoted cell runs over made one."""
    spans, kept, separator = lines.spans.copy(), np.ones(len(lines), bool), str(lines.separator)
    for first in np.flatnonzero(odd_quotes).tolist():
        following = (lines.raw(index).decode() + "\n" for index in range(first, len(lines)))
        if kept[first] and (record := parse_record(following, separator)):
            cells, taken = record
            counts = (lines.raw(first + n).count(separator.encode()) for n in range(taken))
            # If each line is a whole row, the quotes are part of the text, as in 5" end.
            if len(cells) <= 2 or min(counts) < len(cells) - 1:
                spans[first, 1] = spans[first + taken - 1, 1]
                kept[first + 1 : first + taken] = False
    return replace(lines, spans=spans).part(kept)


def _without_blanks(rows: Rows) -> Rows:
    rows = rows.part(rows.spans[:, 0] < rows.spans[:, 1])
    first, separator = rows.data[rows.spans[:, 0]], str(rows.separator)
    suspects = np.flatnonzero((first <= QUOTE) | (first >= 0x80) | (first == ord(separator)))
    blank = rf'^([\s\p{{Z}}{separator}]|"\s*")*$'
    return rows.without(suspects[rows.part(suspects).matching(blank)])
