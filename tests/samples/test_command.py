"""`pyfuthark pca --samples`: what it refuses, what it says, and that its advice works."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pyfuthark as pf

IDS = [f"{group}_{number:02}" for group in ("ctl", "trt") for number in range(1, 7)]
GROUP = ["ctl"] * 6 + ["trt"] * 6
ORDER = [11, 5, 9, 4, 0, 7, 2, 10, 1, 6, 3, 8]


def on_pc1(column):
    return pd.read_csv("out/associations.tsv", sep="\t", index_col=0).loc[column, "PC1"]


def numbered(x, prefix=""):
    x.set_axis([f"{prefix}{n}" for n in range(1, 13)]).T.to_csv("x.csv", index_label="gene")
    return pd.DataFrame({"Animal": range(1, 13), "group": GROUP}).iloc[ORDER]


def test_two_columns_of_ids_are_refused_until_one_is_named(pca, two_groups):
    sheet = numbered(two_groups).assign(**{"Run order": range(1, 13)})
    sheet.to_csv("sheet.csv", index=False)
    said = pca("x.csv", "--samples", "sheet.csv", "-o", "out", code=2).stderr
    assert "both 'Animal' and 'Run order' could" in said
    assert "--sheet-id COLUMN" in said
    pca("x.csv", "--samples", "sheet.csv", "--sheet-id", "animal", "-o", "out")
    assert on_pc1("group") > 0.98


def test_bare_numbers_end_the_ids_only_if_the_user_says_so(pca, two_groups):
    numbered(two_groups, "mouse").to_csv("sheet.csv", index=False)
    assert "--sheet-id" in pca("x.csv", "--samples", "sheet.csv", code=2).stderr
    pca("x.csv", "--samples", "sheet.csv", "--sheet-id", "Animal", "-o", "out")
    assert on_pc1("group") > 0.98


@pytest.mark.parametrize(
    ("spoil", "advice", "follow"),
    [
        (lambda s: s.T, "transpose it", lambda s: s.T),
        (lambda s: s.set_axis([*"abcdefghijkm"]), "Add such a column", lambda s: s.assign(id=IDS)),
        (lambda s: pd.concat([s, s[:1] + "?"]), "Keep one of them", lambda s: s[:-1]),
    ],
)
def test_the_advice_of_a_refusal_works(pca, two_groups, spoil, advice, follow):
    spoilt = spoil(pd.DataFrame({"group": GROUP}, two_groups.index))
    spoilt.to_csv("sheet.csv")
    assert advice in pca("x.csv", "--samples", "sheet.csv", code=2).stderr
    follow(spoilt).to_csv("sheet.csv")
    pca("x.csv", "--samples", "sheet.csv", "-o", "out")
    assert on_pc1("group") > 0.98


def test_a_cell_that_holds_the_separator_needs_quotes(pca):
    text = pd.DataFrame({"note": "none", "group": GROUP}, IDS).to_csv()
    Path("sheet.csv").write_text(text.replace("none", "a,b", 1))
    assert "Put quotes around" in pca("x.csv", "--samples", "sheet.csv", code=2).stderr
    Path("sheet.csv").write_text(text.replace("none", '"a,b"', 1))
    pca("x.csv", "--samples", "sheet.csv", "-o", "out")
    assert on_pc1("group") > 0.98


@pytest.mark.parametrize("flags", [["--exclude", "trt_06.bam"], ["--only", "*_0[1-5].bam"]])
def test_excluded_samples_are_not_reported_as_lacking(pca, two_groups, flags):
    two_groups.add_suffix(".bam", axis=0).T.to_csv("x.csv", index_label="gene")
    pd.DataFrame({"group": [*GROUP, "ctl"]}, [*IDS, "lost"]).to_csv("sheet.csv")
    said = pca("x.csv", "--samples", "sheet.csv", *flags).stderr
    assert "the matrix lacks 1 id of the sample sheet: 'lost'" in said


def test_the_sheet_shows_that_samples_are_in_rows(pca, two_groups):
    two_groups.to_csv("x.csv", index_label="name")
    pd.DataFrame({"group": GROUP}, IDS).to_csv("sheet.csv")
    assert "12 samples x 40 features" in pca("x.csv", "--samples", "sheet.csv", "-o", "out").stdout
    assert on_pc1("group") > 0.98


@pytest.mark.parametrize(("named", "n_samples"), [([], 12), (["score"], 13)])
def test_the_sheet_says_whether_a_doubtful_column_is_a_sample(pca, two_groups, named, n_samples):
    two_groups.T.assign(score=np.linspace(0, 1, 40)).to_csv("x.csv", index_label="gene")
    assert "score" in pca("x.csv", code=2).stderr
    pd.DataFrame({"group": "any"}, [*IDS, *named]).to_csv("sheet.csv")
    assert f"{n_samples} samples x 40" in pca("x.csv", "--samples", "sheet.csv").stdout


def test_a_wide_sheet_gives_no_warning(pca, heard):
    traits = pd.DataFrame(np.random.default_rng(0).normal(size=(12, 150)), IDS).add_prefix("t")
    traits.to_csv("sheet.csv")
    assert "warning" not in pca("x.csv", "--samples", "sheet.csv", "-o", "out").stderr
    pf.load_model("out/model.npz").with_sheet(traits).save("wide.npz")
    assert "warning" not in pca("x.csv", "--model", "wide.npz", "--samples", "sheet.csv").stderr
    table, warned = heard(lambda: pf.load_model("wide.npz").associations())
    assert (len(table), warned) == (152, "")


@pytest.mark.parametrize(
    ("case", "flags", "column", "least", "words"),
    [
        ("two_id_columns", ["--sheet-id", "Animal"], "group", 0.98, ""),
        ("id_suffix", [], "group", 0.98, "spells differently"),
        ("small_study_scale", [], "age", 0.9, ""),
        ("dirty_scale", [], "weight", 0.8, "'#DIV/0!'"),
        ("private", ["--color", "group"], "group", 0.98, "'hospital_no', which may identify"),
        ("wide", [], "trait a0", -1, ""),
    ],
)
def test_the_shared_studies(pca, shared, case, flags, column, least, words):
    folder = shared / "cases" / "studies"
    matrix = next(folder.glob(f"{case}.tsv"), folder / "already_logged.tsv")
    said = pca(matrix, "--samples", folder / f"{case}.sheet.csv", *flags, "-o", "out").stderr
    assert on_pc1(column) > least
    assert words in said
    assert "warning" not in said
    written = b"".join(path.read_bytes() for path in Path("out").iterdir())
    assert not any(secret in written for secret in (b"NAME-A", b"1950-03", b"MRN11", b"WITHDRAWN"))
