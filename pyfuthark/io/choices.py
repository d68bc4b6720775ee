"""What the user said about a file, and how messages tell them what to say."""

import codecs
import shlex
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from pyfuthark.io.matrix import Floats

InSheet = Callable[[list[str]], Sequence[bool]]  # which of some ids the sample sheet names


def argument(name: str, value: str = "") -> str:
    """An argument whose value is for the user to find, for the command and for Python alike."""
    return f"{_flag(name)} {value}".strip() + f" ({name}= in Python)"


def advice(**arguments: Any) -> str:
    """Arguments that are ready to paste, into the command or into Python."""
    words = []
    for name, value in arguments.items():
        if name == "samples_in_rows":
            words.append("--samples-in-rows" if value else "--samples-in-columns")
        elif name == "long":
            words += ["--long", *value]
        else:
            for each in value if isinstance(value, list) else [value]:
                words += [_flag(name), "none" if each is False else str(each)]
    in_python = ", ".join(f"{name}={value!r}" for name, value in arguments.items())
    return f"{shlex.join(words)} ({in_python} in Python)"


def _flag(name: str) -> str:
    return "--na" if name == "na_values" else f"--{name.replace('_', '-')}"


@dataclass(frozen=True)
class Choices:
    """The keyword arguments of `read_matrix`, and the sample sheet if there is one."""

    samples_in_rows: bool | None = None
    decimal: str | None = None
    worksheet: str | None = None
    header: int | None = None
    id_column: str | int | None = None
    measure: str | None = None
    only: Any = None
    exclude: Any = None
    na_values: Any = None
    layer: str | None = None
    long: Any = None
    encoding: str | None = None
    in_sheet: InSheet | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"decimal must be '.' or ',', not {self.decimal!r}")
        header = self.header
        is_line = isinstance(header, Integral) and header is not True and header >= 1
        if not (header is None or header is False or is_line):
            raise ValueError(f"header must be a line's number, from 1, or False, not {header!r}")
        for name in ("only", "exclude", "na_values", "long"):
            if (given := getattr(self, name)) is not None:
                several = isinstance(given, Iterable) and not isinstance(given, str)
                object.__setattr__(self, name, tuple(map(str, given if several else [given])))
        if self.only == ():
            raise ValueError("only is empty, so it would leave no sample")
        if self.long is not None and len(set(self.long)) != 3:
            raise ValueError(f"long must name a sample, feature and value column, not {self.long}")
        if self.encoding is not None:
            try:
                object.__setattr__(self, "encoding", codecs.lookup(self.encoding).name)
            except LookupError:
                raise ValueError(f"there is no encoding {self.encoding!r}") from None

    def refuse(self, names: Iterable[str], kind: str) -> None:
        """Stop if one of these was given, since it would be ignored."""
        for name in names:
            if getattr(self, name) is not None:
                raise ValueError(f"{argument(name)} does not apply to {kind}")

    @property
    def missing_words(self) -> frozenset[str]:
        return frozenset(
            value.strip().lower() for value in self.na_values or () if _number(value) is None
        )

    def blank_missing_numbers(self, values: Floats) -> None:
        for number in set(map(_number, self.na_values or ())) - {None}:
            values[values == number] = np.nan


def _number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None
