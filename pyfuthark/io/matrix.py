"""The types and small tools that the readers share."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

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
