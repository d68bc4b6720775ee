"""What the user said about a file, which overrules whatever we would work out."""

import fnmatch
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pyfuthark.io.matrix import Floats, Mask, mask, texts
from pyfuthark.support.wording import listed, quoted

TABLE_ARGUMENTS = ("header", "id_column", "measure")


def argument(name: str, value: str = "") -> str:
    """How to give an argument, for users of the command and of Python alike."""
    flag = "--na" if name == "na_values" else f"--{name.replace('_', '-')}"
    return f"{flag} {value}".strip() + f" ({name}= in Python)"


@dataclass(frozen=True)
class Choices:
    """The keyword arguments of `read_matrix`."""

    samples_in_rows: bool = False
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

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"decimal must be '.' or ',', not {self.decimal!r}")
        header = self.header
        is_line = isinstance(header, Integral) and header is not True and header >= 1
        if not (header is None or header is False or is_line):
            raise ValueError(f"header must be a line's number, from 1, or False, not {header!r}")
        for name in ("only", "exclude", "na_values"):
            if (given := getattr(self, name)) is not None:
                several = isinstance(given, Iterable) and not isinstance(given, str)
                object.__setattr__(self, name, tuple(map(str, given if several else [given])))
        if self.only == ():
            raise ValueError("only is empty, so it would leave no sample")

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

    def blank_missing_numbers(self, values: Floats, *also: float) -> None:
        for number in {*map(_number, self.na_values or ()), *also} - {None}:
            values[values == number] = np.nan


def _number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None


@dataclass
class Picks:
    """`only` and `exclude` at work. A pattern is tried on the samples, and then on the features."""

    choices: Choices
    matched: set[str] = field(default_factory=set)
    among: list[str] = field(default_factory=list)

    def samples(self, kept: Mask, *names: pa.Array) -> Mask:
        """Which samples to read, given those that we would, and their names in each spelling."""
        if self.choices.only is None and self.choices.exclude is None:
            return kept
        self.among = names[0].filter(kept).to_pylist()
        chosen = np.zeros_like(kept)
        for pattern in self.choices.only or ():
            hits = self._hits(pattern, names, is_glob=True)
            # A broad pattern must not bring back what was set aside, but a pointed one does.
            chosen |= hits & kept if (hits & kept).any() else hits
        chosen = chosen if chosen.any() else kept.copy()
        for pattern in self.choices.exclude or ():
            chosen &= ~self._hits(pattern, names, is_glob=True)
        if kept.any() and not chosen.any():
            raise ValueError(f"{argument('exclude')} leaves no sample")
        return chosen

    def features(self, kept: Mask, names: pa.Array, in_header: bool = False) -> Mask:
        """Which features to read. Genes are so many that a stray pattern would match some."""
        chosen = kept.copy()
        for name in set(self.choices.only or ()) - self.matched:
            chosen[~kept] |= self._hits(name, [names.filter(~kept)], is_glob=False)
        for pattern in set(self.choices.exclude or ()) - self.matched:
            chosen &= ~self._hits(pattern, [names], is_glob=in_header)
        if kept.any() and not chosen.any():
            raise ValueError(f"{argument('exclude')} leaves no feature")
        return chosen

    def check_all_matched(self) -> None:
        for name in ("only", "exclude"):
            for pattern in getattr(self.choices, name) or ():
                if pattern not in self.matched:
                    raise ValueError(
                        f"{quoted(pattern)}, given as {argument(name)}, matches nothing. The "
                        f"samples are {listed(self.among, most=12)}"
                    )

    def _hits(self, pattern: str, spellings: Sequence[pa.Array], is_glob: bool) -> Mask:
        # A name such as "MW [kDa]" means itself, though it would pass for a pattern.
        hits: Mask = np.any([mask(pc.equal(names, pattern)) for names in spellings], axis=0)
        for names in spellings if is_glob and not hits.any() else ():
            hits |= mask(pc.is_in(names, texts(fnmatch.filter(names.to_pylist(), pattern))))
        if hits.any():
            self.matched.add(pattern)
        return hits
