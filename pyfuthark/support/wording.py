"""Counts, times and the user's own names, as messages give them."""

import re
from collections.abc import Iterable

_LONGEST_QUOTE = 50
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def printable(text: object) -> str:
    """Text that cannot steer a terminal, though it holds the name of a user's file."""
    return _CONTROL.sub("\ufffd", str(text))


def quoted(name: object) -> str:
    """The name, shortened, with control characters made visible."""
    text = str(name)
    return repr(text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "...")


def listed(names: Iterable[object], most: int = 6, *, whole: bool = False) -> str:
    """The first few names, and how many more there are."""
    names = list(names)
    shown = ", ".join(repr(str(name)) if whole else quoted(name) for name in names[:most])
    return f"{shown} and {len(names) - most:,} more" if len(names) > most else shown


def duration(nanoseconds: float) -> str:
    """Three digits and a unit, such as "1.23 ms"."""
    for unit, length in (("s", 1e9), ("ms", 1e6), ("µs", 1e3)):
        if abs(nanoseconds) >= 0.9995 * length:
            value = nanoseconds / length
            decimals = 2 if abs(value) < 9.995 else 1 if abs(value) < 99.95 else 0
            return f"{value:,.{decimals}f} {unit}"
    return f"{nanoseconds:.0f} ns"
