"""The headers' shortcuts for constant divisors and dense copies."""

import numpy as np
import pytest

import pyfuthark as pf

SOURCE = r"""
entry narrow (xs: []i8) = map (\x -> [x / 1, x / 64, x % 64, x // 4, x %% 4, x / -128, x % -128]) xs
entry wide (xs: []i64) = map (\x -> [x / 2, x % 2, x / 2**62, x % 2**62, x / -4, x % -4]) xs
entry copies [n] (cubes: [][n][n]i16) =
  map (\m -> loop m = copy m for i < n do
               let m[i] = copy m[::-1, i] let m[:i, :i] = copy m[n - i:, n - i:] in copy m) cubes
"""


@pytest.fixture(scope="module")
def shortcuts(tmp_path_factory):
    (path := tmp_path_factory.mktemp("shortcuts") / "shortcuts.fut").write_text(SOURCE)
    with pf.load(path, threads=1) as program:
        yield program


def test_powers_of_two_divide_as_other_numbers_do(shortcuts):
    xs = range(-128, 128)
    assert shortcuts.narrow(np.array(xs, np.int8)).tolist() == [
        [x, *divmod(x, 64), int(x / 4), x - 4 * int(x / 4), *divmod(x, -128)] for x in xs
    ]
    xs = [-(2**63), -(2**62) - 1, -3, -1, 0, 5, 2**63 - 1]
    assert shortcuts.wide(np.array(xs)).tolist() == [
        [*divmod(x, 2), *divmod(x, 2**62), *divmod(x, -4)] for x in xs
    ]


@pytest.mark.parametrize("n", [0, 1, 5])
def test_only_dense_copies_are_taken_for_dense(shortcuts, n):
    cubes = np.arange(2 * n * n, dtype=np.int16).reshape(2, n, n)
    found = shortcuts.copies(cubes)
    for i in range(n):
        cubes[:, i] = cubes[:, ::-1, i].copy()
        cubes[:, :i, :i] = cubes[:, n - i :, n - i :].copy()
    np.testing.assert_array_equal(found, cubes)
