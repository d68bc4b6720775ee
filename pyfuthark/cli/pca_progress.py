"""What a long command is doing, for someone who is watching it."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def stage(description: str) -> Iterator[None]:
    """Show a spinner and a clock on standard error while the block runs, if that is a terminal."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
    console = Console(stderr=True, soft_wrap=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as progress:
        progress.add_task(description, total=None)
        yield
