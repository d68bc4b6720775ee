import gc

import numpy as np
import pytest

import pyfuthark as pf
from pyfuthark.binding.values.casting import DTYPES


def extremes(dtype):
    if dtype.kind == "b":
        return np.array([False, True, True])
    limits = np.finfo(dtype) if dtype.kind == "f" else np.iinfo(dtype)
    return np.array([limits.min, 1, limits.max], dtype)


@pytest.mark.parametrize("position", [0, -1])
def test_every_scalar_type_comes_back_as_it_went(prog, position):
    given = [extremes(dtype)[position] for name, dtype in DTYPES.items() if name != "bool"]
    given.append(np.bool_(position))
    for arguments in (given, [value.item() for value in given]):
        results = prog.scalars(*arguments)
        assert [(type(r), r) for r in results] == [(type(g), g) for g in given]


@pytest.mark.parametrize("type_name", DTYPES)
def test_every_array_type_comes_back_right(prog, type_name):
    reverse, values = prog[f"reverse_{type_name}"], extremes(DTYPES[type_name])
    np.testing.assert_array_equal(reverse(values), values[::-1], strict=True)
    np.testing.assert_array_equal(reverse([]), values[:0], strict=True)


def test_futhark_sees_f16_as_numbers_not_bits(prog):
    half, halves = prog.halve(3, [1.5, -5])
    assert (half, halves.tolist()) == (1.5, [0.75, -2.5])


@pytest.mark.parametrize("shape", [(2, 3, 4), (0, 3, 4), (2, 0, 4), (2, 3, 0)])
def test_higher_ranks_keep_their_shape(prog, shape):
    values = np.arange(np.prod(shape), dtype=np.int32).reshape(shape)
    np.testing.assert_array_equal(prog.negate3(values), -values, strict=True)


@pytest.mark.parametrize(
    "disguise",
    [
        np.asfortranarray,
        lambda a: a.repeat(2, axis=1)[:, ::2],
        lambda a: a[::-1].copy()[::-1],
        lambda a: a.astype(">i4"),
        lambda a: a.astype(np.float64),
        lambda a: np.frombuffer(b"x" + a.tobytes(), np.int32, offset=1).reshape(a.shape),
        np.ndarray.tolist,
    ],
)
def test_any_layout_gives_the_same_result(prog, disguise):
    values = np.arange(24, dtype=np.int32).reshape(2, 3, 4)
    np.testing.assert_array_equal(prog.negate3(disguise(values)), -values)


def test_an_argument_is_not_copied_and_stays_read_only(prog):
    values = np.arange(1000.0)
    values.flags.writeable = False
    result = prog.same(values)
    assert np.shares_memory(result, values)
    assert not result.flags.writeable


def test_a_result_is_not_copied_and_can_be_written(prog):
    result = prog.reverse_f64(np.arange(1000.0))
    assert not result.flags.owndata
    result[0] = -1
    assert result[:2].tolist() == [-1, 998]


def test_results_that_share_a_block_are_independent(prog):
    first, second = prog.twice(5)
    first[:] = 0
    assert second.tolist() == [0, 1, 2, 3, 4]


def test_writing_to_a_result_leaves_the_programs_constant_alone(prog):
    prog.table()[:] = 0
    assert prog.table()[999] == 999**2


def test_results_outlive_their_program(values_path):
    with pf.load(values_path) as program:
        result = program.reverse_f64(np.arange(10.0**6))
    del program
    gc.collect()
    np.testing.assert_array_equal(result, np.arange(10.0**6)[::-1])
