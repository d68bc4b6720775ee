"""`pyfuthark check`: whether a Futhark program gives the right results on this machine."""

from collections import Counter
from pathlib import Path
from textwrap import indent
from typing import Any

import click

from pyfuthark.cli.profile_options import EXISTING_FILE, FAST_MATH
from pyfuthark.cli.terminal import say


def _counts(context: click.Context, option: click.Parameter, text: str) -> list[int]:
    from pyfuthark.binding.context import MAX_THREADS

    allowed: Any = click.IntRange(1, MAX_THREADS)
    return sorted({allowed.convert(count, option, context) for count in text.split(",")})


@click.command("check")
@click.argument("program", type=EXISTING_FILE)
@click.argument("inputs", nargs=-1)
@click.option("-e", "--entry", metavar="NAME", help="Only this entry point.")
@click.option("--dataset", metavar="NAME", help="Only the test cases with this in their name.")
@click.option(
    "--threads",
    metavar="N,N,...",
    default="1,2,3",
    show_default=True,
    callback=_counts,
    help="The thread counts to run each case on.",
)
@click.option(
    "--tolerance",
    type=click.FloatRange(0, 1),
    metavar="T",
    help="Floats may differ by T times the largest in their array, and at least by T.",
)
@click.option(
    "--timeout",
    type=click.FloatRange(0, 1e6, min_open=True),
    metavar="SECONDS",
    help="Count a run that takes longer as wrong.",
)
@click.option(
    "--safe/--no-safe", default=True, show_default=True, help="Check bounds under #[unsafe] too."
)
@FAST_MATH
def command(program: Path, inputs: tuple[str, ...], **options: Any) -> None:
    """Check a Futhark program against its test blocks, `futhark c` and the interpreter.

    INPUTS are given as to `profile`. With none, every case of the test blocks is run.
    Exits with 1 if a result is wrong, and with 2 if a case could not be checked.
    """
    from pyfuthark.checking.cases import check

    outcomes: Counter[str] = Counter()
    for verdict in check(program, inputs, **options):
        outcomes[verdict.outcome] += 1
        label = verdict.outcome.upper() if verdict.outcome == "wrong" else verdict.outcome
        say(f"{label:<12} {verdict.case}")
        for remark in verdict.remarks:
            say(indent(remark, " " * 15))
    say(", ".join(f"{count} {outcome}" for outcome, count in outcomes.items()))
    if outcomes["wrong"]:
        raise click.exceptions.Exit(1)
    if outcomes["not checked"] or not outcomes["right"]:
        raise ValueError(
            "not every case was checked" if outcomes["right"] else "nothing was checked"
        )
