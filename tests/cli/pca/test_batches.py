"""A study with a batch effect, through each command."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import pyfuthark as pf
from pyfuthark.cli.main import main

BATCH = ["--samples", "sheet.csv", "--batch", "Day", "--keep", "group"]


@pytest.fixture
def run(tmp_path, monkeypatch):
    rng, ids = np.random.default_rng(0), [f"s{row}" for row in range(12)]
    sheet = pd.DataFrame({"day": np.arange(12) // 4 + 0.5, "group": [*"ab"] * 6}, ids)
    x = rng.normal(9, 2, 200) + rng.normal(0, 1, (3, 200))[np.arange(12) // 4]
    x += np.outer(np.arange(12) % 2, rng.normal(0, 0.5, 200)) + rng.normal(0, 0.2, x.shape)
    x[x < 3] = np.nan
    table = pd.DataFrame(x.T, [f"g{number}" for number in range(200)], ids)
    table.insert(0, "Symbol", [f"SYM{number}" for number in range(200)])
    monkeypatch.chdir(tmp_path)
    table.to_csv("x.tsv", sep="\t", index_label="gene", na_rep="NA")
    sheet[::-1].assign(copy=sheet["day"]).to_csv("sheet.csv", index_label="sample")

    def run(command, *arguments, code=0):
        words = [command, "x.tsv", "--missing", "low", *arguments]
        result = CliRunner().invoke(main, words, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    return run


def table(path):
    return pd.read_csv(path, sep="\t", index_col=0)


def test_one_command_leaves_the_biology_and_new_samples_follow(run):
    assert "agrees with NumPy" in run("pca", *BATCH, "--verify", "-o", "out").stdout
    assert table("out/associations.tsv").loc["group", "PC1"] > 0.9
    significance = table("out/significance.tsv")
    assert significance.loc["group", "PC1"] < 1e-4 < 0.5 < significance.loc["day", "PC1"]
    assert significance.columns[-1] == "samples"
    assert set(significance["samples"]) == {12}
    loadings = table("out/loadings.tsv")
    assert (loadings.columns[-1], loadings.loc["g7", "symbol"]) == ("symbol", "SYM7")

    run("pca", "--model", "out/model.npz", "--samples", "sheet.csv", "-o", "new")
    assert np.allclose(table("new/scores.tsv"), table("out/scores.tsv"))
    assert "must name its batch" in run("pca", "--model", "out/model.npz", code=2).stderr


@pytest.mark.filterwarnings("ignore::pyfuthark.Notice")
def test_normalize_writes_what_the_fit_decomposes(run):
    run("normalize", *BATCH, "-o", "corrected.tsv")
    sheet = pd.read_csv("sheet.csv", index_col=0)
    model = pf.pca(pf.read_matrix("x.tsv"), 11, missing="low", batch=sheet.day, keep=sheet.group)
    assert np.allclose(table("corrected.tsv").T, model.design @ model.basis)


def test_verify_checks_the_shifts(run):
    assert "batch shifts" in run("verify", *BATCH).stdout


@pytest.mark.parametrize("command", [["pca"], ["verify"], ["normalize", "-o", "y.tsv"]], ids=str)
@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--batch", "day"], "--batch cannot be used without --samples"),
        (["--samples", "sheet.csv", "--keep", "group"], "--keep cannot be used without --batch"),
        (["--samples", "sheet.csv", "--batch", "week"], "no column 'week'"),
        ([*BATCH, "--keep", "copy"], "cannot remove 'day' and keep 'copy'"),
    ],
)
def test_refusals(run, command, arguments, words):
    assert words in run(*command, *arguments, code=2).stderr


@pytest.mark.parametrize(
    ("case", "sheet", "options", "words"),
    [
        ("global_shift", "global_shift", [], "--no-quantile"),
        ("already_logged", "private", ["--log2"], "logarithms already"),
        (
            "on_off",
            "on_off",
            ["--log2", "--missing", "mean", "--min-samples", "70%"],
            "missing low",
        ),
    ],
)
def test_known_traps(shared, case, sheet, options, words):
    folder = shared / "cases" / "studies"
    files = [str(folder / f"{case}.tsv"), "--samples", str(folder / f"{sheet}.sheet.csv")]
    assert words in CliRunner().invoke(main, ["pca", *files, *options]).stderr
