"""`pyfuthark profile`: run an entry point and record what the scheduler did."""

from contextlib import suppress
from typing import Any

import click

from pyfuthark.cli.profile_options import POSITIVE, Job, call_on_each, job_options
from pyfuthark.errors import FutharkError


@click.command()
@job_options
@click.option("--threads", type=POSITIVE, metavar="N", help="By default, the usable cores.")
@click.option(
    "--warmup",
    type=click.IntRange(0),
    metavar="N",
    default=1,
    show_default=True,
    help="Calls to make first.",
)
def command(threads: int | None, warmup: int, **options: Any) -> None:
    """Profile an entry point of a Futhark program.

    INPUTS are files of Futhark values (text or binary), .npy files, values such as 6400 or
    '[1f32, 2]', or - for standard input. With none, the program's test blocks supply them.
    """
    from pyfuthark.profiling.profile import profile
    from pyfuthark.profiling.views.terminal import print_summary

    job = Job(**options)
    failure: BaseException | None = None
    with job.opened(threads) as (entry, datasets):
        # A call that fails here will fail again below, where it is recorded.
        with suppress(FutharkError, MemoryError):
            call_on_each(entry, datasets, warmup)
        with profile() as recorded:
            try:
                call_on_each(entry, datasets, job.runs)
            except (FutharkError, MemoryError, KeyboardInterrupt) as error:
                failure = error

    job.save(recorded)
    print_summary(recorded.data)
    if failure is not None:
        raise failure
