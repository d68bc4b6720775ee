"""The command group, and the one place where errors become messages and exit codes."""

import atexit
import gc
import importlib
import io
import os
import sys
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from pyfuthark import __version__
from pyfuthark.cli.terminal import say
from pyfuthark.errors import CompileError, FutharkError, Notice, ToolchainError

COMMANDS = (
    "pca",
    "normalize",
    "verify",
    "profile",
    "report",
    "diff",
    "scale",
    "check",
    "build",
    "doctor",
)

_ANALYSES = ("pca", "normalize", "verify")

# Read as the libraries load, and together a seventh of a short command. Arrow's own allocator takes
# fresh pages for memory that the system's would reuse, and idle BLAS threads spin on our cores.
_QUICKER_LIBRARIES = {"ARROW_DEFAULT_MEMORY_POOL": "system", "OPENBLAS_THREAD_TIMEOUT": "4"}

# 1 is left for a check that ran and failed: `verify`, `check`, `diff` and `doctor`.
EXIT_ERROR = 2
EXIT_INTERRUPTED = 130
EXIT_READER_GONE = 141  # as a shell reports SIGPIPE

# Their messages are written for the user.
_EXPECTED = (
    CompileError,
    FutharkError,
    ModuleNotFoundError,
    OSError,
    ToolchainError,
    TypeError,
    ValueError,
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        if cmd_name in _ANALYSES:  # the others may run a user's script, which must see no change
            for name, value in _QUICKER_LIBRARIES.items():
                os.environ.setdefault(name, value)
        command: click.Command = importlib.import_module(f"pyfuthark.cli.{cmd_name}").command
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _errors_as_exits(ctx):  # --help imports every command
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        # Importing pandas and reading a table make many objects and no garbage. Collecting as
        # often as usual, and once more at exit, would take a fifth of a short command.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
        with warnings.catch_warnings(), _errors_as_exits(ctx):
            warnings.simplefilter("default", Notice)
            warnings.showwarning = _show_warning
            return super().invoke(ctx)


@contextmanager
def _errors_as_exits(ctx: click.Context) -> Iterator[None]:
    """Left to themselves, Python and click would exit with 1."""
    try:
        yield
    except click.exceptions.Exit:
        raise
    except click.ClickException as error:
        error.show(shown := io.StringIO())
        say(shown.getvalue().rstrip(), err=True)
        ctx.exit(EXIT_ERROR)
    except BrokenPipeError:
        # The reader, such as `head`, has gone. Python would try to write to it again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        ctx.exit(EXIT_READER_GONE)
    except (KeyboardInterrupt, click.Abort):
        say("interrupted", err=True)
        ctx.exit(EXIT_INTERRUPTED)
    except Exception as error:
        if ctx.params.get("traceback"):
            say(traceback.format_exc().rstrip(), err=True)
        say(f"error: {_message(error)}", err=True)
        ctx.exit(EXIT_ERROR)


def _message(error: Exception) -> str:
    if isinstance(error, MemoryError):
        from pyfuthark.support.memory import usable_memory

        # A note names the step that failed. NumPy and Futhark also say how much they asked for.
        steps = "".join(f" while {note}" for note in getattr(error, "__notes__", [])[:1])
        asked = f": {_one_line(error)}" if str(error) else ""
        return f"out of memory{steps}{asked} (the limit is {usable_memory() / 1e9:,.1f} GB or less)"
    if isinstance(error, _EXPECTED) and str(error):
        return str(error)
    what = ": ".join(filter(None, [type(error).__name__, _one_line(error)]))
    return f"unexpected {what} (`pyfuthark --traceback COMMAND` shows where)"


def _one_line(error: Exception) -> str:
    return " ".join(str(error).split())


def _show_warning(message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
    label = "notice" if issubclass(category, Notice) else "warning"
    say(f"{label}: {message}", err=True)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="pyfuthark")
@click.option(
    "--traceback",
    is_flag=True,
    envvar="PYFUTHARK_TRACEBACK",
    help="With an error, show where it arose.",
)
def main(traceback: bool) -> None:
    """Quantile-normalised PCA in Futhark, and a profiler for multicore Futhark programs."""
