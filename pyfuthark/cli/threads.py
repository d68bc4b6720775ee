"""`--threads` for the libraries that a command loads, which would start a thread for each core."""

import os
import sys
import threading

import click


def limit_libraries(
    context: click.Context, parameter: click.Parameter, threads: int | None
) -> int | None:
    """The callback of a `--threads` option. It runs before NumPy and pyarrow are imported."""
    if threads != 1:
        _check_that_threads_start()
    if threads is not None and "numpy" not in sys.modules:
        os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = str(threads)
        os.environ.setdefault("JE_ARROW_MALLOC_CONF", "background_thread:false")
    return threads


def _check_that_threads_start() -> None:
    """Where none can, OpenBLAS sends its process a Ctrl-C, and pyarrow aborts it."""
    try:
        threading.Thread().start()
    except RuntimeError as error:
        raise OSError("this system lets the command start no threads: give --threads 1") from error
