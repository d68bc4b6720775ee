"""The memory that the probe writes to. All of it has a fixed size."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyfuthark.binding.recording.code_map import CodeMap
from pyfuthark.binding.recording.rows import (
    ACTIVITY_BITS,
    ALLOCATED,
    CALL,
    CALLED_ORIGINS,
    COUNTER,
    DTYPES,
    GAP,
    GAPS_PER_SITE,
    LOSS,
    PARENT_BITS,
    SPARE_ORIGINS,
    STACK_BITS,
    TALLIES,
    TALLY,
    Rows,
)

_CACHE_LINE = 64


class Log:
    """Keeps the first `capacity` rows. Memory is only touched as it fills."""

    def __init__(self, dtype: np.dtype[np.void], capacity: int) -> None:
        # Aligned, so that two threads' events never share a cache line.
        memory = np.empty(capacity * dtype.itemsize + _CACHE_LINE, np.uint8)
        first = -memory.ctypes.data % _CACHE_LINE
        self._rows = memory[first : first + capacity * dtype.itemsize].view(dtype)
        self._rows[:1] = 0  # or the first call would wait while a huge page is cleared
        # A `struct pf_log`. One log serves many libraries, so it cannot be any one's cffi type.
        self.header = np.array([0, capacity, self._rows.ctypes.data], np.int64)

    def __len__(self) -> int:
        return int(self.header[:2].min())

    @property
    def room(self) -> int:
        return len(self._rows) - len(self)

    def ration(self, shares: int) -> None:
        """Until the next ration, fill no more than one of so many shares of the room."""
        self.header[:2] = len(self), len(self) + self.room // shares

    def rows(self) -> Rows:
        return self._rows[: len(self)].copy()

    def __getitem__(self, row: int) -> Any:
        return self._rows[row]

    def extend(self, rows: Rows) -> None:
        first, kept = len(self), rows[: self.room]
        self._rows[first : first + len(kept)] = kept
        self.header[0] = first + len(kept)


class GroupBuffers:
    """A `struct pf_group` and the sums that it points to."""

    def __init__(
        self, ffi: Any, number: int, threads: int, sites: int, code: CodeMap, logs: dict[str, Log]
    ) -> None:
        self._number = number
        self._code = code
        self._counters = _touched((threads, sites + 1), COUNTER)
        self._losses = _touched((sites,), LOSS)
        self._gaps = _touched((sites + 1, GAPS_PER_SITE), GAP)
        origins = len(code.origins) + CALLED_ORIGINS + SPARE_ORIGINS
        self._allocated = _touched((threads, origins), ALLOCATED)
        self._tallies = np.zeros(0, TALLY)
        self._ffi = ffi
        self.surplus = np.zeros(1, CALL)

        self.struct = ffi.new("struct pf_group *", {"id": number})
        self._point_to(**{name: log.header for name, log in logs.items()})
        self._point_to(counters=self._counters, losses=self._losses, gaps=self._gaps)
        self._point_to(allocated=self._allocated, surplus=self.surplus)

    def sample(self, tick_ns: int) -> None:
        """Have the calls sampled, and their page faults counted."""
        self._tallies = _touched((TALLIES + 1,), TALLY)
        lines = np.frombuffer(self._code.lines, np.int32).reshape(-1, 4)
        self._point_to(tallies=self._tallies, code=lines)
        self.struct.code_count = len(lines)
        self.struct.tick_ns = tick_ns

    @property
    def samples(self) -> int:
        return int(self._tallies["samples"].sum())

    def sums(self, place_number: Callable[[str], int]) -> dict[str, Rows]:
        """The rows that are not all zero, for each of the tables in `KEYS`."""
        return {
            "counters": self._used("counters", self._counters, ["thread", "site"]),
            "losses": self._used("losses", self._losses, ["site"]),
            "gaps": self._used("gaps", self._gaps, ["site"]),
            "ticks": self._ticks(place_number),
            "allocations": self._allocations(place_number),
        }

    def _point_to(self, **arrays: NDArray[Any]) -> None:
        for name, array in arrays.items():
            setattr(self.struct, name, self._ffi.cast("void *", array.ctypes.data))

    def _ticks(self, place_number: Callable[[str], int]) -> Rows:
        (sampled,) = np.nonzero(self._tallies["samples"])
        keys = self._tallies["key"][sampled]
        rows = np.zeros(len(sampled), DTYPES["ticks"])
        rows["stack"] = [place_number(self._stack(key)) for key in keys.tolist()]
        rows["activity"] = keys % (1 << ACTIVITY_BITS)
        # See `PF_SERIAL_AFTER`. The row of a full table has no key, and so no task or line.
        sites = len(self._losses)
        doing = keys >> (PARENT_BITS + STACK_BITS + ACTIVITY_BITS)
        doing = np.where(doing > 0, doing - 1, 2 * sites + 1)
        rows["site"] = np.minimum(doing, sites)
        rows["after"] = np.maximum(doing - sites - 1, -1)
        rows["group"] = self._number
        rows["samples"] = self._tallies["samples"][sampled]
        rows["sampled_ns"] = rows["samples"] * self.struct.tick_ns
        return rows

    def _allocations(self, place_number: Callable[[str], int]) -> Rows:
        threads, numbers = np.nonzero(self._allocated["allocations"])
        rows = np.zeros(len(numbers), DTYPES["allocations"])
        rows["group"], rows["highest_peak"] = self._number, self.struct.highest_peak
        rows["stack"] = [place_number(self._origin(number)) for number in numbers.tolist()]
        for name in ("allocations", "allocated_bytes"):
            rows[name] = self._allocated[name][threads, numbers]
        rows["peak_bytes"] = self._allocated["peak_bytes"][0, numbers]
        return rows

    def _origin(self, number: int) -> str:
        origin, callers = self._allocated[["origin", "callers"]][0, number].tolist()
        return self._below(callers, self._code.origins[origin if callers else number])

    def _stack(self, key: int) -> str:
        """Of a node, from the entry point."""
        above, own = divmod(key >> ACTIVITY_BITS, 1 << STACK_BITS)
        return self._below(above % (1 << PARENT_BITS), self._code.stacks[own])

    def _below(self, parent: int, stack: str) -> str:
        callers = self._stack(int(self._tallies["key"][parent - 1])) if parent else ""
        return "->".join(filter(None, [callers, stack]))

    def _used(self, table: str, dense: Rows, axes: list[str]) -> Rows:
        where = np.nonzero(dense != np.zeros((), dense.dtype))
        rows = np.zeros(len(where[0]), DTYPES[table])
        rows["group"] = self._number
        for axis, positions in zip(axes, where, strict=False):
            rows[axis] = positions
        rows[list(dense.dtype.names or ())] = dense[where]
        return rows


def _touched(shape: tuple[int, ...], dtype: np.dtype[np.void]) -> Rows:
    """Zeros whose pages are there already, so that the first call does not wait for them."""
    rows = np.empty(shape, dtype)
    rows.view(np.uint8).fill(0)
    return rows
