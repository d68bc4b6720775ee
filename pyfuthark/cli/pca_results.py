"""A run's results as labelled tables, as text for the terminal and as the report."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pyfuthark import __version__
from pyfuthark.cli.pca_source import Source
from pyfuthark.decomposition.fitting import quantile_normalize
from pyfuthark.decomposition.labels import Table, component_names
from pyfuthark.decomposition.model import Model
from pyfuthark.wording import counted

_TIE_RULES = {"midrank": "ties as in limma", "mean": "ties as in qnorm"}


@dataclass(frozen=True)
class Results:
    source: Source
    model: Model
    coordinates: Table
    projected: bool  # whether the model was fitted to other samples

    @cached_property
    def scores(self) -> pd.DataFrame:
        return self._by_component(np.asarray(self.coordinates), self.source.samples)

    @cached_property
    def loadings(self) -> pd.DataFrame:
        components = self.model.components
        if isinstance(components, pd.DataFrame):
            features = components.columns.tolist()
        else:
            features = [self.source.features[position] for position in self.model.used]
        return self._by_component(np.asarray(components).T, features)

    @cached_property
    def variance(self) -> pd.DataFrame:
        ratios = np.asarray(self.model.explained_variance_ratio)
        columns = {
            "variance": np.asarray(self.model.explained_variance),
            "ratio": ratios,
            "cumulative_ratio": ratios.cumsum(),
        }
        return pd.DataFrame(columns, index=component_names(self.model.n_components))

    def summary(self) -> str:
        settings = self._settings()
        lines = [f"{name + ':':<8}{settings[name]}" for name in ("Input", "Method", "Used")]
        whose = " in the samples that the model was fitted to" if self.projected else ""
        lines += ["", f"Variance explained{whose}", f"{'variance':>18}   share  cumulative"]
        for name, variance, ratio, cumulative in self.variance.itertuples():
            lines.append(f"{name:<6}{variance:>12.6g}{ratio:>8.1%}{cumulative:>12.1%}")
        return "\n".join(lines)

    def report(
        self,
        drawn: Table,
        sheet: pd.DataFrame | None,
        color: str | None,
        notices: Sequence[str],
        threads: int | None,
    ) -> str:
        """The page's HTML. `drawn` has the values of the samples that get a box plot."""
        from pyfuthark.report.page import render_report

        before, after = self._distributions(drawn, threads)
        return render_report(
            title=self.source.title,
            scores=self.scores,
            variance_ratio=self.variance["ratio"].to_numpy(),
            loadings=self.loadings,
            before=before,
            after=after,
            sheet=sheet,
            color=color,
            settings=self._settings(),
            notices=notices,
            projected=self.projected,
        )

    def _distributions(
        self, before: Table, threads: int | None
    ) -> tuple[pd.DataFrame, pd.DataFrame | None]:
        """These samples' values before and after normalisation."""
        settings = self.model.settings
        before = before.astype(np.float64, copy=False)
        if settings.log2:
            with np.errstate(divide="ignore", invalid="ignore"):
                before = np.log2(before + 1.0)
        if self.projected:
            # Features that the model does not know were never checked, and may hold anything.
            before = np.where(np.isinf(before), np.nan, before)
        if not settings.quantile:
            return pd.DataFrame(before, copy=False), None
        target = self.model.target
        after = quantile_normalize(before, target=target, ties=settings.ties, threads=threads)
        return pd.DataFrame(before, copy=False), pd.DataFrame(after, copy=False)

    def _settings(self) -> dict[str, str]:
        samples = counted(len(self.source.samples), "sample")
        features = counted(len(self.source.features), "feature")
        return {
            "Input": f"{self.source.title}: {self.source.size}",
            "Method": ", ".join(self._steps()),
            "Used": f"{samples} and {self.model.n_features_used:,} of {features}",
            "Software": f"pyfuthark {__version__}",
        }

    def _steps(self) -> list[str]:
        settings = self.model.settings
        steps = ["log2(x + 1)"] if settings.log2 else []
        if settings.quantile:
            steps.append(f"quantile normalisation ({_TIE_RULES[settings.ties]})")
        else:
            steps.append("no normalisation")
        if settings.missing == "drop":
            steps.append("incomplete features dropped")
        if settings.top:
            steps.append(f"the {settings.top:,} most variable features")
        steps.append("centring and scaling" if settings.scale else "centring")
        components = counted(self.model.n_components, "component")
        if self.projected:
            fitted = counted(self.model.n_samples, "sample")
            return [*steps, f"projection on the {components} of a model fitted to {fitted}"]
        return [*steps, components]

    def _by_component(self, values: Table, ids: list[str]) -> pd.DataFrame:
        return pd.DataFrame(values, index=ids, columns=component_names(self.model.n_components))
