"""Splitting many lines at once gives what reading them one at a time gives."""

import threading

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pyfuthark as pf
from pyfuthark.io.cells import grid, text
from pyfuthark.io.cells.numbers import NumberFormat, convert
from pyfuthark.io.matrix import texts
from pyfuthark.io.writing import write_table

CELLS = ["1", "2.5", "2,5", "-1e3", "", "NA", " 7", "é", "x1", '"4"', '""', '"a""b"', '5" x', '"']
CELLS += ['"a\tb, c"', '"two\nlines"', ' "8" ']


@settings(max_examples=300)
@given(
    lines=st.lists(st.lists(st.sampled_from(CELLS), min_size=3, max_size=3), max_size=4),
    separator=st.sampled_from("\t, "),
    end=st.sampled_from(["\n", "\r\n", "\r", "\n\n", "{0}\n"]),
    decimal=st.sampled_from(".,"),
)
def test_in_bulk_as_row_by_row(tmp_path_factory, lines, separator, end, decimal):
    path, style = tmp_path_factory.getbasetemp() / "cells.txt", NumberFormat(decimal)
    path.write_bytes(end.format(separator).join(map(separator.join, ["abc", *lines])).encode())
    table = text.read_text(path, separator=separator)
    cells = [row.cells() for row in table]
    assert table.cells() == cells
    if any(len(row) < 3 or any(row[3:]) for row in cells):
        with pytest.raises(ValueError, match="but the table has 3 columns"):
            table.read(3, [0, 2], range(3), style)
        return
    cells = [row[:3] for row in cells]
    values, faults, strings = table.read(3, [0, 2], range(3), style)
    assert [column.to_pylist() for column in strings.values()] == np.transpose(cells).tolist()
    expected, bad = convert(texts([cell for row in cells for cell in row[::2]]), style)
    assert np.array_equal(values.ravel(), expected, equal_nan=True)
    assert np.array_equal(faults.ravel(), bad)


@pytest.mark.parametrize("size", [1, 2, 3, 16])
def test_line_ends_and_quotes_across_the_edges_of_blocks(read, monkeypatch, size):
    monkeypatch.setattr(text, "_PIECE", size)
    monkeypatch.setattr(grid, "_BYTES_IN_A_BLOCK", size)
    content = 'gene,a,b\r\n"g\r\n1",1,2\r\n\r\n# a, b\r\n"g,2",3,4\rg3,5,6\r\n'
    assert read(content)[0].to_dict("list") == {"g 1": [1, 2], "g,2": [3, 4], "g3": [5, 6]}
    with pytest.raises(ValueError, match="line 8, column 'b'"):
        read(content + "g4,7,x\r\n")


def test_one_core_means_no_thread(tmp_path, samples, monkeypatch):
    monkeypatch.setattr(pa, "cpu_count", lambda: 1)
    monkeypatch.setattr(grid, "_BYTES_IN_A_BLOCK", 50)
    monkeypatch.setattr(threading.Thread, "start", None)
    write_table(tmp_path / "x.csv.gz", x := samples("a", "b"), "gene")
    assert pf.read_matrix(tmp_path / "x.csv.gz").equals(x.T)


def test_a_file_that_is_emptied_while_it_is_parsed_is_still_read(saved, samples, monkeypatch):
    path, read = saved((x := samples("a", "b")).to_csv()), grid.Grid.read

    def emptied_first(*arguments, **options):
        path.write_bytes(b"")
        return read(*arguments, **options)

    monkeypatch.setattr(grid.Grid, "read", emptied_first)
    assert pf.read_matrix(path).equals(x.T)
    assert path.stat().st_size == 0
