"""A model, its sample sheet and any new samples, gathered into the record that the report draws."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pyfuthark.decomposition import kernel
from pyfuthark.decomposition.associations import associations, with_depth
from pyfuthark.decomposition.batch_labels import batches_of
from pyfuthark.decomposition.batches import Batches
from pyfuthark.decomposition.fitted import Fit
from pyfuthark.decomposition.labels import Labels, component_names, frame, spelled
from pyfuthark.decomposition.quality import Assessment, OutlierMap, spreads
from pyfuthark.decomposition.report.columns import MEASURES
from pyfuthark.decomposition.report.markers import check_shapes_suffice
from pyfuthark.decomposition.report.study import Correction, Rule, Samples, Study
from pyfuthark.decomposition.settings import Settings
from pyfuthark.decomposition.sheet_notices import about_sheet
from pyfuthark.errors import notice
from pyfuthark.io.reading import numbered
from pyfuthark.samples.covariates import covariates, find_column, find_columns
from pyfuthark.samples.ids import are_row_numbers
from pyfuthark.samples.joining import join
from pyfuthark.samples.privacy import identifying
from pyfuthark.samples.sheets import Sheet


class Roles(NamedTuple):
    """The columns of a sample sheet that the user named, by what they are for."""

    id_column: str | None = None
    categorical: Iterable[str] = ()
    numeric: Iterable[str] = ()
    color: str | None = None
    symbol: str | None = None
    show: Iterable[str] = ()
    batch: str | None = None
    keep: Iterable[str] = ()

    def spelled_as_in(self, sheet: pd.DataFrame) -> "Roles":
        """With the typed sheet's own spelling. A column that cannot serve is refused."""
        drawable = dict.fromkeys([*sheet.columns, *MEASURES])
        color, symbol = (
            None if name is None else find_column(drawable, name)
            for name in (self.color, self.symbol)
        )
        if symbol in sheet.columns:
            check_shapes_suffice(str(symbol), sheet[symbol].nunique())
        categorical, numeric, show = (
            find_columns(sheet.columns, names)
            for names in (self.categorical, self.numeric, self.show)
        )
        batch = None if self.batch is None else find_column(sheet.columns, self.batch)
        keep = [find_column(sheet.columns, name) for name in self.keep]
        return Roles(self.id_column, categorical, numeric, color, symbol, show, batch, keep)

    @property
    def shown(self) -> set[str | None]:
        return {self.color, self.symbol, *self.show, self.batch, *self.keep}


def typed_sheet(
    sheets: list[Sheet],
    ids: "pd.Index[Any]",
    roles: Roles,
    *,
    kept: pd.DataFrame | None = None,
    fitted: "pd.Index[Any] | None" = None,
    excluded: Collection[str] | None = None,
) -> pd.DataFrame:
    """A row for each of the `fitted` samples that `ids` are projected beside, then for `ids`.

    `kept` is the model's own sheet, and `excluded` are the samples that the user left out.
    """
    also = [] if fitted is None else spelled(fitted)
    if fitted is not None and are_row_numbers(fitted):
        also = [""] * len(also)  # the rows of another matrix, of which the sheet says nothing
    given = join(sheets, ids, also, excluded, roles.id_column) if sheets else {}
    groups = roles.categorical if roles.batch is None else [*roles.categorical, roles.batch]
    return covariates(given, len(also) + len(ids), kept, groups, roles.numeric)


def batches_in(sheet: pd.DataFrame, roles: Roles, ids: "pd.Index[Any]") -> Batches | None:
    """Of a typed sheet, and roles that are spelt as in it."""
    if roles.batch is None:
        return None
    kept = {
        name: sheet[name].to_numpy() if sheet[name].dtype.kind == "f" else sheet[name].array
        for name in roles.keep
    }
    return batches_of(roles.batch, pd.Categorical(sheet[roles.batch]), kept, ids)


