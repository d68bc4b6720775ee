"""What every reader returns, and the small tools that they share."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Positions = NDArray[np.intp]
Item = TypeVar("Item")
Result = TypeVar("Result")

# Few enough that their results fit in memory, and that Ctrl-C or an error ends the work soon.
_BLOCKS_AT_ONCE = 64


class Matrix(NamedTuple):
    """Samples by features, with the ids along each axis, or None where the file has none."""

    values: Floats
    samples: pa.Array = None
    features: pa.Array = None
    symbols: pa.Array = None  # one a feature
    left_out: Sequence[str] = ()  # the samples that `only` and `exclude` dropped

    def keeping(self, samples: Mask, features: Mask) -> "Matrix":
        values = self.values
        if not samples.all():
            values = values.compress(samples, axis=0)
        if not features.all():
            values = values.compress(features, axis=1)
        labels = zip(self[1:4], (samples, features, features), strict=True)
        kept = [None if ids is None else ids.filter(which) for ids, which in labels]
        return Matrix(values, kept[0], kept[1], kept[2], self.left_out)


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


def spread(count: int, most: int) -> Positions:
    """The positions of at most `most` of `count` items, evenly spaced from first to last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)


def in_parallel(work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """`map` on as many threads as pyarrow is allowed. If that is one, none is started."""
    if min(pa.cpu_count(), len(items)) <= 1:
        yield from map(work, items)
        return
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        for first in range(0, len(items), _BLOCKS_AT_ONCE):
            yield from pool.map(work, items[first : first + _BLOCKS_AT_ONCE])
