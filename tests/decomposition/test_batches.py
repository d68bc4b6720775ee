"""Batch removal and `missing="low"`."""

import pickle
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pyfuthark as pf
from pyfuthark.decomposition import fitting
from pyfuthark.decomposition.settings import Settings
from pyfuthark.sklearn import QuantilePCA

pytestmark = pytest.mark.filterwarnings("ignore::pyfuthark.Notice")


def study(n=23, d=700, gaps=0.0, batches=4, seed=0):
    """Unbalanced batches that outweigh two groups and an age."""
    rng = np.random.default_rng(seed)
    batch = np.minimum(np.arange(n) * (batches + 1) // n, batches - 1)
    group = (np.arange(n) % 2) | (rng.random(n) < 0.2)
    age = rng.normal(50, 10, n).round(1)
    effects = rng.normal(0, 2, (batches, d))[batch] + np.outer(group, rng.normal(size=d))
    x = rng.normal(9, 2, d) + effects + np.outer(age / 40, rng.normal(size=d))
    x += rng.normal(0, 0.3, (n, d))
    x[rng.random((n, d)) < gaps * 2 * rng.random(d)] = np.nan
    ids = [f"s{row}" for row in range(n)]
    columns = {"batch": [f"b{b + 8}" for b in batch], "group": np.array(["a", "b"])[group]}
    return pd.DataFrame(x, ids), pd.DataFrame(columns | {"age": age}, ids)


def corrected(x, batch, keep=None, threads=None, **settings):
    ids = pd.DataFrame(x).index
    batches = fitting.batches_for(batch, keep, len(x), fitting.Labels(ids, ids))
    return np.asarray(fitting.adjusted(x, Settings(**settings), batches, threads))


def has_limma():
    probe = ["Rscript", "-e", "library(limma)"]
    return shutil.which("Rscript") and subprocess.run(probe, capture_output=True).returncode == 0


@pytest.mark.exhaustive
@pytest.mark.parametrize("gaps", [0, 0.45])
@pytest.mark.parametrize("keep", [[], ["group"], ["group", "age"]], ids=str)
def test_it_is_limmas(gaps, keep, tmp_path, assert_close):
    if not has_limma():
        pytest.skip("R with limma is not installed")
    x, sheet = study(gaps=gaps)
    x.to_csv(tmp_path / "x.csv", header=False, index=False)
    sheet.to_csv(tmp_path / "sheet.csv")
    script = Path(__file__).with_name("limma_batches.R")
    formula = "~" + ("+".join(keep) or "1")
    subprocess.run(
        ["Rscript", script, "x.csv", "sheet.csv", formula, "y"], cwd=tmp_path, check=True
    )
    expected = np.fromfile(tmp_path / "y").reshape(x.shape)
    assert_close(corrected(x, sheet["batch"], sheet[keep] if keep else None), expected)


def test_unknown_coefficients_count_as_zero_as_in_limma():
    # The second feature is missing from batch c, and the third from batch a.
    x = np.array(
        [[1, 1, np.nan], [3, 3, np.nan], [5, 7, 2], [7, 9, 4], [9, np.nan, 8], [17, np.nan, 10]]
    )
    model = pf.pca(x, 1, quantile=False, missing="mean", batch=list("aabbcc"))
    assert model.shifts == pytest.approx(np.array([[-5, -6, -6], [-1, 0, 0], [6, 6, 6]]))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"top": 50, "scale": True, "ties": "mean"},
        {"quantile": False, "min_value": 9.0, "min_samples": 10},
        {"missing": "mean", "scale": True},
        {"missing": "drop", "top": 20},
        {"missing": "low", "log2": True, "top": 100},
        {"missing": "low", "quantile": False},
    ],
    ids=str,
)
@pytest.mark.parametrize("keep", [None, ["group", "age"]], ids=str)
def test_every_result_agrees_with_the_reference(options, keep):
    x, sheet = study(gaps={"mean": 0.45, "drop": 0.03, "low": 0.3}.get(options.get("missing"), 0))
    check = pf.verify(x.abs(), 4, batch=sheet["batch"], keep=keep and sheet[keep], **options)
    assert check.ok, check
    assert {"batch shifts", "transform"} <= set(check.table["quantity"])


def test_float32_and_many_batches():
    x, sheet = study(90, 300, gaps=0.1, batches=30)
    for values in (x, x.astype(np.float32)):
        assert pf.verify(values, 3, missing="mean", batch=sheet["batch"], keep=sheet["group"]).ok


@pytest.mark.parametrize("missing", ["raise", "mean", "low"])
def test_the_bits_do_not_depend_on_the_threads(missing):
    x, sheet = study(gaps=0.2 * (missing != "raise"))
    options = {"missing": missing, "batch": sheet["batch"], "keep": sheet[["group", "age"]]}
    one, *others = (pf.pca(x, threads=threads, **options) for threads in (1, 2, 5))
    for other in others:
        assert one.scores.equals(other.scores)
        assert one.shifts.equals(other.shifts)


def test_the_biology_comes_first_and_the_model_is_of_the_corrected_matrix(assert_close):
    x, sheet = study()
    assert pf.pca(x).associations(sheet).loc["batch", "PC1"] > 0.9
    model = pf.pca(x, len(x) - 1, batch=sheet["batch"], keep=sheet["group"])
    assert model.associations(sheet).loc["group", "PC1"] > 0.9
    assert_close(model.design @ model.basis, corrected(x, sheet["batch"], sheet["group"]))
    assert list(model.shifts.index) == ["b10", "b11", "b8", "b9"]


