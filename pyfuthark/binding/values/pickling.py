"""Opaque values in pickles, as Futhark's own `store` writes them."""

import copyreg
import functools
import zlib
from dataclasses import dataclass
from pickle import UnpicklingError
from typing import Any, cast

from pyfuthark.binding.context import Context
from pyfuthark.binding.library import Library, library_for_values
from pyfuthark.binding.values.codecs import codec_for
from pyfuthark.binding.values.opaque import Held, Opaque, OpaqueCodec, state_of
from pyfuthark.binding.values.scope import Scope
from pyfuthark.binding.values.storing import bytes_of
from pyfuthark.binding.values.sums import OpaqueArray, Variant
from pyfuthark.toolchain.origin import Origin

_KINDS = {"value": Opaque, "sum": Variant, "array": OpaqueArray}


@dataclass
class Unpickled:
    """It needs no program until it is passed to one, or looked into."""

    origin: Origin
    type_name: str
    data: bytes

    def opened(self) -> Held:
        library = library_for_values(self.origin)
        context = _workerless_context(library)
        with context.lock, Scope(context) as scope:
            return cast(OpaqueCodec, codec_for(library, self.type_name)).restored(self.data, scope)


@functools.cache
def _workerless_context(library: Library) -> Context:
    context = Context(library, threads=1, split=None)
    context.close()
    return context


def _reduced(kind: str, value: Opaque) -> tuple[Any, ...]:
    state = state_of(value)
    data = bytes_of(state) if isinstance(state, Held) else state.data
    parts = (state.origin, kind, state.type_name, data)
    return unpickled, (*parts, _checksum(*parts))


def unpickled(origin: Origin, kind: str, type_name: str, data: bytes, checksum: int) -> Opaque:
    """Pickles name this function, so it must not move."""
    # `restore` believes whatever sizes it reads.
    if _checksum(origin, kind, type_name, data) != checksum:
        raise UnpicklingError(f"this pickle of a value of {origin.name} is damaged")
    return _KINDS[kind](Unpickled(origin, type_name, data))


def _checksum(origin: Origin, kind: str, type_name: str, data: bytes) -> int:
    return zlib.crc32(data, zlib.crc32(f"{origin.identity} {kind} {type_name}".encode()))


def register() -> None:
    for kind, value_type in _KINDS.items():
        copyreg.pickle(value_type, functools.partial(_reduced, kind))
