"""Arrays of sums and of other opaque values, read one element at a time."""

import operator
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from pyfuthark.binding.context import Context
from pyfuthark.binding.library import Library
from pyfuthark.binding.opaque import Opaque, OpaqueCodec
from pyfuthark.binding.scope import Codec, Scope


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
