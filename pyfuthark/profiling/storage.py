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

from pyfuthark.binding.recording_rows import DTYPES, ProgramFacts, Recording, Rows, Sheet
from pyfuthark.files import StrPath, written_whole
from pyfuthark.profiling.scaling import scaling_table

FORMAT = "pyfuthark profile"
VERSION = 1
_HEADER = "profile.json"
_BAD_ZIP = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError)
_BAD_CONTENTS = (LookupError, TypeError, ValueError)


def write_recording(path: StrPath, recording: Recording, scaling: pd.DataFrame | None) -> None:
    header = {
        "format": FORMAT,
        "version": VERSION,
        "began_unix_ns": recording.began_unix_ns,
        "programs": [asdict(facts) for facts in recording.programs],
        "sheets": [asdict(sheet) for sheet in recording.sheets],
        "scaling": None if scaling is None else json.loads(scaling.to_json(orient="records")),
    }
    with written_whole(path) as draft, zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(_HEADER, json.dumps(header))
        for name, rows in recording.tables.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, rows, allow_pickle=False)


def read_recording(path: StrPath) -> tuple[Recording, pd.DataFrame | None]:
    with Path(path).open("rb") as file:
        if file.read(2) != b"PK":
            raise ValueError(f"{path} is not a pyfuthark profile")
        try:
            with zipfile.ZipFile(file) as archive:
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
    recording = Recording(
        began_unix_ns=header["began_unix_ns"],
        programs=[ProgramFacts(**facts) for facts in header["programs"]],
        sheets=[Sheet(**sheet) for sheet in header["sheets"]],
        tables={name: _table(archive, name) for name in DTYPES},
    )
    _check_references(recording)
    return recording, None if header["scaling"] is None else scaling_table(header["scaling"])


def _table(archive: zipfile.ZipFile, name: str) -> Rows:
    # Read whole, so that its checksum is tested before NumPy believes any of it.
    rows: Rows = np.load(io.BytesIO(archive.read(f"{name}.npy")), allow_pickle=False)
    if rows.ndim != 1 or rows.dtype.names != DTYPES[name].names:
        raise ValueError(f"its table of {name} has the wrong columns")
    return rows.astype(DTYPES[name])


def _check_references(recording: Recording) -> None:
    if any(sheet.program not in range(len(recording.programs)) for sheet in recording.sheets):
        raise ValueError("it refers to a program that it does not hold")
    counts = {"sheet": len(recording.sheets), "call": len(recording.tables["calls"])}
    for name, rows in recording.tables.items():
        for column in counts.keys() & set(rows.dtype.names or ()):
            if ((rows[column] < 0) | (rows[column] >= counts[column])).any():
                raise ValueError(f"its table of {name} refers to a {column} that it does not hold")
