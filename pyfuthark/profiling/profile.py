"""`pf.profile` and `pf.load_profile`."""

import dataclasses
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Generic, TypeVar

import pandas as pd

from pyfuthark.binding.recording import MAX_EVENTS, Recorder, current
from pyfuthark.binding.recording_rows import Recording
from pyfuthark.files import StrPath
from pyfuthark.profiling.analysis import analyse
from pyfuthark.profiling.data import ProfileData
from pyfuthark.profiling.storage import read_recording, write_recording
from pyfuthark.profiling.views import csv, html, notebook, perfetto, terminal

T = TypeVar("T")


class _FromData(Generic[T]):
    """An attribute of a profile that is the field of the same name in its data."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, profile: "Profile | None", owner: type) -> T:
        value: Any = self if profile is None else getattr(profile.data, self._name)
        return value  # type: ignore[no-any-return]


class Profile:
    """What Futhark's scheduler did during some calls. docs/profiling.md explains the tables."""

    counters = _FromData[pd.DataFrame]()
    tasks = _FromData[pd.DataFrame]()
    events = _FromData[pd.DataFrame]()
    calls = _FromData[pd.DataFrame]()
    breakdown = _FromData[pd.DataFrame]()
    lines = _FromData[pd.DataFrame]()
    serial = _FromData[pd.DataFrame]()
    findings = _FromData[pd.DataFrame]()
    programs = _FromData[pd.DataFrame]()
    sources = _FromData[dict[str, dict[str, str]]]()
    dropped_events = _FromData[int]()
    notes = _FromData[list[str]]()

    def __init__(self, source: Recorder | Recording, scaling: pd.DataFrame | None = None) -> None:
        self._source = source
        self._data: ProfileData | None = None
        self.scaling = scaling  # set it to a table from `pf.scaling` to save and plot that too

    @property
    def data(self) -> ProfileData:
        """All the tables. Inside the `with` block, they cover the calls made so far."""
        data = self._data or analyse(self._recording())
        if isinstance(self._source, Recording):
            self._data = data
        return dataclasses.replace(data, scaling=self.scaling)

    def _recording(self) -> Recording:
        return self._source.snapshot() if isinstance(self._source, Recorder) else self._source

    def save(self, path: StrPath) -> None:
        """Write the recording, with its source, compilers and CPU, for `pf.load_profile`."""
        write_recording(path, self._recording(), self.scaling)

    def to_html(self, path: StrPath) -> None:
        """Write a report that opens offline."""
        html.write_html(self.data, path)

    def to_perfetto(self, path: StrPath) -> None:
        """Write a trace for Perfetto."""
        perfetto.write_perfetto(self.data, path)

    def to_csv(self, directory: StrPath) -> None:
        """Write each table to a file of its own."""
        csv.write_csv(self.data, directory)

    def summary(self) -> str:
        """The findings, the breakdown and the hottest tasks, as text."""
        return terminal.summary(self.data)

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        return notebook.notebook_html(self.data)


@contextmanager
def profile(*, max_events: int = MAX_EVENTS) -> Iterator[Profile]:
    """Record the Futhark calls that this thread makes inside the `with` block.

    The first `max_events` chunks are kept for the timeline. The other tables count them all.
    """
    enclosing = current()
    recorder = Recorder(max_events)
    result = Profile(recorder)
    try:
        with recorder:
            yield result
    finally:
        result._source = recording = recorder.snapshot()
        if enclosing is not None:
            enclosing.absorb(recording)


def load_profile(path: StrPath) -> Profile:
    """Open a file that `Profile.save` wrote."""
    return Profile(*read_recording(path))