def study(fit: Fit, sheet: pd.DataFrame, roles: Roles, new: Assessment | None = None) -> Study:
    """Of the typed `sheet`, it has the values of no identifying column that `roles` do not show."""
    own, rule, n = Assessment.of_fitted(fit), OutlierMap.of(fit), len(fit.design)
    private = {*identifying(sheet), *(() if fit.sheet is None else identifying(fit.sheet))}
    withheld = sheet.columns.intersection(list(private - roles.shown), sort=False).tolist()
    public = sheet.drop(columns=withheld)
    fitted = _samples(fit, own, public.iloc[:n])
    projected = _samples(fit, new, public.iloc[n:]) if new else None

    subject = projected or fitted
    columns = with_depth(sheet.iloc[n if new else 0 :], subject.quality)
    # A component that is only rounding is made constant, and so gets no share.
    found = associations(subject.scores * (spreads(fit) > 0), columns)
    symbols = fit.used_symbols()
    return Study(
        fitted=fitted,
        variance_ratio=fit.explained_variance / (fit.total_variance or 1),
        loadings=fit.components,
        features=pd.Index(fit.used) if fit.labels is None else fit.labels.features[fit.used],
        settings=fit.settings,
        n_features=fit.n_features,
        symbols=None if symbols is None else pd.Index(symbols),
        projected=projected,
        associations=found.shares,
        significance=found.p_values,
        sample_counts=found.sample_counts,
        notices=fit.notices,
        rule=_limits(rule) if rule else None,
        withheld=withheld,
        correction=_correction(fit, own.ids),
    )


def with_sheet_notices(seen: Study, fit: Fit, sheet: pd.DataFrame) -> Study:
    """Give the notices that need the sheet, and add them to the study's."""
    remarks = about_sheet(fit, sheet.iloc[: len(fit.design)])
    for remark in remarks:
        notice(remark)
    return replace(seen, notices=[*seen.notices, *remarks])


def with_ids_to_show(fit: Fit, features: "pd.Index[Any]") -> Fit:
    """A model that has no ids gets numbered samples, and the features of the file at hand."""
    if fit.labels is not None:
        return fit
    return replace(fit, labels=Labels(pd.Index(numbered("sample", len(fit.design))), features))


def keeping_named_columns(fit: Fit, sheet: pd.DataFrame | None, roles: Roles, seen: Study) -> Fit:
    """The model to pass on: of `sheet`, it has what `roles` name and the study did not withhold."""
    named = {*roles.shown, *roles.categorical, *roles.numeric}.difference(seen.withheld)
    columns = [] if sheet is None else [name for name in sheet.columns if name in named]
    return replace(fit, sheet=sheet[columns] if sheet is not None and columns else None)


def _samples(fit: Fit, seen: Assessment, sheet: pd.DataFrame) -> Samples:
    return Samples(
        scores=frame(seen.scores, seen.ids, component_names(seen.scores.shape[1]), copy=True),
        quality=seen.table(fit),
        before=seen.measures.before,
        after=seen.measures.after if fit.settings.quantile else None,
        sheet=sheet.set_axis(seen.ids),
        distances=np.column_stack(seen.distances) if seen.distances else None,
    )


def _correction(fit: Fit, ids: "pd.Index[Any]") -> Correction | None:
    """The samples before are those of the model, with their shifts put back."""
    if fit.batches is None or fit.shifts is None:
        return None
    batches = fit.batches
    shifts = fit.shifts if fit.deviations is None else fit.shifts / fit.deviations
    # They lie in the span of the components and the shifts, so these few coordinates say it all.
    spanning = np.vstack([fit.components, shifts]).T
    directions = np.transpose(np.linalg.qr(spanning, mode="r"))
    k = len(fit.components)
    before = fit.design[:, 1:] @ directions[:k] + directions[k:][batches.codes]
    scores = kernel.fit(before, 2, Settings(quantile=False)).design[:, 1:]
    labels = pd.Series(pd.Categorical.from_codes(batches.codes, pd.Index(batches.levels)), ids)
    table = frame(scores, ids, component_names(scores.shape[1]))
    return Correction(batches.name, labels, batches.kept, table)


def _limits(rule: OutlierMap) -> Rule:
    q = len(rule.spread)
    return Rule(q, rule.most_along if q else None, rule.most_across)
