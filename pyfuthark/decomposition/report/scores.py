"""The plot of samples on two components, for `Model.plot`, for a notebook and for the page.

The page is given the same traces from `markers`, and its `samples.js` places them as `_placed`
does here, so that its menus need no Python.
"""

import numbers
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from pyfuthark.decomposition.report import summary
from pyfuthark.decomposition.report.columns import Column, columns_of, named
from pyfuthark.decomposition.report.markers import colouring, outlier_rings, part_keys, shaping
from pyfuthark.decomposition.report.study import Study
from pyfuthark.decomposition.report.style import TEMPLATE, Spec, literal, wrapped
from pyfuthark.pages.rendering import render
from pyfuthark.support.wording import counted

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

_HEIGHT = 520
_LEGEND_LINE = 16
_MOST_LINES_BESIDE = 20
_LEGEND_CHARACTERS = 120  # across a notebook's cell
_MOST_OUTLIERS_NAMED = 20


def plot(
    study: Study, *, color: object = None, symbol: object = None, x: int = 1, y: int = 2
) -> "Figure":
    from plotly.graph_objects import Figure

    return Figure(figure(study, color=color, symbol=symbol, x=x, y=y))


def figure(
    study: Study, *, color: object = None, symbol: object = None, x: int = 1, y: int = 2
) -> Spec:
    """Components count from 1. If there is only one, the samples' order stands in for PC2."""
    columns = columns_of(study)
    colour_by, shape_by = named(columns, color), named(columns, symbol)
    across, up = _axis(study, "x", x), _axis(study, "y", y)
    colours = colouring(study, colour_by)
    shapes = shaping(shape_by) if shape_by else {"traces": [], "layout": {}}

    names = np.array([literal(name) for name in study.ids], dtype=object)
    described = "<b>" + names + "</b>"
    for column in (colour_by, None if shape_by is colour_by else shape_by):
        described = described if column is None else described + _descriptions(column)
    points = {"x": across["values"], "y": up["values"], "text": names, "hovertext": described}
    symbols = np.array(shapes["shapes"])[shape_by.codes] if shape_by else None
    hover = f"%{{hovertext}}<br>{across['name']}: %{{x:.4~g}}<br>{up['name']}: %{{y:.4~g}}"
    traces = [
        _placed(trace, points, symbols) | {"hovertemplate": f"{hover}<extra></extra>"}
        for trace in colours["traces"]
    ]
    if len(study.outliers):
        rings = _placed(outlier_rings(study, study.outliers), points, None)
        # Names run towards the middle, since outliers lie at the edges.
        middle = (across["values"].min() + across["values"].max()) / 2
        sides = ["top right" if place < middle else "top left" for place in rings["x"]]
        labels = [wrapped(study.ids[row]) for row in study.outliers]
        traces.append(rings | {"text": labels, "textposition": sides})
    traces += part_keys(study) if colour_by else []

    layout = {
        "template": TEMPLATE,
        "xaxis": {"title": {"text": across["title"]}},
        "yaxis": {"title": {"text": up["title"]}},
    }
    layout |= colours["layout"] | shapes["layout"]
    layout |= _room_for_legends(layout["legend"], traces, shapes["traces"])
    return {"data": traces + shapes["traces"], "layout": layout}


def _room_for_legends(legend: Spec, traces: list[Spec], shape_keys: list[Spec]) -> Spec:
    """A legend that is too long to stand beside the plot goes under it, in columns."""
    names = [trace["name"].split("<br>") for trace in traces if trace.get("showlegend", True)]
    beside = sum(1 + key["name"].count("<br>") for key in shape_keys)
    if (lines := sum(map(len, names))) <= _MOST_LINES_BESIDE:
        return {"height": max(_HEIGHT, 160 + 20 * (lines + beside))}
    widest = max(len(line) for name in names for line in name)
    rows = -(-len(names) // max(_LEGEND_CHARACTERS // (widest + 8), 1))
    height = 40 + rows * (3 + _LEGEND_LINE * max(map(len, names)))
    below = {"orientation": "h", "x": 0, "y": 0, "yref": "container", "yanchor": "bottom"}
    below |= {"traceorder": "normal", "maxheight": height}
    title = legend.get("title", {}) | {"side": "top"}
    return {"height": _HEIGHT + height, "legend": legend | below | {"title": title}}


def notebook_figure(study: Study) -> Spec:
    """A MIME bundle, which JupyterLab and VS Code draw with their own copy of plotly.js."""
    drawn = figure(study)
    components = counted(len(study.variance_ratio), "component")
    title = {
        "text": f"PCA of {summary.used(study)}",
        "subtitle": {"text": f"{study.variance_ratio.sum():.1%} of the variance in {components}"},
        "x": 0.01,
    }
    drawn["layout"] |= {"title": title, "margin": {"t": 72}}
    return {"application/vnd.plotly.v1+json": drawn}


def notebook_html(study: Study) -> str:
    """What a notebook shows where plotly cannot draw."""
    return render(
        __package__,
        "notebook.html",
        study=study,
        used=summary.used(study),
        method=summary.method(study),
        outliers=[study.ids[row] for row in study.outliers[:_MOST_OUTLIERS_NAMED]],
    )


def component_axis(study: Study, index: int) -> Spec:
    name = f"PC{index + 1}"
    values = np.concatenate([part.scores.iloc[:, index] for part in study.parts], dtype=np.float64)
    return {"name": name, "title": f"{name} ({study.variance_ratio[index]:.1%})", "values": values}


def _axis(study: Study, argument: str, number: object) -> Spec:
    k = len(study.variance_ratio)
    if isinstance(number, bool) or not isinstance(number, numbers.Integral):
        raise TypeError(f"{argument} must be a component's number, such as 1, not {number!r}")
    if (argument, int(number), k) == ("y", 2, 1):
        order = np.arange(1, study.n_samples + 1)
        return {"name": "Sample order", "title": "Sample order", "values": order}
    if not 1 <= int(number) <= k:
        raise ValueError(
            f"{argument} is {number}, but the model has {counted(k, 'component')}, counted from 1"
        )
    return component_axis(study, int(number) - 1)


def _descriptions(column: Column) -> NDArray[np.object_]:
    lines = [f"<br>{literal(f'{column.name}: {level}')}" for level in [*column.levels, "missing"]]
    return np.array(lines, dtype=object)[column.codes]


def _placed(trace: Spec, points: dict[str, NDArray[Any]], symbols: NDArray[Any] | None) -> Spec:
    placed = dict(trace)
    rows = placed.pop("rows")
    placed |= {key: values[rows].tolist() for key, values in points.items()}
    if symbols is None:
        return placed
    # A legend shows its trace's first marker, so that is made a circle which lies nowhere.
    marker = placed["marker"] | {"symbol": ["circle", *symbols[rows].tolist()]}
    if isinstance(marker["color"], list):
        marker["color"] = marker["color"][:1] + marker["color"]
    return placed | {key: [None, *placed[key]] for key in points} | {"marker": marker}
