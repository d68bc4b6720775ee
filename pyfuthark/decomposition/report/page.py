"""The report: one HTML file that holds its data and plotly.js."""

from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyfuthark import __version__
from pyfuthark.decomposition.arrays import Floats
from pyfuthark.decomposition.report import markers, notices, summary
from pyfuthark.decomposition.report.columns import (
    Column,
    batch_column,
    columns_of,
    named,
    stacked_arrays,
)
from pyfuthark.decomposition.report.heat_map import CHANCE, heat_map
from pyfuthark.decomposition.report.scores import component_axis
from pyfuthark.decomposition.report.study import Rule, Samples, Study
from pyfuthark.decomposition.report.style import TEMPLATE, Spec
from pyfuthark.pages.rendering import render
from pyfuthark.support.files import StrPath, written_whole

_TOP_LOADINGS = 15
# Bounds on what the page carries, so that a browser opens it at once. The tables have the rest.
_MOST_COMPONENTS = 50
_MOST_SCORES = 1_000_000
_LISTED_SAMPLES = (8, 50)  # the table has the outliers, and others up to the first number
_MOST_BOXES = 200
# Of each of a box's five numbers and of its height, this many of the lowest and of the highest.
_EXTREMES = 5
_MOST_OUTLIERS = 40


def write_report(
    path: StrPath,
    study: Study,
    *,
    title: str | None = None,
    color: object = None,
    symbol: object = None,
) -> None:
    page = render_report(study, title=title, color=color, symbol=symbol)
    with written_whole(path) as draft:
        draft.write_bytes(page)


