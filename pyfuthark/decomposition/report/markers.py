"""A column as plotly traces that have their style and their `rows`, but no coordinates yet."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyfuthark.decomposition.report.columns import Column
from pyfuthark.decomposition.report.study import Study
from pyfuthark.decomposition.report.style import (
    ALERT,
    GREY,
    INK,
    MOST_GROUPS,
    RAMP,
    SHAPES,
    Spec,
    group_marker,
    wrapped,
)
from pyfuthark.support.wording import quoted

# Past this, markers are drawn with WebGL.
_MOST_IN_SVG = 10_000

_KEY = {"type": "scatter", "mode": "markers", "x": [None], "y": [None]}
_KEY_GREY = "#6b7484"
_PALE = 0.3
_LEGEND = {"itemsizing": "constant", "tracegroupgap": 0, "x": 1.02, "valign": "top"}


def colouring(study: Study, column: Column | None) -> Spec:
    """The `traces` and `layout` that colour the samples by `column`, and the groups' `labels`."""
    n_fitted, n = len(study.fitted.scores), study.n_samples
    is_new = np.arange(n) >= n_fitted
    layout: Spec = {"legend": {**_LEGEND, "y": 1, "yanchor": "top"}, "showlegend": True}
    if column is None:
        groups = [("new" if study.projected else None, is_new | (n == n_fitted), group_marker(0))]
        lacking = ~groups[0][1]
    elif column.numbers is None and len(column.levels) <= MOST_GROUPS:
        layout["legend"]["title"] = {"text": wrapped(column.name)}
        groups = [
            (level, column.codes == code, group_marker(code))
            for code, level in enumerate(column.levels)
        ]
        lacking = column.codes < 0
    else:
        lacking = column.codes < 0
        label = None if column.numbers is not None else f"{len(column.levels):,} groups"
        groups = [(label, ~lacking, {"coloraxis": "coloraxis", "symbol": SHAPES[0]})]
        layout = _ramp(column, layout)

    grey = {"color": GREY, "symbol": SHAPES[0]}
    if study.projected:
        groups += [("missing", lacking & is_new, grey), ("fitted", lacking & ~is_new, grey)]
    else:
        groups.append(("missing", lacking, grey))
    traces = [
        trace
        for rank, group in enumerate(groups)
        for trace in _group_traces(study, column, rank, *group)
    ]
    # New samples lie over fitted ones, and small groups over large or grey ones.
    traces.sort(key=lambda trace: (trace["marker"].get("color") != GREY, -len(trace["rows"])))
    traces.sort(key=lambda trace: trace["rows"][0] >= n_fitted)
    return {"traces": traces, "layout": layout, "labels": [label for label, _, _ in groups]}


def can_shape(column: Column) -> bool:
    return len(column.levels) <= len(SHAPES)


def check_shapes_suffice(name: str, n_levels: int) -> None:
    if n_levels > len(SHAPES):
        raise ValueError(
            f"the column {quoted(name)} has {n_levels:,} different values, but there are only "
            f"{len(SHAPES)} symbols: colour by it instead"
        )


def shapes_of(column: Column) -> list[str]:
    """A shape for each level, and then for none."""
    check_shapes_suffice(column.name, len(column.levels))
    return [*SHAPES[: len(column.levels)], "circle-open"]


def shaping(column: Column) -> Spec:
    """The column's `shapes`, and the `traces` and `layout` of their legend."""
    shapes = shapes_of(column)
    labels = [*column.levels, "missing"]
    counts = np.bincount(column.codes % len(labels), minlength=len(labels))
    keys = [
        {
            **_KEY,
            "name": wrapped(f"{label} ({count:,})"),
            "legend": "legend2",
            "legendgroup": f"shape {code}",
            "marker": {"symbol": shape, "color": _KEY_GREY},
        }
        for code, (label, shape, count) in enumerate(zip(labels, shapes, counts, strict=True))
        if count
    ]
    legend = {**_LEGEND, "y": 0, "yanchor": "bottom", "title": {"text": wrapped(column.name)}}
    # Plotly hides whole traces, and a shape's samples lie in many.
    legend |= {"itemclick": False, "itemdoubleclick": False}
    return {"shapes": shapes, "traces": keys, "layout": {"legend2": legend}}


