"""Workbooks, AnnData files, NumPy files and 10x folders."""

import datetime
import gzip
import sys

import anndata
import h5py
import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlwt
from scipy import sparse

import pyfuthark as pf
from pyfuthark.io import failures
from pyfuthark.samples.sheets import read_sheets

ROWS = [["gene", "a", "b"], ["TP53", 1.5, 2], ["MYC", 0.1, 4], ["CD19", 5, 1 / 3]]
VALUES = [[1.5, 0.1, 5], [2, 4, 1 / 3]]
NOTES = [["About this file"], ["Made by", "the core"]]
MTX = "%%MatrixMarket matrix coordinate integer general\n3 2 3\n1 1 5\n3 1 6\n2 2 7\n"


@pytest.fixture
def workbook(tmp_path):
    def save(name="book.xlsx", **sheets):
        book = openpyxl.Workbook()  # its first worksheet stays empty
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / name)
        return tmp_path / name

    return save


@pytest.fixture
def tenx(saved, tmp_path):
    def save(prefix="", matrix=MTX, features="E1\tA\nE2\tB\nE3\tC\n", barcodes="AC-1\nGT-1\n"):
        saved(matrix, f"{prefix}matrix.mtx")
        saved(features, f"{prefix}genes.tsv")
        saved(gzip.compress(barcodes.encode()), f"{prefix}barcodes.tsv.gz")
        return tmp_path

    return save


def test_a_worksheet_with_a_title_and_a_margin(workbook):
    rows = [["Counts"], [], *([None, *row] for row in ROWS)]
    with pytest.warns(pf.Notice, match="Counts"):
        table = pf.read_matrix(workbook("BOOK.XLSX", data=rows))
    assert table.to_numpy().tolist() == VALUES
    assert (list(table.index), list(table.columns)) == (["a", "b"], ["TP53", "MYC", "CD19"])


def test_date_and_number_cells_as_ids_are_text(workbook, heard):
    rows = [["gene", 1005, "01010"], [datetime.datetime(2024, 3, 1), 1, None], [7157, 3, 4]]
    table, notices = heard(pf.read_matrix, workbook(data=rows))
    assert (list(table.index), list(table.columns)) == (["1005", "01010"], ["2024-03-01", "7157"])
    assert np.array_equal(table, [[1, 3], [np.nan, 4]], equal_nan=True)
    assert "into a date: '2024-03-01'" in notices


def test_a_date_among_the_values_is_refused(workbook):
    rows = [*ROWS, ["XIST", datetime.datetime(2024, 5, 1), 2]]
    with pytest.raises(ValueError, match="line 5, column 'a': '2024-05-01' is not a number"):
        pf.read_matrix(workbook(data=rows))


def test_a_formula_s_error_is_refused(workbook):
    with pytest.raises(ValueError, match="line 5, column 'b': '#VALUE!' is not a number"):
        pf.read_matrix(workbook(data=[*ROWS, ["XIST", 2, "#VALUE!"]]))


def test_an_old_workbook(tmp_path):
    sheet = (book := xlwt.Workbook()).add_sheet("data")
    for (row, column), cell in np.ndenumerate(np.array(ROWS, object)):
        sheet.write(row, column, cell)
    book.save(tmp_path / "old.xls")
    assert pf.read_matrix(tmp_path / "old.xls").to_numpy().tolist() == VALUES


def test_the_one_worksheet_of_numbers_is_found(workbook):
    with pytest.warns(pf.Notice, match="read the worksheet 'data', and set aside 'notes'"):
        assert pf.read_matrix(workbook(notes=NOTES, data=ROWS)).to_numpy().tolist() == VALUES


def test_several_worksheets_of_numbers_take_an_option(workbook, saved, advised):
    path = workbook(raw=ROWS[:3], TPM=ROWS)
    assert advised(path, "several worksheets") == [{"worksheet": "raw"}, {"worksheet": "TPM"}]
    assert pf.read_matrix(path, worksheet="tpm").to_numpy().tolist() == VALUES
    with pytest.raises(ValueError, match=r"no worksheet 'counts', only .*'raw', 'TPM'"):
        pf.read_matrix(path, worksheet="counts")
    with pytest.raises(ValueError, match=r"not an \.xlsx or \.xls file"):
        pf.read_matrix(saved("id,a\ng,1\n"), worksheet="raw")


