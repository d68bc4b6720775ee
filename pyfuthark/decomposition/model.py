"""A fitted PCA: its results as arrays or labelled tables, and what it does to new samples."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import NDArray

from pyfuthark.decomposition import projection, storage
from pyfuthark.decomposition.arrays import Floats
from pyfuthark.decomposition.fitted import Fit
from pyfuthark.decomposition.labels import Labels, Table, component_names, frame
from pyfuthark.decomposition.quality import Assessment, spreads
from pyfuthark.decomposition.settings import Filling, switch
from pyfuthark.errors import notice
from pyfuthark.support.files import StrPath
from pyfuthark.support.wording import counted

if TYPE_CHECKING:
    import pandas as pd
    from plotly.graph_objects import Figure

    from pyfuthark.decomposition.report.study import Study
    from pyfuthark.decomposition.studies import Roles

Names = Iterable[str]


class Model:
    """The result of `pca`, for n samples, u used features and k components.

    Results are arrays, or pandas tables if the model was fitted to a DataFrame. Changing one
    does not change the model.

    Attributes:
        settings: The arguments of the fit that choose its method, such as `log2` and `top`.
        n_samples: Samples seen. All of them are used.
        n_features: Features seen.
        n_features_used: Features left after the filter, `missing="drop"`, `top` and `scale`.
        n_components: k.
        total_variance: The sum of the used features' variances.
    """

    def __init__(self, fit: Fit) -> None:
        self._fit = fit
        self.settings = fit.settings
        self.n_samples = len(fit.design)
        self.n_features = fit.n_features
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
    def shifts(self) -> Table | None:
        """Batches by u: what was subtracted from each batch's samples. None without `batch`."""
        shifts = self._fit.shifts
        return None if shifts is None else self._labelled(shifts, "batches", "features")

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

    @cached_property
    def kept(self) -> NDArray[np.int64]:
        """The positions of the features that passed the filter, ascending. All, without one."""
        return np.arange(self.n_features) if self._fit.kept is None else self._fit.kept.copy()

    @cached_property
    def quality(self) -> "pd.DataFrame":
        """For each sample: total, detected, missing, score_distance, residual and outlier."""
        if not self._fit.measures.are_known:
            raise ValueError(storage.UNMEASURED)
        return Assessment.of_fitted(self._fit).table(self._fit)

    def transform(
        self,
        x: object,
        *,
        missing: Filling = "raise",
        batch: object = None,
        threads: int | None = None,
    ) -> Table:
        """The scores of new samples, mapped to the fitted target and components.

        Features are matched by id if both the model and `x` have ids, and by position otherwise.
        With `missing="mean"`, the model's means stand in for absent features and missing values,
        and with "low", a sample's own low values. A model that removed a `batch` needs the new
        samples' batches, each of which must be a fitted one.
        A DataFrame gives a DataFrame, and a Dask array a Dask array that is not yet computed.
        """
        return projection.transform(self._fit, x, missing, threads, batch)

    def assess(
        self,
        x: object,
        *,
        missing: Filling = "raise",
        batch: object = None,
        threads: int | None = None,
    ) -> "pd.DataFrame":
        """As `quality`, for new samples, which are taken as `transform` takes them."""
        return projection.assess(self._fit, x, missing, threads, batch).table(self._fit)

    def associations(
        self,
        samples: object = None,
        *,
        categorical: Names = (),
        numeric: Names = (),
        id_column: str | None = None,
        p_values: bool = False,
    ) -> "pd.DataFrame":
        """Adjusted R² of each component on each column of `samples`, on total and on detected.

        Args:
            samples: A table with a row for each sample, joined on id, or the path of one.
            categorical: Columns whose numbers are only labels.
            numeric: Columns whose numbers are a scale, however few they are.
            id_column: The column with the samples' ids, if more than one could be.
            p_values: Give F-test p-values instead, adjusted by Benjamini-Hochberg over the table.

        The table's `attrs["samples"]` has the number of samples behind each row.
        """
        p_values = switch("p_values", p_values)
        study, _ = self._study(samples, id_column, categorical=categorical, numeric=numeric)
        if not self._fit.measures.are_known:
            notice(storage.UNMEASURED)
        table = cast("pd.DataFrame", study.significance if p_values else study.associations)
        table.attrs["samples"] = cast("pd.Series[int]", study.sample_counts).to_dict()
        return table

    def plot(
        self,
        samples: object = None,
        *,
        color: str | None = None,
        symbol: str | None = None,
        x: int = 1,
        y: int = 2,
        id_column: str | None = None,
    ) -> "Figure":
        """A plotly figure of the scores on components `x` and `y`, marked by sheet columns."""
        from pyfuthark.decomposition.report.scores import plot

        study, roles = self._study(samples, id_column, color=color, symbol=symbol)
        return plot(study, color=roles.color, symbol=roles.symbol, x=x, y=y)

    def report(
        self,
        path: StrPath,
        samples: object = None,
        *,
        color: str | None = None,
        symbol: str | None = None,
        show: Names = (),
        id_column: str | None = None,
    ) -> None:
        """Write the page that `pyfuthark pca` writes: one HTML file that needs no network.

        It leaves out the columns that may identify a person, but for `color`, `symbol` and `show`.
        """
        from pyfuthark.decomposition.report.page import write_report

        study, roles = self._study(samples, id_column, color=color, symbol=symbol, show=show)
        write_report(path, study, color=roles.color, symbol=roles.symbol)

    def with_ids(self, samples: Iterable[object], features: Iterable[object]) -> "Model":
        """The same model with labelled results, for one fitted to an array or a Dask array."""
        import pandas as pd

        labels = Labels(pd.Index(list(samples)), pd.Index(list(features)))
        if (len(labels.samples), len(labels.features)) != (self.n_samples, self.n_features):
            raise ValueError(
                f"the model saw {self.n_samples:,} samples and {self.n_features:,} features, but "
                f"there are ids for {len(labels.samples):,} and {len(labels.features):,}"
            )
        return Model(replace(self._fit, labels=labels))

    def with_sheet(
        self,
        samples: object,
        *,
        categorical: Names = (),
        numeric: Names = (),
        id_column: str | None = None,
    ) -> "Model":
        """The same model, keeping this sample sheet for `associations`, `plot` and `report`.

        Every column is kept, also in the saved file.
        """
        from pyfuthark.decomposition.studies import Roles, typed_sheet
        from pyfuthark.samples.sheets import read_sheets

        roles = Roles(id_column, categorical, numeric)
        sheet = typed_sheet(read_sheets(samples), self._fit.sample_ids(), roles)
        return Model(replace(self._fit, sheet=sheet))

    def save(self, path: StrPath) -> None:
        """Write the model to one file, whole or not at all. `load_model` reads it."""
        storage.write(path, self._fit)

    def __repr__(self) -> str:
        share = float(np.sum(self.explained_variance_ratio))
        return (
            f"PCA of {counted(self.n_samples, 'sample')} and {self.n_features_used:,} of "
            f"{counted(self.n_features, 'feature')}: {share:.1%} of the variance in "
            f"{counted(self.n_components, 'component')}"
        )

    def _repr_html_(self) -> str:
        from pyfuthark.decomposition.report.scores import notebook_html

        return notebook_html(self._study()[0])

    def _repr_mimebundle_(self, include: object = None, exclude: object = None) -> Any:
        from pyfuthark.decomposition.report.scores import notebook_figure

        return notebook_figure(self._study()[0])

    def __getstate__(self) -> dict[str, Any]:
        return {"_fit": self._fit}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Model.__init__(self, storage.from_pickle(state))

    def _study(
        self, samples: object = None, id_column: str | None = None, **named: Any
    ) -> "tuple[Study, Roles]":
        from pyfuthark.decomposition.studies import Roles, study, typed_sheet, with_sheet_notices
        from pyfuthark.samples.sheets import read_sheets

        fit, roles = self._fit, Roles(id_column, **named)
        sheet = typed_sheet(read_sheets(samples), fit.sample_ids(), roles, kept=fit.sheet)
        roles = roles.spelled_as_in(sheet)
        seen = study(fit, sheet, roles)
        return (seen if samples is None else with_sheet_notices(seen, fit, sheet)), roles

    def _labelled(self, values: Floats, *axes: str) -> Table:
        values, labels = values.copy(), self._fit.labels
        if labels is None or not labels.tables:
            return values
        import pandas as pd

        components = component_names(self.n_components)
        ids: dict[str, Any] = {
            "samples": labels.samples,
            "features": labels.features[self._fit.used],
            "components": components,
            "terms": ["unity", *components],
            "batches": self._fit.batches and list(self._fit.batches.levels),
        }
        if len(axes) == 1:
            return pd.Series(values, index=ids[axes[0]])
        return frame(values, ids[axes[0]], ids[axes[1]])


def load_model(path: StrPath) -> Model:
    """Read a model that `Model.save` wrote. Nothing in the file is ever run."""
    return Model(storage.read(path))


def spreads_of(model: Model) -> Floats:
    """Each component's standard deviation, or 0 where rounding alone could have made it."""
    return spreads(model._fit)
