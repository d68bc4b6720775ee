import dataclasses
import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pyfuthark as pf

VERSION_1 = Path(__file__).with_name("version-1.pfprof")
VERSION_2 = Path(__file__).with_name("version-2.pfprof")
VERSION_3 = Path(__file__).with_name("version-3.pfprof")


def test_round_trip(counted, tmp_path):
    xs = np.arange(5000)
    with pf.profile() as profile:
        counted.centred(xs.reshape(1, -1))
        counted.scanned(xs)
    profile.scaling = pf.scaling(counted.scanned, xs, threads=[1, 1024], repeats=1)
    profile.save(tmp_path / "saved")
    loaded = pf.load_profile(tmp_path / "saved")
    for field in dataclasses.fields(profile.data):
        was, now = getattr(profile.data, field.name), getattr(loaded.data, field.name)
        if isinstance(was, pd.DataFrame):
            pd.testing.assert_frame_equal(now, was)
        else:
            assert now == was
    assert "entry scanned" in loaded.sources["counted.fut"]["counted.fut"]
    assert loaded.programs.notna().all(axis=None)


def test_empty_round_trip(tmp_path):
    with pf.profile() as profile:
        pass
    profile.save(tmp_path / "saved")
    assert pf.load_profile(tmp_path / "saved").notes == profile.notes


def test_version_1_still_opens():
    profile = pf.load_profile(VERSION_1)
    assert profile.calls["entry"].tolist() == ["triangle"] * 3
    assert profile.tasks[["kind", "runs", "iterations"]].values.tolist() == [["segred", 3, 9600]]
    assert profile.findings["cause"].tolist() == ["imbalance"]
    assert profile.programs["futhark_version"].item() == "0.25.32"
    assert profile.scaling["threads"].tolist() == [1, 2, 8]
    assert profile.tasks["page_faults"].isna().all()
    assert profile.samples.empty
    assert not profile.calls["spin"].any()


def test_version_2_still_opens():
    profile = pf.load_profile(VERSION_2)
    calls = profile.calls
    assert calls[["entry", "dataset", "spin"]].values.tolist() == [
        *[["costs", "small", True]] * 2,
        ["failing", "bad", True],
    ]
    assert calls["error"].isna().tolist() == [True, True, False]
    assert calls["error"].iloc[2].startswith("Index [7] out of bounds")
    assert profile.samples.loc[0, ["file", "line"]].tolist() == ["sampled.fut", 6]
    assert profile.tasks["inflation"].notna().sum() == 1
    assert profile.baselines["sequential_ns"].tolist() == [12_345_678]
    assert profile.data.loops["call"].tolist() == [0, 1]
    assert profile.stacks.loc[0, ["stack", "functions"]].tolist() == ["sampled.fut:6", ("costly",)]


def test_version_3_still_opens():
    profile = pf.load_profile(VERSION_3)
    assert profile.stacks["functions"][0] == ("launching", "everywhere", "churn")
    assert profile.lines["peak_bytes"].sum() == profile.calls["peak_bytes"].max() == 16_000
    assert set(profile.calls["caller"]) == {"study.py:4"}
    assert (profile.calls["binding_ns"] > 0).all()


@pytest.mark.parametrize("saved", [VERSION_1, VERSION_2, VERSION_3], ids="123")
def test_truncation_or_a_flipped_byte_never_gives_wrong_tables(saved, tmp_path):
    whole, path = saved.read_bytes(), tmp_path / "damaged"
    expected = pf.load_profile(saved).recording
    for position in range(2, len(whole), 23):
        path.write_bytes(whole[:position])
        with pytest.raises(ValueError, match="truncated or damaged"):
            pf.load_profile(path)
        path.write_bytes(whole[:position] + bytes([whole[position] ^ 0xFF]) + whole[position + 1 :])
        try:
            recording = pf.load_profile(path).recording
        except ValueError as error:
            assert str(path) in str(error)
        else:  # the byte was a date or the like
            assert recording.programs == expected.programs
            assert all(np.array_equal(recording.tables[n], t) for n, t in expected.tables.items())


def npy(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("header", "members", "words"),
    [
        ({"version": 4}, {}, "version 4.*upgrade pyfuthark"),
        ({"format": "other"}, {}, "not a pyfuthark profile"),
        ({"sheets": []}, {}, "refers to a group"),
        ({"programs": []}, {}, "refers to a program"),
        ({}, {"events.npy": npy(np.arange(3))}, "damaged"),
        ({}, {"events.npy": npy(np.array([{}]))}, "damaged"),  # it would need pickle
    ],
)
def test_altered_files(tmp_path, header, members, words):
    with zipfile.ZipFile(VERSION_1) as source, zipfile.ZipFile(tmp_path / "new", "w") as target:
        members = {
            **members,
            "profile.json": json.dumps(json.loads(source.read("profile.json")) | header),
        }
        for name in source.namelist():
            target.writestr(name, members.get(name) or source.read(name))
    with pytest.raises(ValueError, match=words):
        pf.load_profile(tmp_path / "new")


def test_foreign_files(tmp_path):
    (tmp_path / "empty").touch()
    (tmp_path / "text").write_text("{}")
    np.savez(tmp_path / "arrays.npz", x=[1])
    for path in tmp_path.iterdir():
        with pytest.raises(ValueError, match="is not a pyfuthark profile"):
            pf.load_profile(path)


def test_a_profile_that_unpacks_out_of_all_proportion_is_refused(tmp_path):
    with (
        zipfile.ZipFile(tmp_path / "bomb", "w", zipfile.ZIP_DEFLATED) as archive,
        archive.open("profile.json", "w") as member,
    ):
        member.writelines([b" " * 2**20] * 257)
    with pytest.raises(ValueError, match="bomb: it unpacks to more than 256 MiB"):
        pf.load_profile(tmp_path / "bomb")
