import inspect

import pytest


@pytest.mark.parametrize(
    "signature",
    [
        "four (xs: [4]i32) : [4]i32",
        "sized [n] (a: [n]f64) (k: i64) (b: [k][3]f32) : [k + 1]f64",
        "inferred [n] (xs: [n]i8) (ys: [n]i8) : [n]i8",
        "point_free (_: []f64) : f64",
        "named_type (_: shape [3]) : []i64",
        "tick (w: world) : world",
        "put (xs: *[]f64) (i: i64) : []f64",
        "ramp (n: i64) : [n]f64",
    ],
)
def test_a_signature_keeps_its_sizes(state, signature):
    assert repr(state[signature.split()[0]]) == f"<Futhark entry {signature}>"


def test_a_size_error_shows_what_was_given_and_what_is_wanted(state):
    with pytest.raises(ValueError, match=r"(?s)xs \(3,\).*\(xs: \[4\]i32\)"):
        state.four([1, 2, 3])
    with pytest.raises(ValueError, match=r"(?s)k = 2, b \(1, 3\).*\(b: \[k\]\[3\]f32\)"):
        state.sized([1], 2, [[1, 2, 3]])


def test_inspect_knows_the_parameters(state):
    assert str(inspect.signature(state.put)) == "(xs: '*[]f64', i: 'i64') -> '[]f64'"
    awkward = inspect.signature(state.awkward)
    assert str(awkward) == "(arg0: 'i32', arg1: 'i32', /, self: 'i32') -> 'i32'"
    assert state.awkward(1, 2, self=3) == 6