def render_report(
    study: Study,
    *,
    title: str | None = None,
    color: object = None,
    symbol: object = None,
    facts: Mapping[str, str] | None = None,
    reading: Sequence[str] = (),
) -> bytes:
    """The page, opening with these columns.

    `facts` are listed before the method, and `reading` has the notices about the input files.
    """
    columns = columns_of(study)
    colour_by, shape_by = named(columns, color), named(columns, symbol)
    if shape_by:
        markers.check_shapes_suffice(shape_by.name, len(shape_by.levels))
    k = len(study.variance_ratio)
    shown = min(k, _MOST_COMPONENTS, max(3, _MOST_SCORES // study.n_samples))
    data = {
        "template": TEMPLATE,
        "samples": study.ids,
        "fitted": len(study.fitted.scores),
        "components": [_component(study, index) for index in range(shown)],
        "plain": markers.colouring(study, None),
        "columns": [_column(study, column) for column in columns],
        "outliers": markers.outlier_rings(study, study.outliers),
        "distances": _distances(study),
        "associations": heat_map(study, shown),
        "chance": None if study.significance is None else CHANCE,
        "parts": [key["marker"] for key in markers.part_keys(study)],
        "correction": _correction(study, columns),
        "boxes": box_plots(study),
    }
    listed = _listed(study)
    titles = {"fit": "How well each sample fits"} if listed else {}
    if data["associations"]:
        titles["follows"] = "What each component follows"
    page = render(
        __package__,
        "report.html",
        title=title,
        study=study,
        titles=titles,
        outliers=notices.announcements(study),
        reading=notices.linked(reading, study, titles),
        notices=notices.linked(study.notices, study, titles),
        facts={
            **(facts or {}),
            "Method": summary.method(study),
            "Used": summary.used(study),
            **({"Left out": summary.withheld(study)} if study.withheld else {}),
            "Software": f"pyfuthark {__version__}",
        },
        color=colour_by and colour_by.name,
        symbol=shape_by and shape_by.name,
        listed=listed,
        data=data,
    )
    # Kept as bytes, since decoding and encoding 5 MB would take as long as the rest of the page.
    plotly = files("plotly").joinpath("package_data", "plotly.min.js").read_bytes()
    return page.encode(errors="replace").replace(
        b"<!-- plotly.js -->", b"<script>%b</script>" % plotly
    )


def _component(study: Study, index: int) -> Spec:
    axis = component_axis(study, index)
    weights = study.loadings[index]
    sizes = np.abs(weights)
    count = min(_TOP_LOADINGS, len(sizes))
    large = np.flatnonzero(sizes >= np.partition(sizes, -count)[-count])
    top = large[np.argsort(-sizes[large], kind="stable")[:count]]
    symbols = [""] * count if study.symbols is None else study.symbols[top]
    loadings = zip(study.features[top], symbols, weights[top].tolist(), strict=True)
    return axis | {
        "values": _rounded(axis["values"]),
        "ratio": float(study.variance_ratio[index]),
        "loadings": [(str(name), str(symbol), weight) for name, symbol, weight in loadings],
    }


def _column(study: Study, column: Column) -> Spec:
    return {
        "name": column.name,
        "levels": column.levels,
        "codes": column.codes.tolist(),
        "colouring": markers.colouring(study, column),
        "shapes": markers.shapes_of(column) if markers.can_shape(column) else None,
    }


def _distances(study: Study) -> list[Spec] | None:
    """The two axes on which outliers are judged, each with its `limit`."""
    values = stacked_arrays(study, [_judged(part) for part in study.parts], 2)
    if np.isnan(values[:, 1]).all():
        return None
    rule = study.rule or Rule(0, None, None)
    limits = {"Score distance": rule.score_distance, "Residual": rule.residual}
    return [
        {
            "name": name,
            "title": name,
            "values": _rounded(column),
            "limit": limit if limit and limit < np.inf else None,
        }
        for (name, limit), column in zip(limits.items(), values.T, strict=True)
    ]


def _judged(samples: Samples) -> Floats:
    """The rule's distances or, where there is no rule to judge by, those of `quality`."""
    if samples.distances is not None:
        return samples.distances
    return samples.quality[["score_distance", "residual"]].to_numpy()


def _correction(study: Study, columns: list[Column]) -> Spec | None:
    """The `batch` to colour by, and the axes `before` its removal."""
    if study.correction is None:
        return None
    after = study.fitted.scores.to_numpy()[:, :2]
    return {
        "batch": _column(study, batch_column(study, study.correction, columns)),
        "removal": summary.removal(study.correction),
        "before": [
            {"name": name, "title": name, "values": _rounded(_facing(scores.to_numpy(), after))}
            for name, scores in study.correction.before.items()
        ],
    }


def _facing(scores: Floats, others: Floats) -> Floats:
    """With the sign of the most similar of `others`: a mirror image would pass for a change."""
    series = np.column_stack([scores, others]).astype(np.float64)
    series /= np.abs(series).max(axis=0, initial=1e-300)
    series /= np.linalg.norm(series, axis=0).clip(min=1)
    cosines = series[:, 0] @ series[:, 1:]
    return -scores if cosines[np.abs(cosines).argmax()] < 0 else scores


def _listed(study: Study) -> list[dict[Any, Any]]:
    """The outliers among the samples that the page is about, then those that fit worst."""
    quality, distances = study.parts[-1].quality, _judged(study.parts[-1])
    rows = np.arange(study.n_samples - len(quality), study.n_samples)
    table = quality.assign(row=rows, score_distance=distances[:, 0], residual=distances[:, 1])
    table["outlier"] = np.isin(rows, study.outliers)
    table = table.dropna(subset="residual")
    worst = table.sort_values(["outlier", "residual"], ascending=False, kind="stable")
    return worst.head(int(np.clip(len(study.outliers), *_LISTED_SAMPLES))).to_dict("records")


def box_plots(study: Study) -> Spec | None:
    """The `rows` to draw, and their five numbers `before` and `after` normalisation."""
    before = stacked_arrays(study, [part.before for part in study.parts], 5)
    after = stacked_arrays(study, [part.after for part in study.parts], 5)
    rows = _rows_to_draw(study, before)
    if len(rows) == 0:
        return None
    normalised = None if study.parts[-1].after is None else after[rows].tolist()
    return {"rows": rows.tolist(), "before": before[rows].tolist(), "after": normalised}


def _rows_to_draw(study: Study, before: NDArray[np.float64]) -> NDArray[np.intp]:
    """The extreme samples and the outliers, then the new samples, then any, evenly spaced."""
    known = np.flatnonzero(np.isfinite(before).all(axis=1))
    if len(known) <= _MOST_BOXES:
        return known
    # A projection is about its new samples: the fitted ones are only there to compare with.
    subject = known[known >= study.n_samples - len(study.parts[-1].scores)]
    measures = np.column_stack([before[subject], before[subject, 3] - before[subject, 1]])
    order = np.argsort(measures, axis=0, kind="stable")
    extremes = subject[np.concatenate([order[:_EXTREMES], order[-_EXTREMES:]])]
    rows = np.union1d(extremes, np.intersect1d(study.outliers, subject)[:_MOST_OUTLIERS])
    for wanted in (subject, known):
        rest = np.setdiff1d(wanted, rows)
        places = np.linspace(0, len(rest) - 1, min(len(rest), _MOST_BOXES - len(rows)))
        rows = np.union1d(rows, rest[places.round().astype(np.intp)])
    return rows


def _rounded(values: ArrayLike) -> list[float | None]:
    """To six digits of the largest, with None for NaN."""
    numbers = np.asarray(values, dtype=np.float64)
    known = np.isfinite(numbers)
    largest = np.abs(numbers[known]).max(initial=0)
    if largest > 1e-290:
        numbers = numbers.round(5 - int(np.floor(np.log10(largest))))
    return list(np.where(known, numbers, np.array(None)).tolist())
