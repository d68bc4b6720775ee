"""`pyfuthark diff`: what changed between two saved profiles."""

from pathlib import Path

import click

from pyfuthark.cli.profile_options import EXISTING_FILE
from pyfuthark.cli.terminal import say


def _share(context: click.Context, parameter: click.Parameter, text: str) -> float:
    """A percentage as a fraction. A bare 0.1 could mean 0.1% or 10%, so it needs its sign."""
    percentage = click.FloatRange(0, 1e6)(text.removesuffix("%"), parameter, context)
    if percentage != percentage or (0 < percentage < 1 and not text.endswith("%")):
        raise click.BadParameter(f"write {text} as a percentage, such as 10% or 0.5%")
    return float(percentage) / 100


@click.command()
@click.argument("before", type=EXISTING_FILE)
@click.argument("after", type=EXISTING_FILE)
@click.option(
    "--threshold",
    default="5%",
    show_default=True,
    callback=_share,
    metavar="PERCENT",
    help="The smallest change that counts.",
)
def command(before: Path, after: Path, threshold: float) -> None:
    """Compare two saved profiles, task by task.

    Exits with 1 if a whole call became slower by more than both the threshold and the noise.
    """
    from pyfuthark.profiling.comparison import compare
    from pyfuthark.profiling.views.comparison import comparison_text
    from pyfuthark.profiling.views.console import show

    table = compare(before, after, threshold=threshold)
    show(comparison_text(table))
    slower = table.loc[(table["part"] == "call") & (table["verdict"] == "slower"), "entry"]
    if len(slower):
        say(f"slower by over {100 * threshold:g}%: {', '.join(slower)}", err=True)
        raise click.exceptions.Exit(1)
