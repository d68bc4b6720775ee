"""Sum types: built from `("name", payload...)`, and read through `.name` and `.payload`."""

from collections.abc import Callable
from typing import Any, NamedTuple

from pyfuthark.binding.context import Context
from pyfuthark.binding.library import Library
from pyfuthark.binding.values.opaque import Opaque, OpaqueCodec
from pyfuthark.binding.values.records import blaming
from pyfuthark.binding.values.scope import Codec, Scope


class Variant(Opaque):
    """A value of a sum type."""

    _codec: "SumCodec"

    @property
    def name(self) -> str:
        """The constructor, without its `#`."""
        return self._constructor().name

    @property
    def payload(self) -> tuple[Any, ...]:
        constructor = self._constructor()
        with self._context.lock, Scope(self._context) as scope:
            slots = [(part, scope.slot(part)) for part in constructor.payload]
            scope.run(constructor.destruct, *(slot for _, slot in slots), self._handle)
            return tuple(part.from_c(slot, scope) for part, slot in slots)

    def _constructor(self) -> "_Constructor":
        return self._codec.constructors[self._codec.variant(self._context.pointer, self._handle)]

    def __repr__(self) -> str:
        return " ".join([f"#{self.name}", *map(repr, self.payload)])


class _Constructor(NamedTuple):
    name: str
    payload: list[Codec]
    construct: Callable[..., int]
    destruct: Callable[..., int]


class SumCodec(OpaqueCodec):
    def __init__(
        self, library: Library, name: str, described: dict[str, Any], codec: Callable[[str], Codec]
    ) -> None:
        super().__init__(library, name, described)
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

    def construct(self, value: Any, scope: Scope, consumed: bool) -> Any:
        name, *payload = value if isinstance(value, tuple) and value else (value,)
        constructor = self._named(name)
        if len(payload) != len(constructor.payload):
            count = len(constructor.payload)
            raise TypeError(f"#{constructor.name} has a payload of {count}, not {len(payload)}")
        with blaming(f"#{constructor.name}"):
            arguments = [
                part.to_c(item, scope, consumed)
                for part, item in zip(constructor.payload, payload, strict=True)
            ]
        return scope.make(self, constructor.construct, *arguments)[0]

    def wrap(self, context: Context, handle: Any) -> Variant:
        return Variant(self, context, handle)

    def _named(self, name: object) -> _Constructor:
        known = {constructor.name: constructor for constructor in self.constructors}
        if not isinstance(name, str):
            raise TypeError(f"expected (name, payload...) with a name from {list(known)}")
        if name.removeprefix("#") not in known:
            raise ValueError(f"there is no constructor {name!r}, only {list(known)}")
        return known[name.removeprefix("#")]
