"""`pyfuthark profile`: run an entry point and record what the scheduler did."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from pyfuthark.cli import profile_options as options
from pyfuthark.errors import FutharkError

if TYPE_CHECKING:
    from pyfuthark.binding.program import Entry
    from pyfuthark.inputs.datasets import Dataset


@click.command()
@options.program
@options.inputs
@options.entry
@options.output
@options.dataset
@click.option("--threads", type=click.IntRange(1), metavar="N", help="[default: the usable cores]")
@options.split
@click.option(
    "--runs", type=click.IntRange(1), default=5, show_default=True, help="Calls to record."
)
@click.option(
    "--warmup", type=click.IntRange(0), default=1, show_default=True, help="Calls to make first."
)
def command(
    program: Path,
    inputs: tuple[str, ...],
    entry: str | None,
    output: Path | None,
    dataset: str | None,
    threads: int | None,
    split: int | None,
    runs: int,
    warmup: int,
) -> None:
    """Profile an entry point of a Futhark program.

    INPUTS are files of Futhark values (text or binary), .npy files, values such as 6400 or
    '[1f32, 2]', or - for standard input. With none, the program's test blocks supply them.
    """
    from pyfuthark.binding.program import load
    from pyfuthark.inputs.datasets import choose_entry, datasets_for, input_files
    from pyfuthark.profiling.profile import profile
    from pyfuthark.profiling.views.terminal import print_summary

    with load(program, threads, split) as loaded:
        called = choose_entry(loaded, entry)
        options.check_output(output, input_files(loaded, program, inputs))
        datasets = datasets_for(called, program, inputs, dataset)
        for _ in range(warmup):
            # A call that fails will fail again below, where it is recorded.
            with suppress(FutharkError, MemoryError):
                _call_on_each(called, datasets, runs=1)

        failure: BaseException | None = None
        with profile() as recorded:
            try:
                _call_on_each(called, datasets, runs)
            except (FutharkError, MemoryError, KeyboardInterrupt) as error:
                failure = error

    options.save(recorded, output)
    print_summary(recorded.data)
    if failure is not None:
        raise failure


def _call_on_each(called: "Entry", datasets: "list[Dataset]", runs: int) -> None:
    for dataset in datasets:
        for _ in range(runs):
            called(*dataset.arguments)
