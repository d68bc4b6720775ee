"""Tables are written exactly, whole or not at all, and their labels stay text."""

import gzip

import numpy as np
import pandas as pd
import pytest

from pyfuthark.io import writing
from pyfuthark.io.writing import write_table

TABLE = pd.DataFrame([[0.1, 2.0], [np.nan, 1e-30]], ["007", 'a,"b"'], ["s1", "s\t2"])


def test_labels_that_pandas_holds_in_arrow_are_written(tmp_path):
    ids = pd.Index(["a", None], dtype="string[pyarrow]")
    with pd.option_context("future.infer_string", True):  # as it always is from pandas 3
        write_table(tmp_path / "x.tsv", pd.DataFrame({"s": [1.5, 2]}, ids), "gene")
    assert (tmp_path / "x.tsv").read_text() == "gene\ts\na\t1.5\n\t2\n"


def test_the_text_of_tsv_and_csv(tmp_path):
    write_table(tmp_path / "x.tsv", TABLE, "gene")
    write_table(tmp_path / "x.CSV.gz", TABLE, "gene")
    tabs = 'gene\ts1\t"s\t2"\n007\t0.1\t2\n"a,""b"""\tNA\t1e-30\n'
    commas = 'gene,s1,s\t2\n007,0.1,2\n"a,""b""",NA,1e-30\n'
    assert (tmp_path / "x.tsv").read_text() == tabs
    assert gzip.decompress((tmp_path / "x.CSV.gz").read_bytes()).decode() == commas


@pytest.mark.parametrize("name", ["x.tsv", "x.tsv.gz", "x.parquet"])
def test_many_blocks_come_back_to_the_bit(tmp_path, monkeypatch, name):
    monkeypatch.setattr(writing, "_CELLS_IN_A_BLOCK", 12)
    random = np.random.default_rng(0)
    values = random.normal(size=(3, 200)) * 10.0 ** random.integers(-300, 300, (3, 200))
    table = pd.DataFrame(values).rename(index="s{}".format, columns="g{}".format).T
    write_table(path := tmp_path / name, table, "gene")
    if name.endswith("parquet"):
        back = pd.read_parquet(path)
    else:
        back = pd.read_csv(path, sep="\t", index_col=0, float_precision="round_trip")
    pd.testing.assert_frame_equal(back, table.rename_axis("gene"), check_exact=True)


def test_labels_that_a_spreadsheet_would_run_are_guarded_wherever_they_stand(tmp_path, heard):
    columns = {"symbol": ["@x", None], "=n": [1, -2], "outlier": [True, False], "v": [0.5, -1.0]}
    table = pd.DataFrame(columns, [" =1+1", "-1"])
    _, notices = heard(write_table, tmp_path / "x.csv", table, "gene")
    guarded = "gene,symbol,'=n,outlier,v\n' =1+1,'@x,1,True,0.5\n-1,,-2,False,-1\n"
    assert (tmp_path / "x.csv").read_text() == guarded
    assert "1 gene id" in notices
    _, notices = heard(write_table, tmp_path / "x.csv", table, "gene", keep_ids=True)
    assert (tmp_path / "x.csv").read_text() == guarded.replace("'", "")
    assert not notices


@pytest.mark.parametrize(
    ("name", "cause"), [("x.parquet", "these repeat: 'a'"), ("x.xlsx", "end its name in")]
)
def test_a_refusal_leaves_the_old_file(tmp_path, name, cause):
    (tmp_path / name).write_text("old")
    with pytest.raises(ValueError, match=cause):
        write_table(tmp_path / name, TABLE.set_axis(["a", "a"], axis=1), "gene")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
