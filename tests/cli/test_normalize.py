"""`pyfuthark normalize`."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import zarr
from click.testing import CliRunner

import pyfuthark as pf
from pyfuthark.cli.main import main

COUNTS = "id,a,b,c\ng1,10,20,40\ng2,50,,30\nrare,0,0,12\n=g4,90,70,80\ng5,20,60,10\n"


@pytest.fixture
def normalize(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("counts.csv").write_text(COUNTS)
    return lambda *arguments: CliRunner().invoke(main, ["normalize", *map(str, arguments)])


@pytest.mark.parametrize("name", ["out.tsv", "out.csv.gz", "out.parquet"])
def test_the_filtered_logged_matrix_is_written_with_features_in_rows(normalize, name):
    flags = ["--min-value", 10, "--min-samples", 2, "--log2", "--ties", "mean", "--keep-ids"]
    assert "4 of 5 features and 3 samples" in normalize("counts.csv", *flags, "-o", name).stderr
    kept = pd.read_csv("counts.csv", index_col=0).drop("rare")
    if name.endswith("parquet"):
        written = pd.read_parquet(name)
    else:
        written = pd.read_csv(name, index_col=0, sep="," if "csv" in name else "\t")
    assert (list(written.index), list(written.columns)) == (list(kept.index), ["a", "b", "c"])
    expected = pf.reference.quantile_normalize(np.log2(kept.to_numpy().T + 1), ties="mean")
    np.testing.assert_allclose(written.T, expected, rtol=1e-12)


def test_the_values_are_limma_s(normalize, shared):
    folder = shared / "data" / "golub"
    assert normalize(folder / "matrix.tsv.gz", "-o", "out.tsv").exit_code == 0
    expected = pf.read_matrix(folder / "expected" / "qn" / "normalized_head.tsv.gz")
    pd.testing.assert_frame_equal(pf.read_matrix("out.tsv").iloc[:, :200], expected, atol=1e-12)


def test_a_zarr_store_is_normalised(normalize):
    zarr.create_array("x.zarr", data=np.array([[1.0, 4], [2, 6], [3, 5]]))
    normalize("x.zarr", "-o", "out.csv")
    assert Path("out.csv").read_text().split()[2] == "feature_2,3.5,4.5"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("-o out.tsv", "give a FILE"),
        ("counts.csv", "Missing option"),
        ("counts.csv -o counts.csv", "would overwrite the input"),
        (". -o counts.csv", "would overwrite the input"),
        ("counts.csv -o out.xlsx", "end its name in .tsv"),
        ("counts.csv -o absent/out.tsv", "a directory that exists"),
        ("counts.csv -o out.tsv --min-value 1000", "1000"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(normalize, arguments, cause):
    result = normalize(*arguments.split())
    assert result.exit_code == 2
    assert cause in result.stderr.replace("1,000", "1000")
    assert [path.read_text() for path in Path().iterdir()] == [COUNTS]
