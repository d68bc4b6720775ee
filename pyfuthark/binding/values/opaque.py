"""Values that stay in Futhark's memory, to be passed back in."""

import re
import sys
import weakref
from collections.abc import Callable
from itertools import chain
from typing import Any, Protocol, Self

import futhark_data
import numpy as np

from pyfuthark.binding.context import Context
from pyfuthark.binding.library import Library
from pyfuthark.binding.values.casting import DTYPES
from pyfuthark.binding.values.consuming import ONLY_LOCAL
from pyfuthark.binding.values.scope import NULL, Codec, Scope
from pyfuthark.toolchain.origin import Origin

_ARRAY_FIELD = re.compile(r"struct futhark_([a-z0-9]+)_(\d+)d \*")

# What to free when each `Held` dies. It keeps the contexts, so that even in a cycle they die last.
# `weakref.finalize` does the same, but takes as long as a whole small call.
_living: dict["weakref.ref[Held]", tuple[Context, Any, Any]] = {}


def _free(watch: "weakref.ref[Held]", forget: Callable[[Any], Any] = _living.pop) -> None:
    context, free, handle = forget(watch)
    context.discard(free, handle)


class Held:
    """A value in a context's memory. Whoever reads `handle` keeps a reference to this meanwhile."""

    __slots__ = ("__weakref__", "codec", "context", "handle", "watch")

    def __init__(self, codec: "OpaqueCodec", context: Context, slot: Any) -> None:
        self.codec = codec
        self.context = context
        self.handle = handle = slot[0]
        slot[0] = NULL
        self.watch = watch = weakref.ref(self, _free)
        _living[watch] = (context, codec.free, handle)

    @property
    def origin(self) -> Origin:
        return self.codec.library.origin

    @property
    def type_name(self) -> str:
        return self.codec.name

    def free(self) -> None:
        """At once, under the context's lock."""
        del _living[self.watch], self.watch
        self.codec.free(self.context.pointer, self.handle)


class Stored(Protocol):
    """A value from a pickle, which stays as bytes until it is used."""

    origin: Origin
    type_name: str
    data: bytes

    def opened(self) -> Held: ...


class Opaque:
    """An immutable Futhark value. It outlives `close()`, and only `pf.consume` ends it."""

    __slots__ = ("__weakref__", "_state")

    def __init__(self, state: Held | Stored) -> None:
        self._state: Held | Stored | None = state  # None once it is consumed

    def __repr__(self) -> str:
        if (state := self._state) is None:
            return "<consumed Futhark value>"
        return f"<Futhark value of type {state.type_name}>"

    def __copy__(self) -> Self:
        """Free of cost. The memory is copied only if one of the two is consumed."""
        return type(self)(state_of(self))

    def __deepcopy__(self, memo: object) -> Self:
        return self.__copy__()


def state_of(value: Opaque) -> Held | Stored:
    if (state := value._state) is None:
        raise ValueError(
            "this value was given up by pf.consume: use the result of that call, "
            "or keep a copy.deepcopy of the value before it"
        )
    return state


def held_by(value: Opaque) -> Held:
    state = state_of(value)
    if not isinstance(state, Held):
        state = value._state = state.opened()
    return state


class OpaqueCodec(Codec):
    def __init__(
        self, library: Library, name: str, described: dict[str, Any], codec: Callable[[str], Codec]
    ) -> None:
        super().__init__(library, name, described["ctype"])
        self.value_type = Opaque
        self._codec_for = codec
        self._own = library.lib.pf_guard_own
        self._layout = _layout_of(library.ffi, self.slot_type.item.item)
        self.free = getattr(library.lib, described["ops"]["free"])
        self.restore = getattr(library.lib, described["ops"]["restore"])

    def to_c(self, value: Any, scope: Scope, consumed: bool) -> Any:
        if not isinstance(value, Opaque):
            return self.construct(value, scope, consumed)
        held, context = value._state, scope.context
        if type(held) is not Held or held.codec is not self or held.context is not context:
            held = self._brought_here(value, scope)
        if not consumed:
            scope.borrowed.append(held)
            return held.handle
        if scope.giving is None:
            return self._copied(held.handle, scope)[0]
        value._state = None
        alone = sys.getrefcount(held) == ONLY_LOCAL
        scope.claims.append((value, held))
        if not alone:  # a copy.copy has it too, or another argument or thread is reading it
            return self._copied(held.handle, scope)[0]
        if self._own(context.pointer, held.handle, self._layout, True):
            raise context.failure()
        scope.overwritten.append(held)
        return held.handle

    def from_c(self, slot: Any, scope: Scope) -> Any:
        if scope.lent and scope.still_lending():  # the caller may change an argument later
            scope.run(self._own, slot[0], self._layout, False)
        return self.value_type(Held(self, scope.context, slot))

    def construct(self, value: Any, scope: Scope, consumed: bool) -> Any:
        """The C argument for a plain Python value."""
        raise TypeError(
            f"expected {self.name} as an entry point returned it, got {type(value).__name__}: "
            f"Futhark {self.library.build.futhark_version} offers no way to build one"
        )

    def restored(self, data: bytes, scope: Scope) -> Held:
        handle = self.restore(scope.context.pointer, data)
        return Held(self, scope.context, scope.hold(self, handle))

    def _brought_here(self, value: Opaque, scope: Scope) -> Held:
        """Move a value into this context, or to this spelling of its type, for later calls too."""
        # It may be in this call twice, and be overwritten in its first place.
        claimed = next((state for given, state in scope.claims if given is value), None)
        state = claimed or state_of(value)
        self.library.origin.require_same(state.origin)
        if self._codec_for(state.type_name).structure != self.structure:
            raise TypeError(f"expected {self.name}, got {state.type_name}")
        if not isinstance(state, Held):
            held = self.restored(state.data, scope)
        else:
            sharing = state.context is scope.context and not claimed
            held = Held(self, scope.context, self._copied(state.handle, scope, sharing))
        if not claimed:
            value._state = held
        return held

    def _copied(self, handle: Any, scope: Scope, sharing: bool = False) -> Any:
        lib, context = self.library.lib, scope.context
        slot = scope.hold(self, lib.pf_guard_alias(context.pointer, handle, self._layout, sharing))
        if not sharing:
            scope.run(self._own, slot[0], self._layout, True)
        return slot


def _layout_of(ffi: Any, struct: Any) -> Any:
    """A `struct pf_layout`: see guard/sharing.h. An array of `()` takes no memory."""
    arrays = [
        (field.offset, int(array[2]), DTYPES[array[1]].itemsize if array[1] in DTYPES else 0)
        for _, field in struct.fields
        if (array := _ARRAY_FIELD.fullmatch(field.type.cname))
    ]
    return ffi.new("int64_t[]", [ffi.sizeof(struct), len(arrays), *chain(*arrays)])


class UnitCodec(OpaqueCodec):
    """`()` on compilers that give it no constructor. They store it as one boolean."""

    def construct(self, value: Any, scope: Scope, consumed: bool) -> Any:
        if not isinstance(value, tuple) or value:
            raise TypeError(f"expected (), got {type(value).__name__}")
        stored = futhark_data.dumpb(np.False_)
        return scope.hold(self, self.restore(scope.context.pointer, stored))[0]

    def from_c(self, slot: Any, scope: Scope) -> tuple[()]:
        scope.release(self, slot)
        return ()
