"""The plain record that the figures and the page are drawn from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyfuthark.decomposition.arrays import Floats
from pyfuthark.decomposition.settings import Settings


@dataclass(frozen=True)
class Samples:
    """Samples on a model's components. Every table has a row for each, in the same order.

    Attributes:
        scores: Indexed by id, with columns PC1 onwards.
        quality: The columns of `Model.quality`. What is not known is NaN, here and below.
        before: Minimum, quartiles and maximum of the values that were normalised.
        after: The same of the normalised values. None without normalisation.
        sheet: Covariates. A float column is a scale, and a categorical one is groups.
        distances: The score distance and the residual that the study's `rule` judges.
    """

    scores: pd.DataFrame
    quality: pd.DataFrame
    before: Floats
    after: Floats | None = None
    sheet: pd.DataFrame | None = None
    distances: Floats | None = None


@dataclass(frozen=True)
class Rule:
    """An outlier is past one of these limits, on this many leading components."""

    n_components: int
    score_distance: float | None
    residual: float | None


@dataclass(frozen=True)
class Correction:
    """The batch effect that a fit removed.

    Attributes:
        batch: What the batch is called.
        labels: Each fitted sample's batch, as a categorical.
        kept: The covariates whose effects were kept.
        before: The fitted samples' PC1 and, if there is one, PC2, with the batch effect put back.
    """

    batch: str
    labels: "pd.Series[Any]"
    kept: Sequence[str]
    before: pd.DataFrame


@dataclass(frozen=True)
class Study:
    """A fitted model, and any new samples that were projected on it.

    Attributes:
        loadings: Components by used features, whose ids are `features`.
        symbols: A gene symbol, or "", for each of `features`.
        n_features: The features that the fit saw, used or not.
        associations: Covariates by components, for the projected samples if there are any.
        significance: The p-values of `associations`, by F-test, adjusted by Benjamini-Hochberg.
        sample_counts: For each covariate of `associations`, the samples that have a value.
        withheld: The sheet's columns whose values are not here, since they may identify a person.
    """

    fitted: Samples
    variance_ratio: Floats
    loadings: Floats
    features: "pd.Index[Any]"
    settings: Settings
    n_features: int
    symbols: "pd.Index[Any] | None" = None
    projected: Samples | None = None
    associations: pd.DataFrame | None = None
    notices: Sequence[str] = ()
    rule: Rule | None = None
    withheld: Sequence[str] = ()
    significance: pd.DataFrame | None = None
    sample_counts: "pd.Series[int] | None" = None
    correction: Correction | None = None

    @property
    def parts(self) -> list[Samples]:
        """The fitted samples, then any projected ones. Rows count through both."""
        return [self.fitted] if self.projected is None else [self.fitted, self.projected]

    @property
    def n_samples(self) -> int:
        return sum(len(part.scores) for part in self.parts)

    @cached_property
    def ids(self) -> list[str]:
        return [str(name) for part in self.parts for name in part.scores.index.tolist()]

    @cached_property
    def outliers(self) -> NDArray[np.intp]:
        """The rows of the outliers among the projected samples or, without any, the fitted."""
        quality = self.parts[-1].quality
        flags = quality["outlier"].to_numpy(dtype=bool, na_value=False)
        return np.flatnonzero(flags) + self.n_samples - len(quality)
