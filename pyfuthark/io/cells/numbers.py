"""Which cells are numbers, how a file writes them, and their values."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pyfuthark.errors import collected_notices, notice
from pyfuthark.io.choices import advice
from pyfuthark.io.matrix import Floats, Mask, Positions, mask, texts

MISSING = frozenset(
    ["", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "-nan", "null", "none", "missing"]
) | frozenset(["-", "--", ".", "?"])

DECIMAL_REMEDY = f"For the decimal mark, give {advice(decimal='.')} or {advice(decimal=',')}"

_MINUS = "\N{MINUS SIGN}"
_SPACERS = " '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}\u2019"
_OTHER_MARK = {".": ",", ",": "."}
_SPREADSHEET_ERROR = r"#[A-Z/0]+[!?]|#{3,}|Err:\d+"
_EITHER_WAY = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"
_MARKS_SWAPPED = np.frombuffer(bytes.maketrans(b".,", b",."), np.uint8)


class NumberFormat(NamedTuple):
    decimal: str = "."
    grouped: bool = False  # whether the other mark stands between thousands
    missing: frozenset[str] = frozenset()  # the user's further words for it, in lower case

    @property
    def grouping(self) -> str:
        return _SPACERS + (_OTHER_MARK[self.decimal] if self.grouped else "")

    @property
    def pattern(self) -> str:
        whole = f"([0-9]+|[1-9][0-9]{{0,2}}([{self.grouping}][0-9]{{3}})+)"
        digits = f"({whole}([{self.decimal}][0-9]*)?|[{self.decimal}][0-9]+)"
        return f"[-+{_MINUS}]?({digits}([eE][-+]?[0-9]+)?|(?i:inf|infinity))"


PLAIN = NumberFormat()
_NUMBER = re.compile("|".join(NumberFormat(mark, grouped=True).pattern for mark in ".,"))
_VALUE = re.compile(f"{_NUMBER.pattern}|{_SPREADSHEET_ERROR}")


def is_number(cell: str) -> bool:
    """Whether the cell is a number with either decimal mark."""
    return bool(_NUMBER.fullmatch(cell))


def is_value(cell: str) -> bool:
    """Whether the cell is a number, or a spreadsheet's failure to compute one."""
    return bool(_VALUE.fullmatch(cell))


def is_text(cell: str) -> bool:
    return not is_value(cell) and cell.lower() not in MISSING


def find_format(cells: pa.Array, separator: str | None, lines: Any = None) -> NumberFormat:
    """The format of a file's numbers, from some of its cells and the lines that they are on."""

    def matching(pattern: str) -> Mask:
        return mask(pc.match_substring_regex(cells, f"^({pattern})$"))

    doubtful, has = matching(_EITHER_WAY), {mark: matching(f".*[{mark}].*") for mark in ".,"}
    is_sure = (has["."] | has[","]) & ~doubtful
    votes = {mark: is_sure & matching(NumberFormat(mark, True).pattern) for mark in ".,"}
    decimal = max(votes, key=lambda mark: votes[mark].sum())
    if votes[decimal].any() or not doubtful.any():
        return NumberFormat(decimal, bool((votes[decimal] & has[_OTHER_MARK[decimal]]).any()))
    # Every mark has three digits after it. A program that prints three decimals prints them always,
    # while counts with their thousands marked stand among counts below 1000, which have no mark.
    count, commas, small = doubtful.sum(), doubtful & has[","], matching(r"[-+]?[1-9]\d?\d?").sum()
    like_counts = count >= 10 and 10 * small >= max(30, count)
    if not commas.any() and not like_counts and not (separator == ";" and small):
        return PLAIN
    at = int((commas if commas.any() else doubtful).argmax())
    cell, line = cells[at].as_py(), at + 1 if lines is None else lines[at]
    if commas.sum() == count:
        if (separator == "," and small) or (separator != ";" and like_counts):
            notice(f"read the comma in numbers such as {cell} (line {line}) as marking thousands")
            return NumberFormat(".", grouped=True)
        if not small and (separator == ";" or count >= 30):
            notice(f"read the comma in numbers such as {cell} (line {line}) as a decimal mark")
            return NumberFormat(",")
    raise ValueError(
        f"line {line}: {cell} could be {cell.replace(',', '.')} or {re.sub('[.,]', '', cell)}, "
        f"and the other numbers do not settle it. {DECIMAL_REMEDY}"
    )


