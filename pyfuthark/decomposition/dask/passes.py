"""Passes over the blocks, as Dask graphs of pure tasks.

Each task's value travels with the profiler's recordings and with any refusal of the data, so that
both come back to the caller in the blocks' order, whichever worker ran what and however often.
"""

import functools
import pkgutil
import uuid
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import dask
from dask.delayed import Delayed

import pyfuthark
from pyfuthark.binding.recording import recorder as recording
from pyfuthark.binding.recording.rows import Recording
from pyfuthark.support.extras import require
from pyfuthark.support.memory import usable_memory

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


class _Caller(NamedTuple):
    """What a task must know of the process that asked for it."""

    version: str
    profiled: bool
    sampling: bool


def _tasks(function: Callable[..., Any], rows: Iterable[Sequence[Any]]) -> list[Delayed]:
    recorder = recording.current()
    sampling = recorder is not None and recorder.sampling
    caller = _Caller(pyfuthark.__version__, recorder is not None, sampling)
    run = dask.delayed(functools.partial(_run, function, caller))
    name = f"{function.__name__}-{uuid.uuid4().hex}"
    return [run(*row, dask_key_name=(name, number)) for number, row in enumerate(rows)]


def _run(function: Callable[..., Any], caller: _Caller, *arguments: Any) -> _Outcome:
    if caller.version != pyfuthark.__version__:  # on a worker that joined after `check_workers`
        mismatch = _other_version(_worker_name(), pyfuthark.__version__, caller.version)
        return _Outcome(None, mismatch, {})
    earlier = [argument for argument in arguments if isinstance(argument, _Outcome)]
    if refused := [outcome for outcome in earlier if outcome.refusal is not None]:
        return refused[0]
    recordings = {key: made for outcome in earlier for key, made in outcome.recordings.items()}
    values = [item.value if isinstance(item, _Outcome) else item for item in arguments]
    with (
        recording.Recorder(_EVENTS_A_TASK, sampling=caller.sampling)
        if caller.profiled
        else nullcontext()
    ) as recorder:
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


def check_workers() -> None:
    """Refuse workers with another pyfuthark, whose results could differ or mean something else."""
    if (client := current_client()) is None:
        return
    # Nothing of ours is sent, since another version might not have it.
    versions = client.run(pkgutil.resolve_name, "pyfuthark:__version__", on_error="return")
    for address, version in sorted(versions.items()):
        if version != pyfuthark.__version__:
            found = version if isinstance(version, str) else f"missing ({version})"
            raise _other_version(address, found, pyfuthark.__version__)


def _other_version(worker: str, found: str, wanted: str) -> ValueError:
    return ValueError(
        f"pyfuthark is {wanted} here, but {found} on the Dask worker {worker}: "
        "install the same version on every worker"
    )


def _total_memory() -> int:
    client = current_client()
    return usable_memory() if client is None else sum(client.run(_worker_memory).values())


def _worker_memory(dask_worker: Any) -> int:
    return int(dask_worker.memory_manager.memory_limit or usable_memory())
