"""What was set aside or doubted among a table's rows or columns, and the notices that say so."""

from dataclasses import dataclass, field

import numpy as np

from pyfuthark.io.choices import argument
from pyfuthark.io.layout import evidence
from pyfuthark.io.layout.evidence import Reasons
from pyfuthark.io.matrix import Floats, Mask
from pyfuthark.support.wording import counted, listed

TEXT, EMPTY, _BY_USER = "of text", "with no values", "as asked"

_TO_KEEP = ". To keep one, give " + argument("only", "'*' --only NAME")
_TO_LEAVE_OUT = f". To leave one out, give {argument('exclude', 'NAME')}"
_REMEDIES = {
    TEXT: f". To take the ids from one, give {argument('id_column', 'NAME')}",
    _BY_USER: "",
}


@dataclass
class Verdicts:
    """What was set aside on one axis, and what was kept in doubt, by position."""

    aside: Reasons = field(default_factory=dict)
    doubts: Reasons = field(default_factory=dict)

    def kept(self, count: int) -> Mask:
        kept = np.ones(count, dtype=bool)
        kept[list(self.aside)] = False
        return kept

    def add(self, aside: Reasons, doubts: Reasons) -> None:
        """Take in what `evidence` found. An earlier reason stands."""
        self.aside, self.doubts = aside | self.aside, doubts | self.doubts

    def overrule(self, chosen: Mask) -> None:
        dropped = np.flatnonzero(self.kept(len(chosen)) & ~chosen).tolist()
        self.aside = {at: why for at, why in self.aside.items() if not chosen[at]}
        self.aside |= dict.fromkeys(dropped, _BY_USER)

    def doubt_the_unlike(self, values: Floats, kept: Mask) -> Mask:
        """Also returns which are plainly like the others."""
        like, unlike = evidence.resemblance(values, kept)
        for at in np.flatnonzero(unlike & kept).tolist():
            self.doubts[at] = "whose values are plainly unlike the other samples'"
        return like

    def notes(self, noun: str, label: dict[int, str], remedies: bool = True) -> list[str]:
        doubts = {at: why for at, why in self.doubts.items() if at not in self.aside}
        notes = []
        for verb, reasons, usual, most in (
            ("set aside", self.aside, _TO_KEEP, 6),
            ("kept", doubts, _TO_LEAVE_OUT, 30),  # the user must name each one to be rid of it
        ):
            for reason in dict.fromkeys(reasons.values()):
                names = [label[at] for at in sorted(reasons) if reasons[at] == reason]
                remedy = _REMEDIES.get(reason, usual) if remedies else ""
                notes.append(
                    f"{verb} {counted(len(names), noun)} {reason}: {listed(names, most)}{remedy}"
                )
        return notes
