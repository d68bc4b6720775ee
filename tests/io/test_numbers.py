"""Numbers are read exactly, and a mark that could mean two things is never guessed at."""

import csv

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import pyfuthark as pf


def table_of(cells, separator):
    """Three samples, and as many genes as the cells fill."""
    rows = [[f"g{at}", *cells[at : at + 3]] for at in range(0, len(cells), 3)]
    return "\n".join(separator.join(row) for row in [["gene", "a", "b", "c"], *rows])


def counts(mark):
    return [f"15{mark}230", "98", f"1{mark}404"] * 6


@given(
    values=arrays(np.float64, array_shapes(min_dims=2, max_dims=2, max_side=4)),
    style=st.sampled_from(["\t.", ",.", ";,", "\t,", " .", ",,"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    corner=st.sampled_from(["gene", "whatever", False]),
)
def test_what_pandas_writes_comes_back_to_the_bit(tmp_path_factory, values, style, quoting, corner):
    values = np.vstack([values, np.full(values.shape[1], 0.25)])
    table = pd.DataFrame(values).rename(index="g {}".format, columns="s{}".format)
    path = tmp_path_factory.getbasetemp() / "written.txt"
    separator, decimal = style
    table.map(lambda value: repr(value).replace(".", decimal)).to_csv(
        path, sep=separator, quoting=quoting, index_label=corner
    )
    pd.testing.assert_frame_equal(
        pf.read_matrix(path), table.T, check_exact=True, check_names=False
    )


@pytest.mark.parametrize(
    ("cells", "separator", "first"),
    [
        (["7.597", "5.046", "3.900"] * 20, "\t", 7.597),
        (["7,597", "5,046", "3,900"] * 20, "\t", 7.597),
        (["7,597", "5,046", "3,900"], ";", 7.597),
        (["1.125", "2", "3"], "\t", 1.125),
        (["7,597", "0,046", "12"], "\t", 7.597),
        (["7,597", "1,234,567", "12"], "\t", 7597),
        (["7.597", "1.234.567", "12"], ";", 7597),
        (['"15,230"', "98", "3"], ",", 15230),
        (counts(","), "\t", 15230),
    ],
)
def test_the_other_numbers_settle_a_mark(read, cells, separator, first):
    assert read(table_of(cells, separator))[0].iloc[0, 0] == first


@pytest.mark.parametrize(
    ("text", "with_point", "with_comma"),
    [
        (table_of(counts("."), ";"), 15.23, 15230),
        (table_of(counts("."), "\t"), 15.23, 15230),
        (table_of(counts(","), ";"), 15230, 15.23),
        (table_of(["15,230", "98", "3"], "\t"), 15230, 15.23),
    ],
)
def test_an_ambiguous_mark_takes_an_option(read, text, with_point, with_comma):
    with pytest.raises(ValueError, match=r"line 2: 15.230 could be 15\.230 or 15230.*--decimal"):
        read(text)
    assert read(text, decimal=".")[0].iloc[0, 0] == with_point
    assert read(text, decimal=",")[0].iloc[0, 0] == with_comma


@pytest.mark.parametrize("odd", ["7,597", "7,5"])
def test_one_comma_among_points_is_refused(read, odd):
    with pytest.raises(ValueError, match=f"line 3, column 'a': '{odd}' is not written like"):
        read(table_of(["7.5", "1.25", "3.5", odd, "2.5", "1.5"], "\t"))


def test_one_marked_number_in_a_long_file_is_noticed(read):
    cells = ["3"] * 30_000
    cells[20_000] = "1.234"
    with pytest.raises(ValueError, match=r"line 6668: 1\.234 could be"):
        read(table_of(cells, ";"))


def test_blocks_are_put_together_in_order(read):
    values = np.random.default_rng(0).normal(size=(50_000, 3))
    values[45_000, 1] = np.nan
    cells = [repr(value).replace("nan", "NA") for value in values.ravel().tolist()]
    assert np.array_equal(read(table_of(cells, "\t"))[0].T, values, equal_nan=True)
    cells[-5] = "1O.5"
    with pytest.raises(ValueError, match=r"line 50000, column 'b': '1O\.5' is not a number"):
        read(table_of(cells, "\t"))


def test_decimal_is_checked(read):
    with pytest.raises(ValueError, match="decimal must be"):
        read("id,a\ng,1\n", decimal="comma")
