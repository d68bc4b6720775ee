"""The command group, and the one place where errors become messages and exit codes."""

import atexit
import gc
import importlib
import warnings
from typing import Any

import click

from pyfuthark import __version__
from pyfuthark.errors import CompileError, FutharkError, Notice, ToolchainError

COMMANDS = ("pca", "verify", "profile", "report", "diff", "scale", "doctor")

# 1 is left for a check that ran and failed: `verify`, `diff` and `doctor`.
EXIT_ERROR = 2
EXIT_INTERRUPTED = 130

_USER_FACING = (
    CompileError,
    FutharkError,
    MemoryError,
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
        command: click.Command = importlib.import_module(f"pyfuthark.cli.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        # Importing pandas and reading a table make many objects and no garbage. Collecting as
        # often as usual, and once more at exit, would take a fifth of a short command.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
        with warnings.catch_warnings():
            warnings.simplefilter("default", Notice)
            warnings.showwarning = _show_warning
            try:
                return super().invoke(ctx)
            except BrokenPipeError:
                raise  # click ends quietly when the reader, such as `head`, has gone
            except _USER_FACING as error:
                click.echo(f"error: {str(error) or type(error).__name__}", err=True)
                ctx.exit(EXIT_ERROR)
            except KeyboardInterrupt:
                click.echo("interrupted", err=True)
                ctx.exit(EXIT_INTERRUPTED)


def _show_warning(message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
    label = "notice" if issubclass(category, Notice) else "warning"
    click.echo(f"{label}: {message}", err=True)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="pyfuthark")
def main() -> None:
    """Quantile-normalised PCA in Futhark, and a profiler for multicore Futhark programs."""
