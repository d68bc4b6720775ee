"""The sample sheet, and the flags that name its columns."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import click
import pandas as pd

from pyfuthark.decomposition.covariates import covariates
from pyfuthark.decomposition.report.columns import MEASURES
from pyfuthark.decomposition.report.markers import check_shapes_suffice
from pyfuthark.io.sheets import find_column, read_sample_sheet


class SheetOptions(NamedTuple):
    samples: Path | None
    color: str | None
    symbol: str | None
    categorical: tuple[str, ...]
    numeric: tuple[str, ...]


def read_sheet(
    options: SheetOptions, ids: Sequence[str], fitted: Sequence[str], kept: Sequence[str]
) -> tuple[pd.DataFrame | None, SheetOptions]:
    """The sheet, and the options with their columns spelled as it spells them.

    `fitted` and `kept` are the samples and the sheet's columns that a saved model has.
    """
    sheet = read_sample_sheet(options.samples, ids, also=fitted) if options.samples else None
    given = [] if sheet is None else list(sheet.columns)
    known = pd.DataFrame(columns=list(dict.fromkeys([*given, *kept])))

    def column(flag: str, name: str) -> str:
        if sheet is None and not kept:
            raise click.UsageError(
                f"--{flag} cannot be used without --samples, the sheet that has the column"
            )
        return find_column(known, name)

    def drawn(flag: str, name: str | None) -> str | None:
        return name if name is None or name in MEASURES else column(flag, name)

    spelled = options._replace(
        color=drawn("color", options.color),
        symbol=drawn("symbol", options.symbol),
        categorical=tuple(column("categorical", name) for name in options.categorical),
        numeric=tuple(column("numeric", name) for name in options.numeric),
    )
    if sheet is not None:
        # Only to refuse, before the fit, a column that cannot serve as it was asked to.
        typed = covariates(sheet, {*spelled.categorical} & {*given}, {*spelled.numeric} & {*given})
        if spelled.symbol in given:
            check_shapes_suffice(spelled.symbol, typed[spelled.symbol].nunique())
    return sheet, spelled
