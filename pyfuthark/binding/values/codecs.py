"""The codec for each type in a manifest."""

import functools

from pyfuthark.binding.library import Library
from pyfuthark.binding.values.casting import DTYPES
from pyfuthark.binding.values.opaque import OpaqueCodec, UnitCodec
from pyfuthark.binding.values.primitives import ArrayCodec, HalfCodec, ScalarCodec
from pyfuthark.binding.values.records import RecordCodec
from pyfuthark.binding.values.scope import Codec
from pyfuthark.binding.values.sums import OpaqueArrayCodec, SumCodec


@functools.cache
def codec_for(library: Library, name: str) -> Codec:
    if name in DTYPES:
        return (HalfCodec if name == "f16" else ScalarCodec)(library, name)
    described = library.types[name]
    part = functools.partial(codec_for, library)
    if described["kind"] == "array":
        return ArrayCodec(library, name, described)
    if "record" in described or "record_array" in described:
        return RecordCodec(library, name, described, part)
    if "sum" in described:
        return SumCodec(library, name, described, part)
    if "opaque_array" in described:
        return OpaqueArrayCodec(library, name, described, part)
    return (UnitCodec if name == "()" else OpaqueCodec)(library, name, described, part)
