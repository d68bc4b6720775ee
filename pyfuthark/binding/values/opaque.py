"""Values that stay in Futhark's memory, to be passed back in, and arrays of them."""

import operator
import weakref
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

import futhark_data
import numpy as np

from pyfuthark.binding.context import Context
from pyfuthark.binding.library import Library
from pyfuthark.binding.values.scope import Codec, Scope


class Opaque:
    """An immutable Futhark value. It outlives `close()`, and no entry point can consume it."""

    def __init__(self, codec: "OpaqueCodec", context: Context, handle: Any) -> None:
        self._codec = codec
        self._context = context
        self._handle = handle
        # The finaliser holds the context, so that even in one cycle the context dies last.
        weakref.finalize(self, context.discard, codec.free, handle).atexit = False

    def __repr__(self) -> str:
        return f"<Futhark value of type {self._codec.name}>"

    def __copy__(self) -> "Opaque":
        return self

    def __deepcopy__(self, memo: object) -> "Opaque":
        return self

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"{self!r} lives in Futhark's memory and cannot be pickled")


class OpaqueCodec(Codec):
    free: Any

    def __init__(self, library: Library, name: str, described: dict[str, Any]) -> None:
        super().__init__(library, name, described["ctype"])
        self.free, self._store, self._restore = (
            getattr(library.lib, described["ops"][op]) for op in ("free", "store", "restore")
        )

    def to_c(self, value: Any, scope: Scope, consumed: bool) -> Any:
        if not isinstance(value, Opaque):
            return self.construct(value, scope, consumed)
        origin = value._codec
        if origin.library is not self.library:
            raise TypeError("this value comes from another program, or another build of this one")
        if origin.structure != self.structure:
            raise TypeError(f"expected {self.name}, got {origin.name}")
        if origin is self and value._context is scope.context and not consumed:
            return value._handle
        return self._restored(origin._stored(value._context, value._handle), scope)[0]

    def from_c(self, slot: Any, scope: Scope) -> Any:
        if scope.still_lending():  # it may point into an argument, which the caller may change
            stored = self._stored(scope.context, slot[0])
            scope.release(self, slot)
            slot = self._restored(stored, scope)
        return self.wrap(scope.context, scope.disown(self, slot))

    def construct(self, value: Any, scope: Scope, consumed: bool) -> Any:
        """The C argument for a plain Python value."""
        raise TypeError(
            f"expected {self.name} as an entry point returned it, got {type(value).__name__}: "
            f"Futhark {self.library.build.futhark_version} offers no way to build one"
        )

    def wrap(self, context: Context, handle: Any) -> Any:
        return Opaque(self, context, handle)

    def _stored(self, context: Context, handle: Any) -> Any:
        # Needs no lock of ours, since it only reads. Taking another context's could deadlock.
        ffi = self.library.ffi
        size = ffi.new("size_t *")
        self._store(context.pointer, handle, ffi.NULL, size)
        stored = ffi.from_buffer(np.empty(max(size[0], 1), np.uint8))
        self._store(context.pointer, handle, ffi.new("void **", stored), size)
        return stored

    def _restored(self, stored: Any, scope: Scope) -> Any:
        return scope.hold(self, self._restore(scope.context.pointer, stored))


class UnitCodec(OpaqueCodec):
    """`()` on compilers that give it no constructor. They store it as one boolean."""

    def construct(self, value: Any, scope: Scope, consumed: bool) -> Any:
        if not isinstance(value, tuple) or value:
            raise TypeError(f"expected (), got {type(value).__name__}")
        stored = futhark_data.dumpb(np.False_)
        return self._restored(self.library.ffi.from_buffer(stored), scope)[0]

    def from_c(self, slot: Any, scope: Scope) -> tuple[()]:
        scope.release(self, slot)
        return ()


class OpaqueArray(Opaque):
    """Index it with one integer for each dimension."""

    _codec: "OpaqueArrayCodec"

    @property
    def shape(self) -> tuple[int, ...]:
        dimensions = self._codec.shape(self._context.pointer, self._handle)
        return tuple(dimensions[0 : self._codec.rank])

    def __len__(self) -> int:
        return self.shape[0]

    def __iter__(self) -> Iterator[Any]:
        """Every element, in row-major order."""
        return (self[index] for index in np.ndindex(self.shape))

    def __getitem__(self, index: int | tuple[int, ...]) -> Any:
        given = [operator.index(i) for i in (index if isinstance(index, tuple) else (index,))]
        shape = self.shape
        bounds = list(zip(given, shape, strict=False))
        if len(given) != len(shape) or not all(-size <= i < size for i, size in bounds):
            raise IndexError(f"index {given} is not in an array of shape {shape}")
        element = self._codec.element
        with self._context.lock, Scope(self._context) as scope:
            position = [i % size for i, size in bounds]
            slot = scope.make(element, self._codec.index, self._handle, *position)
            return element.from_c(slot, scope)


class OpaqueArrayCodec(OpaqueCodec):
    def __init__(
        self, library: Library, name: str, described: dict[str, Any], codec: Callable[[str], Codec]
    ) -> None:
        super().__init__(library, name, described)
        array = described["opaque_array"]
        self.rank: int = array["rank"]
        self.element = codec(array["elemtype"])
        self.shape = getattr(library.lib, array["shape"])
        self.index = getattr(library.lib, array["index"])
        self._new = getattr(library.lib, array["new"]) if "new" in array else None
        self.structure = (self.rank, self.element.structure)

    def construct(self, value: Any, scope: Scope, consumed: bool) -> Any:
        if self._new is None:
            return super().construct(value, scope, consumed)
        elements, shape = [value], []
        for _ in range(self.rank):
            if not all(isinstance(row, list) for row in elements):
                raise TypeError(f"expected lists nested {self.rank} deep for {self.name}")
            if len({len(row) for row in elements}) > 1:
                raise ValueError("the rows are not all of one length")
            shape.append(len(elements[0]) if elements else 0)
            elements = [item for row in elements for item in row]
        # The new array copies its elements, so they are not what gets consumed.
        handles = [self.element.to_c(item, scope, consumed=False) for item in elements]
        return scope.make(self, self._new, handles, *shape)[0]

    def wrap(self, context: Context, handle: Any) -> OpaqueArray:
        return OpaqueArray(self, context, handle)