@pytest.mark.parametrize("form", [np.array, sparse.csr_matrix, sparse.csc_matrix])
def test_h5ad(tmp_path, form):
    values = np.array([[1, 0, 3], [0, 5, 0]], dtype=np.float32)
    data = anndata.AnnData(form(values), layers={"counts": values})
    data.obs_names, data.var_names = ["01", "02"], ["NA", "b", "c"]
    data.write_h5ad(tmp_path / "cells.H5AD")
    with pytest.warns(pf.Notice, match="set aside 'counts'"):
        table = pf.read_matrix(tmp_path / "cells.H5AD")
    expected = pd.DataFrame(values.astype(float), ["01", "02"], ["NA", "b", "c"])
    pd.testing.assert_frame_equal(table, expected, check_names=False)


def test_an_h5ad_without_a_matrix(tmp_path):
    anndata.AnnData(obs=pd.DataFrame(index=["a"])).write_h5ad(tmp_path / "cells.h5ad")
    with pytest.raises(ValueError, match="no matrix X"):
        pf.read_matrix(tmp_path / "cells.h5ad")


def test_sparse_files_that_would_be_too_large_when_dense(tmp_path, tenx):
    anndata.AnnData(sparse.csr_matrix((50_000, 50_000))).write_h5ad(tmp_path / "cells.h5ad")
    for path in (tmp_path / "cells.h5ad", tenx(matrix=MTX.replace("3 2 3", "50000 50000 3"))):
        with pytest.raises(ValueError, match=r"50,000 x 50,000 values take 18\.6 GiB .* limit"):
            pf.read_matrix(path)


def test_a_matrix_within_the_limit_must_still_fit_in_memory(tenx, monkeypatch):
    monkeypatch.setattr(failures, "usable_memory", lambda: failures.GIB)
    with pytest.raises(ValueError, match=r"more than half of this machine's 1\.0 GiB"):
        pf.read_matrix(tenx(matrix=MTX.replace("3 2 3", "10000 10000 3")))


def test_npy_has_features_in_rows_like_any_file(tmp_path):
    np.save(tmp_path / "x.npy", np.arange(6, dtype=">i2").reshape(3, 2))
    table = pf.read_matrix(tmp_path / "x.npy")
    assert table.loc["sample_2"].to_dict() == {"feature_1": 1, "feature_2": 3, "feature_3": 5}
    assert pf.read_matrix(tmp_path / "x.npy", samples_in_rows=True).shape == (3, 2)


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.ones(3), r"shape \(3,\), not a matrix"),
        (np.ones((0, 3)), r"shape \(0, 3\), not a matrix"),
        (np.ones((2, 2), complex), "complex128, not real numbers"),
        (np.full((2, 2), "a"), "not real numbers"),
        (np.full((2, 2), None), r"not a \.npy file of numbers"),
    ],
)
def test_npy_of_something_else(tmp_path, array, cause):
    np.save(tmp_path / "x.npy", array)
    with pytest.raises(ValueError, match=cause):
        pf.read_matrix(tmp_path / "x.npy")


@pytest.mark.parametrize("name", ["x.npy", "x.h5ad", "x.xlsx", "x.mtx", "x.parquet"])
@pytest.mark.parametrize("content", [b"", b"gene,a,b\ng,1,2\n"])
def test_a_file_that_is_not_what_its_name_says(saved, name, content):
    with pytest.raises(ValueError, match="damaged, cut short or not"):
        pf.read_matrix(saved(content, name))


def test_a_missing_extra_is_named(tenx, monkeypatch):
    path = tenx()
    monkeypatch.setitem(sys.modules, "scipy.io", None)
    with pytest.raises(ModuleNotFoundError, match="'formats' extra"):
        pf.read_matrix(path)


@pytest.mark.parametrize("prefix", ["", "GSM1_"])
def test_a_version_2_tenx_folder_or_its_matrix(tenx, prefix):
    folder = tenx(prefix)
    for path in (folder, folder / f"{prefix}matrix.mtx"):
        assert pf.read_matrix(path).to_dict("split") == {
            "index": ["AC-1", "GT-1"],
            "columns": ["E1", "E2", "E3"],
            "data": [[5, 0, 6], [0, 7, 0]],
        }


