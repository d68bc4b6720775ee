"""Which cells are numbers, how a file writes them, and their values."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from operator import itemgetter
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pyfuthark.errors import collected_notices, notice
from pyfuthark.io.choices import advice
from pyfuthark.io.matrix import Floats, Mask, Positions, mask

MISSING = frozenset(
    ["", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "-nan", "null", "none", "missing"]
) | frozenset(["-", "--", ".", "?"])

DECIMAL_REMEDY = f"For the decimal mark, give {advice(decimal='.')} or {advice(decimal=',')}"

_MINUS = "\N{MINUS SIGN}"
_SPACERS = " '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}\u2019"
_OTHER_MARK = {".": ",", ",": "."}
_SPREADSHEET_ERROR = r"#[A-Z/0]+[!?]|#{3,}|Err:\d+"
_EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_MARKS_SWAPPED = np.frombuffer(bytes.maketrans(b".,", b",."), np.uint8)
_TO_SHAPE = str.maketrans("23456789", "11111111")
_SMALL_WHOLE = re.compile(r"[-+]?[1-9]\d{0,2}")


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
_WITH_DECIMAL = {mark: re.compile(NumberFormat(mark, grouped=True).pattern) for mark in ".,"}
_NUMBER = re.compile("|".join(pattern.pattern for pattern in _WITH_DECIMAL.values()))
_VALUE = re.compile(f"{_NUMBER.pattern}|{_SPREADSHEET_ERROR}")


def is_number(cell: str) -> bool:
    """Whether the cell is a number with either decimal mark."""
    return bool(_NUMBER.fullmatch(cell))


def is_value(cell: str) -> bool:
    """Whether the cell is a number, or a spreadsheet's failure to compute one."""
    return bool(_VALUE.fullmatch(cell))


def is_text(cell: str) -> bool:
    return not is_value(cell) and cell.lower() not in MISSING


def find_format(cells: Iterable[tuple[int, str]], separator: str | None) -> NumberFormat:
    """The format of a file's numbers, from some of its cells and their line numbers."""
    # Cells that differ only in their digits from 1 to 9 tell the same, and there are few shapes.
    shapes: dict[str, list[tuple[int, str]]] = defaultdict(list)
    for line, cell in cells:
        shapes[cell.translate(_TO_SHAPE)].append((line, cell))
    votes = {".": 0, ",": 0}
    surely_grouped = set()
    doubtful: list[tuple[int, str]] = []
    small_wholes = 0
    for shape, alike in shapes.items():
        if _EITHER_WAY.fullmatch(shape):
            doubtful += alike
        elif "." in shape or "," in shape:
            for mark, pattern in _WITH_DECIMAL.items():
                if pattern.fullmatch(shape):
                    votes[mark] += len(alike)
                    if _OTHER_MARK[mark] in shape:
                        surely_grouped.add(mark)
        elif _SMALL_WHOLE.fullmatch(shape):
            small_wholes += len(alike)
    if any(votes.values()):
        decimal = max(votes, key=votes.__getitem__)
        return NumberFormat(decimal, grouped=decimal in surely_grouped)
    if not doubtful:
        return NumberFormat()
    return _settle(sorted(doubtful, key=itemgetter(0)), small_wholes, separator)


def _settle(
    doubtful: list[tuple[int, str]], small_wholes: int, separator: str | None
) -> NumberFormat:
    """Decide for a file in which every mark has three digits after it, as in 1,234.

    A program that prints three decimals prints them for every number. Counts with their
    thousands marked stand among counts below 1000, which have no mark.
    """
    commas = [(line, cell) for line, cell in doubtful if "," in cell]
    line, cell = (commas or doubtful)[0]
    like_counts = len(doubtful) >= 10 and 10 * small_wholes >= max(30, len(doubtful))
    if not commas and not like_counts and not (separator == ";" and small_wholes):
        return NumberFormat()
    if len(commas) == len(doubtful):
        if (separator == "," and small_wholes) or (separator != ";" and like_counts):
            notice(f"read the comma in numbers such as {cell} (line {line}) as marking thousands")
            return NumberFormat(".", grouped=True)
        if not small_wholes and (separator == ";" or len(commas) >= 30):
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
    ends = np.frombuffer(offsets, np.int64)[: len(cells) + 1]
    text = np.frombuffer(data or b" ", np.uint8)
    is_run = columns[-1] - columns[0] == len(columns) - 1
    wanted = slice(columns[0], columns[-1] + 1) if is_run else columns
    # Nearly every cell that ends in a digit needs only a cast. NA and the like repeat.
    last = text.take(ends[1:] - 1, mode="clip")
    in_digit = ((last - np.uint8(ord("0")) < 10) & (ends[1:] > ends[:-1])).reshape(-1, width)
    usual, others = np.zeros((2, *in_digit.shape), bool)
    usual[:, wanted], others[:, wanted] = in_digit[:, wanted], True
    values: Floats = np.empty(usual.shape)
    with suppress(pa.ArrowInvalid):
        pointed = text if style.decimal == "." else _MARKS_SWAPPED.take(text[: ends[-1]])
        buffers = map(pa.py_buffer, (ends, pointed, np.packbits(usual, bitorder="little")))
        digits = pa.LargeStringArray.from_buffers(len(cells), *buffers)
        digits[:200].cast(pa.float64())  # a cast is slow to fail on many cells
        cast = digits.cast(pa.float64()).buffers()[1]
        values, others = np.frombuffer(cast, count=len(cells)).reshape(-1, width), others ^ usual
    if not len(odd := np.flatnonzero(others)):
        return values[:, wanted], None
    encoded = cells.take(odd).dictionary_encode()
    numbers, bad = convert(encoded.dictionary, style)
    values, faults = np.require(values, requirements="W"), np.zeros(values.shape, bool)
    which = encoded.indices.to_numpy()
    values.ravel()[odd], faults.ravel()[odd] = numbers[which], bad[which]
    return values[:, wanted], faults[:, wanted] if bad.any() else None


def are_missing(cells: pa.Array, also: frozenset[str] = frozenset()) -> Mask:
    return mask(pc.is_in(pc.utf8_lower(cells), pa.array(MISSING | also, cells.type)))


def are_values(cells: pa.Array) -> Mask:
    return mask(pc.match_substring_regex(cells, f"^({_VALUE.pattern})$"))


def rough_values(cells: pa.Array) -> Floats:
    """Values to judge a column by, before its decimal mark is settled. Text gives NaN."""
    with_point, failed = convert(cells, NumberFormat(".", grouped=True))
    with_comma, also_failed = convert(cells.filter(failed), NumberFormat(",", grouped=True))
    if (~also_failed).sum() > len(cells) / 10:
        return convert(cells, NumberFormat(",", grouped=True))[0]
    with_point[failed] = with_comma
    return with_point


def as_numbers(cells: Sequence[str], separator: str | None = None) -> Floats:
    """The values of one column, whichever marks it is written with. Text gives NaN."""
    with collected_notices(quiet=True):
        style = find_format(enumerate(cells, start=1), separator)
    return convert(pa.array(cells, pa.large_string()), style)[0]
