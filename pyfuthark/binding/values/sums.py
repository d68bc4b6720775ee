"""Sum types, read through `.name` and `.payload`, and arrays of them, read by index."""

import operator
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, cast

import numpy as np

from pyfuthark.binding.library import Library
from pyfuthark.binding.values.opaque import Held, Opaque, OpaqueCodec, held_by
from pyfuthark.binding.values.records import with_prefix
from pyfuthark.binding.values.scope import Codec, Scope


class Variant(Opaque):
    """A value of a sum type."""

    __slots__ = ()

    @property
    def name(self) -> str:
        """The constructor, without its `#`."""
        return _constructor_of(held_by(self)).name

    @property
    def payload(self) -> tuple[Any, ...]:
        held = held_by(self)
        constructor = _constructor_of(held)
        with held.context.lock, Scope(held.context) as scope:
            slots = [(part, scope.slot(part)) for part in constructor.payload]
            scope.run(constructor.destruct, *(slot for _, slot in slots), held.handle)
            return tuple(part.from_c(slot, scope) for part, slot in slots)

    def __repr__(self) -> str:
        if self._state is None:
            return super().__repr__()
        return " ".join([f"#{self.name}", *map(repr, self.payload)])


def _constructor_of(held: Held) -> "_Constructor":
    codec = cast(SumCodec, held.codec)
    return codec.constructors[codec.variant(held.context.pointer, held.handle)]


class _Constructor(NamedTuple):
    name: str
    payload: list[Codec]
    construct: Callable[..., int]
    destruct: Callable[..., int]


class SumCodec(OpaqueCodec):
    """Builds one from `("name", payload...)`."""

    def __init__(
        self, library: Library, name: str, described: dict[str, Any], codec: Callable[[str], Codec]
    ) -> None:
        super().__init__(library, name, described, codec)
        self.value_type = Variant
        self.variant: Callable[..., int] = getattr(library.lib, described["sum"]["variant"])
        self.constructors = [
            _Constructor(
                variant["name"],
                [codec(part) for part in variant["payload"]],
                getattr(library.lib, variant["construct"]),
                getattr(library.lib, variant["destruct"]),
            )
            for variant in described["sum"]["variants"]
        ]
        self.structure = {c.name: [part.structure for part in c.payload] for c in self.constructors}
        self.holds_arrays = any(part.holds_arrays for c in self.constructors for part in c.payload)

    def construct(self, value: Any, scope: Scope, consumed: bool) -> Any:
        name, *payload = value if isinstance(value, tuple) and value else (value,)
        constructor = self._named(name)
        if len(payload) != len(constructor.payload):
            count = len(constructor.payload)
            raise TypeError(f"#{constructor.name} has a payload of {count}, not {len(payload)}")
        try:
            arguments = [
                part.to_c(item, scope, consumed)
                for part, item in zip(constructor.payload, payload, strict=True)
            ]
        except (TypeError, ValueError) as error:
            raise with_prefix(error, f"#{constructor.name}") from None
        return scope.make(self, constructor.construct, *arguments)[0]

    def _named(self, name: object) -> _Constructor:
        known = {constructor.name: constructor for constructor in self.constructors}
        if not isinstance(name, str):
            raise TypeError(f"expected (name, payload...) with a name from {list(known)}")
        if name.removeprefix("#") not in known:
            raise ValueError(f"there is no constructor {name!r}, only {list(known)}")
        return known[name.removeprefix("#")]


class OpaqueArray(Opaque):
    """Index it with one integer for each dimension."""

    __slots__ = ()

    @property
    def shape(self) -> tuple[int, ...]:
        held = held_by(self)
        codec = cast(OpaqueArrayCodec, held.codec)
        return tuple(codec.shape(held.context.pointer, held.handle)[0 : codec.rank])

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
        held = held_by(self)
        codec = cast(OpaqueArrayCodec, held.codec)
        with held.context.lock, Scope(held.context) as scope:
            position = [i % size for i, size in bounds]
            slot = scope.make(codec.element, codec.index, held.handle, *position)
            return codec.element.from_c(slot, scope)


class OpaqueArrayCodec(OpaqueCodec):
    def __init__(
        self, library: Library, name: str, described: dict[str, Any], codec: Callable[[str], Codec]
    ) -> None:
        super().__init__(library, name, described, codec)
        self.value_type = OpaqueArray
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
