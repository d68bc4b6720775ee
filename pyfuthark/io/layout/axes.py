"""A table's rows, or its columns: which are read, which are in doubt, and the user's last word."""

import fnmatch
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pyfuthark.errors import notice
from pyfuthark.io.choices import Choices, advice, argument
from pyfuthark.io.matrix import Floats, Mask, Positions, mask, texts
from pyfuthark.support.wording import counted, listed, quoted

Reasons = dict[int, str]  # by position

IDS, TEXT, EMPTY, _BY_USER = "of ids", "of text", "with no values", "as asked"

_TO_KEEP = ". To keep one, give " + argument("only", "'*' --only NAME")
_TO_LEAVE_OUT = f". To leave one out, give {argument('exclude', 'NAME')}"
_REMEDIES = {TEXT: f". For the ids of one, give {argument('id_column', 'NAME')}", _BY_USER: ""}


@dataclass
class Axis:
    noun: str
    names: pa.Array  # as they are read
    written: pa.Array = None  # as the user may also know them
    is_numbered: bool = False  # whether the file has no names for them
    aside: Reasons = field(default_factory=dict)
    doubts: Reasons = field(default_factory=dict)  # refused, unless the user or the sheet decides
    remarks: Reasons = field(default_factory=dict)  # kept, with a notice
    lines: Positions | None = None  # of rows
    converted: Any = ...  # which of them the matrix has values for

    @property
    def kept(self) -> Mask:
        kept = np.ones(len(self.names), dtype=bool)
        kept[list(self.aside)] = False
        return kept

    @property
    def ids(self) -> pa.Array:
        return self.names.filter(self.kept)

    @property
    def left_out(self) -> list[str]:
        return self.named([at for at, why in self.aside.items() if why == _BY_USER])

    def named(self, positions: Any) -> list[str]:
        return list(self.names.take(np.array(positions, np.intp)).to_pylist())

    def set_aside(self, which: Mask, why: str) -> None:
        """An earlier reason stands."""
        self.aside = dict.fromkeys(np.flatnonzero(which).tolist(), why) | self.aside

    def place(self, at: int) -> str:
        return f"column {at + 1}" if self.lines is None else f"line {self.lines[at]}"

    def handles(self, positions: Sequence[int]) -> list[str]:
        """What to call them in an argument. One with no name of its own goes by its place."""
        names = self.named(positions)
        copies = self.names.filter(pc.is_in(self.names, texts(names))).value_counts().to_pylist()
        own = {each["values"] for each in copies if each["counts"] == 1} - {""}
        return [n if n in own else self.place(at) for at, n in zip(positions, names, strict=True)]

    def hits(self, pattern: str, is_glob: bool = True) -> Mask:
        spellings = [self.names] if self.written is None else [self.names, self.written]
        # A name such as "MW [kDa]" means itself, though it would pass for a pattern.
        hits: Mask = np.any([mask(pc.equal(names, pattern)) for names in spellings], axis=0)
        if not hits.any() and pattern.startswith(("column ", "line ")):
            return np.array([self.place(at) == pattern for at in range(len(hits))])
        for names in spellings if is_glob and not hits.any() else ():
            hits |= mask(pc.is_in(names, texts(fnmatch.filter(names.to_pylist(), pattern))))
        return hits

    def pick(self, choices: Choices, are_samples: bool = True) -> Choices:
        """Apply `only` and `exclude`. Returns the choices with the patterns that matched none."""
        kept = self.kept
        chosen, vouched, nameable = np.zeros_like(kept), np.zeros_like(kept), ~kept | are_samples
        nameable[[*self.doubts, *self.remarks]] = True
        # Genes are so many that a stray pattern would match some.
        only = {each: self.hits(each, are_samples) & nameable for each in choices.only or ()}
        is_glob = are_samples or self.noun == "column"
        exclude = {each: self.hits(each, is_glob) for each in choices.exclude or ()}
        for pattern, hits in only.items():
            # A broad pattern must not bring back what was set aside, but a pointed one does.
            chosen |= hits & kept if pattern == "*" or (hits & kept).any() else hits
            vouched |= hits & (pattern != "*")
        chosen = chosen if are_samples and chosen.any() else chosen | kept
        for hits in exclude.values():
            chosen &= ~hits
        if kept.any() and not chosen.any():
            noun = "sample" if are_samples else "feature"
            raise ValueError(f"{argument('exclude')} leaves no {noun}")
        self.aside = {at: why for at, why in self.aside.items() if why == IDS or not chosen[at]}
        self.set_aside(~chosen, _BY_USER)
        self.doubts = {at: why for at, why in self.doubts.items() if chosen[at] and not vouched[at]}
        rest = [[each for each in found if not found[each].any()] for found in (only, exclude)]
        return replace(choices, only=rest[0] or None, exclude=rest[1] or None)

    def tell(self) -> None:
        """Name what was set aside, and what was kept though it is odd."""
        remarks = {at: why for at, why in self.remarks.items() if at not in self.aside}
        for verb, reasons, usual, most in (
            ("set aside", self.aside, _TO_KEEP, 6),
            ("kept", remarks, _TO_LEAVE_OUT, 30),  # the user must name each one to be rid of it
        ):
            for why in dict.fromkeys(reasons.values()):
                found = sorted(at for at in reasons if reasons[at] == why)
                pairs = zip(found, self.named(found), strict=True)
                # The ids, a margin and a trailing separator are not worth a word.
                is_margin = why == EMPTY and self.noun == "column"
                labels = [name or self.place(at) for at, name in pairs if name or not is_margin]
                if labels and why != IDS:
                    count, remedy = counted(len(labels), self.noun), _REMEDIES.get(why, usual)
                    notice(f"{verb} {count} {why}: {listed(labels, most)}{remedy}")


