"""A recording in a file: a zip of one JSON header and plain NumPy arrays. See docs/formats.md."""

import io
import json
import zipfile
import zlib
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pyfuthark.binding.recording.rows import (
    DTYPES,
    CallGroup,
    ProgramFacts,
    Recording,
    Rows,
    SequentialTime,
)
from pyfuthark.profiling.scaling import scaling_table
from pyfuthark.support.files import StrPath, written_whole
from pyfuthark.support.limits import check_archive

FORMAT = "pyfuthark profile"
VERSION = 2
_HEADER = "profile.json"
_BASELINE = "baseline/"
_IN_THE_FILE = {"group": "sheet", "task_times": "samples"}  # a column and a table
_NEW_IN_2 = ("ticks", "loops", "page_faults")  # tables and a column
_ABSENT_FROM_1: dict[str, Any] = {"errors": {}, "notes": [], "baseline": None, "sequential": []}
_BAD_ZIP = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError)
_BAD_CONTENTS = (LookupError, MemoryError, TypeError, ValueError)


def write_recording(path: StrPath, recording: Recording, scaling: pd.DataFrame | None) -> None:
    with written_whole(path) as draft, zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
        header = {
            "format": FORMAT,
            "version": VERSION,
            **_stored(recording, archive, ""),
            "scaling": None if scaling is None else json.loads(scaling.to_json(orient="records")),
        }
        archive.writestr(_HEADER, json.dumps(header))


def _stored(recording: Recording, archive: zipfile.ZipFile, folder: str) -> dict[str, Any]:
    """Write the tables, and return the rest for the header."""
    for name, rows in recording.tables.items():
        with archive.open(_member(folder, name), "w", force_zip64=True) as member:
            columns = [(_as_stored(column), np.int64) for column in rows.dtype.names or ()]
            np.save(member, rows.view(columns), allow_pickle=False)
    baseline = recording.baseline
    return {
        "began_unix_ns": recording.began_unix_ns,
        "programs": [asdict(facts) for facts in recording.programs],
        "sheets": [asdict(group) for group in recording.groups],
        "errors": recording.errors,
        "notes": recording.notes,
        "baseline": baseline and _stored(baseline, archive, folder + _BASELINE),
        "sequential": [asdict(time) for time in recording.sequential],
    }


def _as_stored(name: str) -> str:
    return _IN_THE_FILE.get(name, name)


def _member(folder: str, table: str) -> str:
    return f"{folder}{_as_stored(table)}.npy"


def read_recording(path: StrPath) -> tuple[Recording, pd.DataFrame | None]:
    with Path(path).open("rb") as file:
        if file.read(2) != b"PK":
            raise ValueError(f"{path} is not a pyfuthark profile")
    try:
        check_archive(path)
    except ValueError as error:
        raise ValueError(f"cannot read {path}: {error}") from None
    except _BAD_ZIP as error:
        raise ValueError(f"{path} is truncated or damaged ({error})") from error
    try:
        with zipfile.ZipFile(path) as archive:
            header = json.loads(archive.read(_HEADER)) if _HEADER in archive.namelist() else {}
            problem = _unreadable(header)
            if problem is None:
                return _contents(header, archive)
    except _BAD_ZIP + _BAD_CONTENTS as error:
        raise ValueError(f"{path} is truncated or damaged ({error})") from error
    raise ValueError(f"{path} {problem}")


def _unreadable(header: Any) -> str | None:
    if not isinstance(header, dict) or header.get("format") != FORMAT:
        return "is not a pyfuthark profile"
    if header["version"] > VERSION:
        return (
            f"is a profile of version {header['version']}, and this pyfuthark reads up to version"
            f" {VERSION}: upgrade pyfuthark"
        )
    return None


def _contents(header: Any, archive: zipfile.ZipFile) -> tuple[Recording, pd.DataFrame | None]:
    version = header["version"]
    recording = _restored(_ABSENT_FROM_1 | header if version == 1 else header, archive, "", version)
    return recording, None if header["scaling"] is None else scaling_table(header["scaling"])


def _restored(header: Any, archive: zipfile.ZipFile, folder: str, version: int) -> Recording:
    baseline = header["baseline"]
    recording = Recording(
        began_unix_ns=header["began_unix_ns"],
        programs=[ProgramFacts(**facts) for facts in header["programs"]],
        groups=[CallGroup(**group) for group in header["sheets"]],
        tables={name: _table(archive, folder, name, version) for name in DTYPES},
        errors={int(call): str(text) for call, text in dict(header["errors"]).items()},
        notes=[str(note) for note in header["notes"]],
        baseline=_restored(baseline, archive, folder + _BASELINE, version) if baseline else None,
        sequential=[SequentialTime(**time) for time in header["sequential"]],
    )
    _check_references(recording)
    return recording


def _table(archive: zipfile.ZipFile, folder: str, name: str, version: int) -> Rows:
    absent = _NEW_IN_2 if version == 1 else ()
    if name in absent:
        return np.zeros(0, DTYPES[name])
    # Read whole, so that its checksum is tested before NumPy believes any of it.
    stored: Rows = np.load(io.BytesIO(archive.read(_member(folder, name))), allow_pickle=False)
    columns = [column for column in DTYPES[name].names or () if column not in absent]
    if stored.ndim != 1 or stored.dtype.names != tuple(map(_as_stored, columns)):
        raise ValueError(f"its table of {name} has the wrong columns")
    rows = np.zeros(len(stored), DTYPES[name])
    rows[columns] = stored
    return rows


def _check_references(recording: Recording) -> None:
    programs = [group.program for group in recording.groups]
    programs += [time.program for time in recording.sequential]
    if any(program not in range(len(recording.programs)) for program in programs):
        raise ValueError("it refers to a program that it does not hold")
    counts = {"group": len(recording.groups), "call": len(recording.tables["calls"])}
    for name, rows in recording.tables.items():
        for column in counts.keys() & set(rows.dtype.names or ()):
            if ((rows[column] < 0) | (rows[column] >= counts[column])).any():
                raise ValueError(f"its table of {name} refers to a {column} that it does not hold")
