"""Python and NumPy values as Futhark's primitive types, where nothing is lost on the way."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

_WIDTHS = (8, 16, 32, 64)
DTYPES: dict[str, np.dtype[Any]] = {
    "bool": np.dtype(np.bool_),
    **{f"i{bits}": np.dtype(f"int{bits}") for bits in _WIDTHS},
    **{f"u{bits}": np.dtype(f"uint{bits}") for bits in _WIDTHS},
    **{f"f{bits}": np.dtype(f"float{bits}") for bits in _WIDTHS[1:]},
}

RANGES = {
    name: (0, 1) if name == "bool" else (int(np.iinfo(dtype).min), int(np.iinfo(dtype).max))
    for name, dtype in DTYPES.items()
    if dtype.kind != "f"
}

# Below this, NumPy reads a list that mixes integers and floats without rounding the integers.
_EXACT_IN_F64 = 2**53


def as_scalar(value: object, type_name: str) -> Any:
    """`value` as a number that is exactly a `type_name`."""
    if type(value) is int and type_name in RANGES:
        lowest, highest = RANGES[type_name]
        if not lowest <= value <= highest:
            raise ValueError(f"{value} does not fit in {type_name}")
        return value
    if type(value) is DTYPES[type_name].type or (type(value) is float and type_name == "f64"):
        return value
    if type(value) in (int, float) and type_name not in RANGES:
        return _as_float(value, type_name)
    return as_array(value, type_name, 0)[()]


def as_array(value: object, type_name: str, rank: int) -> NDArray[Any]:
    """`value` as an aligned, C-ordered array of `type_name`: itself, if it is one already."""
    array = value if type(value) is np.ndarray else _read_array(value, type_name, rank)
    if array.dtype.kind not in "biufO":
        raise TypeError(f"expected {type_name}, got {_describe(array)}")
    if array.dtype.kind == "O":
        array = _cast_each(array, type_name)
    if array.ndim != rank:
        raise TypeError(f"expected {'[]' * rank}{type_name}, got {_describe(array)}")
    if array.dtype != DTYPES[type_name]:
        return _cast(array, type_name, typed=isinstance(value, list | tuple))
    return array if array.flags.c_contiguous and array.flags.aligned else array.copy(order="C")


def _read_array(value: Any, type_name: str, rank: int) -> NDArray[Any]:
    value = _readable(value, type_name, rank)
    try:
        array = np.asarray(value)
    except ValueError:
        raise ValueError("the rows are not all of one length") from None
    if isinstance(value, list | tuple):
        if array.size == 0:  # `[]` cannot show its inner dimensions
            return array.reshape(array.shape + (0,) * (rank - array.ndim))
        if array.dtype == np.float64 and (np.abs(array) >= _EXACT_IN_F64).any():
            return np.array(value, dtype=object)
    return array


def _readable(value: Any, type_name: str, rank: int) -> Any:
    """`value` in a form that NumPy reads rightly. It would make missing values numbers or NaN."""
    if isinstance(value, list | tuple):
        if rank == 0 or set(map(type, value)) <= {int, float, bool}:
            return value
        return [_readable(item, type_name, rank - 1) for item in value]
    if isinstance(value, np.ndarray | np.generic | int | float):
        # Naming np.ma would import it, and a fork during that import leaves the child stuck on it.
        if hasattr(value, "mask"):
            raise TypeError("Futhark has no masked arrays: fill or drop the masked values first")
        return value
    if isinstance(value, bytes):
        if type_name != "u8":  # they could be its numbers, one to a byte, or its memory
            raise TypeError(f"expected {type_name}, got bytes: read them with np.frombuffer")
        return np.frombuffer(value, np.uint8)
    if _has_nulls(value):
        raise TypeError("Futhark has no nulls: fill or drop the missing values first")
    if hasattr(value, "__dlpack__") and not hasattr(value, "__array__"):
        try:
            return np.from_dlpack(value)
        except (BufferError, RuntimeError) as error:
            raise TypeError(f"NumPy cannot read this {type(value).__name__}: {error}") from None
    return value


def _has_nulls(value: Any) -> bool:
    """In Arrow, Polars or one of pandas' nullable types. A NaN is a number."""
    library = type(value).__module__.partition(".")[0]
    if library == "pandas":
        if hasattr(value, "columns"):
            return any(_has_nulls(column) for _, column in value.items())
        nullable = hasattr(getattr(value, "dtype", None), "na_value")
        return nullable and value.dtype.na_value is not np.nan and bool(value.isna().any())
    if library == "polars" and hasattr(value, "null_count"):
        if hasattr(value, "get_columns"):
            return any(map(_has_nulls, value.get_columns()))
        return value.has_nulls() or (value.dtype.is_nested() and _has_nulls(value.explode()))
    if library == "pyarrow":
        if hasattr(value, "columns"):
            return any(map(_has_nulls, value.columns))
        return bool(getattr(value, "null_count", 0))
    return False


def _cast_each(array: NDArray[Any], type_name: str) -> NDArray[Any]:
    for item in array.flat:
        if type(item) not in (bool, int, float) and not isinstance(item, np.generic):
            raise TypeError(f"expected {type_name}, got {type(item).__name__}")
    numbers = [as_scalar(item, type_name) for item in array.flat]
    return np.array(numbers, DTYPES[type_name]).reshape(array.shape)


def _as_float(number: Any, type_name: str) -> Any:
    """A Python float is kept if every digit of it is: 0.1 is an f32, and 1/3 is not."""
    dtype = DTYPES[type_name]
    if number != number or number in (math.inf, -math.inf):
        return dtype.type(number)
    if abs(number) > float(np.finfo(dtype).max):
        raise ValueError(f"{number} does not fit in {type_name}")
    rounded = dtype.type(float(number))
    if float(rounded) != number and not (type(number) is float and float(str(rounded)) == number):
        raise _loss(number, type_name)
    return rounded


def _cast(array: NDArray[Any], type_name: str, typed: bool) -> NDArray[Any]:
    with np.errstate(all="ignore"):
        cast = array.astype(DTYPES[type_name], order="C")
        # The round trip misses a wrap to the other sign, and the comparison misses rounding.
        kept = np.array((cast.astype(array.dtype) == array) & (cast == array))
        if cast.dtype.kind == "f" and array.dtype.kind == "f":
            kept |= np.isnan(array)
            if typed:  # as for one Python float
                kept[~kept] = cast[~kept].astype(str).astype(array.dtype) == array[~kept]
    if not kept.all():
        position = tuple(int(i) for i in np.unravel_index(np.argmin(kept), kept.shape))
        raise _loss(array[position].item(), type_name, position)
    return cast


def _loss(number: object, type_name: str, position: tuple[int, ...] = ()) -> ValueError:
    where = f" at {list(position)}" if position else ""
    return ValueError(
        f"{number}{where} would change as {type_name}: "
        f"convert to np.{DTYPES[type_name].type.__name__} yourself if you mean it to"
    )


def _describe(array: NDArray[Any]) -> str:
    if array.dtype.kind in "SUT":
        return "text"
    if array.ndim == 0:
        return f"a single {array.dtype}"
    return f"an array of rank {array.ndim} ({array.dtype}, shape {array.shape})"
