"""`pf.profile` and `pf.load_profile`."""

import dataclasses
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Generic, TypeVar

import pandas as pd

from pyfuthark.binding.recording.recorder import MAX_EVENTS, Recorder, current
from pyfuthark.binding.recording.rows import Recording
from pyfuthark.profiling.analysis import analyse
from pyfuthark.profiling.data import ProfileData
from pyfuthark.profiling.storage import read_recording, write_recording
from pyfuthark.support.files import StrPath

T = TypeVar("T")


class _FromData(Generic[T]):
    """An attribute of a profile that is the field of the same name in its data."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, profile: "Profile | None", owner: type) -> T:
        value: Any = self if profile is None else getattr(profile.data, self._name)
        return value  # type: ignore[no-any-return]


class Profile:
    """What Futhark's scheduler did during some calls. docs/profiling.md explains the tables.

    The methods that show it import their views when called, so that analyses can do without.
    """

    counters = _FromData[pd.DataFrame]()
    tasks = _FromData[pd.DataFrame]()
    events = _FromData[pd.DataFrame]()
    calls = _FromData[pd.DataFrame]()
    breakdown = _FromData[pd.DataFrame]()
    lines = _FromData[pd.DataFrame]()
    samples = _FromData[pd.DataFrame]()
    stacks = _FromData[pd.DataFrame]()
    functions = _FromData[pd.DataFrame]()
    baselines = _FromData[pd.DataFrame]()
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
        data = self._data or analyse(self.recording)
        if isinstance(self._source, Recording):
            self._data = data
        return dataclasses.replace(data, scaling=self.scaling)

    @property
    def recording(self) -> Recording:
        """The raw measurements that the tables are made from."""
        return self._source.snapshot() if isinstance(self._source, Recorder) else self._source

    def save(self, path: StrPath) -> None:
        """Write the recording, with its source, compilers and CPU, for `pf.load_profile`."""
        write_recording(path, self.recording, self.scaling)

    def to_html(self, path: StrPath) -> None:
        """Write a report that opens offline."""
        from pyfuthark.profiling.views import html

        html.write_html(self.data, path)

    def to_perfetto(self, path: StrPath) -> None:
        """Write a trace for Perfetto."""
        from pyfuthark.profiling.views import perfetto

        perfetto.write_perfetto(self.data, path)

    def to_speedscope(self, path: StrPath) -> None:
        """Write the call stacks for speedscope."""
        from pyfuthark.profiling.views import speedscope

        speedscope.write_speedscope(self.data, path)

    def to_csv(self, directory: StrPath) -> None:
        """Write each table to a file of its own."""
        from pyfuthark.profiling.views import csv

        csv.write_csv(self.data, directory)

    def summary(self) -> str:
        """The findings, the breakdown and the hottest tasks, as text."""
        from pyfuthark.profiling.views import terminal

        return terminal.summary(self.data)

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        from pyfuthark.profiling.views import notebook

        return notebook.notebook_html(self.data)


@contextmanager
def profile(*, max_events: int = MAX_EVENTS, sampling: bool = True) -> Iterator[Profile]:
    """Record the Futhark calls that this thread, or asyncio task, makes inside the `with` block.

    The first `max_events` chunks are kept for the timeline. The other tables count them all.
    `sampling` finds the time on each line, and counts page faults.
    """
    yield from _profiled(Recorder(max_events, sampling=sampling, within=current()))


@contextmanager
def profile_every_thread(*, sampling: bool = True) -> Iterator[Profile]:
    """As `profile`, for the whole process. Other threads' calls are added when the block ends."""
    yield from _profiled(Recorder(sampling=sampling, within=current(), every_thread=True))


def _profiled(recorder: Recorder) -> Iterator[Profile]:
    result = Profile(recorder)
    try:
        with recorder:
            yield result
    finally:
        result._source = recorder.snapshot()


def load_profile(path: StrPath) -> Profile:
    """Open a file that `Profile.save` wrote."""
    return Profile(*read_recording(path))
