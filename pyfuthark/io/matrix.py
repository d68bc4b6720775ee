"""What every reader returns."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Positions = NDArray[np.intp]


class Matrix(NamedTuple):
    """Samples by features, with the ids along each axis, or None where the file has none."""

    values: Floats
    samples: pa.Array = None
    features: pa.Array = None
    symbols: pa.Array = None  # one a feature

    def keeping(self, samples: Mask, features: Mask) -> "Matrix":
        values = self.values
        if not samples.all():
            values = values.compress(samples, axis=0)
        if not features.all():
            values = values.compress(features, axis=1)
        labels = zip(self[1:], (samples, features, features), strict=True)
        return Matrix(values, *(None if ids is None else ids.filter(kept) for ids, kept in labels))


class Symbols(dict[str, str]):
    """Each feature's symbol, by id. pandas would deep-copy a plain dict at every operation."""

    def __deepcopy__(self, _memo: object) -> "Symbols":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)  # a pickled table opens without pyfuthark


def numbered(noun: str, count: int) -> list[str]:
    """Ids for an axis that has none."""
    return [f"{noun}_{number}" for number in range(1, count + 1)]


def texts(items: Any) -> pa.Array:
    return pa.array(items, pa.large_string())


def mask(answers: pa.Array) -> Mask:
    return np.asarray(answers.fill_null(False))
