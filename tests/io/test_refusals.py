"""Broken, ambiguous and oversized files get a message with the line and the cause."""

import gzip
import tracemalloc
import warnings

import numpy as np
import openpyxl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import parquet

import pyfuthark as pf
from pyfuthark.io import failures
from pyfuthark.io.cells import text

TOP = "gene,a,b,c\ng1,1,2,3\n"
REST = "g3,7,8,2\ng4,5,1,1\n"
GEO = '!Series_title\t"x"\n!series_matrix_table_begin\nID_REF\tGSM1\tGSM2\ng1\t1\t2\n'

BROKEN = [
    ("", "it is empty"),
    ("\n \n", "it is empty"),
    ("gene,a,b\n", "no rows of numbers"),
    ("gene,1,2\n", "no rows of numbers below the header"),
    ("gene\ng1\ng2\n", "one column"),
    ("gene,Length\ng1,5\n", "none of its columns holds data"),
    ("gene,a,b\n__no_feature,1,2\n", "none of its rows holds data"),
    (f"{TOP}g2,4,5\n{REST}", "line 3 .* has 3 cells, but the table has 4"),
    (f"{TOP}g2,4,5,6,7\n{REST}", "line 3 .* has 5 cells, but the table has 4"),
    (f"gene,a,b,c\ng1,1,2\n{REST}", "line 2 .* has 3 cells"),
    (f"{TOP}{REST}g5,4", "line 5 .* has 2 cells"),
    (f"{TOP}g2,4,<LOD,6\n{REST}", "line 3, column 'b': '<LOD' is not a number"),
    (f"{TOP}g2,4,5%,6\n{REST}", "'5%' is not a number"),
    (f"{TOP}g2,4,1-Mar,6\n{REST}", "'1-Mar' is not a number"),
    (f"{TOP}g2,4,0x1F,6\n{REST}", "'0x1F' is not a number"),
    (f"{TOP}g2,4,1 2,6\n{REST}", "'1 2' is not a number"),
    (f"{TOP}{REST}g5,low,low,low\n", "line 5, column 'a': 'low' is not a number"),
    (f"gene,a,b,c\ng0,#REF!,#REF!,#REF!\n{REST}", "line 2, column 'a': '#REF!'"),
    ("gene,a,b\ng1,1,x\ng2,2,y\ng3,3,4\n", "line 2, column 'b': 'x' is not a number"),
    (f"{TOP}gene,d,e,f\n{REST}", "line 3, column 'a': 'd' is not a number"),
    (f"gene,a,,c\n{REST}", "'column 3' .* holds numbers but has no name"),
    (f"gene,a,b\n{REST}", "header, line 1 .* has 3 names, but the rows have 4"),
    (f"a,b\n{REST}", "line 1 .* is not separated into 4 cells as the rows below"),
    (f"gene,a,b,c,d\n{REST}", "line 2 .* has 4 cells, but the table has 5"),
    (f"gene a b c\n{REST}", "line 1 .* could be the header, but is not separated"),
    (f"Gen,1,2,3\n{REST}", "line 1 .* could be the header or the first row"),
    (f"g1,n.d.,5,3\n{REST}", "line 1 .* could be the header or the first row"),
    ("EG,liver,brain\n7157,1,2\n60,3,4\n", "first column, 'EG', .* could be ids or data"),
    ("id,a,id,b\ng1,1,g1,2\ng2,3,g3,4\n", "line 3 has different ids"),
    ("#1.2\n2\t2\n", "cut short"),
    ("#1.2\ntwo\t2\nName\tDescription\ta\tb\n", "line 2 .* should give the 2 sizes"),
    (
        "#1.2\n1\t3\nName\tDescription\ta\tb\ng\tna\t1\t2\n",
        "promises 3 samples, but line 3 names 2",
    ),
    (GEO, "cut short: it ends at line 4 with no !series_matrix_table_end"),
    (gzip.compress((TOP + REST).encode())[:-12], "cut short"),
    (b"\x1f\x8b and then nonsense", "damaged"),
    (bytes(range(256)) * 8, "not text"),
    (b"PK\x03\x04...", "zip archive"),
    (b"\xd0\xcf\x11\xe0...", r"must end in \.xls"),
    (gzip.compress(b"X\n\0\0\0\3"), "R's own format"),
]


