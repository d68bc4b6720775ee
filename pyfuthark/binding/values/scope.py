"""What crosses the border in one call, and the promise that all of it is freed afterwards."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

from pyfuthark.binding.context import Context
from pyfuthark.binding.library import Library


class Codec(ABC):
    """Carries values of one Futhark type in and out."""

    free: Callable[[Any, Any], int] | None = None  # None for a scalar

    def __init__(self, library: Library, name: str, c_type: str) -> None:
        self.library = library
        self.name = name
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

    __slots__ = ("_slots", "context", "lent")

    def __init__(self, context: Context) -> None:
        self.context = context
        self.lent: list[tuple[NDArray[Any], Any]] = []  # with Futhark's count of references to it
        self._slots: list[tuple[Codec, Any]] = []

    def slot(self, codec: Codec) -> Any:
        slot = codec.library.ffi.new(codec.slot_type)
        if codec.free is not None:
            self._slots.append((codec, slot))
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
        self.run(function, slot, *arguments)
        return slot

    def run(self, function: Callable[..., int], *arguments: Any) -> None:
        if function(self.context.pointer, *arguments) != 0:
            raise self.context.failure()

    def disown(self, codec: Codec, slot: Any) -> Any:
        handle, slot[0] = slot[0], codec.library.ffi.NULL
        return handle

    def release(self, codec: Codec, slot: Any) -> None:
        if codec.free is not None and slot[0]:
            codec.free(self.context.pointer, self.disown(codec, slot))

    def mark(self) -> int:
        return len(self._slots)

    def release_before(self, mark: int) -> None:
        for codec, slot in self._slots[:mark]:
            self.release(codec, slot)

    def still_lending(self) -> bool:
        return any(references[0] > 1 for _, references in self.lent)

    def __enter__(self) -> "Scope":
        return self

    def __exit__(self, *_: object) -> None:
        self.release_before(len(self._slots))
        self.context.tidy()
