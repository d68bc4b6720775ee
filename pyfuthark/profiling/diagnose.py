"""`pf.diagnose`: record an entry point together with the runs that it is judged against."""

import dataclasses
import operator
import statistics
from collections.abc import Callable, Sequence
from contextlib import ExitStack, nullcontext, suppress
from typing import Any

from pyfuthark.binding.program import Entry, context_of, reopened
from pyfuthark.binding.recording.recorder import MAX_EVENTS, Recorder, named_dataset
from pyfuthark.binding.recording.rows import Recording, SequentialTime
from pyfuthark.binding.sequential import Sequential
from pyfuthark.errors import FutharkError
from pyfuthark.profiling.profile import Profile
from pyfuthark.profiling.repeating import repeats_of, with_samples_of
from pyfuthark.profiling.scaling import timed_ns


def diagnose(entry: Entry, *arguments: Any, runs: int = 5, sequential: bool = False) -> Profile:
    """Profile `runs` calls of `entry(*arguments)`, and as many on one thread to compare with.

    That shows work which grows with the threads. With `sequential`, the program is also built by
    `futhark c` and raced. One call on each side warms up, and is not recorded. A short call
    is then repeated, for its samples alone.
    """
    diagnosis = Diagnosis(entry, sequential=sequential)
    diagnosis.run(arguments, runs)
    return diagnosis.profile()


def with_more_samples(profile: Profile, again: Callable[[], object]) -> Profile:
    """`profile`, with the samples of further calls if it has few. `again` repeats its work."""
    asked = profile.recording
    repeats = repeats_of(again, asked.tables["ticks"]["samples"].sum())
    return Profile(with_samples_of(repeats, asked)) if repeats else profile


class Diagnosis:
    """Stays out of any open profile. After a failed call, it still has what came before."""

    def __init__(
        self,
        entry: Entry,
        *,
        baseline: bool = True,
        sequential: bool = False,
        sampling: bool = True,
        datasets: int = 1,
    ) -> None:
        if not isinstance(entry, Entry):
            raise TypeError(f"diagnose needs an entry point, such as program.main, not {entry!r}")
        self._entry = entry
        self._recorder = Recorder(MAX_EVENTS, sampling=sampling)
        wanted = baseline and entry.program.threads > 1
        self._baseline = Recorder(max_events=0, sampling=sampling) if wanted else None
        self._datasets_left = datasets
        self._repeats: list[Recording] = []
        self._races = sequential
        self._sequential: list[SequentialTime] = []

    def run(self, arguments: Sequence[Any], runs: int, warmup: int = 1, name: str = "") -> None:
        """Record `runs` calls on one data set, after `warmup` calls that are not recorded."""
        if operator.index(runs) < 1:
            raise ValueError(f"runs must be at least 1, not {runs}")
        self._recorder.ration_events(max(self._datasets_left, 1))
        self._datasets_left -= 1
        samples_before = self._recorder.samples
        with ExitStack() as opened, named_dataset(name) if name else nullcontext():
            turns = [(self._entry, self._recorder)]
            if self._baseline is not None:
                alone = opened.enter_context(reopened(self._entry.program, 1, None))
                turns.append((alone[self._entry.name], self._baseline))
            for entry, recorder in turns:
                recorder.prepare(context_of(entry.program), entry.name)
            _warm_up([entry for entry, _ in turns] * warmup, arguments, self._recorder.sampling)
            # In turns, so that a change in the machine's speed falls on both alike.
            for entry, recorder in turns * runs:
                with recorder:
                    entry(*arguments)
            samples = self._recorder.samples - samples_before
            if self._recorder.sampling and (
                repeats := repeats_of(lambda: self._entry(*arguments), samples)
            ):
                self._repeats.append(repeats)
        if self._races:
            times = _race(self._entry, arguments, runs)
            self._sequential.append(SequentialTime(0, self._entry.name, name, *times))

    def profile(self) -> Profile:
        baseline = self._baseline.snapshot() if self._baseline else None
        recording = dataclasses.replace(
            self._recorder.snapshot(),
            baseline=baseline if baseline and len(baseline.tables["calls"]) else None,
            sequential=list(self._sequential),
        )
        for repeats in self._repeats:
            recording = with_samples_of(repeats, recording)
        return Profile(recording)


def _warm_up(entries: list[Entry], arguments: Sequence[Any], sampling: bool) -> None:
    # A call that fails here will fail again where it is recorded.
    with Recorder(max_events=1, sampling=sampling), suppress(FutharkError, MemoryError):
        for entry in entries:
            entry(*arguments)


def _race(entry: Entry, arguments: Sequence[Any], runs: int) -> tuple[int, int]:
    """The median call under `futhark c`, and here without the probe, which slows tiny tasks."""
    _, (_warming_up, *theirs) = Sequential(entry.program).call(entry.name, arguments, 1 + runs)
    _warming_up, *ours = (timed_ns(lambda: entry(*arguments)) for _ in range(1 + runs))
    return round(statistics.median(theirs)), round(statistics.median(ours))
