"""Passes over the blocks, as Dask graphs of pure tasks.

Each task's value travels with the profiler's recordings and with any refusal of the data, so that
both come back to the caller in the blocks' order, whichever worker ran what and however often.
"""

import functools
import uuid
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import dask
from dask.delayed import Delayed

from pyfuthark.binding import recording
from pyfuthark.binding.recording_rows import Recording
from pyfuthark.extras import require
from pyfuthark.memory import usable_memory

distributed = require("distributed", "dask")

# Partial sums that one task adds up, and so holds at once.
FAN_IN = 4

# Of the workers' memory. Dask starts spilling at 0.6, and blocks in flight need room too.
KEPT_SHARE = 0.25

_EVENTS_A_TASK = 1000


def large_graphs() -> Any:
    """Stop Dask's warning. A pass's vectors are part of its graph so that any task can be rerun."""
    return dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"})


def compute_quietly(title: str, *collections: Any) -> Sequence[Any]:
    with large_graphs():
        return dask.compute(*collections)  # type: ignore[no-any-return]


# What runs a pass, given its title. The command line puts its progress bar here.
compute: ContextVar[Callable[..., Sequence[Any]]] = ContextVar("compute", default=compute_quietly)


class _Outcome(NamedTuple):
    value: Any
    refusal: ValueError | None
    recordings: dict[str, tuple[str, Recording]]


@dataclass(frozen=True)
class Blocks:
    """A value for each block, not yet computed."""

    items: list[Delayed]
    _absorbed: set[str] = field(default_factory=set)

    def map(self, function: Callable[..., Any], *shared: Any, each: Iterable[Any] = ()) -> "Blocks":
        """`function(item, *shared)` for every block, followed by its value in `each`, if any."""
        own = [(value,) for value in each] or [()] * len(self.items)
        rows = [(item, *shared, *extra) for item, extra in zip(self.items, own, strict=True)]
        return replace(self, items=_tasks(function, rows))

    def kept(self, sizes: Iterable[int]) -> "Blocks":
        """The same, with as many blocks as there is room for held in the workers' memory."""
        room, count = KEPT_SHARE * _total_memory(), 0
        for size in sizes:
            room -= size
            count += room >= 0
        return replace(self, items=[*dask.persist(*self.items[:count]), *self.items[count:]])

    def reduce(self, title: str, merge: Callable[[Any, Any], Any]) -> Any:
        """All the values merged as a tree, whose shape depends on their number alone."""
        merge_all = functools.update_wrapper(functools.partial(_merge_all, merge), merge)
        level = self.items
        while len(level) > FAN_IN:
            groups = [level[first : first + FAN_IN] for first in range(0, len(level), FAN_IN)]
            level = _tasks(merge_all, groups)
        return merge_all(*replace(self, items=level).gather(title))

    def gather(self, title: str) -> list[Any]:
        outcomes: Sequence[_Outcome] = compute.get()(title, *self.items)
        recorder = recording.current()
        for outcome in outcomes:
            if outcome.refusal is not None:
                raise outcome.refusal
            for key, (worker, raw) in outcome.recordings.items():
                # A kept block brings its recording along on every pass.
                if recorder is not None and key not in self._absorbed:
                    self._absorbed.add(key)
                    recorder.absorb(raw, worker=worker)
        return [outcome.value for outcome in outcomes]


def shared(value: object) -> Delayed:
    """A value that many tasks need, put in the graph once."""
    node: Delayed = dask.delayed(value, name=f"shared-{uuid.uuid4().hex}", traverse=False)
    return node


def _tasks(function: Callable[..., Any], rows: Iterable[Sequence[Any]]) -> list[Delayed]:
    run = dask.delayed(functools.partial(_run, function, recording.current() is not None))
    name = f"{function.__name__}-{uuid.uuid4().hex}"
    return [run(*row, dask_key_name=(name, number)) for number, row in enumerate(rows)]


def _run(function: Callable[..., Any], profiled: bool, *arguments: Any) -> _Outcome:
    earlier = [argument for argument in arguments if isinstance(argument, _Outcome)]
    if refused := [outcome for outcome in earlier if outcome.refusal is not None]:
        return refused[0]
    recordings = {key: made for outcome in earlier for key, made in outcome.recordings.items()}
    values = [item.value if isinstance(item, _Outcome) else item for item in arguments]
    with recording.Recorder(_EVENTS_A_TASK) if profiled else nullcontext() as recorder:
        try:
            value = function(*values)
        except ValueError as refusal:
            return _Outcome(None, refusal.with_traceback(None), {})
    if recorder is not None:
        recordings[uuid.uuid4().hex] = (_worker_name(), recorder.snapshot())
    return _Outcome(value, None, recordings)


def _merge_all(merge: Callable[[Any, Any], Any], *values: Any) -> Any:
    return functools.reduce(merge, values)


def _worker_name() -> str:
    try:
        return str(distributed.get_worker().name)
    except ValueError:  # one of Dask's local schedulers
        return "local"


def current_client() -> Any:
    try:
        return distributed.get_client()
    except ValueError:
        return None


def _total_memory() -> int:
    client = current_client()
    return usable_memory() if client is None else sum(client.run(_worker_memory).values())


def _worker_memory(dask_worker: Any) -> int:
    return int(dask_worker.memory_manager.memory_limit or usable_memory())
