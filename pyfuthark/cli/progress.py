"""What a long command is doing, for someone who is watching it."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import click

from pyfuthark.support.wording import printable


@contextmanager
def stage(description: str) -> Iterator[None]:
    """Show what the block does on standard error, if that is a terminal."""
    try:
        with _spinner(description) if sys.stderr.isatty() else nullcontext():
            yield
    except MemoryError as error:
        error.add_note(description[0].lower() + description[1:])
        raise


@contextmanager
def _spinner(description: str) -> Iterator[None]:
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    # It takes a thread to turn the spinner and the clock.
    context = click.get_current_context(silent=True)
    moves = context is None or context.params.get("threads") != 1
    text = TextColumn("{task.description}", markup=False)
    with Progress(
        *((SpinnerColumn(), text, TimeElapsedColumn()) if moves else (text,)),
        console=Console(stderr=True, soft_wrap=True),
        auto_refresh=moves,
        transient=True,
        redirect_stdout=False,
    ) as progress:
        progress.add_task(printable(description), total=None)
        progress.refresh()
        yield
