"""Labels, new samples, and the model's file."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pyfuthark as pf

RESULTS = ["scores", "components", "explained_variance", "explained_variance_ratio", "mean"]
RESULTS += ["deviation", "target", "design", "basis", "used", "total_variance"]


def test_a_data_frame_gives_labelled_tables(table):
    model = pf.pca(table, 2, top=25, scale=True)
    plain = pf.pca(table.to_numpy(), 2, top=25, scale=True)
    used = list(table.columns[plain.used])
    assert list(model.scores.index) == list(table.index)
    assert list(model.scores.columns) == list(model.explained_variance.index) == ["PC1", "PC2"]
    assert list(model.components.columns) == list(model.mean.index) == used
    fitted = model.design @ model.basis
    assert (list(fitted.index), list(fitted.columns)) == (list(table.index), used)
    for name in RESULTS:
        assert np.array_equal(getattr(model, name), getattr(plain, name)), name

    normalized = pf.quantile_normalize(table)
    assert normalized.index.equals(table.index)
    assert normalized.columns.equals(table.columns)


def test_a_model_says_what_it_saw_and_used(table):
    model = pf.pca(table, top=1)
    assert (model.n_samples, model.n_features, model.n_features_used) == (12, 30, 1)
    assert str(model) == (
        "PCA of 12 samples and 1 of 30 features: 100.0% of the variance in 1 component"
    )


def test_changing_a_result_leaves_the_model_alone(table):
    x = table.to_numpy()
    model = pf.pca(x)
    before = model.transform(x)
    for result in (model.components, model.mean, model.target, model.basis, model.used):
        result[:] = 0
    assert np.array_equal(model.transform(x), before)


def test_new_samples_are_mapped_to_the_fitted_target(table, assert_close):
    model = pf.pca(table, 3, scale=True)
    assert_close(model.transform(np.exp(table.iloc[:2])), model.scores.iloc[:2])


@pytest.mark.parametrize("options", [{}, {"top": 9}, {"top": 9, "quantile": False}])
def test_features_are_matched_by_id(table, options, assert_close):
    model = pf.pca(table, 3, **options)
    shuffled = table.sample(frac=1, axis=1, random_state=0)
    assert_close(model.transform(shuffled), model.scores)
    with pytest.warns(pf.Notice, match="left out 1 feature new to the model: 'extra'"):
        scores = model.transform(shuffled.assign(extra=1e6))
    assert_close(scores, model.scores)
    assert scores.index.equals(table.index)


def test_absent_features_are_named(table):
    with pytest.raises(ValueError, match=r"lack 2 of the 30 features.*: 'NA', 'g9'$"):
        pf.pca(table, top=3).transform(table.drop(columns=["g9", "NA"]))
    with pytest.raises(ValueError, match=r"and 24 more\. Are its samples in rows"):
        pf.pca(table).transform(table.T)


def test_without_normalisation_only_the_used_features_are_needed(table, assert_close):
    model = pf.pca(table, quantile=False, top=4)
    assert_close(model.transform(table[model.mean.index]), model.scores)


def test_without_ids_features_are_matched_by_position(table, assert_close):
    model = pf.pca(table)
    assert_close(model.transform(table.to_numpy()), model.scores)
    assert_close(pf.pca(table.to_numpy()).transform(table), model.scores)
    with pytest.raises(ValueError, match="29 features, but the model was fitted to 30"):
        model.transform(table.to_numpy()[:, 1:])


def test_repeated_ids_are_matched_in_order_or_refused(table, assert_close):
    table = table.rename(columns={"g5": "g4"})
    model = pf.pca(table)
    assert_close(model.transform(table), model.scores)
    with pytest.warns(pf.Notice, match="in order of appearance: 'g4'"):
        assert_close(model.transform(table.iloc[:, np.roll(range(30), 3)]), model.scores)
    with pytest.raises(ValueError, match=r"different number of times.*'g4'"):
        model.transform(table.loc[:, ~table.columns.duplicated()])


def test_new_samples_may_miss_only_unused_features(table, assert_close):
    table.iloc[2, 5] = np.nan
    with pytest.warns(pf.Notice, match="missing values"):
        model = pf.pca(table, missing="drop")
    assert_close(model.transform(table), model.scores)
    table.iloc[4, 6] = np.nan
    with pytest.raises(ValueError, match=r"'01004' has a missing value \(NaN\) at feature 'g6'"):
        model.transform(table.iloc[:, ::-1])


@pytest.mark.parametrize("form", [pd.DataFrame.copy, np.array, lambda x: x.astype("float32")])
@pytest.mark.parametrize(
    "options",
    [{}, {"quantile": False}, {"log2": True, "ties": "mean", "top": np.int64(9), "scale": True}],
)
def test_saving_and_pickling_lose_nothing(table, form, options, tmp_path):
    x = form(table)
    model = pf.pca(x, **options)
    model.save(tmp_path / "any.name")
    for copy in (pf.load_model(tmp_path / "any.name"), pickle.loads(pickle.dumps(model))):
        assert (copy.settings, str(copy)) == (model.settings, str(model))
        for name in RESULTS:
            assert np.array_equal(getattr(copy, name), getattr(model, name)), name
        assert np.array_equal(copy.transform(x), model.transform(x))
        if isinstance(x, pd.DataFrame):
            pd.testing.assert_frame_equal(copy.scores, model.scores)
            pd.testing.assert_frame_equal(copy.components, model.components)


def test_ids_that_are_numbers_still_match_after_saving(table, tmp_path, assert_close):
    table.columns = range(100, 130)
    model = pf.pca(table)
    model.save(tmp_path / "model.npz")
    assert_close(pf.load_model(tmp_path / "model.npz").transform(table.iloc[:, ::-1]), model.scores)


def test_a_failed_save_keeps_the_old_file(table, tmp_path, monkeypatch):
    def fill_the_disk(file, **arrays):
        file.write(b"half")
        raise OSError("No space left on device")

    path = tmp_path / "model.npz"
    path.write_bytes(b"old")
    monkeypatch.setattr(np, "savez", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        pf.pca(table).save(path)
    assert [(file, file.read_bytes()) for file in tmp_path.iterdir()] == [(path, b"old")]


def test_a_version_1_file_still_opens(assert_close):
    model = pf.load_model(Path(__file__).with_name("model-v1.npz"))
    x = pd.DataFrame(
        [[5, 2, 3, 40], [4, 1, 9, 2], [3, 40, 6, 8], [7, 7, 1, 0]], columns=["a", "NA", "007", "é"]
    )
    expected = pf.reference.pca(x, 2, log2=True, top=3, scale=True)
    assert list(model.scores.index) == ["01", "02", "03", "04"]
    assert_close(model.scores, expected.scores)
    assert_close(model.transform(x.iloc[:, ::-1]), expected.scores)


@pytest.mark.parametrize(
    ("header", "arrays", "cause"),
    [
        ({"version": 2}, {}, "format version 2.*upgrade"),
        ({"format": "other"}, {}, "not a pyfuthark model"),
        ({"settings": {"ties": "dense"}}, {}, "ties must be"),
        ({"features": ["a"]}, {}, "ids do not fit"),
        ({}, {"used": np.arange(1, 31)}, "ascending positions below 30"),
        ({}, {"target": np.arange(3.0)}, "target should be floats of shape"),
        ({}, {"target": np.full(30, np.nan)}, "target is not finite"),
        ({}, {"design": np.array([None])}, "allow_pickle=False"),
    ],
)
def test_a_newer_or_altered_file_is_refused(table, header, arrays, cause, tmp_path):
    path = tmp_path / "model.npz"
    pf.pca(table).save(path)
    with np.load(path) as archive:
        contents = dict(archive)
    text = json.dumps(json.loads(bytes(contents["header"])) | header)
    np.savez(path, **contents | arrays | {"header": np.frombuffer(text.encode(), np.uint8)})
    with pytest.raises(ValueError, match=cause):
        pf.load_model(path)


def test_a_cut_damaged_or_foreign_file_is_refused(table, tmp_path):
    path = tmp_path / "model.npz"
    pf.pca(table).save(path)
    whole = path.read_bytes()
    np.savez(path, x=np.ones(3))
    foreign = path.read_bytes()
    damaged = whole[:3000] + b"damage" + whole[3006:]
    for contents in (b"", b"id\ts1\n", whole[:-40], damaged, foreign):
        path.write_bytes(contents)
        with pytest.raises(ValueError, match=r"model\.npz is not a pyfuthark model"):
            pf.load_model(path)
