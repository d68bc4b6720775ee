"""Where two results differ."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyfuthark.binding.values.casting import DTYPES
from pyfuthark.binding.values.opaque import Opaque
from pyfuthark.binding.values.storing import contents
from pyfuthark.binding.values.sums import OpaqueArray, Variant

# A part of a result and its place there, such as "result.1.x". Text stands for a variant or shape.
Leaf = tuple[str, NDArray[Any] | str]

_TYPE_NAMES = {dtype: name for name, dtype in DTYPES.items()}


@dataclass(frozen=True)
class Tolerance:
    """Floats agree to a fraction of the largest finite magnitude in the right array."""

    f16: float
    f32: float
    f64: float
    smallest_scale: float
    signed: bool = False  # the fraction is of the largest value instead, however low the others

    @classmethod
    def of(cls, fraction: float) -> "Tolerance":
        return cls(fraction, fraction, fraction, smallest_scale=1)

    def allowed(self, right: NDArray[Any]) -> float:
        scales = right if self.signed else np.abs(right)
        largest = scales.max(initial=self.smallest_scale, where=np.isfinite(right))
        return float(getattr(self, _TYPE_NAMES[right.dtype])) * float(largest)


# People write few digits in a test block, and write them for `futhark test`, whose rule this is.
AS_WRITTEN = Tolerance(f16=0.002, f32=0.002, f64=0.002, smallest_scale=1, signed=True)
# Between two computed results only the order of additions differs.
AS_COMPUTED = Tolerance(f16=2e-2, f32=2e-3, f64=1e-8, smallest_scale=0)


def leaves(value: Any, place: str = "result") -> Iterator[Leaf]:
    if isinstance(value, Variant):
        yield place, f"#{value.name}"
        yield from leaves(value.payload, f"{place}#{value.name}")
    elif isinstance(value, OpaqueArray):
        yield place, f"of shape {list(value.shape)}"
        for index in np.ndindex(value.shape):
            yield from leaves(value[index], f"{place}{list(index)}")
    elif isinstance(value, Opaque):
        yield from leaves(tuple(contents(value)), place)
    elif isinstance(value, tuple | dict):
        for name, field in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(field, f"{place}.{name}")
    else:
        yield place, np.asarray(value)


def first_difference(got: list[Leaf], right: list[Leaf], tolerance: Tolerance) -> str | None:
    """Such as "result[2] is 5, not 8 (1 of 4 elements differs)"."""
    # After a variant or a shape that differs, the leaves no longer pair up.
    for (place, ours), (_, theirs) in zip(got, right, strict=True):
        if isinstance(ours, str) or isinstance(theirs, str):
            difference = None if ours == theirs else f" is {ours}, not {theirs}"
        elif (ours.dtype, ours.shape) != (theirs.dtype, theirs.shape):
            difference = f" is of type {_type_of(ours)}, not {_type_of(theirs)}"
        else:
            difference = _differing_element(ours, theirs, tolerance)
        if difference:
            return place + difference
    return None


def _type_of(array: NDArray[Any]) -> str:
    return "".join(f"[{size}]" for size in array.shape) + _TYPE_NAMES[array.dtype]


def _differing_element(got: NDArray[Any], right: NDArray[Any], tolerance: Tolerance) -> str | None:
    remarks = []
    if got.dtype.kind == "f":
        allowed = tolerance.allowed(right)
        with np.errstate(all="ignore"):
            near = np.abs(np.subtract(got, right, dtype=np.float64)) <= allowed
        differs = ~(near | (got == right) | (np.isnan(got) & np.isnan(right)))
        remarks.append(f"the tolerance is {allowed:.2g}")
    else:
        differs = got != right
    if not (count := np.count_nonzero(differs)):
        return None
    index = tuple(map(int, np.unravel_index(np.argmax(differs), got.shape)))
    if index:
        remarks.insert(0, f"{count:,} of {got.size:,} elements differ{'s' if count == 1 else ''}")
    values = f"{list(index) or ''} is {got[index]!s}, not {right[index]!s}"
    return f"{values} ({'; '.join(remarks)})" if remarks else values
