"""The model's file: what it keeps, older versions of it, and damage."""

import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pyfuthark as pf

RESULTS = ["scores", "components", "explained_variance", "explained_variance_ratio", "mean"]
RESULTS += ["deviation", "target", "design", "basis", "used", "total_variance", "kept"]
RESULTS += ["quality"]


@pytest.mark.parametrize("form", [pd.DataFrame.copy, np.array, lambda x: x.astype("float32")])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"quantile": False},
        {"min_value": np.float32(10), "min_samples": 0.5},
        {"log2": True, "ties": "mean", "top": np.int64(9), "scale": True},
    ],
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
        ({"version": 4}, {}, "format version 4.*upgrade"),
        ({"format": "other"}, {}, "not a pyfuthark model"),
        ({"settings": {"ties": "dense"}}, {}, "ties must be"),
        ({"features": ["a"]}, {}, "ids do not fit"),
        ({}, {"used": np.arange(1, 31)}, "ascending positions below 30"),
        ({}, {"target": np.arange(3.0)}, "target should be floats of shape"),
        ({}, {"target": np.full(30, np.nan)}, "target is not finite"),
        ({}, {"residual": np.zeros(3)}, "residual should be numbers of shape"),
        ({"settings": {"min_value": 1}}, {}, "it has no 'kept'"),
        ({"sheet": [{"name": "a", "categories": None, "values": 1}]}, {}, "sheet does not fit"),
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


def test_a_model_may_be_compressed_but_not_past_the_limit(table, tmp_path):
    path, model = tmp_path / "model.npz", pf.pca(table)
    model.save(path)
    with np.load(path) as archive:
        contents = dict(archive)
    np.savez_compressed(path, **contents)
    assert pf.load_model(path).scores.equals(model.scores)
    np.savez_compressed(path, **contents, padding=np.zeros(600_000))
    with pytest.raises(ValueError, match="unpacks to more than 4 MiB"):
        pf.load_model(path)


def test_an_array_gets_no_more_memory_than_its_file_could_fill(tmp_path):
    with zipfile.ZipFile(tmp_path / "model.npz", "w") as archive, archive.open("x.npy", "w") as x:
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**7, 10**7)}
        np.lib.format.write_array_header_1_0(x, header)
    with pytest.raises(ValueError, match="too short for its shape"):
        pf.load_model(tmp_path / "model.npz")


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


@pytest.mark.parametrize("step", [41, pytest.param(1, marks=pytest.mark.exhaustive)])
@pytest.mark.parametrize("name", ["model-v1.npz", "model-v2.npz", "model-v3.npz"])
def test_no_flipped_bit_or_cut_changes_a_model(name, step, tmp_path):
    """Version 1 has no checksum over its members' dates and the like, which change nothing."""
    whole, path = Path(__file__).with_name(name).read_bytes(), tmp_path / "model.npz"

    def opened(contents):
        path.write_bytes(contents)
        try:
            model = pf.load_model(path)
        except ValueError:
            return None
        return pickle.dumps(model)

    right = opened(whole)
    allowed = [None, right] if name == "model-v1.npz" else [None]
    assert right is not None
    for position, byte in list(enumerate(whole))[::step]:
        assert opened(whole[:position]) is None, position
        for bit in range(8):
            flipped = whole[:position] + bytes([byte ^ 1 << bit]) + whole[position + 1 :]
            assert opened(flipped) in allowed, (position, bit)


def test_damage_to_the_header_of_a_large_array_is_noticed(simulate, tmp_path):
    """NumPy reads only as far as the header says, which is short of where zipfile checks."""
    path = tmp_path / "model.npz"
    pf.pca(simulate(6, 5000), 2).save(path)
    with np.load(path) as archive:
        contents = dict(archive)
    np.savez(path, **contents)  # without the checksum of the whole, as in version 1
    whole = path.read_bytes()
    start = whole.index(b"\x93NUMPY", whole.index(b"components.npy"))
    for position in range(start, start + 80):
        for bit in range(8):
            flipped = bytearray(whole)
            flipped[position] ^= 1 << bit
            path.write_bytes(flipped)
            with pytest.raises(ValueError, match="damaged"):
                pf.load_model(path)


def test_a_version_1_model_says_what_it_lacks(tmp_path):
    pf.load_model(Path(__file__).with_name("model-v1.npz")).save(tmp_path / "again.npz")
    model = pf.load_model(tmp_path / "again.npz")
    with pytest.raises(ValueError, match=r"format 1, which lacks .* quality.*fit it again"):
        _ = model.quality
    with pytest.warns(pf.Notice, match="cannot tell outliers.*format 1"):
        new = model.assess([[5, 2, 3, 40]])
    assert new["total"].tolist() == [50]
    assert new["outlier"].isna().all()
    sheet = pd.DataFrame({"group": list("aabb")}, index=model.scores.index)
    with pytest.warns(pf.Notice, match="format 1"):
        assert model.associations(sheet).index.tolist() == ["group"]
    assert "format 1" in model._study()[0].notices[0]


def test_a_version_2_file_still_opens(assert_close):
    model = pf.load_model(Path(__file__).with_name("model-v2.npz"))
    x = pd.DataFrame(
        [[5, 2, 3, 40, 0], [4, 1, 9, 2, 1], [3, 40, 6, 8, 0], [7, 7, np.nan, 0, 0]],
        columns=["a", "NA", "007", "é", "low"],
    )
    expected = pf.reference.pca(x, 2, log2=True, top=3, scale=True, missing="mean", min_value=2)
    assert_close(model.scores, expected.scores)
    assert_close(model.quality["residual"], expected.residual)
    assert model.quality["missing"].tolist() == [0, 0, 0, 1]
    with pytest.warns(pf.Notice, match="1 missing value"):
        assert_close(model.transform(x.iloc[:, 3::-1], missing="mean"), expected.scores)
    study = model._study()[0]
    assert study.fitted.sheet.to_dict("list") == {"group": list("aabb"), "age": [1, 2, 3, 4]}
    assert study.fitted.sheet["age"].dtype == float
    assert dict(zip(study.features, study.symbols, strict=True))["NA"] == "TP53"
    assert_close(study.fitted.before, expected.before)


def test_version_2_only_adds_to_version_1(table, tmp_path):
    pf.pca(table, scale=True).save(tmp_path / "model.npz")
    with (
        np.load(Path(__file__).with_name("model-v1.npz")) as old,
        np.load(tmp_path / "model.npz") as new,
    ):
        assert set(old) < set(new)
        assert json.loads(bytes(old["header"])).keys() < json.loads(bytes(new["header"])).keys()


def test_the_notices_of_the_fit_are_kept(table, tmp_path):
    with pytest.warns(pf.Notice, match="constant") as caught:
        pf.pca(table.assign(flat=1.0), quantile=False, scale=True).save(tmp_path / "model.npz")
    kept = pf.load_model(tmp_path / "model.npz")._study()[0].notices
    assert list(kept) == [str(warning.message) for warning in caught]


def test_a_version_3_model_still_opens():
    model = pf.load_model(Path(__file__).with_name("model-v3.npz"))
    assert model.settings.missing == "low"
    assert model.shifts == pytest.approx(np.array([[-5, 2], [5, -2]]))
    assert model.transform([[0, 7], [10, 3]], batch=["x", "y"]).ravel() == pytest.approx([-1, -1])
