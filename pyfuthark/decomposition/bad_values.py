"""Naming the value that the kernel refused. The search runs only after a refusal."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from pyfuthark.decomposition.arrays import Floats, Integers
from pyfuthark.decomposition.kernel import BadValueError
from pyfuthark.decomposition.labels import Labels
from pyfuthark.decomposition.settings import Missing, Settings
from pyfuthark.support.wording import counted, quoted


@dataclass(frozen=True, eq=False)
class Demands:
    """What a call needs of its samples, beyond having no infinities."""

    ranked: bool
    log2: bool = False
    complete: slice | Integers | None = None
    """The features that may not be missing."""
    if_missing: str = ""
    needs_a_value: bool = False

    @classmethod
    def of_fit(cls, settings: Settings) -> "Demands":
        return cls(
            ranked=settings.quantile,
            log2=settings.log2,
            complete=slice(None) if settings.missing == "raise" else None,
            if_missing='PCA needs complete data; missing="drop" (--drop-missing) leaves out '
            'the incomplete features, missing="mean" (--missing mean) fills them in, and '
            'missing="low" (--missing low) takes them for too scarce to detect',
            needs_a_value=settings.missing == "low",
        )

    @classmethod
    def of_transform(
        cls, settings: Settings, used: Integers, missing: Missing = "raise"
    ) -> "Demands":
        remedy = (
            'missing="low" (--missing low) treats it as the fit did'
            if settings.missing == "low"
            else 'missing="mean" (--missing mean) gives it the model\'s mean'
        )
        return cls(
            ranked=settings.quantile,
            log2=settings.log2,
            complete=used if missing == "raise" else None,
            if_missing=f"the model uses that feature; {remedy}",
            needs_a_value=missing == "low",
        )


@contextmanager
def naming_bad_values(
    x: Floats, demands: Demands, labels: Labels | None = None, first_row: int = 0
) -> Iterator[None]:
    """Reword a `BadValueError` to name the first sample and feature at fault.

    `first_row` is where `x` starts, when it is a block of a larger matrix.
    """
    try:
        yield
    except BadValueError as error:
        kept = slice(None) if error.kept is None else error.kept
        for row, sample in enumerate(x, first_row):
            if fault := _fault(sample, demands, kept, labels):
                name = str(row) if labels is None else quoted(labels.samples[row])
                raise ValueError(f"sample {name} has {fault}") from None
        raise


def check_rankable(n_features: int) -> None:
    if n_features < 2:
        raise ValueError(
            "quantile normalisation needs at least 2 features in each sample, but x has 1 feature"
        )


def _fault(
    sample: Floats, demands: Demands, kept: slice | Integers, labels: Labels | None
) -> str | None:
    missing = np.isnan(sample)
    unusable = (sample <= -1) & demands.log2
    if demands.complete is not None:
        unusable[demands.complete] |= missing[demands.complete]
    refused = np.isinf(sample)
    refused[kept] |= unusable[kept]
    if refused.any():
        column = int(refused.argmax())
        value = sample[column]
        feature = str(column) if labels is None else quoted(labels.features[column])
        if missing[column]:
            return f"a missing value (NaN) at feature {feature}: {demands.if_missing}"
        if np.isinf(value):
            return f"an infinite value ({value}) at feature {feature}"
        return (
            f"the value {value:g} at feature {feature}, but log2(x + 1) needs values above -1. "
            "Are the data on a log scale already?"
        )
    observed = int(np.count_nonzero(~missing[kept]))
    if demands.ranked and observed < 2:
        where = "" if isinstance(kept, slice) else " in the features that passed the filter"
        return (
            f"{counted(observed, 'observed value')}{where}, but quantile normalisation needs at "
            "least 2"
        )
    if demands.needs_a_value and observed == 0:
        return 'no observed value, from which missing="low" could take a low one'
    return None
