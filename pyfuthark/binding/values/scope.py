"""What crosses the border in one call, and the promise that all of it is freed afterwards."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from _cffi_backend import FFI, newp  # `ffi.new` wraps `newp` in Python, which doubles its cost
from numpy.typing import NDArray

from pyfuthark.binding.context import Context
from pyfuthark.binding.library import Library

NULL = FFI.NULL


class Codec(ABC):
    """Carries values of one Futhark type in and out."""

    def __init__(self, library: Library, name: str, c_type: str) -> None:
        self.library = library
        self.name = name
        self.free: Any = None  # the C function; None for a scalar
        self.holds_arrays = False  # whether its Python value can have a NumPy array in it
        self.slot_type = library.ffi.typeof(f"{c_type} *")
        # Equal for types that are stored alike. The manifest can spell one type in two ways.
        self.structure: object = name

    @abstractmethod
    def to_c(self, value: Any, scope: "Scope", consumed: bool) -> Any:
        """The C argument for `value`. If `consumed`, Futhark may overwrite it."""

    @abstractmethod
    def from_c(self, slot: Any, scope: "Scope") -> Any:
        """The Python value for what is in `slot`, which this empties."""


class Scope:
    """Used under the context's lock.

    A handle is written straight into a slot that the scope knows, so Ctrl-C cannot leak it.
    When the scope closes, no Futhark value points into Python's memory any more.
    """

    __slots__ = ("borrowed", "claims", "context", "giving", "lent", "overwritten", "slots")

    def __init__(self, context: Context) -> None:
        self.context = context
        self.slots: list[tuple[Any, Any]] = []  # each with the C function that frees its handle
        self.lent: list[tuple[NDArray[Any], Any]] = []  # with Futhark's count of references to it
        self.borrowed: list[object] = []  # no call overwrites or frees these while they are here
        self.claims: list[tuple[Any, Any]] = []  # what was given up, and its `_state` until then
        self.overwritten: list[Any] = []  # those of the states that the call has to itself
        # While an argument from `pf.consume` is converted: the ids of the arrays that it alone has.
        self.giving: set[int] | None = None

    def slot(self, codec: Codec) -> Any:
        slot = newp(codec.slot_type)
        if codec.free is not None:
            self.slots.append((codec.free, slot))
        return slot

    def hold(self, codec: Codec, handle: Any) -> Any:
        """A slot for the handle that a C function returned, which is NULL if it failed."""
        if not handle:
            raise self.context.failure()
        slot = self.slot(codec)
        slot[0] = handle
        return slot

    def make(self, codec: Codec, function: Callable[..., int], *arguments: Any) -> Any:
        """A slot filled by a C function that takes it as its first argument."""
        slot = self.slot(codec)
        if function(self.context.pointer, slot, *arguments) != 0:
            raise self.context.failure()
        return slot

    def run(self, function: Callable[..., int], *arguments: Any) -> None:
        if function(self.context.pointer, *arguments) != 0:
            raise self.context.failure()

    def release(self, codec: Codec, slot: Any) -> None:
        if handle := slot[0]:
            slot[0] = NULL
            codec.free(self.context.pointer, handle)

    def release_all(self, slots: list[tuple[Any, Any]]) -> None:
        for free, slot in slots:
            if handle := slot[0]:
                slot[0] = NULL
                free(self.context.pointer, handle)

    def still_lending(self) -> bool:
        return any(references[0] > 1 for _, references in self.lent)

    def give_back(self) -> None:
        """Undo the claims, for a call that never began."""
        for claimed, state in self.claims:
            claimed._state = state
        self.claims, self.overwritten = [], []

    def __enter__(self) -> "Scope":
        return self

    def __exit__(self, *_: object) -> None:
        self.release_all(self.slots)
        self.context.tidy()
