"""What users pass as a matrix, turned into what the kernel takes, or refused with the cause."""

import numbers
import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from pyfuthark.decomposition.arrays import Floats
from pyfuthark.decomposition.labels import Labels
from pyfuthark.support.wording import counted, listed

if TYPE_CHECKING:
    import pandas as pd

_REAL_KINDS = "biuf"
_OTHER_KINDS = {"c": "complex numbers", "M": "dates", "m": "durations", "V": "records"}
_LARGEST_EXACT_INTEGER = 2**53


def as_matrix(x: object) -> tuple[Floats, Labels | None]:
    """`x` as contiguous floats, copied only if it is not that already, and its ids if any."""
    x, labels = (x, None) if isinstance(x, np.ndarray | list) else _take_labels(x)
    values = _as_array(x, "x")
    check_shape(values.shape)
    return _as_floats(values, "x"), labels


def as_target(target: object, dtype: np.dtype[Any]) -> Floats:
    """A given target distribution as ascending values of type `dtype`."""
    values = _as_array(target, "target")
    if values.ndim != 1 or values.size == 0:
        raise ValueError(f"target must be a non-empty vector, but its shape is {values.shape}")
    values = _as_floats(values, "target")
    unusable = np.flatnonzero(~(np.abs(values) <= np.finfo(dtype).max))
    if unusable.size:
        first = unusable[0]
        raise ValueError(f"target must be finite in {dtype}, but value {first} is {values[first]}")
    return np.sort(values).astype(dtype, copy=False)


def is_dask_array(x: object) -> bool:
    return _is_instance(x, "dask.array", "Array")


def check_shape(shape: tuple[int, ...]) -> None:
    if len(shape) != 2:
        raise ValueError(
            f"x must have 2 dimensions, samples by features, but it has {len(shape)}: "
            f"its shape is {shape}"
        )
    if 0 in shape:
        samples, features = counted(shape[0], "sample"), counted(shape[1], "feature")
        raise ValueError(f"x is empty: it has {samples} and {features}")


def working_type(dtype: np.dtype[Any], name: str = "x") -> np.dtype[Any]:
    """float32 stays float32, and every other real type is computed in float64."""
    if dtype.kind not in _REAL_KINDS + "O":
        raise TypeError(
            f"{name} must hold real numbers, but it holds {_OTHER_KINDS.get(dtype.kind, 'text')} "
            f"({dtype})"
        )
    return np.dtype(np.float32 if dtype.type is np.float32 else np.float64)


def _is_instance(x: object, module: str, name: str) -> bool:
    # Nobody holds an instance of a class whose module was never imported, so do not import it.
    return isinstance(x, getattr(sys.modules.get(module), name, ()))


def _take_labels(x: Any) -> tuple[object, Labels | None]:
    if _is_instance(x, "anndata", "AnnData"):
        if x.X is None:
            raise ValueError("x is an AnnData with no X: pass x.to_df(layer=...)")
        x = x.to_df()
    if _is_instance(x, "pandas", "DataFrame"):
        symbols = x.attrs.get("symbols")
        symbols = symbols if isinstance(symbols, Mapping) else None
        return _frame_values(x), Labels(x.index, x.columns, symbols)
    if _is_instance(x, "xarray", "Dataset"):
        raise TypeError("x is an xarray Dataset: pass one of its variables, as x[name]")
    if _is_instance(x, "xarray", "DataArray") and x.ndim == 2 and x.dims[1] in x.indexes:
        return x.to_numpy(), Labels(x.get_index(x.dims[0]), x.get_index(x.dims[1]), tables=False)
    if _is_instance(x, "pyarrow", "RecordBatch"):
        x = sys.modules["pyarrow"].Table.from_batches([x])
    return _take_column_names(x) if hasattr(type(x), "columns") else (x, None)


