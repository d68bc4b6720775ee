"""The arguments that choose a method, checked once for every way of running it."""

import math
import numbers
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

Ties = Literal["midrank", "mean"]
Missing = Literal["raise", "drop", "mean", "low"]
Filling = Literal["raise", "mean", "low"]


@dataclass(frozen=True)
class Settings:
    """How a model treats its samples. The names are those of `pca`'s arguments."""

    quantile: bool = True
    ties: Ties = "midrank"
    log2: bool = False
    top: int | None = None
    scale: bool = False
    missing: Missing = "raise"
    min_value: float | None = None
    min_samples: int | float | None = None

    def __post_init__(self) -> None:
        check_ties(self.ties)
        check_choice("missing", self.missing, *get_args(Missing))
        # NumPy's scalars become Python's own, which a saved model's JSON can hold.
        object.__setattr__(self, "top", optional_count("top", self.top))
        object.__setattr__(self, "min_value", _optional_number("min_value", self.min_value))
        object.__setattr__(self, "min_samples", _count_or_share("min_samples", self.min_samples))
        for name in ("quantile", "log2", "scale"):
            object.__setattr__(self, name, switch(name, getattr(self, name)))

    @property
    def filters(self) -> bool:
        return self.min_value is not None or self.min_samples is not None

    @property
    def filling(self) -> Filling:
        """What new samples need, to be treated as the fitted ones were."""
        return "raise" if self.missing == "drop" else self.missing

    def least_samples(self, n_samples: int) -> int:
        """In how many samples a feature must reach `min_value`: 0 if there is no filter."""
        if isinstance(self.min_samples, float):
            # 0.07 * 100 is a little over 7 in binary, and must not become 8.
            return math.ceil(self.min_samples * n_samples * (1 - 1e-14))
        return self.min_samples or int(self.filters)


def check_choice(name: str, value: object, *choices: str) -> None:
    if not isinstance(value, str) or value not in choices:
        *others, last = map(repr, choices)
        raise ValueError(f"{name} must be {', '.join(others)} or {last}, not {value!r}")


def check_ties(ties: object) -> None:
    check_choice("ties", ties, *get_args(Ties))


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


def _optional_number(name: str, value: object) -> float | None:
    if value is None:
        return None
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number or None, not {value!r}")
    if not math.isfinite(value):
        raise ValueError(f"{name} must be finite, not {value}")
    return float(value)


def _count_or_share(name: str, value: object) -> int | float | None:
    if isinstance(value, numbers.Integral):
        return optional_count(name, value)
    share = _optional_number(name, value)
    if share is not None and not 0 < share <= 1:
        raise ValueError(
            f"{name} must be a count, such as 3, or a fraction above 0 and up to 1.0, not {share}"
        )
    # float32(0.1) stands for 0.1, and not for the 0.10000000149 that widening it gives.
    return float(str(value)) if isinstance(value, np.floating) else share
