"""The report page, from plain tables."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from pyfuthark.pages.rendering import render
from pyfuthark.report.distributions import boxes, rows_to_draw
from pyfuthark.report.sheet import colouring

_TOP_LOADINGS = 15
# Bounds on what the page carries, so that a browser opens it at once. The tables have the rest.
_MOST_COMPONENTS = 50
_MOST_SCORES = 1_000_000


def render_report(
    *,
    title: str,
    scores: pd.DataFrame,
    variance_ratio: ArrayLike,
    loadings: pd.DataFrame,
    before: pd.DataFrame,
    after: pd.DataFrame | None,
    sheet: pd.DataFrame | None = None,
    color: str | None = None,
    settings: Mapping[str, str],
    notices: Sequence[str] = (),
    projected: bool = False,
) -> str:
    """The HTML of the report.

    `scores` and `sheet` have a row for each sample, in the same order, and `loadings` one for each
    feature. `before` and `after` are the values on either side of normalisation, for all samples
    or just those of `rows_to_draw`. `projected` says that the model was fitted to other samples.
    """
    n_samples, n_components = scores.shape
    shown = min(n_components, _MOST_COMPONENTS, max(3, _MOST_SCORES // n_samples))
    values = scores.to_numpy(dtype=np.float64)[:, :shown]
    ratios = np.nan_to_num(np.asarray(variance_ratio, dtype=np.float64))
    columns = () if sheet is None else sheet.items()
    colourings = [colouring(str(name), cells, values) for name, cells in columns]
    components = [
        {
            "name": str(scores.columns[index]),
            "ratio": float(ratios[index]),
            **_packed(values[:, index]),
            "loadings": _top_loadings(loadings.iloc[:, index]),
        }
        for index in range(shown)
    ]
    return render(
        __package__,
        "report.html",
        title=title,
        settings=settings,
        notices=notices,
        projected=projected,
        color=color,
        n_features=len(loadings),
        n_components=n_components,
        explained=float(ratios.sum()),
        data={
            "samples": [str(sample) for sample in scores.index],
            "components": components,
            "colourings": colourings,
            "boxRows": rows_to_draw(n_samples).tolist(),
            "before": boxes(before),
            "after": None if after is None else boxes(after),
        },
    )


def _packed(scores: NDArray[np.float64]) -> dict[str, Any]:
    """Scores as whole multiples of a power of ten, keeping six digits of the largest."""
    largest = float(np.abs(scores).max())
    unit = 10.0 ** (np.floor(np.log10(largest)) - 5) if largest > 1e-300 else 1.0
    return {"unit": float(unit), "multiples": np.rint(scores / unit).astype(np.int64).tolist()}


def _top_loadings(loadings: "pd.Series[float]") -> list[tuple[str, float]]:
    weights = loadings.to_numpy(dtype=np.float64)
    largest = np.argsort(-np.abs(weights), kind="stable")[:_TOP_LOADINGS]
    return [(str(loadings.index[row]), round(float(weights[row]), 6)) for row in largest]
