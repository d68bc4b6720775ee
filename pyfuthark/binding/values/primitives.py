"""Scalars and arrays of primitive types, which are NumPy's on the Python side."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyfuthark.binding.library import Library
from pyfuthark.binding.values.casting import DTYPES, as_array, as_scalar
from pyfuthark.binding.values.scope import Codec, Scope
from pyfuthark.errors import FutharkError

_FLOAT_C_TYPES = {"f16": "uint16_t", "f32": "float", "f64": "double"}  # an f16 goes as its bits


def _c_type(name: str) -> str:
    return "bool" if name == "bool" else _FLOAT_C_TYPES.get(name, f"{DTYPES[name]}_t")


class ScalarCodec(Codec):
    def __init__(self, library: Library, name: str) -> None:
        super().__init__(library, name, _c_type(name))
        self._numpy_type = DTYPES[name].type
        self._python_type = float if DTYPES[name].kind == "f" else int

    def to_c(self, value: Any, scope: Scope, consumed: bool) -> Any:
        number = as_scalar(value, self.name)
        if self.name == "f16":
            return int(np.float16(number).view(np.uint16))
        return self._python_type(number)

    def from_c(self, slot: Any, scope: Scope) -> Any:
        if self.name == "f16":
            return np.uint16(slot[0]).view(np.float16)
        return self._numpy_type(slot[0])


class ArrayCodec(Codec):
    def __init__(self, library: Library, name: str, described: dict[str, Any]) -> None:
        super().__init__(library, name, described["ctype"])
        self._element: str = described["elemtype"]
        self._rank: int = described["rank"]
        self._dtype = DTYPES[self._element]
        self._elements_type = library.ffi.typeof(f"{_c_type(self._element)}[]")
        self._ops = {op: getattr(library.lib, name) for op, name in described["ops"].items()}
        self.free = self._ops["free"]
        self.structure = (self._rank, self._element)

    def to_c(self, value: Any, scope: Scope, consumed: bool) -> Any:
        ffi, context = self.library.ffi, scope.context.pointer
        array = as_array(value, self._element, self._rank)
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
        if taken := lib.pf_guard_take(context, handle, size):
            return ffi.buffer(ffi.gc(taken, lib.pf_guard_free), size)
        start = int(ffi.cast("uintptr_t", self._ops["values_raw"](context, handle)))
        for argument, _ in scope.lent:
            if argument.ctypes.data == start and argument.nbytes >= size:
                return argument
        return None