class Matrix(NamedTuple):
    values: Floats  # samples x features, some of which may be set aside
    samples: Axis
    features: Axis
    symbols: pa.Array = None  # one a feature

    def kept_values(self) -> Floats:
        values = self.values
        for dimension, axis in enumerate((self.samples, self.features)):
            if not (kept := axis.kept[axis.converted]).all():
                values = values.compress(kept, dimension)
        return values


def settle(samples: Axis, features: Axis, choices: Choices) -> None:
    """The user decides first, and then the sample sheet. What is still in doubt is refused."""
    offered, rest = samples.ids, features.pick(samples.pick(choices), are_samples=False)
    for name in ("only", "exclude"):
        for pattern in getattr(rest, name) or ():
            hint = f". The samples are {listed(offered, 12)}" if len(offered) > 1 else ""
            raise ValueError(f"{quoted(pattern)}, given as {argument(name)}, matches nothing{hint}")
    if samples.doubts and choices.in_sheet:
        kept = np.flatnonzero(samples.kept).tolist()
        in_sheet = dict(zip(kept, choices.in_sheet(samples.named(kept)), strict=True))
        if any(in_sheet.values()):
            why = "in doubt, and not in the sample sheet"
            samples.aside |= {at: why for at in samples.doubts if not in_sheet[at]}
            samples.doubts = {}
    causes, doubted = [], []
    for axis, role in ((samples, "samples"), (features, "features")):
        for why in dict.fromkeys(axis.doubts.values()):
            handles = axis.handles(sorted(at for at in axis.doubts if axis.doubts[at] == why))
            causes.append(f"{listed(handles, 12)} may not belong with the {role}: {why}")
            doubted += handles
    if doubted:
        raise ValueError(
            f"{'; '.join(causes)}. If that is not data, give {advice(exclude=doubted)}. If it is, "
            f"give {advice(only=[*(choices.only or '*'), *doubted])}"
        )
    samples.tell()
    features.tell()
