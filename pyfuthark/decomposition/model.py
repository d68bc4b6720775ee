"""A fitted PCA: its results as arrays or labelled tables, and what it does to new samples."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyfuthark.decomposition import kernel, storage
from pyfuthark.decomposition.bad_values import Demands, naming_bad_values
from pyfuthark.decomposition.inputs import as_matrix, is_dask_array
from pyfuthark.decomposition.kernel import Fit, Floats
from pyfuthark.decomposition.labels import Labels, Table, component_names, frame
from pyfuthark.decomposition.matching import match_features
from pyfuthark.decomposition.settings import Settings, optional_count
from pyfuthark.files import StrPath
from pyfuthark.wording import counted


class Model:
    """The result of `pca`, for n samples, u used features and k components.

    Results are arrays, or pandas tables if the model was fitted to a DataFrame. Changing one
    does not change the model.

    Attributes:
        settings: The `quantile`, `ties`, `log2`, `top`, `scale` and `missing` of the fit.
        n_samples: Samples seen. All of them are used.
        n_features: Features seen.
        n_features_used: Features left after `missing="drop"`, `top` and `scale`.
        n_components: k.
        total_variance: The sum of the used features' variances.
    """

    def __init__(
        self, fit: Fit, settings: Settings, n_features: int, labels: Labels | None
    ) -> None:
        self._fit = fit
        self._labels = labels
        self.settings = settings
        self.n_samples = len(fit.design)
        self.n_features = n_features
        self.n_features_used = len(fit.used)
        self.n_components = len(fit.components)
        self.total_variance = float(fit.total_variance)

    @cached_property
    def scores(self) -> Table:
        """n by k: each sample's coordinates."""
        return self._labelled(self._fit.design[:, 1:], "samples", "components")

    @cached_property
    def components(self) -> Table:
        """k by u: orthonormal loadings, each with its largest one positive."""
        return self._labelled(self._fit.components, "components", "features")

    @cached_property
    def explained_variance(self) -> Table:
        """k: the variance of each component's scores, descending."""
        return self._labelled(self._fit.explained_variance, "components")

    @cached_property
    def explained_variance_ratio(self) -> Table:
        """k: each component's share of `total_variance`."""
        shares = self._fit.explained_variance / (self.total_variance or 1)
        return self._labelled(shares, "components")

    @cached_property
    def mean(self) -> Table:
        """u: each feature's mean after normalisation."""
        return self._labelled(self._fit.basis[0], "features")

    @cached_property
    def deviation(self) -> Table | None:
        """u: the standard deviation that each feature was divided by. None without `scale`."""
        deviations = self._fit.deviations
        return None if deviations is None else self._labelled(deviations, "features")

    @cached_property
    def target(self) -> Floats | None:
        """The distribution that every sample is given, ascending. None without `quantile`."""
        return None if self._fit.target is None else self._fit.target.copy()

    @cached_property
    def design(self) -> Table:
        """n by k+1: a column of ones, then the scores."""
        return self._labelled(self._fit.design, "samples", "terms")

    @cached_property
    def basis(self) -> Table:
        """k+1 by u: the means, then the components. `design @ basis` is the fitted matrix."""
        return self._labelled(self._fit.basis, "terms", "features")

    @cached_property
    def used(self) -> NDArray[np.int64]:
        """u: the positions of the used features among those seen, ascending."""
        return self._fit.used.copy()

    def transform(self, x: object, *, threads: int | None = None) -> Table:
        """The scores of new samples, mapped to the fitted target and components.

        Features are matched by id if both the model and `x` have ids, and by position otherwise.
        A DataFrame gives a DataFrame, and a Dask array a Dask array that is not yet computed.
        """
        threads = optional_count("threads", threads)
        if is_dask_array(x):
            from pyfuthark.decomposition.blockwise import blocks, mapping

            x = blocks.whole_samples(x)
            self._check_width(x.shape[1])
            # The workers have no use for the training samples' scores.
            fit = replace(self._fit, design=self._fit.design[:0])
            project = partial(_project, fit=fit, settings=self.settings, threads=threads or 1)
            return mapping.map_samples(x, project, self.n_components)

        values, labels = as_matrix(x)
        used = self._fit.used
        if labels is None or self._labels is None:
            self._check_width(values.shape[1])
        else:
            # A sample's ranks depend on all its features, so normalisation needs the unused too.
            needed = np.arange(self.n_features) if self.settings.quantile else used
            columns = match_features(self._labels.features, labels.features, needed.tolist())
            used = np.searchsorted(needed, used)
            if not np.array_equal(columns, np.arange(values.shape[1])):
                values = values.take(columns, axis=1)
                labels = Labels(labels.samples, labels.features[columns])
        scores = _project(values, replace(self._fit, used=used), self.settings, threads, labels)
        if labels is None:
            return scores
        return frame(scores, labels.samples, component_names(self.n_components))

    def with_ids(self, samples: Iterable[object], features: Iterable[object]) -> "Model":
        """The same model with labelled results, for one fitted to an array or a Dask array."""
        import pandas as pd

        labels = Labels(pd.Index(list(samples)), pd.Index(list(features)))
        if (len(labels.samples), len(labels.features)) != (self.n_samples, self.n_features):
            raise ValueError(
                f"the model saw {self.n_samples:,} samples and {self.n_features:,} features, but "
                f"there are ids for {len(labels.samples):,} and {len(labels.features):,}"
            )
        return Model(self._fit, self.settings, self.n_features, labels)

    def save(self, path: StrPath) -> None:
        """Write the model to one file, whole or not at all. `load_model` reads it."""
        storage.write(path, storage.Stored(self._fit, self.settings, self.n_features, self._labels))

    def __repr__(self) -> str:
        share = float(np.sum(self.explained_variance_ratio))
        return (
            f"PCA of {counted(self.n_samples, 'sample')} and {self.n_features_used:,} of "
            f"{counted(self.n_features, 'feature')}: {share:.1%} of the variance in "
            f"{counted(self.n_components, 'component')}"
        )

    def _check_width(self, n_features: int) -> None:
        if n_features != self.n_features:
            raise ValueError(
                f"x has {counted(n_features, 'feature')}, but the model was fitted to "
                f"{self.n_features:,}, and without ids on both they are matched by position"
            )

    def _labelled(self, values: Floats, *axes: str) -> Table:
        values = values.copy()
        if self._labels is None:
            return values
        import pandas as pd

        components = component_names(self.n_components)
        ids: dict[str, Any] = {
            "samples": self._labels.samples,
            "features": self._labels.features[self._fit.used],
            "components": components,
            "terms": ["unity", *components],
        }
        if len(axes) == 1:
            return pd.Series(values, index=ids[axes[0]])
        return frame(values, ids[axes[0]], ids[axes[1]])


def load_model(path: StrPath) -> Model:
    """Read a model that `Model.save` wrote. Nothing in the file is ever run."""
    return Model(*storage.read(path))


def _project(
    values: Floats,
    fit: Fit,
    settings: Settings,
    threads: int | None,
    labels: Labels | None = None,
    first_row: int = 0,
) -> Floats:
    with naming_bad_values(values, Demands.of_transform(settings, fit.used), labels, first_row):
        return kernel.project(
            values,
            target=fit.target,
            ties=settings.ties,
            log2=settings.log2,
            used=fit.used,
            mean=fit.basis[0],
            deviations=fit.deviations,
            components=fit.components,
            threads=threads,
        )
