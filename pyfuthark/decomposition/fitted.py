"""What a fit finds, as plain arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from pyfuthark.decomposition.arrays import Doubles, Floats, Integers, Record
from pyfuthark.decomposition.batches import Batches
from pyfuthark.decomposition.labels import Labels, spelled
from pyfuthark.decomposition.settings import Settings

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Measures:
    """A row for each sample. The first three cover every column of `x`, as it was given."""

    total: Doubles
    detected: Integers
    """Values that are neither missing nor 0."""
    missing: Integers
    filled: Integers
    """Missing values of used features."""
    length: Doubles
    """Of the centred, scaled sample."""
    residual: Doubles
    """The length of what the components leave of that."""
    before: Doubles
    """n by 5: the minimum, quartiles and maximum of the used features' observed values, after
    `log2` and before normalisation. NaN if there are none."""
    after: Doubles
    """The same after normalisation."""

    @classmethod
    def of(cls, census: Record, measures: Record, n_used: int) -> Self:
        return cls(
            total=census["total"],
            detected=census["detected"],
            missing=census["missing"],
            filled=n_used - measures["observed"],
            length=measures["length"],
            residual=measures["residual"],
            before=measures["before"],
            after=measures["after"],
        )

    @classmethod
    def unknown(cls, n_samples: int) -> Self:
        """All NaN."""
        column: NDArray[Any] = np.full(n_samples, np.nan)
        return cls(*[column] * 6, *[np.full((n_samples, 5), np.nan)] * 2)

    @property
    def are_known(self) -> bool:
        return not np.isnan(self.detected[:1]).any()

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        names = [field.name for field in fields(cls)]
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))


@dataclass(frozen=True)
class Fit:
    """All that a `Model` is made of, for n samples, u used features and k components."""

    settings: Settings
    n_features: int
    design: Floats
    """n by k+1: a column of ones, then the scores."""
    basis: Floats
    """k+1 by u: the means, then the components multiplied back by `deviations`."""
    components: Floats
    """k by u, orthonormal, each with its largest loading positive."""
    explained_variance: Floats
    """k, descending."""
    total_variance: float
    deviations: Floats | None
    """u: what each centred feature was divided by. None without `scale`."""
    target: Floats | None
    """One value for each kept feature, ascending. None without `quantile`."""
    used: Integers
    """The u columns of `x` that the model is made of, ascending."""
    incomplete: int
    """Kept features left out for a missing value or, with `missing="mean"`, for having no other."""
    constant: int
    """How many features `scale` left out, among those that `top` would have kept."""
    kept: Integers | None
    """The columns of `x` that passed the filter, ascending. None without one."""
    measures: Measures
    route: str | None = None
    """How the solver found the components."""
    labels: Labels | None = None
    notices: tuple[str, ...] = ()
    sheet: "pd.DataFrame | None" = None
    """What is known of the samples, in their order: scales as floats, and the rest categorical."""
    batches: Batches | None = None
    shifts: Floats | None = None
    """Batches by u: what was subtracted from each batch's samples."""

    def sample_ids(self) -> "pd.Index[Any]":
        import pandas as pd

        return pd.RangeIndex(len(self.design)) if self.labels is None else self.labels.samples

    def used_symbols(self) -> list[str] | None:
        if self.labels is None or not self.labels.symbols:
            return None
        used = spelled(self.labels.features[self.used])
        return [self.labels.symbols.get(feature, "") for feature in used]