def _take_column_names(x: Any) -> tuple[object, Labels | None]:
    """The values and feature ids of a table that has no index, such as Polars' or Arrow's."""
    import narwhals
    import pandas as pd
    from narwhals import selectors

    table = narwhals.from_native(x, pass_through=True)
    if isinstance(table, narwhals.LazyFrame):
        raise TypeError("x is a lazy table, and the method needs its values: pass x.collect()")
    if not isinstance(table, narwhals.DataFrame):
        return x, None
    # The schema of a wide table costs more than its values do, so it is read only for a refusal.
    others = []
    if table.implementation.is_polars():  # which would pass dates off as numbers
        others = table.select(~(selectors.numeric() | selectors.boolean())).columns
    else:
        with suppress(TypeError):
            x = np.asarray(x)
        if not isinstance(x, np.ndarray) or x.dtype.kind not in _REAL_KINDS:
            others = [name for name, kind in table.schema.items() if not kind.is_numeric()]
    if others:
        _refuse_columns(others, "Leave out any ids")
    return x, Labels(pd.RangeIndex(len(table)), pd.Index(table.columns), tables=False)


def _refuse_columns(columns: list[Any], advice: str) -> NoReturn:
    raise TypeError(
        f"x must hold real numbers, but it has {counted(len(columns), 'column')} of text or "
        f"other values: {listed(columns)}. {advice}"
    )


def _as_array(x: object, name: str) -> NDArray[Any]:
    if isinstance(x, str | os.PathLike):
        raise TypeError(f"{name} must hold numbers, not text or a path: see read_matrix for files")
    if _is_instance(x, "numpy.ma", "MaskedArray"):
        raise TypeError(
            f"{name} is a masked array, whose mask would be lost: "
            f"pass {name}.astype(float).filled(np.nan), since NaN marks a missing value"
        )
    if hasattr(x, "toarray"):
        raise TypeError(f"{name} is sparse, and the method needs it dense: pass {name}.toarray()")
    try:
        values = np.asarray(x)
    except ValueError as error:
        raise ValueError(f"the rows of {name} differ in length") from error
    if values.ndim == 0 and values.dtype == object:
        raise TypeError(f"{name} must be an array of numbers, not {type(x).__name__}")
    return values


def _frame_values(table: "pd.DataFrame") -> NDArray[Any]:
    import pandas as pd

    dtypes = set(table.dtypes.to_numpy())
    if any(dtype.kind == "O" for dtype in dtypes):
        table = table.infer_objects()
        dtypes = set(table.dtypes.to_numpy())
    if table.size and any(dtype.kind not in _REAL_KINDS for dtype in dtypes):
        columns = [name for name, dtype in table.dtypes.items() if dtype.kind not in _REAL_KINDS]
        _refuse_columns(columns, "Ids belong in the index")
    if all(isinstance(dtype, np.dtype) for dtype in dtypes) and len(dtypes) == 1:
        return table.to_numpy()
    single = dtypes <= {np.dtype(np.float32), pd.Float32Dtype()}
    return table.to_numpy(dtype=np.float32 if single else np.float64, na_value=np.nan)


def _as_floats(values: NDArray[Any], name: str) -> Floats:
    dtype = working_type(values.dtype, name)
    if values.dtype == object:
        # NumPy would read "1.5" as a number and None as NaN without a word.
        for position, value in np.ndenumerate(values):
            if not isinstance(value, numbers.Real):
                raise TypeError(f"{name} must hold real numbers, but has {value!r} at {position}")
    elif values.dtype.kind in "iu" and values.dtype.itemsize == 8:
        largest = max(int(values.max()), -int(values.min()))
        if largest > _LARGEST_EXACT_INTEGER:
            raise ValueError(
                f"{name} holds an integer of size {largest}, which float64 may round: "
                f"pass {name}.astype(float) if that is acceptable"
            )
    # The kernel turns Fortran's order, which most tables have, faster than NumPy does.
    return np.require(values, dtype, ["F" if values.flags.f_contiguous else "C", "ALIGNED"])