def convert(cells: pa.Array, style: NumberFormat) -> tuple[Floats, Mask]:
    """Each cell's value, correctly rounded, and whether it was neither a number nor missing."""
    cells = pc.utf8_trim_whitespace(cells)
    missing = are_missing(cells, style.missing)
    valid = mask(pc.match_substring_regex(cells, f"^{style.pattern}$")) & ~missing
    digits = cells.filter(valid)
    if pc.match_substring_regex(digits, f"[{style.grouping}]").true_count:
        digits = pc.replace_substring_regex(digits, f"[{style.grouping}]", "")
    digits = pc.replace_substring(pc.replace_substring(digits, ",", "."), _MINUS, "-")
    values = np.full(len(cells), np.nan)
    values[valid] = digits.cast(pa.float64())
    return values, ~(valid | missing)


def convert_columns(
    cells: pa.Array, width: int, columns: Positions, style: NumberFormat
) -> tuple[Floats, Mask | None]:
    """`convert`, but fast, for some columns of rows of `width` cells. None if there is no fault."""
    _, offsets, data = cells.buffers()
    ends, text = np.frombuffer(offsets, np.int64, len(cells) + 1), np.frombuffer(data or b" ", "u1")
    is_run = columns[-1] - columns[0] == len(columns) - 1
    wanted = slice(columns[0], columns[-1] + 1) if is_run else columns
    usual, odd = np.zeros((len(cells) // width, width), bool), np.zeros(0, np.intp)
    usual[:, wanted] = True
    # Nearly every cell that ends in a digit needs only a cast. NA and the like are short.
    if (lengths := np.diff(ends)).min() <= 3 or style.missing:
        in_digit = (text.take(ends[1:] - 1, mode="clip") - np.uint8(ord("0")) < 10) & (lengths > 0)
        usual.ravel()[odd := np.flatnonzero(usual.ravel() > in_digit)] = False
    pointed = text if style.decimal == "." else _MARKS_SWAPPED.take(text[: ends[-1]])
    buffers = map(pa.py_buffer, (ends, pointed, np.packbits(usual, bitorder="little")))
    digits = pa.LargeStringArray.from_buffers(len(cells), *buffers)
    try:
        digits[:200].cast(pa.float64())  # a cast is slow to fail on many cells
        values = np.frombuffer(digits.cast(pa.float64()).buffers()[1], count=len(cells))
    except pa.ArrowInvalid:  # marks between thousands, or a fault to name
        values, odd = np.empty(len(cells)), np.append(odd, np.flatnonzero(usual))
    if not len(odd):
        return values.reshape(-1, width)[:, wanted], None
    encoded = cells.take(odd).dictionary_encode()
    numbers, bad = convert(encoded.dictionary, style)
    values, faults = np.require(values, requirements="W"), np.zeros(len(cells), bool)
    values[odd], faults[odd] = numbers[which := encoded.indices.to_numpy()], bad[which]
    found = faults.reshape(-1, width)[:, wanted] if bad.any() else None
    return values.reshape(-1, width)[:, wanted], found


def are_missing(cells: pa.Array, also: frozenset[str] = frozenset()) -> Mask:
    return mask(pc.is_in(pc.utf8_lower(cells), pa.array(MISSING | also, cells.type)))


def are_values(cells: pa.Array) -> Mask:
    return mask(pc.match_substring_regex(cells, f"^({_VALUE.pattern})$"))


def as_numbers(cells: Sequence[str], separator: str | None = None) -> Floats:
    """The values of one column, whichever marks it is written with. Text gives NaN."""
    with collected_notices(quiet=True):
        return convert(texts(cells), find_format(texts(cells), separator))[0]
