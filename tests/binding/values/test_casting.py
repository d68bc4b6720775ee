import math
from fractions import Fraction

import numpy as np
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
