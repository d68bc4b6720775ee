"""Values as Futhark's data format has them: a compound value is its scalars and arrays in a row."""

from collections import deque
from collections.abc import Sequence
from typing import Any

import futhark_data
import numpy as np

from pyfuthark.binding.context import Context
from pyfuthark.binding.values.casting import DTYPES, as_array, as_scalar
from pyfuthark.binding.values.codecs import codec_for
from pyfuthark.binding.values.opaque import Held, Opaque, held_by
from pyfuthark.binding.values.records import RecordCodec
from pyfuthark.binding.values.scope import Scope

# Given values of the wrong types, `restore` reads a header for every one that it wants.
_PADDING = 1 << 16
_PARTS = (np.ndarray, np.generic, int, float)


def to_bytes(context: Context, type_name: str, value: Any) -> bytes:
    if type_name in DTYPES:
        return _dump(DTYPES[type_name].type(as_scalar(value, type_name)))
    library = context.library
    described = library.types[type_name]
    if described["kind"] == "array":
        return _dump(as_array(value, described["elemtype"], described["rank"]))
    with context.lock, Scope(context) as scope:
        handle = codec_for(library, type_name).to_c(value, scope, consumed=False)
        return _stored(context, type_name, handle)


def bytes_of(held: Held) -> bytes:
    with held.context.lock:
        return _stored(held.context, held.type_name, held.handle)


def _stored(context: Context, type_name: str, handle: Any) -> bytes:
    library = context.library
    store = getattr(library.lib, library.types[type_name]["ops"]["store"])
    size = library.ffi.new("size_t *")
    store(context.pointer, handle, library.ffi.NULL, size)
    stored = library.ffi.new("char[]", size[0])
    if store(context.pointer, handle, library.ffi.new("void **", stored), size) != 0:
        raise context.failure()
    return bytes(library.ffi.buffer(stored))


def from_bytes(context: Context, type_name: str, stored: bytes) -> Any:
    """The value that `stored` starts with."""
    if not is_opaque(context, type_name):
        return next(futhark_data.loadb(stored))[()]
    library = context.library
    restore = getattr(library.lib, library.types[type_name]["ops"]["restore"])
    codec = codec_for(library, type_name)
    with context.lock, Scope(context) as scope:
        if not (handle := restore(context.pointer, stored + bytes(_PADDING))):
            raise ValueError(f"the values are not those that make up a {type_name}")
        return codec.from_c(scope.hold(codec, handle), scope)


def contents(value: Opaque) -> list[Any]:
    """The scalars and arrays in a value that has no other way to show them."""
    return list(futhark_data.loadb(bytes_of(held_by(value))))


def grouped(context: Context, types: Sequence[str], values: Sequence[Any]) -> list[Any] | None:
    """One value of each type, or None if there are too few or too many `values`.

    A compound value may be there whole, or as its scalars and arrays.
    """
    remaining = deque(values)
    # A list may be a whole tuple. Unless there is a value for each type, it is an array in one.
    parts = _PARTS if len(values) == len(types) else (*_PARTS, list)
    try:
        taken = [_take(context, type_name, remaining, parts) for type_name in types]
    except IndexError:
        return None
    return None if remaining else taken


def _take(context: Context, type_name: str, remaining: deque[Any], parts: tuple[type, ...]) -> Any:
    if not is_opaque(context, type_name) or not isinstance(remaining[0], parts):
        return remaining.popleft()
    codec = codec_for(context.library, type_name)
    if isinstance(codec, RecordCodec) and codec.fields:
        names = sorted(codec.fields, key=int) if codec.is_tuple else codec.fields
        fields = {name: _take(context, codec.fields[name].name, remaining, parts) for name in names}
        return tuple(fields.values()) if codec.is_tuple else fields
    typed = [_dump(part) for part in remaining if isinstance(part, np.ndarray | np.generic)]
    value = from_bytes(context, type_name, b"".join(typed))
    for _ in futhark_data.loadb(to_bytes(context, type_name, value)):
        remaining.popleft()
    return value


def is_opaque(context: Context, type_name: str) -> bool:
    return type_name not in DTYPES and context.library.types[type_name]["kind"] == "opaque"


def _dump(value: Any) -> bytes:
    return bytes(futhark_data.dumpb(value))
