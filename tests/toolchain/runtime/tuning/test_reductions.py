from pathlib import Path

import numpy as np
import pytest

import pyfuthark as pf
from pyfuthark.toolchain.compilers.c_compiler import find_c_compiler

# In order, every 1 is lost in the first element. In any other order, some are added up first.
LOPSIDED = np.array([2**24] + [1] * 1023, np.float32)
ROWS = np.tile(LOPSIDED, (3, 1))

with_clang = pytest.mark.skipif("clang" not in find_c_compiler().version, reason="needs clang")


@pytest.fixture(scope="module")
def reductions():
    with pf.load(Path(__file__).with_name("reductions.fut"), threads=1) as program:
        yield program


@with_clang
def test_sums_are_vectorised_alone_and_in_tuples(reductions):
    total, count = reductions.counted(LOPSIDED)
    sums = [*reductions.sums(ROWS), reductions.sum(LOPSIDED), *reductions.extremes(ROWS)[2], total]
    assert all(2**24 + 700 < found <= 2**24 + 1024 for found in sums)
    assert count == 1024


@with_clang
def test_a_product_is_vectorised(reductions):
    rows = np.random.default_rng(0).random((20, 500)) + 1
    in_order = np.multiply.accumulate(rows / (rows + 1e-3), axis=1)[:, -1]
    np.testing.assert_allclose(reductions.products(rows), in_order, rtol=1e-13)
    assert (reductions.products(rows) != in_order).any()


@pytest.mark.parametrize("entry", ["folded", "looped", "scanned"])
def test_other_sums_keep_their_order(reductions, entry):
    assert reductions[entry](ROWS).tolist() == [2**24] * 3


def test_a_compound_operator_keeps_its_order(reductions):
    assert reductions.compensated(ROWS).tolist() == [1023] * 3


def test_a_loop_keeps_its_order_under_an_accumulators_name(tmp_path):
    (path := tmp_path / "named.fut").write_text(
        "entry main (rows: [][]f32) = map (\\row ->\n"
        "  (loop redout = 0 for x in row do redout + x)\n"
        "  + (loop local_acc = 1 for x in row do local_acc + x)) rows\n"
    )
    with pf.load(path, threads=1) as program:
        assert program.main(ROWS).tolist() == [2**25] * 3


@pytest.mark.parametrize("length", [0, 1, 7, 100])
def test_minima_and_maxima_pass_over_nan(reductions, length):
    rng = np.random.default_rng(length)
    odd = [np.nan, -np.nan, np.inf, -np.inf, 1e-45, -1e-45, 0]
    rows = rng.normal(size=(60, length)).astype(np.float32)
    rows = np.where(
        rng.random(rows.shape) < np.linspace(0, 1, 60)[:, None] ** 4,
        rng.choice(odd, rows.shape),
        rows,
    )
    rows = np.vstack([rows, -abs(rows), np.full((1, length), np.nan)]).astype(np.float32)
    lowest, highest, _ = reductions.extremes(rows)
    np.testing.assert_array_equal(lowest, np.fmin.reduce(rows, axis=1, initial=np.inf))
    np.testing.assert_array_equal(highest, np.fmax.reduce(rows, axis=1, initial=-np.inf))
    for row in rows.astype(np.float64):
        np.testing.assert_equal(
            reductions.highest(np.nan, row), np.fmax.reduce(row, initial=np.nan)
        )


def test_negative_zeros_add_up_to_the_neutral_element(reductions):
    zeros = np.full(100, -0.0)
    assert not np.signbit(reductions.sum(zeros.astype(np.float32)))
    assert np.signbit(reductions.highest(-np.inf, zeros))
