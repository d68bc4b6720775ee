"""Naming the value that the kernel refused. The search runs only after a refusal."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pyfuthark.decomposition.kernel import BadValueError, Floats
from pyfuthark.decomposition.labels import Labels
from pyfuthark.decomposition.settings import Settings
from pyfuthark.wording import counted, quoted


@dataclass(frozen=True, eq=False)
class Demands:
    """What a call needs of its samples, beyond having no infinities."""

    ranked: bool
    log2: bool = False
    complete: slice | NDArray[np.int64] | None = None
    """The features that may not be missing."""
    if_missing: str = ""

    @classmethod
    def of_fit(cls, settings: Settings) -> "Demands":
        return cls(
            ranked=settings.quantile,
            log2=settings.log2,
            complete=slice(None) if settings.missing == "raise" else None,
            if_missing='PCA needs complete data; missing="drop" (--drop-missing) leaves out '
            "the incomplete features",
        )

    @classmethod
    def of_transform(cls, settings: Settings, used: NDArray[np.int64]) -> "Demands":
        return cls(settings.quantile, settings.log2, used, "the model uses that feature")


@contextmanager
def naming_bad_values(
    x: Floats, demands: Demands, labels: Labels | None = None, first_row: int = 0
) -> Iterator[None]:
    """Reword a `BadValueError` to name the first sample and feature at fault.

    `first_row` is where `x` starts, when it is a block of a larger matrix.
    """
    try:
        yield
    except BadValueError:
        for row, sample in enumerate(x, first_row):
            if fault := _fault(sample, demands, labels):
                name = str(row) if labels is None else quoted(labels.samples[row])
                raise ValueError(f"sample {name} has {fault}") from None
        raise


def check_rankable(n_features: int) -> None:
    if n_features < 2:
        raise ValueError(
            "quantile normalisation needs at least 2 features in each sample, but x has 1 feature"
        )


def _fault(sample: Floats, demands: Demands, labels: Labels | None) -> str | None:
    missing = np.isnan(sample)
    refused = np.isinf(sample)
    if demands.log2:
        refused |= sample <= -1
    if demands.complete is not None:
        refused[demands.complete] |= missing[demands.complete]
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
    observed = len(sample) - int(missing.sum())
    if demands.ranked and observed < 2:
        return f"{counted(observed, 'observed value')}, but quantile normalisation needs at least 2"
    return None
