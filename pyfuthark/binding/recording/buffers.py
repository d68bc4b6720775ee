"""The memory that the probe writes to. All of it has a fixed size."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyfuthark.binding.recording.rows import (
    ACTIVITY_BITS,
    CALL,
    COUNTER,
    DTYPES,
    FILE_BITS,
    GAP,
    GAPS_PER_SITE,
    LINE_BITS,
    LOSS,
    TALLIES,
    TALLY,
    Rows,
)

# Between samples. In a virtual machine a timer's signal can cost 30 us or more, which this keeps
# under 2%. It is not round, so that samples do not keep step with the kernel's own tick.
TICK_NS = 2_518_003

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

    def __getitem__(self, row: int) -> Any:
        return self._rows[row]

    def extend(self, rows: Rows) -> None:
        first, kept = len(self), rows[: self.room]
        self._rows[first : first + len(kept)] = kept
        self.header[0] = first + len(kept)


class GroupBuffers:
    """A `struct pf_group` and the sums that it points to."""

    def __init__(
        self, ffi: Any, number: int, threads: int, sites: int, logs: dict[str, Log]
    ) -> None:
        self._number = number
        self._counters = np.zeros((threads, sites + 1), COUNTER)
        self._losses = np.zeros(sites, LOSS)
        self._gaps = np.zeros((sites + 1, GAPS_PER_SITE), GAP)
        self._tallies = np.zeros(0, TALLY)
        self._ffi = ffi
        self.surplus = np.zeros(1, CALL)

        self.struct = ffi.new("struct pf_group *", {"id": number})
        targets: dict[str, NDArray[Any]] = {name: log.header for name, log in logs.items()}
        targets.update(
            counters=self._counters, losses=self._losses, gaps=self._gaps, surplus=self.surplus
        )
        for name, array in targets.items():
            setattr(self.struct, name, ffi.cast("void *", array.ctypes.data))

    def sample(self, line_table: bytes) -> None:
        """Have the calls sampled, and their page faults counted."""
        self._tallies = np.zeros(TALLIES + 1, TALLY)
        self._code = np.frombuffer(line_table, np.int32).reshape(-1, 4)
        self.struct.tallies = self._ffi.cast("void *", self._tallies.ctypes.data)
        self.struct.code = self._ffi.cast("void *", self._code.ctypes.data)
        self.struct.code_count = len(self._code)
        self.struct.tick_ns = TICK_NS

    def sums(self) -> dict[str, Rows]:
        """The rows that are not all zero, for each of the tables in `KEYS`."""
        return {
            "counters": self._used("counters", self._counters, ["thread", "site"]),
            "losses": self._used("losses", self._losses, ["site"]),
            "gaps": self._used("gaps", self._gaps, ["site"]),
            "ticks": self._ticks(),
        }

    def _ticks(self) -> Rows:
        tallies = self._tallies[self._tallies["samples"] > 0]
        rows = np.zeros(len(tallies), DTYPES["ticks"])
        key = tallies["key"]
        for name, bits in {"activity": ACTIVITY_BITS, "line": LINE_BITS, "file": FILE_BITS}.items():
            key, rows[name] = np.divmod(key, 1 << bits)
        # See `PF_SERIAL_AFTER`. The row of a full table has no key, and so no task or line.
        sites = len(self._losses)
        doing = np.where(key > 0, key - 1, 2 * sites + 1)
        rows["site"] = np.minimum(doing, sites)
        rows["after"] = np.maximum(doing - sites - 1, -1)
        rows["group"] = self._number
        rows["samples"] = tallies["samples"]
        rows["sampled_ns"] = tallies["samples"] * self.struct.tick_ns
        return rows

    def _used(self, table: str, dense: Rows, axes: list[str]) -> Rows:
        where = np.nonzero(dense != np.zeros((), dense.dtype))
        rows = np.zeros(len(where[0]), DTYPES[table])
        rows["group"] = self._number
        for axis, positions in zip(axes, where, strict=False):
            rows[axis] = positions
        rows[list(dense.dtype.names or ())] = dense[where]
        return rows
