"""The options that `pca` and `verify` share: how to read the file, and the method."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])

READING = ("samples_in_rows", "decimal", "worksheet")
METHOD = ("n_components", "log2", "quantile", "ties", "top", "scale", "missing")

PATH = click.Path(path_type=Path)
_COUNT = click.IntRange(min=1)

_OPTIONS = [
    click.argument("file", type=PATH, required=False),
    click.option(
        "-k",
        "--components",
        "n_components",
        type=_COUNT,
        metavar="K",
        help="Number of components.  [default: 10, or as many as there are]",
    ),
    click.option("--log2", is_flag=True, help="Start with log2(x + 1), as counts need."),
    click.option(
        "--quantile/--no-quantile", default=True, help="Quantile-normalise.  [default: yes]"
    ),
    click.option(
        "--ties",
        type=click.Choice(["midrank", "mean"], case_sensitive=False),
        default="midrank",
        help="Treat equal values as limma does (midrank, the default) or as qnorm does (mean).",
    ),
    click.option("--top", type=_COUNT, metavar="N", help="Use the N most variable features."),
    click.option("--scale", is_flag=True, help="Give every feature unit variance."),
    click.option(
        "--drop-missing",
        "missing",
        is_flag=True,
        callback=lambda _context, _option, drop: "drop" if drop else "raise",
        help="Leave out features with missing values, instead of stopping.",
    ),
    click.option("--samples-in-rows", is_flag=True, help="FILE has a row for each sample."),
    click.option(
        "--decimal", type=click.Choice([".", ","]), help="FILE's decimal mark, if it is unclear."
    ),
    click.option("--worksheet", metavar="NAME", help="FILE's worksheet, if it is unclear."),
    click.option("--threads", type=_COUNT, metavar="N", help="[default: every usable core]"),
]


def matrix_options(command: Command) -> Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def chosen(options: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    return {name: options[name] for name in names}


def refuse_given(names: tuple[str, ...], reason: str) -> None:
    """Stop if the user gave one of these options, which would otherwise be ignored."""
    context = click.get_current_context()
    for option in context.command.params:
        if option.name not in names:
            continue
        if context.get_parameter_source(option.name) is click.core.ParameterSource.COMMANDLINE:
            flags = "/".join(option.opts + option.secondary_opts)
            raise click.UsageError(f"{flags} cannot be used {reason}")