def test_the_boxes_after_normalisation_are_from_before_the_removal(assert_close):
    x, sheet = study(gaps=0.1)
    model = pf.pca(x, top=99, missing="low", batch=sheet["batch"])
    expected = pf.reference.pca(x, top=99, missing="low", batch=sheet["batch"])
    assert_close(model._study()[0].fitted.after, expected.after)


def test_the_samples_before_are_those_of_a_fit_without_the_batch():
    x, sheet = study()
    before = pf.pca(x, batch=sheet["batch"], keep=sheet["group"])._study()[0].correction.before
    assert before.corrwith(pf.pca(x, 2).scores).abs().min() > 0.999


def test_a_feature_that_differs_by_batch_alone_is_not_scaled_up():
    x, sheet = study()
    x[0], x[1] = 0.1, sheet["batch"].factorize()[0] * 0.3
    model = pf.pca(x, quantile=False, scale=True, batch=sheet["batch"], keep=sheet["age"])
    assert model.used[0] == 2


def test_tables_are_joined_on_id_and_labels_are_in_order():
    x, sheet = study()
    expected = pf.pca(x, batch=sheet["batch"], keep=sheet[["group", "age"]]).scores
    mixed = sheet.sample(frac=1, random_state=1)
    assert pf.pca(x, batch=mixed["batch"], keep=mixed[["group", "age"]]).scores.equals(expected)
    plain = pf.pca(x.to_numpy(), batch=list(sheet["batch"]), keep=sheet[["group", "age"]].values)
    assert np.array_equal(plain.scores, expected)


def test_new_samples_lose_the_shift_of_their_batch(tmp_path, assert_close):
    x, sheet = study()
    model = pf.pca(x, 3, top=200, batch=sheet["batch"], keep=sheet["age"])
    model.save(tmp_path / "model.npz")
    for again in (model, pf.load_model(tmp_path / "model.npz"), pickle.loads(pickle.dumps(model))):
        assert_close(again.transform(x[-5:], batch=sheet["batch"]), model.scores[-5:])
        assert_close(again.assess(x, batch=sheet["batch"])["residual"], model.quality["residual"])
        assert_close(again.shifts, model.shifts)
    assert sheet["age"].to_numpy().tobytes() not in pickle.dumps(model)

    with pytest.raises(ValueError, match="each new sample must name its batch"):
        model.transform(x)
    with pytest.raises(ValueError, match="'s1' is in the batch 'z', but the model knows only"):
        model.transform(x[:2], batch=["b8", "z"])
    with pytest.raises(ValueError, match="fitted with no batch"):
        pf.pca(x).transform(x, batch=sheet["batch"])


@pytest.mark.parametrize(
    ("batch", "keep", "words"),
    [
        ("aabbcc", {"sex": "fmfmfm", "arm": "xxyyyy"}, "cannot remove 'batch' and keep 'arm',"),
        ("aabb", None, "batch has 4 labels, but x has 6 samples"),
        (["a", None, *"bbaa"], None, "needs every sample's 'batch', which 1 of 6 samples lack"),
        ("ababab", {"age": [1.5, 2, 3, 4, 5, np.nan]}, "needs every sample's 'age'"),
        ("abcdef", None, "a batch of its own"),
        (None, {"sex": "fmfmfm"}, "needs a batch"),
    ],
)
def test_refusals(batch, keep, words):
    keep = keep and pd.DataFrame({name: list(cells) for name, cells in keep.items()})
    with pytest.raises(ValueError, match=words):
        pf.pca(study(6, 20)[0].to_numpy(), batch=batch and list(batch), keep=keep)


def test_a_name_is_no_batch_and_overflow_is_no_gap():
    x, sheet = study()
    with pytest.raises(TypeError, match="a label for each sample"):
        pf.pca(x, batch="batch")
    with pytest.raises(ValueError, match="too far apart"):
        pf.pca(x.assign(huge=1.7e308), quantile=False, batch=sheet["batch"])


def test_one_batch_changes_nothing_and_a_lone_sample_is_named(assert_close):
    x, _ = study()
    with pytest.warns(pf.Notice, match="no batch to remove"):
        assert_close(pf.pca(x, batch=[7] * len(x)).scores, pf.pca(x).scores)
    with pytest.warns(pf.Notice, match="alone in its batch.*'s0'"):
        pf.pca(x, batch=[1] + [2] * 22)


def test_a_low_value_is_the_samples_own_first_percentile():
    x = np.tile(np.arange(53.0), (3, 1)) * [[1], [2], [3]]
    x[:, 52], x[1, 51] = np.nan, np.nan
    with pytest.warns(pf.Notice, match="left out 1 of 53 features for having no observed value"):
        model = pf.pca(x, 2, quantile=False, missing="low")
    assert (model.design @ model.basis)[:, 51] == pytest.approx([51, 1, 153])
    x[2] = np.nan
    with pytest.raises(ValueError, match="sample 2 has no observed value"):
        pf.pca(x, quantile=False, missing="low")


def test_the_estimator_and_dask_fill_low_too(assert_close):
    dask_array = pytest.importorskip("dask.array")
    x, sheet = study(gaps=0.3)
    x[5] = np.nan
    model = pf.pca(x.to_numpy(), 3, missing="low")
    assert_close(QuantilePCA(3, missing="low").fit(x.values).transform(x.values), model.scores)
    blocks = dask_array.from_array(x.to_numpy(), chunks=(5, -1))
    assert_close(pf.pca(blocks, 3, missing="low").scores, model.scores)
    assert_close(model.transform(blocks, missing="low").compute(), model.scores)
    with pytest.raises(ValueError, match=r"batch \(--batch\) .* Dask"):
        pf.pca(blocks, batch=sheet["batch"])
    with pytest.raises(ValueError, match=r'missing="low" .* as the fit did'):
        model.transform(x.to_numpy())
