"""Work on blocks of a table, on as many threads as pyarrow is allowed."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import pyarrow as pa

Item = TypeVar("Item")
Result = TypeVar("Result")

# Few enough that their results fit in memory, and that Ctrl-C or an error ends the work soon.
_AT_ONCE = 64


def in_parallel(work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """`map`, which starts no thread if only one is allowed."""
    if min(pa.cpu_count(), len(items)) <= 1:
        yield from map(work, items)
        return
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        for first in range(0, len(items), _AT_ONCE):
            yield from pool.map(work, items[first : first + _AT_ONCE])
