"""`pf.consume`, and which of the arrays in its value have no other owner."""

import sys
from collections.abc import Iterator
from typing import Any, Generic, TypeVar

import numpy as np

T = TypeVar("T")


class Consumed(Generic[T]):
    """An argument that one call may overwrite."""

    __slots__ = ("_state",)
    _state: tuple[T] | None  # None once a call has had it


def consume(value: T) -> Consumed[T]:
    """Give `value` up to a consuming (`*`) parameter, uncopied: `xs = step(pf.consume(xs))`.

    Do not use it afterwards. Memory that something else still refers to is copied first.
    """
    given: Consumed[T] = Consumed()
    given._state = (value,)
    return given


class Taken(np.ndarray[Any, Any]):
    """The base of a result that took over Futhark's memory. Nothing else points into that."""


def _references_of_a_local() -> int:
    local = object()
    return sys.getrefcount(local)


# What `sys.getrefcount(x)` gives if the local variable x is all there is. It varies with Python.
ONLY_LOCAL = _references_of_a_local()


def unshared_arrays(holder: Any, key: object = 0, names: int = 1) -> Iterator[int]:
    """The ids of the arrays in `holder[key]` that may be overwritten.

    One reference from outside may lead to each, which is taken for the name that the caller gave
    it up by. A view, a memoryview or an Arrow array is a reference too.
    """
    part = holder[key]
    names -= sys.getrefcount(part) - ONLY_LOCAL - 1
    if names < 0:
        return
    if type(part) is np.ndarray:
        if part.flags.writeable and _has_its_memory_to_itself(part):
            yield id(part)
    elif isinstance(part, dict | tuple):
        for inner in part if isinstance(part, dict) else range(len(part)):
            yield from unshared_arrays(part, inner, names)


def _has_its_memory_to_itself(array: Any) -> bool:
    base = array.base
    if base is None:
        return bool(array.flags.owndata)
    if sys.getrefcount(base) > ONLY_LOCAL + 1:
        return False
    return type(base) is Taken or (type(base) is np.ndarray and _has_its_memory_to_itself(base))
