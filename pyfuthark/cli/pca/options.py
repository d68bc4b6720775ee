"""The options that `pca`, `verify` and `normalize` share: the files, and the method."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pyfuthark.cli.reading_options import Command, reading_options
from pyfuthark.cli.threads import limit_libraries

if TYPE_CHECKING:
    from pyfuthark.decomposition.studies import Roles

NORMALISING = ("min_value", "min_samples", "log2", "ties")
METHOD = (*NORMALISING, "n_components", "quantile", "top", "scale", "missing")

_ROLES = ("sheet_id", "categorical", "numeric", "color", "symbol", "show", "batch", "keep")
_MEASURES = ("total", "detected", "missing")  # which need no sheet

PATH = click.Path(path_type=Path)
_COUNT = click.IntRange(min=1)


def _finite(_context: click.Context, _option: click.Parameter, value: float | None) -> float | None:
    if value is not None and not math.isfinite(value):
        raise click.BadParameter(f"{value} is not a finite number")
    return value


def _count_or_share(
    _context: click.Context, _option: click.Parameter, text: str | None
) -> int | float | None:
    if text is None:
        return None
    if text.isdecimal() and int(text) > 0:
        return int(text)
    try:
        # Moving the exponent keeps 7% equal to 0.07, which dividing by 100 need not.
        share = float(f"{text[:-1]}e-2" if text.endswith("%") else text)
    except ValueError:
        share = math.nan
    if not 0 < share <= 1:
        raise click.BadParameter(
            f"{text!r} is neither a number of samples, such as 3, nor a share, such as 0.5 or 50%"
        )
    return share


def _together(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


normalising_options = _together(
    click.option(
        "--min-value",
        type=float,
        callback=_finite,
        metavar="X",
        help="Keep only the features that reach X in --min-samples samples.",
    ),
    click.option(
        "--min-samples",
        callback=_count_or_share,
        metavar="N",
        help="A number of samples (3) or a share (0.5, 50%). Without --min-value, keep the "
        "features that are observed in that many.",
    ),
    click.option("--log2", is_flag=True, help="Take log2(x + 1), as counts and intensities need."),
    click.option(
        "--ties",
        type=click.Choice(["midrank", "mean"], case_sensitive=False),
        default="midrank",
        help="Treat equal values as limma does (midrank, the default) or as qnorm does (mean).",
    ),
)

method_options = _together(
    click.option(
        "-k",
        "--components",
        "n_components",
        type=_COUNT,
        metavar="K",
        help="Number of components.  [default: 10, or as many as there are]",
    ),
    normalising_options,
    click.option(
        "--quantile/--no-quantile", default=True, help="Quantile-normalise.  [default: yes]"
    ),
    click.option(
        "--missing",
        type=click.Choice(["raise", "drop", "mean", "low"], case_sensitive=False),
        help="At a missing value, stop (raise, the default), drop its feature, use the "
        "feature's mean, or take it for too scarce to detect (low).",
    ),
    click.option("--drop-missing", is_flag=True, help="The same as --missing drop."),
    click.option("--top", type=_COUNT, metavar="N", help="Use the N most variable features."),
    click.option("--scale", is_flag=True, help="Give every feature unit variance."),
)

sheet_options = _together(
    click.option("--samples", type=PATH, metavar="SHEET", help="A sample sheet, joined on id."),
    click.option("--sheet-id", metavar="COLUMN", help="The column of SHEET that holds the ids."),
    click.option("--batch", metavar="COLUMN", help="Remove the effect of this column of SHEET."),
    *(
        click.option(flag, multiple=True, metavar="COLUMN", help=f"{meaning}  [repeatable]")
        for flag, meaning in {
            "--keep": "Leave the effect of this column of SHEET alone while removing the batch.",
            "--categorical": "The numbers in this column of SHEET are labels.",
            "--numeric": "The numbers in this column of SHEET are a scale.",
        }.items()
    ),
)

input_options = _together(
    click.argument("files", type=PATH, nargs=-1, metavar="FILE..."),
    reading_options,
    click.option(
        "--threads",
        type=_COUNT,
        callback=limit_libraries,
        metavar="N",
        help="[default: every usable core]",
    ),
)

keep_ids_option = click.option(
    "--keep-ids", is_flag=True, help="Do not guard ids that look like formulas."
)


def taken(options: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    """These options, which are removed from `options`."""
    return {name: options.pop(name) for name in names}


def taken_method(options: dict[str, Any]) -> dict[str, Any]:
    """`taken`, for the arguments of `pca`."""
    method, drop = taken(options, METHOD), options.pop("drop_missing")
    if drop and method["missing"] not in (None, "drop"):
        raise click.UsageError(f"--drop-missing cannot be used with --missing {method['missing']}")
    return method | {"missing": "drop" if drop else method["missing"] or "raise"}


def taken_roles(options: dict[str, Any]) -> "Roles":
    """`taken`, for the options that name the sheet's columns."""
    given = tuple(name for name in _ROLES if name in options)
    if not options["batch"]:
        refuse_given(("keep",), "without --batch, whose removal it limits")
    if not options["samples"]:
        # A saved model may keep a sheet of its own.
        needing = ("sheet_id", "batch") if options.get("model") else given
        drawn = [name for name in ("color", "symbol") if options.get(name) in _MEASURES]
        unmet = tuple(name for name in needing if name not in drawn)
        refuse_given(unmet, "without --samples, the sheet that has the column")

    from pyfuthark.decomposition.studies import Roles

    roles = taken(options, given)
    return Roles(roles.pop("sheet_id"), **roles)


def refuse_given(names: tuple[str, ...], reason: str) -> None:
    """Stop if the user gave one of these options, which would otherwise be ignored."""
    context = click.get_current_context()
    for option in context.command.params:
        if option.name not in names:
            continue
        if context.get_parameter_source(option.name) is click.core.ParameterSource.COMMANDLINE:
            flags = "/".join(option.opts + option.secondary_opts)
            raise click.UsageError(f"{flags} cannot be used {reason}")
