import math
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

from pyfuthark.binding.values.casting import DTYPES, as_array, as_scalar


@pytest.mark.parametrize(
    ("value", "type_name"),
    [
        (2**32 + 1, "i32"),
        (-1, "u64"),
        (2**64, "u64"),
        (2, "bool"),
        (1.9, "i32"),
        (math.nan, "i64"),
        (math.inf, "i8"),
        (2.0**63, "i64"),
        (2**53 + 1, "f64"),
        (2**63 - 1, "f64"),
        (2**24 + 1, "f32"),
        (10**400, "f64"),
        (1 / 3, "f32"),
        (1e39, "f32"),
        (1e-60, "f32"),
        (70000, "f16"),
        (65500, "f16"),
    ],
)
def test_a_number_that_would_change_is_refused_alone_and_in_a_list(value, type_name):
    with pytest.raises(ValueError, match=type_name):
        as_scalar(value, type_name)
    with pytest.raises(ValueError, match=type_name):
        as_array([0, value], type_name, 1)


@pytest.mark.parametrize(
    ("value", "type_name"),
    [(2.0, "i8"), (2**64 - 1, "u64"), (-(2**63), "i64"), (1, "bool"), (2**70, "f64"), (0.1, "f32")],
)
def test_a_number_that_keeps_its_digits_is_converted(value, type_name):
    expected = DTYPES[type_name].type(value)
    assert as_scalar(value, type_name) == expected
    assert as_array([0, value], type_name, 1)[1] == expected


def test_a_large_integer_beside_a_float_is_not_rounded_unseen():
    assert as_array([1.0, 2**53 + 1], "i64", 1).tolist() == [1, 2**53 + 1]
    with pytest.raises(ValueError, match="9007199254740993"):
        as_array([0.5, 2**53 + 1], "f64", 1)


def test_a_float64_array_is_never_rounded_to_f32():
    with pytest.raises(ValueError, match=r"0\.1 at \[1\] would change as f32"):
        as_array(np.array([0.5, 0.1]), "f32", 1)


def test_nan_and_infinity_pass_between_floats():
    cast = as_array(np.array([np.nan, -np.inf]), "f16", 1)
    np.testing.assert_array_equal(cast, [np.nan, -np.inf])


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (["1", "2"], "text"),
        ([1j], "complex"),
        ([None], "NoneType"),
        ({1, 2}, "set"),
        (np.array(["2020-01-01"], "datetime64[D]"), "datetime"),
        (np.ma.array([1.0, 2.0], mask=[0, 1]), "masked"),
        ([1.0, np.ma.masked], "masked"),
        ([[1.0]], "rank 2"),
        (1.0, "a single"),
    ],
)
def test_what_is_no_array_of_numbers_is_refused(value, cause):
    with pytest.raises(TypeError, match=cause):
        as_array(value, "f64", 1)


def test_ragged_rows_and_masked_rows_are_refused():
    with pytest.raises(ValueError, match="one length"):
        as_array([[1], [1, 2]], "i32", 2)
    with pytest.raises(TypeError, match="masked"):
        as_array([np.ma.array([1], mask=[1])], "i32", 2)


def exact(number):
    return Fraction(number) if math.isfinite(number) else repr(number)


def representable(number, dtype):
    if dtype.kind == "f":
        with np.errstate(all="ignore"):
            return exact(float(dtype.type(number))) == exact(number)
    lowest, highest = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    return math.isfinite(number) and number == int(number) and lowest <= number <= highest


@pytest.mark.parametrize("type_name", DTYPES)
@given(array=hnp.arrays(st.sampled_from(list(DTYPES.values())), 1))
def test_a_cast_succeeds_exactly_when_the_value_survives(type_name, array):
    number = array.item()
    if representable(number, DTYPES[type_name]):
        assert exact(as_array(array, type_name, 1).item()) == exact(number)
    else:
        with pytest.raises(ValueError, match="would change"):
            as_array(array, type_name, 1)


def test_bytes_are_an_array_of_u8(state):
    assert state.count(b"ACGTA", ord("A")) == state.count(bytearray(b"AA"), 65) == 2
    assert state.count(b"", 0) == 0
    assert as_array([b"AC", b"GT"], "u8", 2).tobytes() == b"ACGT"
    with pytest.raises(ValueError, match="one length"):
        as_array([b"AC", b"G"], "u8", 2)
    with pytest.raises(TypeError, match="text"):
        as_array("ACGT", "u8", 1)
    with pytest.raises(TypeError, match="bytes"):
        as_array(bytes(8), "f64", 1)


@pytest.mark.parametrize(
    ("make", "rank"),
    [
        (pa.array, 1),
        (lambda numbers: pa.chunked_array([numbers]), 1),
        (lambda numbers: pa.table({"x": numbers}), 2),
        (lambda numbers: [pa.array(numbers)], 2),
        (pl.Series, 1),
        (lambda numbers: pl.DataFrame({"x": numbers}), 2),
        (lambda numbers: pl.Series([numbers], dtype=pl.Array(pl.Float64, 2)), 2),
        (lambda numbers: pd.Series(numbers, dtype="Float64"), 1),
        (lambda numbers: pd.array(numbers, dtype="float64[pyarrow]"), 1),
        (lambda numbers: pd.DataFrame({"x": pd.array(numbers, dtype="Int64")}), 2),
    ],
)
def test_a_null_is_refused(make, rank):
    assert as_array(make([1.0, 2.0]), "f64", rank).ravel().tolist() == [1, 2]
    with pytest.raises(TypeError, match="no nulls"):
        as_array(make([1.0, None]), "f64", rank)


@pytest.mark.parametrize("make", [pa.array, pl.Series, pd.Series])
def test_a_nan_is_no_null(make):
    assert np.isnan(as_array(make([math.nan]), "f64", 1)).all()


class OnlyDLPack:
    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


def test_an_array_that_offers_only_dlpack_goes_in_uncopied():
    values = np.arange(3.0)
    assert np.shares_memory(as_array(OnlyDLPack(values), "f64", 1), values)
    with pytest.raises(TypeError, match="NumPy cannot read this OnlyDLPack"):
        as_array(OnlyDLPack(values.astype(">f8")), "f64", 1)
