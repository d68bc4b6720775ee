"""`pyfuthark pca`: its results, and what it says about them."""

import json
import re
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
import zarr
from click.testing import CliRunner

import pyfuthark as pf
from pyfuthark.cli.main import main
from pyfuthark.cli.pca.results import NEXT_STEPS
from pyfuthark.decomposition import kernel
from pyfuthark.decomposition.model import Model
from pyfuthark.io import stored

EXAMPLES = Path(__file__).parents[3] / "examples"
MATRIX, SHEET = EXAMPLES / "expression.tsv", EXAMPLES / "samples.tsv"


@pytest.fixture
def pca(tmp_path, monkeypatch):
    """Run the command in an empty directory, and check its exit code."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, code=0):
        result = CliRunner().invoke(main, ["pca", *map(str, arguments)], catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    return run


def table(path, **options):
    options |= {"keep_default_na": False, "float_precision": "round_trip"}
    read = pd.read_csv(path, sep="\t", converters={0: str}, **options)
    return read.set_index(read.columns[0])


def assert_close(ours, expected):
    assert list(ours.index) == list(expected.index)
    assert np.abs(ours.to_numpy() - expected.to_numpy()).max() < 1e-9 * expected.abs().max().max()


def test_the_outputs_are_the_library_s_results_to_the_bit(pca):
    result = pca(MATRIX, "-k", 3, "--samples", SHEET, "--color", "Group", "-o", "new/out")
    out, model = Path("new/out"), pf.pca(pf.read_matrix(MATRIX), 3)
    names = ["associations.tsv", "loadings.tsv", "model.npz", "quality.tsv", "report.html"]
    names += ["scores.tsv", "significance.tsv", "variance.tsv"]
    assert sorted(path.name for path in out.iterdir()) == names
    assert (out / "scores.tsv").read_text().startswith("sample\tPC1\tPC2\tPC3\nsim_01\t")
    assert table(out / "scores.tsv").equals(model.scores)
    assert table(out / "loadings.tsv").equals(model.components.T)
    variance = table(out / "variance.tsv")
    assert variance["variance"].equals(model.explained_variance)
    assert variance["ratio"].equals(model.explained_variance_ratio)
    assert variance["cumulative_ratio"].equals(model.explained_variance_ratio.cumsum())
    assert table(out / "quality.tsv").equals(model.quality)
    assert table(out / "associations.tsv", na_values="NA").equals(model.associations(SHEET))
    significance = table(out / "significance.tsv", na_values="NA")
    assert significance.drop(columns="samples").equals(model.associations(SHEET, p_values=True))
    assert np.array_equal(pf.load_model(out / "model.npz").scores, model.scores)
    assert "high_dose" in (out / "report.html").read_text(encoding="utf-8")
    assert "24 samples and 500 of 500 features" in result.stdout
    assert f"{model.explained_variance_ratio.iloc[0]:.1%}" in result.stdout


@pytest.mark.parametrize(
    ("data", "variant", "flags"),
    [
        ("all", "qn", ""),
        ("golub", "no_qn", "--no-quantile"),
        ("golub", "qn_top500_scale", "--top 500 --scale"),
        ("counts", "log2_qn_top500", "--log2 --top 500"),
        ("counts", "log2_qn_qnorm", "--log2 --ties mean"),
    ],
)
def test_the_flags_give_the_reference_scores(pca, shared, data, variant, flags):
    folder = shared / "data" / data
    pca(folder / "matrix.tsv.gz", "-k", 5, "-o", "out", *flags.split())
    assert_close(table("out/scores.tsv"), table(folder / "expected" / variant / "scores.tsv"))


def test_every_form_gives_r_s_scores(pca, shared):
    forms = shared / "data" / "forms"
    expected = table(forms / "expected" / "scores.tsv")
    for form in json.loads((forms / "manifest.json").read_text()):
        flags = ["--samples-in-rows"] if "in_rows" in form["file"] else []
        pca(forms / form["file"], "-o", "out", *flags)
        ids = form["sample_ids"] or [f"sample_{number}" for number in range(1, 6)]
        assert_close(table("out/scores.tsv"), expected.set_axis(ids))
        assert list(table("out/loadings.tsv").index) == form["feature_ids"]


def test_a_model_projects_new_samples_as_r_does(pca, shared):
    folder = shared / "data" / "golub"
    matrix = pf.read_matrix(folder / "matrix.tsv.gz").T
    held_out = matrix.columns[3::4]
    matrix.drop(columns=held_out).to_csv("old.csv")
    matrix[held_out][::-1].to_csv("new.csv")
    pca("old.csv", "-k", 5, "-o", "fit")
    result = pca("new.csv", "--model", "fit/model.npz", "-o", "out")
    expected = table(folder / "expected" / "qn_project" / "projected_scores.tsv")
    assert_close(table("out/scores.tsv"), expected)
    assert "a model fitted to 29 samples" in result.stdout


def test_a_model_without_ids_matches_by_position(pca):
    model = pf.pca(pf.read_matrix(MATRIX).to_numpy(), 2, top=50)
    model.save("bare.npz")
    pca(MATRIX, "--model", "bare.npz", "-o", "out")
    assert np.allclose(table("out/scores.tsv"), model.scores)
    assert list(table("out/loadings.tsv").index) == [f"gene_{at + 1:03}" for at in model.used]


def test_a_file_without_ids_matches_by_position(pca):
    np.save("bare.npy", pf.read_matrix(MATRIX).T)
    pca(MATRIX, "-o", "fit")
    pca("bare.npy", "--model", "fit/model.npz", "-o", "out")
    assert np.allclose(table("out/scores.tsv"), table("fit/scores.tsv"))


def test_a_zarr_store_gives_what_the_same_matrix_gives_in_memory(pca):
    values = pf.read_matrix(MATRIX).to_numpy().T
    np.save("x.npy", values)
    zarr.create_array("x.zarr", data=values, chunks=(500, 7))
    pca("x.npy", "--top", 100, "-o", "memory")
    pca("x.zarr", "--top", 100, "--verify", "--profile", "-o", "blocks")
    pca("x.zarr", "--model", "blocks/model.npz", "-o", "projected")
    for name in ("blocks/scores.tsv", "blocks/loadings.tsv", "projected/scores.tsv"):
        assert_close(table(name), table(Path("memory", Path(name).name)))


def test_a_matrix_larger_than_memory_cannot_be_verified(pca, monkeypatch):
    np.save("x.npy", np.eye(5))
    monkeypatch.setattr(stored, "usable_memory", lambda: 100)
    assert "do not fit in memory" in pca("x.npy", "--verify", code=2).stderr


def test_missing_values_stop_the_run_unless_dropped(pca):
    Path("gaps.csv").write_text("id,a,b,c\ng1,1,2,4\ng2,5,,3\ng3,9,7,8\ng4,2,6,1\n")
    assert "'b' has a missing value (NaN) at feature 'g2'" in pca("gaps.csv", code=2).stderr
    result = pca("gaps.csv", "--drop-missing", "-o", "out")
    assert "3 samples and 3 of 4 features" in result.stdout
    assert list(table("out/loadings.tsv").index) == ["g1", "g3", "g4"]


@pytest.mark.parametrize(("text", "value"), [("20", 20), ("0.75", 0.75), ("75%", 0.75)])
def test_the_filter_and_filling_are_the_library_s(pca, text, value):
    x = pf.read_matrix(MATRIX)
    x.iloc[::5, ::7] = np.nan
    x.T.to_csv("gaps.csv")
    pca("gaps.csv", "--min-value", 7, "--min-samples", text, "--missing", "mean", "-o", "out")
    model = pf.pca(x, min_value=7, min_samples=value, missing="mean")
    assert model.n_features_used < 400
    assert table("out/loadings.tsv").equals(model.components.T)
    assert table("out/quality.tsv")["missing"].max() == 72


def test_a_projection_fills_absent_features_only_if_asked(pca):
    x = pf.read_matrix(MATRIX)
    x.iloc[:3, 10:].T.to_csv("new.csv")
    pca(MATRIX, "-o", "fit")
    assert "gene_001" in pca("new.csv", "--model", "fit/model.npz", code=2).stderr
    result = pca("new.csv", "--model", "fit/model.npz", "--missing", "mean", "-o", "out")
    assert "10 absent features" in result.stderr
    with pytest.warns(pf.Notice):
        expected = pf.pca(x).assess(x.iloc[:3, 10:], missing="mean")
    assert table("out/quality.tsv").equals(expected)


def page_data(path):
    return json.loads(Path(path).read_text("utf-8").split('id="data">')[1].split("</script>")[0])


def test_a_projection_s_report_has_the_fitted_samples_in_their_colours(pca):
    def colours(path):
        data = page_data(path)
        traces = next(c for c in data["columns"] if c["name"] == "group")["colouring"]["traces"]
        return {data["samples"][row]: t["marker"]["color"] for t in traces for row in t["rows"]}

    groups = table(SHEET)["group"]
    new = groups.index[groups == "low_dose"][0]
    Path("new.csv").write_text(f"id,group\n{new},low_dose\n")
    pca(MATRIX, "--exclude", new, "--samples", SHEET, "--show", "group", "-o", "fit")
    pca(MATRIX, "--only", new, "--model", "fit/model.npz", "--samples", "new.csv", "-o", "out")
    fitted = colours("fit/report.html")
    alike = fitted[groups.index[groups == "low_dose"][1]]
    assert len(fitted) == 23
    assert colours("out/report.html") == fitted | {new: alike}
    pca(MATRIX, "--only", new, "--model", "fit/model.npz", "--color", "GROUP", "-o", "bare")
    assert colours("bare/report.html").items() >= fitted.items()


@pytest.mark.parametrize("projecting", [False, True])
def test_box_plots_leave_out_the_features_that_the_run_left_out(pca, projecting):
    complete = "id,a,b,c\ng1,1,2,4\ng3,9,7,8\ng4,2,6,1\n"
    Path("complete.csv").write_text(complete)
    Path("gaps.csv").write_text(f"{complete}g2,500,,300\n")
    pca("complete.csv", "-o", "fit")
    pca(
        "gaps.csv",
        "-o",
        "out",
        *(["--model", "fit/model.npz"] if projecting else ["--drop-missing"]),
    )
    assert [box[4] for box in page_data("out/report.html")["boxes"]["before"][-3:]] == [9, 7, 8]


def test_the_user_says_which_columns_are_categories(pca):
    ids = pf.read_matrix(MATRIX).index
    sheet = pd.DataFrame({"Dose": np.arange(24) % 3, "week": np.arange(24) // 2}, ids)
    sheet.assign(tube=[f"t{number}" for number in range(24)]).to_csv("sheet.csv")
    flags = ["--samples", "sheet.csv", "--numeric", "dose", "--categorical", "week"]
    pca(MATRIX, *flags, "--color", "detected", "--symbol", "week", "-o", "out")
    model = pf.pca(pf.read_matrix(MATRIX))
    told = model.associations(sheet, numeric=["Dose"], categorical=["week"])
    written = table("out/associations.tsv", na_values="NA")
    assert np.allclose(written.loc[told.index], told, equal_nan=True)
    assert not np.isclose(told[:2], model.associations(sheet)[:2]).any()
    assert "only 12 symbols" in pca(MATRIX, *flags, "--symbol", "tube", code=2).stderr


def test_a_folder_or_several_files_are_joined(pca):
    x = (2 ** pf.read_matrix(MATRIX)).round().iloc[:4]
    Path("counts").mkdir()
    for name, counts in x.iterrows():
        counts.to_csv(f"counts/{name}.txt", sep="\t", header=False)
    pca("counts", "--log2", "-o", "folder")
    result = pca(*sorted(Path("counts").iterdir()), "--log2", "-o", "files")
    assert "sim_01.txt and 3 other files" in result.stdout
    for out in ("folder", "files"):
        assert table(f"{out}/scores.tsv").equals(pf.pca(x, log2=True).scores)


def test_the_report_has_the_file_s_gene_symbols(pca):
    features = pf.read_matrix(MATRIX).T
    features.insert(0, "gene_name", features.index.str.replace("gene_", "SYM"))
    features.to_csv("named.csv")
    pca("named.csv", "--top", 50, "-o", "out")
    for feature, symbol, _ in page_data("out/report.html")["components"][0]["loadings"]:
        assert symbol == feature.replace("gene_", "SYM")


def test_notices_go_to_standard_error_and_into_the_report(pca):
    Path("sheet.csv").write_text("id,group\nsim_01,a\nstranger,b\n")
    result = pca(MATRIX, "--samples", "sheet.csv", "-o", "out")
    assert "notice: the sample sheet lacks 23 samples: 'sim_02'" in result.stderr
    assert "stranger" in result.stderr
    assert "stranger" not in result.stdout
    assert "the sample sheet lacks 23" in Path("out/report.html").read_text(encoding="utf-8")


def test_ids_that_a_spreadsheet_would_run_are_guarded_unless_kept(pca):
    Path("x.csv").write_text('id,=1+1,-5,"""=2"""\n@TP53,1,2,4\ng2,5,1,3\ng3,9,7,8\n')
    result = pca("x.csv", "-o", "safe")
    assert list(table("safe/scores.tsv").index) == ["'=1+1", "-5", '"=2"']
    assert table("safe/loadings.tsv").index[0] == "'@TP53"
    assert "--keep-ids" in result.stderr
    assert "--keep-ids" not in pca("x.csv", "-o", "raw", "--keep-ids").stderr
    assert table("raw/scores.tsv").index[0] == "=1+1"


def test_the_demonstration_is_simulated_verified_and_counted_and_writes_nothing(pca):
    result = pca("--simulated", "--verify", "--profile", "--threads", 2)
    for words in ("Simulated", "200 samples", "Variance explained", "agrees with NumPy", "segmap"):
        assert words in result.stdout
    lines = result.stdout.splitlines()
    assert len(lines) <= 40
    assert max(map(len, lines)) <= 100
    assert not list(Path().iterdir())


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_the_counters_shown_are_the_saved_profile_s(pca, threads):
    shown = pca(MATRIX, "--profile", "--threads", threads, "-o", "out").stdout
    profile = pf.load_profile("out/profile.pfprof")
    hottest = profile.counters.query(f"level == 'parloop' and task == '{profile.tasks.name[0]}'")
    thread, _, _, runs, iterations = shown.partition("iterations\n")[2].split("\n")[0].split()[-5:]
    sums = hottest.groupby("thread")[["runs", "iterations"]].sum().loc[int(thread)]
    assert [runs, iterations] == [f"{count:,}" for count in sums]
    assert len(shown.splitlines()) <= 30
    assert "`pyfuthark report out/profile.pfprof`" in shown


def test_what_the_demonstration_suggests_works(pca):
    Path("examples").symlink_to(EXAMPLES)
    analysis, profiling = re.findall(r"^  pyfuthark (.*?)  ", NEXT_STEPS, re.MULTILINE)
    pca(*analysis.split()[1:])
    assert Path("results/report.html").is_file()
    # The manual's commands are run by its own test.
    pages = [EXAMPLES.parent / "README.md", *EXAMPLES.parent.glob("docs/*.md")]
    assert any(f"pyfuthark {profiling}" in page.read_text("utf-8") for page in pages)


def test_the_tutorial_shows_what_the_command_prints(pca):
    tutorial = (EXAMPLES.parent / "docs" / "tutorial-pca.md").read_text("utf-8")
    assert pca(MATRIX, "-k", 3, "--samples", SHEET, "-o", "out").stdout in tutorial
    assert str(table("out/associations.tsv", na_values="NA").round(2).head(3)).split() == (
        tutorial.split("```text")[2].partition("```")[0].split()
    )


def test_a_saved_profile_holds_the_fit_alone(pca):
    pca(MATRIX, "--profile", "--verify", "-o", "out")
    with pf.profile() as fit:
        pf.pca(pf.read_matrix(MATRIX))
    assert list(pf.load_profile("out/profile.pfprof").calls["entry"]) == list(fit.calls["entry"])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "either a FILE or --simulated"),
        ([MATRIX, "--simulated"], "either a FILE or --simulated"),
        (["--simulated", "--samples-in-rows"], "cannot be used with --simulated"),
        ([MATRIX, "--color", "group"], "without --samples"),
        ([MATRIX, "--model", "m.npz", "--log2"], "--log2 cannot be used with --model"),
        ([MATRIX, "--model", "m.npz", "--verify"], "--verify cannot be used with --model"),
        ([MATRIX, "--model", "m.npz", "--min-value", 1], "--min-value cannot be used with --model"),
        ([MATRIX, "--model", "m.npz", "--drop-missing"], "give --missing mean"),
        ([MATRIX, "--drop-missing", "--missing", "mean"], "cannot be used with --missing mean"),
        ([MATRIX, "--min-samples", 0], "neither a number of samples"),
        ([MATRIX, "--min-samples", 2.5], "neither a number of samples"),
        ([MATRIX, "--min-samples", "half"], "neither a number of samples"),
        ([MATRIX, "--min-value", "nan"], "not a finite number"),
        ([MATRIX, "--symbol", "batch"], "--symbol cannot be used without --samples"),
        ([MATRIX, "--show", "batch"], "--show cannot be used without --samples"),
        ([MATRIX, "--samples", SHEET, "--sheet-id", "tube"], "no column 'tube'"),
        ([MATRIX, "--samples", SHEET, "--sheet-id", "age"], "no column of the samples' ids"),
        ([MATRIX, "--samples", SHEET, "--numeric", "group"], "'group' cannot be numeric"),
        ([MATRIX, "--samples", SHEET, "--categorical", "sex"], "no column 'sex'"),
        ([MATRIX, "--exclude", "stranger*"], "stranger*"),
        ([MATRIX, "--model", SHEET], "samples.tsv"),
        ([MATRIX, "--samples", SHEET, "--color", "sex"], "no column 'sex': it has 'group'"),
        ([MATRIX, "--scheduler", "tcp://127.0.0.1:0"], "only a Zarr store or a .npy file"),
        ([MATRIX, "-k", 24], "at most 23"),
        ([MATRIX, "-k", 0], "not in the range"),
        (["absent.tsv"], "absent.tsv: there is no such file"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(pca, arguments, cause):
    assert cause in pca(*arguments, "-o", "out", code=2).stderr
    assert not list(Path().iterdir())


def contents(directory):
    return {path: path.read_bytes() for path in Path(directory).rglob("*") if path.is_file()}


@pytest.mark.parametrize("link", [None, "symlink_to", "hardlink_to"])
@pytest.mark.parametrize("role", ["matrix", "--samples", "--model"])
def test_no_input_is_overwritten(pca, role, link):
    pca(MATRIX, "-o", "out")
    given = Path("out/model.npz" if role == "--model" else "out/scores.tsv")
    if link:
        getattr(Path("alias"), link)(given.resolve())
        given = Path("alias")
    before = contents(".")
    arguments = [given] if role == "matrix" else [MATRIX, role, given]
    assert "would overwrite the input" in pca(*arguments, "-o", "out/../out", code=2).stderr
    assert contents(".") == before


@pytest.mark.parametrize(("failure", "code"), [(OSError("disk full"), 2), (KeyboardInterrupt, 130)])
def test_a_failure_while_writing_leaves_things_as_they_were(pca, monkeypatch, failure, code):
    pca(MATRIX, "-k", 2, "-o", "old")
    before = contents(".")
    monkeypatch.setattr(Model, "save", Mock(side_effect=failure))
    pca(MATRIX, "-o", "old", code=code)
    pca(MATRIX, "-o", "new/out", code=code)
    assert contents(".") == before
    assert not Path("new").exists()


def test_something_in_the_way_of_an_output(pca):
    Path("out/report.html").mkdir(parents=True)
    Path("file").touch()
    assert "it is a directory" in pca(MATRIX, "-o", "out", code=2).stderr
    assert "file is not a directory" in pca(MATRIX, "-o", "file/out", code=2).stderr
    assert list(contents(".")) == [Path("file")]


def test_results_that_fail_verification_are_not_written(pca, monkeypatch):
    normalize = pf.reference.quantile_normalize
    monkeypatch.setattr(pf.reference, "quantile_normalize", lambda *a, **k: normalize(*a, **k) + 1)
    assert "MISMATCH" in pca(MATRIX, "--verify", "-o", "out", code=1).stdout
    assert not Path("out").exists()


def test_running_out_of_memory_names_the_step(pca, monkeypatch):
    monkeypatch.setattr(kernel, "fit", Mock(side_effect=MemoryError))
    assert "while decomposing 24 samples x 500 features" in pca(MATRIX, code=2).stderr
