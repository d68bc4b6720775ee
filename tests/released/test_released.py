"""What a release offered still works, and what it saved opens with the same numbers."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest

import pyfuthark as pf
from tests.released import record

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/surface.json"))
# Each has its upgrade step in the changelog.
CHANGED = {"pf.read_matrix": {"samples_in_rows=False"}}
pytestmark = [
    pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name),
    pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning"),
]


def kept(release, name):
    return json.loads((release / f"{name}.json").read_text())


def assert_same_numbers(found, expected):
    assert found.keys() == expected.keys()
    for name, values in expected.items():
        np.testing.assert_allclose(found[name], values, rtol=1e-12, atol=1e-12, err_msg=name)


def test_every_name_argument_column_and_flag_of_its_manual_is_still_there(release):
    today = record.surface(*record.live_objects())
    promised = kept(release, "surface")
    assert sorted(promised.keys() - today.keys()) == []
    lost = {name: set(parts) - set(today[name]) for name, parts in promised.items()}
    assert {name: parts for name, parts in lost.items() if parts} == CHANGED


def test_a_saved_model(release, tmp_path):
    model = pf.load_model(release / "model.npz")
    assert_same_numbers(record.model_numbers(model), kept(release, "numbers")["model"])
    model.save(tmp_path / "again.npz")
    assert record.model_numbers(pf.load_model(tmp_path / "again.npz")) == record.model_numbers(
        model
    )


def test_a_pickled_model(release):
    model = pickle.loads((release / "model.pickle").read_bytes())
    assert_same_numbers(record.model_numbers(model), kept(release, "numbers")["model"])


def test_pickled_estimators(release):
    estimators = pickle.loads((release / "estimators.pickle").read_bytes())
    expected = kept(release, "numbers")["estimators"]
    assert_same_numbers(record.estimator_numbers(estimators), expected)
    for estimator in estimators:
        assert repr(estimator).startswith("Quantile")
        estimator.fit(record.FITTED)
    assert_same_numbers(record.estimator_numbers(estimators), expected)


def test_a_saved_profile(release, tmp_path):
    profile = pf.load_profile(release / "profile.pfprof")
    profile.save(tmp_path / "again.pfprof")
    for opened in profile, pf.load_profile(tmp_path / "again.pfprof"):
        found = record.profile_numbers(opened)
        for name, columns in kept(release, "numbers")["profile"].items():
            assert {column: found[name][column] for column in columns} == columns
    assert "counted.fut" in profile.summary()
    profile.to_html(tmp_path / "page.html")
    assert "Timeline" in (tmp_path / "page.html").read_text("utf-8")
