"""`pyfuthark profile`: run an entry point or a Python script, and record what the scheduler did."""

import os
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from pyfuthark.cli.outputs import refuse_overwriting
from pyfuthark.cli.profile_options import (
    POSITIVE,
    Workload,
    name_in_profile,
    require_directory,
    save,
    workload_options,
)
from pyfuthark.cli.threads import limit_libraries
from pyfuthark.errors import FutharkError, ToolchainError
from pyfuthark.support.signals import passed_on

# The options that apply to a script, and how many words each takes up.
_FOR_SCRIPTS = {"-o": 2, "--output": 2, "--no-sampling": 1}


class _Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """What follows a script is the script's, apart from our options for scripts."""
        programs = [i for i, word in enumerate(args) if word.endswith((".py", ".fut"))]
        if programs and args[programs[0]].endswith(".py") and "--" not in args[: programs[0]]:
            ours, rest = args[: programs[0]], args[programs[0] :]
            theirs: list[str] = []
            while rest and rest[0] != "--":
                words = 1 if rest[0].startswith("--output=") else _FOR_SCRIPTS.get(rest[0], 0)
                (ours if words else theirs).extend(rest[: words or 1])
                rest = rest[words or 1 :]
            args = [*ours, "--", *theirs, *rest[1:]]
        return super().parse_args(ctx, args)


@click.command(cls=_Command)
@workload_options
@click.option(
    "--threads",
    type=POSITIVE,
    callback=limit_libraries,
    metavar="N",
    help="By default, the usable cores.",
)
@click.option(
    "--warmup",
    type=click.IntRange(0),
    metavar="N",
    default=1,
    show_default=True,
    help="Calls to make first.",
)
@click.option("--no-baseline", is_flag=True, help="Skip the extra calls on one thread.")
@click.option("--sequential", is_flag=True, help="Also race the program as `futhark c` builds it.")
@click.option("--no-sampling", is_flag=True, help="Do not sample the time on each line.")
def command(
    threads: int | None,
    warmup: int,
    no_baseline: bool,
    sequential: bool,
    no_sampling: bool,
    **options: Any,
) -> None:
    """Profile an entry point of a Futhark program, or every Futhark call of a Python script.

    INPUTS are files of Futhark values (text or binary), .npy files, values such as 6400 or
    '[1f32, 2]', or - for standard input. With none, the program's test blocks supply them.

    If PROGRAM is a .py file, INPUTS are its arguments, and only -o and --no-sampling apply.
    Arguments after -- always go to the script.
    """
    from pyfuthark.profiling.diagnose import Diagnosis
    from pyfuthark.profiling.views.terminal import print_summary

    workload = Workload(**options)
    if workload.program.suffix == ".py":
        raise click.exceptions.Exit(_profile_script(workload, not no_sampling))

    failure: BaseException | None = None
    with workload.opened(threads) as (entry, datasets):
        diagnosis = Diagnosis(
            entry,
            baseline=not no_baseline,
            sequential=sequential,
            sampling=not no_sampling,
            datasets=len(datasets),
        )
        try:
            for dataset in datasets:
                diagnosis.run(dataset.arguments, workload.runs, warmup, name_in_profile(dataset))
        except (FutharkError, MemoryError, ToolchainError, KeyboardInterrupt) as error:
            failure = error

    recorded = diagnosis.profile()
    if failure is None or len(recorded.recording.tables["calls"]):
        save(recorded, workload.output)
        print_summary(recorded.data)
    if failure is not None:
        raise failure


def _profile_script(workload: Workload, sampling: bool) -> int:
    """Returns the script's exit code. In a process of its own, it runs as it does without us."""
    from pyfuthark.profiling.profile import load_profile
    from pyfuthark.profiling.views.terminal import print_summary

    _refuse_other_options(click.get_current_context())
    require_directory(workload.output)
    if workload.output:
        files = map(Path, filter(os.path.exists, workload.inputs))
        refuse_overwriting([workload.output], [workload.program, *files])
    with tempfile.TemporaryDirectory() as scratch:
        saved = Path(scratch, "script.pfprof")
        # -P keeps the working directory off the script's path, as `python script.py` does.
        runner = [sys.executable, "-P", "-m", "pyfuthark.profiling.script"]
        status = _wait_for(
            [*runner, str(saved), str(int(sampling)), str(workload.program), *workload.inputs]
        )
        if not saved.exists():
            raise OSError(
                f"{workload.program} ended with code {status} before its profile was written"
            )
        recorded = load_profile(saved)
    save(recorded, workload.output)
    print_summary(recorded.data)
    return status


def _refuse_other_options(context: click.Context) -> None:
    for option in context.command.params:
        given = context.get_parameter_source(option.name or "") is ParameterSource.COMMANDLINE
        if given and isinstance(option, click.Option) and option.opts[0] not in _FOR_SCRIPTS:
            raise click.UsageError(
                f"{option.opts[-1]} is for a .fut program. A script makes its own calls, and its"
                " own arguments go after its name."
            )


def _wait_for(arguments: list[str]) -> int:
    with subprocess.Popen(arguments) as script, passed_on(script.send_signal):
        while script.returncode is None:
            try:
                script.wait()
            except KeyboardInterrupt:
                # From a terminal the script has had it too, and is about to write its profile.
                with suppress(subprocess.TimeoutExpired):
                    script.wait(1)
                script.send_signal(signal.SIGINT)
    return script.returncode if script.returncode >= 0 else 128 - script.returncode