def test_a_count_that_r_wrote_with_an_exponent(tenx):
    assert pf.read_matrix(tenx(matrix=MTX.replace("3 1 6", "3 1 1e+05"))).iloc[0, 2] == 100_000


def test_antibodies_are_not_genes(tenx):
    features = "E1\tA\tGene Expression\nCD3\tB\tAntibody Capture\nE3\tC\tGene Expression\n"
    with pytest.warns(pf.Notice, match="1 feature of 'Antibody Capture', and no gene"):
        assert list(pf.read_matrix(tenx(features=features)).columns) == ["E1", "E3"]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"barcodes": "AC-1\n"}, r"barcodes\.tsv\.gz: it has 1 line, but matrix\.mtx has 2"),
        ({"matrix": MTX[:-6]}, "cut short"),
        ({"matrix": MTX.replace("3 1 6", "9 1 6")}, "damaged"),
    ],
)
def test_a_broken_tenx_folder(tenx, fault, cause):
    with pytest.raises(ValueError, match=cause):
        pf.read_matrix(tenx(**fault))


def test_folders_that_do_not_hold_one_tenx_matrix(tenx, tmp_path):
    with pytest.raises(ValueError, match=r"no matrix\.mtx"):
        pf.read_matrix(tmp_path)
    (tenx("a_") / "a_genes.tsv").unlink()
    with pytest.raises(ValueError, match=r"no a_features\.tsv"):
        pf.read_matrix(tmp_path)
    with pytest.raises(ValueError, match="several matrices"):
        pf.read_matrix(tenx("b_"))


@pytest.mark.parametrize("index", [["007", "NA", "x"], pd.RangeIndex(5, 8, name="entrez")])
def test_parquet_with_the_index_that_pandas_stores(tmp_path, heard, index):
    columns = {"a": [1.125, np.nan, 1 / 3], "symbol": ["A", "B", None], "b": [2, 150, 6]}
    stored = pd.DataFrame(columns | {"c": np.float32([0.1, 2, 3]), "d": np.nan}, index)
    stored.assign(tags=[[1], [], [2]]).to_parquet(tmp_path / "x.parquet")
    table, notices = heard(pf.read_matrix, tmp_path / "x.parquet")
    assert table.equals(stored.drop(columns="symbol").astype(float).rename(index=str).T)
    assert list(table.attrs["symbols"].values()) == ["A", "B"]
    assert "'symbol', 'tags'" in notices


def test_parquet_follows_the_rules_of_any_table(tmp_path, heard):
    columns = {"sample": ["s1", "s2"], "batch": [1, 2], "g1": ["1,5", "n.d."], "g2": [3.5, 4.5]}
    pd.DataFrame(columns).to_parquet(path := tmp_path / "x.pq", index=False)
    with pytest.raises(ValueError, match=r"line 3, column 'g1': 'n\.d\.' is not a number"):
        pf.read_matrix(path, samples_in_rows=True)
    table, _ = heard(pf.read_matrix, path, samples_in_rows=True, na_values=["n.d."])
    assert np.array_equal(table, [[1.5, 3.5], [np.nan, 4.5]], equal_nan=True)


@pytest.mark.parametrize("is_sparse", [False, True])
def test_an_h5ad_from_before_anndata_0_7(tmp_path, is_sparse):
    values = np.array([[1, 0, 3], [0, 5, 0]], dtype=np.float32)
    with h5py.File(path := tmp_path / "old.h5ad", "w") as file:
        file["obs"] = np.array([(b"c1", 1), (b"c2", 0)], [("index", "S2"), ("kind", "i1")])
        file["var"] = np.array([(b"a",), (b"b",), (b"c",)], [("index", "S1")])
        file["uns/kind_categories"] = np.array([b"B", b"T"])
        if is_sparse:
            for part in ("data", "indices", "indptr"):
                file[f"X/{part}"] = getattr(sparse.csr_matrix(values), part)
            file["X"].attrs.update(h5sparse_format="csr", h5sparse_shape=(2, 3))
        else:
            file["X"] = values
    assert pf.read_matrix(path).equals(pd.DataFrame(values, ["c1", "c2"], [*"abc"], float))
    assert read_sheets(path)[0].table["kind"].tolist() == ["T", "B"]
