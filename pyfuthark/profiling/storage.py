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
    PLACES,
    CallGroup,
    ProgramFacts,
    Recording,
    Rows,
    SequentialTime,
)
from pyfuthark.profiling.migration import brought_up_to_date
from pyfuthark.profiling.scaling import scaling_table
from pyfuthark.support.files import StrPath, written_whole
from pyfuthark.support.limits import check_archive

FORMAT = "pyfuthark profile"
VERSION = 3
_HEADER = "profile.json"
_BASELINE = "baseline/"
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
        with archive.open(f"{folder}{name}.npy", "w", force_zip64=True) as member:
            np.save(member, rows, allow_pickle=False)
    baseline = recording.baseline
    return {
        "began_unix_ns": recording.began_unix_ns,
        "programs": [asdict(facts) for facts in recording.programs],
        "groups": [asdict(group) for group in recording.groups],
        "places": recording.places,
        "errors": recording.errors,
        "notes": recording.notes,
        "baseline": baseline and _stored(baseline, archive, folder + _BASELINE),
        "sequential": [asdict(time) for time in recording.sequential],
    }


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
    recording = _restored(header, archive, "", header["version"])
    return recording, None if header["scaling"] is None else scaling_table(header["scaling"])


def _restored(header: Any, archive: zipfile.ZipFile, folder: str, version: int) -> Recording:
    def read(name: str) -> Rows:
        # Read whole, so that its checksum is tested before NumPy believes any of it.
        rows: Rows = np.load(io.BytesIO(archive.read(f"{folder}{name}.npy")), allow_pickle=False)
        return rows

    if version < VERSION:
        header, tables = brought_up_to_date(header, read, version)
    else:
        tables = {name: read(name) for name in DTYPES}
    for name, rows in tables.items():
        if rows.ndim != 1 or rows.dtype != DTYPES[name]:
            raise ValueError(f"its table of {name} has the wrong columns")
    baseline = header["baseline"]
    recording = Recording(
        began_unix_ns=header["began_unix_ns"],
        programs=[ProgramFacts(**facts) for facts in header["programs"]],
        groups=[CallGroup(**group) for group in header["groups"]],
        tables=tables,
        places=[str(place) for place in header["places"]],
        errors={int(call): str(text) for call, text in dict(header["errors"]).items()},
        notes=[str(note) for note in header["notes"]],
        baseline=_restored(baseline, archive, folder + _BASELINE, version) if baseline else None,
        sequential=[SequentialTime(**time) for time in header["sequential"]],
    )
    _check_references(recording)
    return recording


def _check_references(recording: Recording) -> None:
    programs = [group.program for group in recording.groups]
    programs += [time.program for time in recording.sequential]
    if any(program not in range(len(recording.programs)) for program in programs):
        raise ValueError("it refers to a program that it does not hold")
    counts = {"group": len(recording.groups), "call": len(recording.tables["calls"])}
    counts |= dict.fromkeys(PLACES.values(), len(recording.places))
    for name, rows in recording.tables.items():
        for column in counts.keys() & set(rows.dtype.names or ()):
            if ((rows[column] < 0) | (rows[column] >= counts[column])).any():
                raise ValueError(f"its table of {name} refers to a {column} that it does not hold")