def part_keys(study: Study) -> list[Spec]:
    """Legend entries that tell a projection's new samples from the fitted ones."""
    if study.projected is None:
        return []
    outlined = {"color": GREY, "line": {"color": INK, "width": 1.2}}
    pale = {"color": _KEY_GREY, "opacity": _PALE}
    parts = [("new, outlined", study.projected, outlined), ("fitted, pale", study.fitted, pale)]
    return [
        _KEY | {"name": f"{label} ({len(part.scores):,})", "legendrank": 1000, "marker": marker}
        for label, part, marker in parts
    ]


def outlier_rings(study: Study, rows: NDArray[np.intp]) -> Spec:
    return {
        "type": _trace_type(study),
        "mode": "markers+text" if len(rows) <= 8 else "markers",
        "rows": rows.tolist(),
        "name": f"outlier ({len(rows):,})",
        "legendgroup": "outliers",
        "legendrank": 2000,
        "hoverinfo": "skip",
        "textfont": {"color": ALERT, "size": 11},
        "marker": {
            "symbol": "circle-open",
            "color": ALERT,
            "size": _size(study.n_samples) + 10,
            "line": {"width": 1.5},
        },
    }


def _ramp(column: Column, layout: Spec) -> Spec:
    title = {"text": wrapped(column.name)}
    if column.numbers is None:
        axis = {"colorscale": "Rainbow", "showscale": False}
        return layout | {"coloraxis": axis, "legend": layout["legend"] | {"title": title}}
    bar = {"title": title, "len": 0.45, "y": 1, "yanchor": "top", "thickness": 12}
    axis = {"colorscale": RAMP, "colorbar": bar | {"outlinewidth": 0, "exponentformat": "SI"}}
    if len(column.numbers) > 1:
        axis |= {"cmin": float(column.numbers[0]), "cmax": float(column.numbers[-1])}
    return layout | {"coloraxis": axis, "legend": layout["legend"] | {"y": 0.53}}


def _group_traces(
    study: Study,
    column: Column | None,
    rank: int,
    label: str | None,
    members: NDArray[np.bool_],
    marker: Spec,
) -> list[Spec]:
    """A trace of the group's fitted samples and one of its new ones, under one legend entry."""
    rows = np.flatnonzero(members)
    fitted, new = np.split(rows, [np.searchsorted(rows, len(study.fitted.scores))])
    count = f"{len(fitted):,} + {len(new):,} new" if len(fitted) and len(new) else f"{len(rows):,}"
    size = _size(study.n_samples)
    plain = {"size": size, "opacity": _PALE if study.projected else 0.9 if size > 5 else 0.7}
    plain_line = {"color": "#fff", "width": 0.6 if size > 5 else 0}
    bold = {"size": _size(len(study.parts[-1].scores)) + 1, "opacity": 1}
    traces: list[Spec] = []
    for part, look in (
        (new, {**bold, "line": {"color": INK, "width": 1.2 if bold["size"] > 6 else 0.4}}),
        (fitted, {**plain, "line": plain_line}),
    ):
        if len(part):
            shade = {"color": _shades(column, part)} if column and "coloraxis" in marker else {}
            traces.append(
                {
                    "type": _trace_type(study),
                    "mode": "markers",
                    "rows": part.tolist(),
                    "name": wrapped(f"{label or 'samples'} ({count})"),
                    "showlegend": label is not None and not traces,
                    "legendgroup": f"colour {rank}",
                    "legendrank": rank + 1,
                    "marker": marker | look | shade,
                }
            )
    return traces


def _shades(column: Column, rows: NDArray[np.intp]) -> list[Any]:
    codes = column.codes[rows]
    return list((codes if column.numbers is None else column.numbers[codes]).tolist())


def _size(n_samples: int) -> int:
    return 12 if n_samples <= 30 else 9 if n_samples <= 300 else 7 if n_samples <= 1500 else 4


def _trace_type(study: Study) -> str:
    return "scatter" if study.n_samples <= _MOST_IN_SVG else "scattergl"
