"""The flags that say how to read a matrix: one for each keyword argument of `read_matrix`."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])

READING = (
    "samples_in_rows",
    "decimal",
    "worksheet",
    "header",
    "id_column",
    "measure",
    "only",
    "exclude",
    "na_values",
    "layer",
    "long",
    "encoding",
)


def _line_or_none(_context: click.Context, _option: click.Parameter, text: str | None) -> Any:
    if text is None:
        return None
    if text.lower() == "none":
        return False
    if not text.isdecimal() or int(text) < 1:
        raise click.BadParameter(f"{text!r} is neither a line number, from 1, nor 'none'")
    return int(text)


def _repeatable(*names: str, metavar: str, help: str) -> Callable[[Command], Command]:
    return click.option(
        *names,
        multiple=True,
        metavar=metavar,
        callback=lambda _context, _option, values: list(values) or None,
        help=f"{help}  [repeatable]",
    )


_OPTIONS: list[Callable[[Any], Any]] = [
    click.option(
        "--samples-in-rows/--samples-in-columns",
        default=None,
        help="Which way FILE runs, if it is unclear.",
    ),
    click.option(
        "--long",
        nargs=3,
        metavar="SAMPLE FEATURE VALUE",
        help="FILE has a row for each value, and these are its columns.",
    ),
    click.option(
        "--header", metavar="N|none", callback=_line_or_none, help="The line of FILE's header."
    ),
    click.option("--id-column", metavar="NAME", help="The column that holds the rows' ids."),
    click.option("--measure", metavar="NAME", help="One of a sample's measures, such as TPM."),
    _repeatable("--only", metavar="PATTERN", help="Read only these samples."),
    _repeatable("--exclude", metavar="PATTERN", help="Leave out these samples or columns."),
    _repeatable("--na", "na_values", metavar="VALUE", help="This value also means missing."),
    click.option(
        "--decimal", type=click.Choice([".", ","]), help="FILE's decimal mark, if it is unclear."
    ),
    click.option("--worksheet", metavar="NAME", help="FILE's worksheet, if it is unclear."),
    click.option("--layer", metavar="NAME", help="The layer of an .h5ad FILE, instead of X."),
    click.option("--encoding", metavar="NAME", help="FILE's encoding, such as cp1251."),
]


def reading_options(command: Command) -> Command:
    """Add the flags. The command gets them under the names in `READING`, for `read_matrix`."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command
