"""Where `pyfuthark pca` runs a matrix that it reads in blocks, and the progress that it shows."""

import logging
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stdout
from typing import Any

import click
import dask

from pyfuthark.binding.context import thread_count
from pyfuthark.cli.progress import stage
from pyfuthark.cli.terminal import say
from pyfuthark.decomposition.dask import passes
from pyfuthark.io.stored import fits_in_memory
from pyfuthark.support.memory import usable_memory

# The rest is left to this process, to the scheduler and to the system.
_WORKERS_SHARE = 0.8

# Room for Python itself, the kept ranks, and the blocks being read.
_LEAST_WORKER_BYTES = 1 << 30


@contextmanager
def cluster(scheduler: str | None, threads: int | None, x: Any) -> Iterator[int | None]:
    """Run Dask's work on `scheduler`, or on local workers if `x` is large, or else in this process.

    Yields the `threads` argument with which the tasks together keep to `threads`.
    """
    if scheduler is not None and threads is not None:
        raise click.UsageError("--threads has no effect with --scheduler: workers set their own")
    cores = thread_count(threads)
    with ExitStack() as stack:
        if scheduler is not None:
            stack.enter_context(_connect(scheduler))
        elif fits_in_memory(x.shape):
            local = "threads" if threads is None else "synchronous"
            stack.enter_context(dask.config.set(scheduler=local, num_workers=cores))
        else:
            memory = int(_WORKERS_SHARE * usable_memory())
            workers = max(1, min(cores, memory // _LEAST_WORKER_BYTES))
            say(f"too large for memory: starting {workers} local workers", err=True)
            stack.enter_context(local_client(workers, memory // workers))
            threads = threads and 1
        stack.callback(passes.compute.reset, passes.compute.set(compute))
        yield threads


@contextmanager
def local_client(workers: int, bytes_each: int) -> Iterator[Any]:
    """One-thread worker processes that listen on loopback only."""
    with (
        # Stealing a task would copy its kept block to another worker.
        dask.config.set({"distributed.scheduler.work-stealing": False}),
        passes.distributed.LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            memory_limit=bytes_each,
            host="127.0.0.1",
            dashboard_address=None,
            # With no dashboard the scheduler still serves its status, by default on port 8787.
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            silence_logs=logging.ERROR,
        ) as local,
        passes.distributed.Client(local, direct_to_workers=True) as client,
    ):
        yield client


def compute(title: str, *collections: Any) -> Sequence[Any]:
    """`dask.compute`, with a bar for a cluster's tasks or else a spinner, on a terminal."""
    if sys.stderr.isatty() and passes.current_client() is not None:
        with passes.large_graphs():
            collections = dask.persist(*collections)
        say(title, err=True)
        with redirect_stdout(sys.stderr):
            passes.distributed.progress(collections, notebook=False)
    with stage(title):
        return passes.compute_quietly(title, *collections)


def _connect(address: str) -> Any:
    client = passes.distributed.Client(address)
    if not client.nthreads():
        say(f"waiting for a worker to join {address}", err=True)
        client.wait_for_workers(1)
    return client
