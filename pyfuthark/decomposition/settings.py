"""The arguments that choose a method, checked once for every way of running it."""

import numbers
from dataclasses import dataclass
from typing import Literal

import numpy as np

from pyfuthark.decomposition.kernel import Ties

Missing = Literal["raise", "drop"]


@dataclass(frozen=True)
class Settings:
    """How a model treats its samples. The names are those of `pca`'s arguments."""

    quantile: bool = True
    ties: Ties = "midrank"
    log2: bool = False
    top: int | None = None
    scale: bool = False
    missing: Missing = "raise"

    def __post_init__(self) -> None:
        check_ties(self.ties)
        check_choice("missing", self.missing, "raise", "drop")
        # NumPy's scalars become Python's own, which a saved model's JSON can hold.
        object.__setattr__(self, "top", optional_count("top", self.top))
        for name in ("quantile", "log2", "scale"):
            object.__setattr__(self, name, switch(name, getattr(self, name)))


def check_choice(name: str, value: object, *choices: str) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be {' or '.join(map(repr, choices))}, not {value!r}")


def check_ties(ties: object) -> None:
    check_choice("ties", ties, "midrank", "mean")


def switch(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def optional_count(name: str, value: object) -> int | None:
    if value is None:
        return None
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError(f"{name} must be a whole number or None, not {value!r}")
    if int(value) < 1:
        raise ValueError(f"{name} must be at least 1, not {value}")
    return int(value)
