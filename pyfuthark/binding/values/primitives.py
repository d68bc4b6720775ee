"""Scalars and arrays of primitive types, which are NumPy's on the Python side."""

import math
from typing import Any

import numpy as np
from _cffi_backend import newp
from numpy.typing import NDArray

from pyfuthark.binding.library import Library
from pyfuthark.binding.values.casting import DTYPES, RANGES, as_array, as_scalar
from pyfuthark.binding.values.consuming import Taken
from pyfuthark.binding.values.scope import Codec, Scope
from pyfuthark.errors import FutharkError

_FLOAT_C_TYPES = {"f16": "uint16_t", "f32": "float", "f64": "double"}


def _c_type(name: str) -> str:
    return "bool" if name == "bool" else _FLOAT_C_TYPES.get(name, f"{DTYPES[name]}_t")


class ScalarCodec(Codec):
    def __init__(self, library: Library, name: str) -> None:
        super().__init__(library, name, _c_type(name))
        self._numpy_type = DTYPES[name].type
        self._python_type = float if DTYPES[name].kind == "f" else int
        # NumPy adds six times as fast as it converts.
        self._from_python: Any = np.int64(0).__add__ if name == "i64" else self._numpy_type
        # The Python numbers that need no second look.
        limits: tuple[float, float] = RANGES.get(name) or (-math.inf, math.inf)
        self._lowest, self._highest = limits
        self._plain_type = self._python_type if name in RANGES or name == "f64" else None

    def to_c(self, value: Any, scope: Scope, consumed: bool) -> Any:
        kind = type(value)
        if kind is self._plain_type and self._lowest <= value <= self._highest:
            return value
        if kind is not self._numpy_type:
            value = as_scalar(value, self.name)
        return self._python_type(value)

    def from_c(self, slot: Any, scope: Scope) -> Any:
        return self._from_python(slot[0])


class HalfCodec(ScalarCodec):
    """An f16, which goes as its bits."""

    def to_c(self, value: Any, scope: Scope, consumed: bool) -> Any:
        return int(np.float16(as_scalar(value, self.name)).view(np.uint16))

    def from_c(self, slot: Any, scope: Scope) -> Any:
        return np.uint16(slot[0]).view(np.float16)


class ArrayCodec(Codec):
    def __init__(self, library: Library, name: str, described: dict[str, Any]) -> None:
        super().__init__(library, name, described["ctype"])
        self._element: str = described["elemtype"]
        self._rank: int = described["rank"]
        self._dtype = DTYPES[self._element]
        self._elements_type = library.ffi.typeof(f"{_c_type(self._element)}[]")
        self._size_type = library.ffi.typeof("int64_t *")
        self._ops = {op: getattr(library.lib, name) for op, name in described["ops"].items()}
        self.free = self._ops["free"]
        self.holds_arrays = True
        self.structure = (self._rank, self._element)

    def array_of(self, value: Any) -> NDArray[Any]:
        return as_array(value, self._element, self._rank)

    def to_c(self, value: Any, scope: Scope, consumed: bool) -> Any:
        ffi, context = self.library.ffi, scope.context.pointer
        array = as_array(value, self._element, self._rank)
        if consumed and scope.giving and id(array) in scope.giving:
            scope.giving.remove(id(array))  # if it is there twice, the second is a copy
            consumed = False
        if consumed or array.size == 0:
            elements = ffi.from_buffer(self._elements_type, array)
            return scope.hold(self, self._ops["new"](context, elements, *array.shape))[0]
        references = ffi.new("int *")
        scope.lent.append((array, references))
        raw = self._ops["new_raw"](context, ffi.from_buffer(array), *array.shape)
        handle = scope.hold(self, raw)[0]
        self.library.lib.pf_guard_lend(handle, references)
        return handle

    def from_c(self, slot: Any, scope: Scope) -> NDArray[Any]:
        dimensions = self._ops["shape"](scope.context.pointer, slot[0])
        shape = self.library.ffi.unpack(dimensions, self._rank)
        if min(shape) < 0:
            raise FutharkError(f"the result has the negative shape {tuple(shape)}")
        memory = self._uncopied(slot[0], math.prod(shape) * self._dtype.itemsize, scope)
        if memory is None:
            array = np.empty(shape, self._dtype)
            elements = self.library.ffi.from_buffer(self._elements_type, array)
            scope.run(self._ops["values"], slot[0], elements)
        else:
            array = np.ndarray(shape, self._dtype, memory)
        scope.release(self, slot)
        return array

    def _uncopied(self, handle: Any, size: int, scope: Scope) -> Any:
        """A buffer that keeps the result's memory alive, or None if Futhark still needs it."""
        if size == 0:
            return None
        ffi, lib, context = self.library.ffi, self.library.lib, scope.context.pointer
        held = newp(self._size_type)
        if taken := lib.pf_guard_take(context, handle, size, held):
            owned = ffi.gc(taken, scope.context.disposal_for(held[0]))
            return Taken(size, np.uint8, ffi.buffer(owned, size))
        start = int(ffi.cast("uintptr_t", self._ops["values_raw"](context, handle)))
        for argument, _ in scope.lent:
            if argument.ctypes.data == start and argument.nbytes >= size:
                return argument
        return None