@pytest.mark.parametrize(("content", "cause"), BROKEN, ids=[cause for _, cause in BROKEN])
def test_the_message_names_the_file_and_the_cause(read, content, cause):
    with pytest.raises(ValueError, match=rf"matrix\.txt: .*{cause}"):
        read(content)


def test_a_missing_file(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent\.tsv: there is no such file"):
        pf.read_matrix(tmp_path / "absent.tsv")


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge.tsv").open("wb") as file:
        file.truncate(failures.MAX_TEXT_BYTES + 1)
    with pytest.raises(ValueError, match="more than 4 GiB of text"):
        pf.read_matrix(tmp_path / "huge.tsv")


def test_a_file_that_unpacks_past_the_limit_is_refused_early(read):
    member = gzip.compress(b"g\t0\t0\t0\n" * 2**22)
    with pytest.raises(ValueError, match="more than 500 times its size"):
        # The damage is 512 MiB in, so a reader that got that far would report it instead.
        read(member * 16 + b"damage" + member * 400)


def test_a_long_line_is_refused_before_it_is_all_unpacked(read):
    with pytest.raises(ValueError, match="a line of more than 64 MiB, which is the limit"):
        read(gzip.compress(b"1," * 2**22) * 9 + b"damage")


def test_too_many_columns(read):
    with pytest.raises(ValueError, match="more than 2,000,000 columns, which is the limit"):
        read("g" + ",1" * failures.MAX_COLUMNS + "\n")


@pytest.mark.parametrize(
    "column",
    [
        lambda: np.zeros(10**6),
        lambda: pa.DictionaryArray.from_arrays(np.zeros(1000, int), ["x" * 10**4]),
        lambda: pa.ListArray.from_arrays([0, 10**6], np.zeros(10**6)),
    ],
    ids=["a run", "one text repeated", "a list"],
)
def test_a_parquet_file_that_unpacks_out_of_proportion(tmp_path, monkeypatch, column):
    monkeypatch.setattr("pyfuthark.support.limits.ALWAYS_ALLOWED", 2**20)
    parquet.write_table(pa.table({"a": column()}), tmp_path / "x.pq", store_schema=False)
    with pytest.raises(ValueError, match="more than 500 times its size"):
        pf.read_matrix(tmp_path / "x.pq")


def test_a_worksheet_with_one_far_cell_is_refused_before_room_is_made(tmp_path, monkeypatch):
    monkeypatch.setattr("python_calamine.CalamineWorkbook", None)
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["CV990000"] = 1
    book.save(tmp_path / "x.xlsx")
    with pytest.raises(ValueError, match="more than 500 times its size"):
        pf.read_matrix(tmp_path / "x.xlsx")


def test_too_many_lines(read):
    with pytest.raises(ValueError, match="more than 20,000,000 lines, which is the limit"):
        read("\n" * (failures.MAX_LINES + 1))


CELLS = ["", "1", "2.5", "1,234", "007", "NA", "gene", "x y", "Total", "#", '"', "#1.2", "Length"]


@settings(max_examples=400)
@given(
    rows=st.lists(st.lists(st.sampled_from(CELLS), max_size=4), max_size=6),
    separator=st.sampled_from("\t,; "),
    samples_in_rows=st.sampled_from([None, False, True]),
)
def test_any_jumble_is_read_or_refused_in_our_own_words(
    tmp_path_factory, rows, separator, samples_in_rows
):
    path = tmp_path_factory.getbasetemp() / "jumble.txt"
    path.write_text("\n".join(map(separator.join, rows)))
    try:
        with warnings.catch_warnings(action="ignore", category=pf.Notice):
            table = pf.read_matrix(path, samples_in_rows=samples_in_rows)
    except ValueError as error:
        assert not any(word in str(error) for word in ("zip()", "max()", "Shape of", "unpack"))
    else:
        assert table.size > 0


def test_a_file_just_past_the_limit_is_refused_without_being_held(saved, monkeypatch):
    monkeypatch.setattr(failures, "MAX_TEXT_BYTES", 2**25)
    monkeypatch.setattr(text, "MAX_TEXT_BYTES", 2**25)
    path = saved(gzip.compress(b"g\t0\t0\t0\n" * 2**17) * 33)
    tracemalloc.start()
    with pytest.raises(ValueError, match="of text, which is the limit"):
        pf.read_matrix(path)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 2**24  # half of the limit
