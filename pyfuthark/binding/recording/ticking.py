"""The signal that the sampler's timers send. It is ours only while a sampled call runs."""

import os
import threading
from typing import Any

import cffi

from pyfuthark.binding.recording.code_map import CodeMap
from pyfuthark.toolchain.cpu import is_linux_x86_64

NO_TIMER = (
    "Some threads were not sampled, so `sampled_ns` is too low: the system refused them a timer"
    " (see `ulimit -i`), or every real-time signal was blocked or in use."
)
NO_CHAINS = (
    "The compiler's chains of calls could not be matched with the code of {}, so some stacks hold"
    " only their innermost line. All else is measured as usual."
)

# In a virtual machine a signal can cost 30 us. Neither tick is round, so that samples do not keep
# step with the kernel's own.
FASTEST_TICK_NS = 251_801
SLOWEST_TICK_NS = 2_518_003
# Real code loses more than the trial does: this share measures as about 1.5%.
_COST_SHARE = 0.0075


def obstacle(name: str, code: CodeMap) -> str | None:
    """A note on why calls of this program cannot be sampled by line."""
    if not is_linux_x86_64():
        return "Time is sampled by line only on Linux on x86-64. All else is measured as usual."
    if not code.lines:
        return (
            f"{name} was built without line tables, so it was not sampled by line."
            " Take -g0 or -s out of PYFUTHARK_CFLAGS."
        )
    return None


class _SharedSignal:
    """One signal serves all the calls that run at a time, whatever their libraries."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users: set[object] = set()
        self._number: Any = cffi.FFI().new("int *")
        self._lib: Any = None
        self._cost_ns = 0

    def tick_ns(self, lib: Any) -> int:
        """The shortest time between samples that keeps their cost to its share."""
        if not self._cost_ns:
            user = object()
            try:
                self._cost_ns = lib.pf_sampler_cost_ns(self.borrow(lib, user))
            finally:
                self.give_back(user)
        affordable_ns = int(self._cost_ns / _COST_SHARE) | 1 if self._cost_ns else SLOWEST_TICK_NS
        return min(max(affordable_ns, FASTEST_TICK_NS), SLOWEST_TICK_NS)

    def borrow(self, lib: Any, user: object) -> int:
        """The signal's number, or 0 if none is free."""
        with self._lock:
            self._users.add(user)
            if not self._number[0]:
                self._lib = lib
                lib.pf_sampler_take_signal(self._number)
            return int(self._number[0])

    def give_back(self, user: object) -> None:
        """Safe to call twice, and after a `borrow` that Ctrl-C cut short."""
        with self._lock:
            self._users.discard(user)
            if self._number[0] and not self._users:
                self._lib.pf_sampler_return_signal(self._number)

    def after_fork(self) -> None:
        """The threads that had borrowed it are gone, and so are their timers."""
        self._lock = threading.Lock()
        self._users.clear()
        self.give_back(None)


shared_signal = _SharedSignal()
os.register_at_fork(after_in_child=shared_signal.after_fork)
