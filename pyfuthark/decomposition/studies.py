"""A model, its sample sheet and any new samples, gathered into the record that the report draws."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from pyfuthark.decomposition.covariates import associations, covariates
from pyfuthark.decomposition.joining import joined, merged
from pyfuthark.decomposition.kernel import Fit
from pyfuthark.decomposition.labels import are_row_numbers, component_names, frame
from pyfuthark.decomposition.quality import Assessment, OutlierMap, spreads
from pyfuthark.decomposition.report.study import Rule, Samples, Study


def study(
    model: Fit,
    samples: object = None,
    new: Assessment | None = None,
    categorical: Iterable[str] = (),
    numeric: Iterable[str] = (),
) -> Study:
    fit, labels = model, model.labels
    sheet = typed_sheet(model, samples, categorical, numeric, new.ids if new else None)
    fitted = _samples(model, Assessment.of_fitted(model), sheet, len(new.ids) if new else 0)
    projected = _samples(model, new, sheet, 0) if new else None
    rule = OutlierMap.of(fit)

    shown = projected or fitted
    shares = associations(shown.scores, shown.quality, shown.sheet)
    shares.loc[:, spreads(fit) == 0] = np.nan
    symbols = model.used_symbols()
    return Study(
        fitted=fitted,
        variance_ratio=fit.explained_variance / (fit.total_variance or 1),
        loadings=fit.components,
        features=pd.Index(fit.used) if labels is None else labels.features[fit.used],
        settings=model.settings,
        n_features=model.n_features,
        symbols=None if symbols is None else pd.Index(symbols),
        projected=projected,
        associations=shares,
        notices=model.notices,
        rule=_limits(rule) if rule else None,
    )


def typed_sheet(
    model: Fit,
    samples: object,
    categorical: Iterable[str],
    numeric: Iterable[str],
    new_ids: "pd.Index[Any] | None" = None,
) -> pd.DataFrame | None:
    """A row for each new sample, then one for each fitted sample. None if nothing is known."""
    ids = model.sample_ids()
    if samples is None:
        given = pd.DataFrame(
            index=pd.RangeIndex(len(ids) + (0 if new_ids is None else len(new_ids)))
        )
    elif new_ids is None:
        given = joined(samples, ids)
    else:
        given = joined(samples, new_ids, also=ids)
        if are_row_numbers(ids):
            # Row numbers of another matrix say nothing about the fitted samples.
            given = given.iloc[: len(new_ids)].reindex(given.index)
    if model.sheet is None:
        sheet = covariates(given, categorical, numeric)
    else:
        sheet = merged(model.sheet, given, categorical, numeric)
    return None if samples is None and model.sheet is None else sheet


def _samples(model: Fit, seen: Assessment, sheet: pd.DataFrame | None, first: int) -> Samples:
    measures, ids = seen.measures, seen.ids
    return Samples(
        scores=frame(seen.scores, ids, component_names(seen.scores.shape[1]), copy=True),
        quality=seen.table(model),
        before=measures.before,
        after=measures.after if model.settings.quantile else None,
        sheet=None if sheet is None else sheet.iloc[first : first + len(ids)].set_axis(ids),
        distances=np.column_stack(seen.distances) if seen.distances else None,
    )


def _limits(rule: OutlierMap) -> Rule:
    q = len(rule.spread)
    return Rule(q, rule.most_along if q else None, rule.most_across)
