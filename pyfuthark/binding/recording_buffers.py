"""The memory that the probe writes to. All of it has a fixed size."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyfuthark.binding.recording_rows import (
    CALL,
    COUNTER,
    DTYPES,
    GAP,
    GAPS_PER_SITE,
    LOSS,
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
        # A `struct pf_log`. One log serves many libraries, so it cannot be any one's cffi type.
        self.header = np.array([0, capacity, self._rows.ctypes.data], np.int64)

    def __len__(self) -> int:
        return min(int(self.header[0]), len(self._rows))

    @property
    def room(self) -> int:
        return len(self._rows) - len(self)

    def rows(self) -> Rows:
        return self._rows[: len(self)].copy()

    def extend(self, rows: Rows) -> None:
        first, kept = len(self), rows[: self.room]
        self._rows[first : first + len(kept)] = kept
        self.header[0] = first + len(kept)


class SheetBuffers:
    """A `struct pf_sheet` and the sums that it points to."""

    def __init__(
        self, ffi: Any, number: int, threads: int, sites: int, logs: dict[str, Log]
    ) -> None:
        self._number = number
        self._counters = np.zeros((threads, sites + 1), COUNTER)
        self._losses = np.zeros(sites, LOSS)
        self._gaps = np.zeros((sites + 1, GAPS_PER_SITE), GAP)
        self.surplus = np.zeros(1, CALL)

        self.struct = ffi.new("struct pf_sheet *", {"id": number})
        targets: dict[str, NDArray[Any]] = {name: log.header for name, log in logs.items()}
        targets.update(
            counters=self._counters, losses=self._losses, gaps=self._gaps, surplus=self.surplus
        )
        for name, array in targets.items():
            setattr(self.struct, name, ffi.cast("void *", array.ctypes.data))

    def sums(self) -> dict[str, Rows]:
        """The rows that are not all zero, for each of the tables in `KEYS`."""
        return {
            "counters": self._used("counters", self._counters, ["thread", "site"]),
            "losses": self._used("losses", self._losses, ["site"]),
            "gaps": self._used("gaps", self._gaps, ["site"]),
        }

    def _used(self, table: str, dense: Rows, axes: list[str]) -> Rows:
        where = np.nonzero(dense != np.zeros((), dense.dtype))
        rows = np.zeros(len(where[0]), DTYPES[table])
        rows["sheet"] = self._number
        for axis, positions in zip(axes, where, strict=False):
            rows[axis] = positions
        rows[list(dense.dtype.names or ())] = dense[where]
        return rows
