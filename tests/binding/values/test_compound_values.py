import copy

import numpy as np
import pandas as pd
import pytest

import pyfuthark as pf
from pyfuthark.binding.program import context_of
from pyfuthark.toolchain.compilers.versions import is_before


def test_a_record_is_a_dict_both_ways_and_is_not_copied(prog):
    values = np.arange(100.0)
    result = prog.rescale({"name": list(b"ab"), "values": values, "scale": 1.5})
    assert (result["name"].tobytes(), result["scale"]) == (b"ab", 3)
    assert np.shares_memory(result["values"], values)
    assert prog.rescale(result)["scale"] == 6


def test_a_tuple_is_a_tuple_both_ways(prog):
    (half, flags), number = prog.swap((7, (0.5, [True, False])))
    assert (half, flags.tolist(), number) == (0.5, [True, False], 7)
    assert prog.nothing(()) == ()


def test_a_tuple_of_more_than_ten_keeps_its_order(prog):
    assert prog.tenth(tuple(range(11))) == (tuple(range(11)), 10)


def test_a_consumed_tuple_leaves_the_callers_arrays_alone(prog):
    first = np.zeros(3, np.int32)
    assert prog.poke_first((first, first)).tolist() == [42, 0, 0]
    assert not first.any()


@pytest.mark.parametrize(
    "points",
    [
        {"x": [0.5, 1.5], "y": [1, 2]},
        [{"x": 0.5, "y": 1}, {"y": 2, "x": 1.5}],
        pd.DataFrame({"y": [1, 2], "x": [0.5, 1.5]}),
        np.array([(0.5, 1), (1.5, 2)], [("x", "f4"), ("y", "i4")]),
    ],
)
def test_an_array_of_records_is_its_columns(prog, points):
    result = prog.shift(prog.shift(points))
    assert {name: column.tolist() for name, column in result.items()} == {
        "x": [0.5, 1.5],
        "y": [3, 4],
    }


def test_lists_of_tuples_are_rows_at_any_rank(prog):
    numbers, flags = prog.pairs([[(1, True), (2, False)], [(3, False), (4, True)]])
    assert (numbers.tolist(), flags.tolist()) == ([[1, 2], [3, 4]], [[True, False], [False, True]])
    assert prog.shift([])["x"].shape == (0,)


def test_columns_of_different_lengths_are_refused(prog):
    with pytest.raises(ValueError, match="different shapes"):
        prog.shift({"x": [1], "y": [1, 2]})


def test_a_sum_is_built_from_a_tuple_or_a_name(prog):
    assert prog.girth(("circle", 2)) == 12
    assert prog.girth(("#polygon", [1, 2, 4])) == 7
    assert prog.girth("none") == 0


def test_a_sum_is_read_and_passed_back(prog):
    circle = prog.circle(2)
    assert (circle.name, circle.payload) == ("circle", (2,))
    assert prog.triangle_girth(circle) == prog.triangle_girth(("circle", 2)) == 12


def test_a_sum_changes_with_neither_its_source_nor_its_consumer_nor_its_reader(prog):
    sides = np.array([1.0, 2.0, 4.0])
    polygon = prog.polygon(sides)
    sides[:] = 0
    assert prog.flatten_first(polygon).tolist() == [0, 2, 4]
    polygon.payload[0][:] = 0
    assert prog.girth(polygon) == 7


def test_an_array_of_sums_is_indexed_and_passed_back(prog):
    evens = prog.evens(5)
    assert [element.name for element in evens] == ["even", "odd", "even", "odd", "even"]
    assert (len(evens), evens.shape, evens[-1].payload) == (5, (5,), (4,))
    assert prog.sum_evens(evens) == 6
    with pytest.raises(IndexError, match=r"shape \(5,\)"):
        evens[5]


def test_an_array_of_sums_is_built_from_a_list_where_the_compiler_can(prog):
    if is_before(context_of(prog).library.build.futhark_version, "0.25.36"):
        with pytest.raises(TypeError, match=r"(?s)no way to build.*entry sum_evens "):
            prog.sum_evens(["odd"])
    else:
        assert prog.sum_evens([("even", 2), "odd", ("even", 4)]) == 6


def test_an_opaque_value_outlives_its_program_and_serves_another_load(values_path):
    with pf.load(values_path) as first:
        polygon = first.polygon([1, 2])
    assert polygon.payload[0].tolist() == [1, 2]
    assert pf.load(values_path).girth(copy.deepcopy(polygon)) == 3


@pytest.mark.parametrize(
    ("entry", "argument", "error", "cause"),
    [
        ("rescale", {"name": [], "values": []}, TypeError, "expected the fields"),
        ("rescale", {"name": [300], "values": [], "scale": 1}, ValueError, "field name: 300"),
        ("rescale", [1, 2, 3], TypeError, "expected a dict"),
        ("swap", (1, (1, [], 2)), TypeError, "field 1: expected a tuple of 2"),
        ("girth", ("square", 1), ValueError, "no constructor 'square'"),
        ("girth", ("circle",), TypeError, "payload of 1, not 0"),
        ("girth", 3, TypeError, "with a name from"),
    ],
)
def test_a_malformed_value_is_refused_with_the_signature(prog, entry, argument, error, cause):
    with pytest.raises(error, match=f"(?s){cause}.*entry {entry} "):
        prog[entry](argument)


def test_an_opaque_value_of_another_type_is_refused(prog):
    with pytest.raises(TypeError, match="expected shape"):
        prog.girth(prog.evens(2))
