"""How every figure looks, and how a user's text is written in one."""

import re
import textwrap
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

# A part of a figure as plotly.js takes it. Plotly's own classes are too slow to import for this.
Spec = dict[str, Any]

INK = "#1b2230"
GREY = "#98a1b0"
ALERT = "#d62f2f"

# Past this, a legend is of no use and a trace for each group is slow.
MOST_GROUPS = 100

# Okabe and Ito's colours, which stay apart for colour-blind readers, then four more.
_COLOURS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"),
    *("#5b4bb5", "#a6c832", "#882255", "#8a6238"),
)
RAMP = [[0, "#463296"], [0.25, "#2d73af"], [0.5, "#23a591"], [0.75, "#82c850"], [1, "#f5c823"]]
SHAPES = (
    *("circle", "square", "triangle-up", "diamond", "cross", "triangle-down"),
    *("x", "star", "pentagon", "hourglass", "bowtie", "hexagram"),
)

_AXIS = {
    "gridcolor": "#e9ecf1",
    "zerolinecolor": "#c5cbd6",
    "automargin": True,
    "ticklabelstandoff": 4,
    "exponentformat": "power",
    "title": {"standoff": 8, "font": {"size": 13}},
}
TEMPLATE = {
    "layout": {
        "font": {
            "family": "Helvetica, Arial, sans-serif",
            "size": 12,
            "color": INK,
        },
        "paper_bgcolor": "#fff",
        "plot_bgcolor": "#fff",
        "margin": {"l": 56, "r": 12, "t": 28, "b": 48},
        "hovermode": "closest",
        "hoverlabel": {"align": "left", "bgcolor": INK, "font": {"color": "#fff"}},
        "xaxis": _AXIS,
        "yaxis": _AXIS,
    }
}

# Plotly reads tags and entities in a label, %{...} as a field and, in a notebook, $...$ as TeX.
_ACTIVE = re.compile(r"[&<>%$]")
# These would make a saved SVG unreadable.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def literal(text: str) -> str:
    """The label that plotly shows as `text`."""
    return _ACTIVE.sub(lambda found: f"&#{ord(found[0])};", _UNPRINTABLE.sub("\ufffd", text))


def wrapped(text: str, width: int = 32) -> str:
    """`literal`, on as many lines as it takes: names often differ only at their ends."""
    lines = textwrap.wrap(_UNPRINTABLE.sub("\ufffd", text), width)
    return "<br>".join(map(literal, lines))


def group_marker(index: int) -> Spec:
    """A colour that no other group has. Each ten also get a shape, as the eye tells few apart."""
    colours = _COLOURS if index < len(_COLOURS) else _many_colours()
    return {"color": colours[index], "symbol": SHAPES[index // len(_COLOURS)]}


@cache
def _many_colours() -> tuple[str, ...]:
    """Each further colour is the one that looks least like any before it (Glasbey's method)."""
    channels = np.indices((16, 16, 16), dtype=np.uint8).reshape(3, -1).T * 17
    looks = _as_seen(channels)
    # It must show on white and on the dark theme, and grey stands for a missing value.
    usable = (looks[:, 0] > 35) & (looks[:, 0] < 85) & (np.hypot(*looks[:, 1:].T) > 18)
    channels, looks = channels[usable], looks[usable]
    taken = _as_seen(np.array([[*bytes.fromhex(colour[1:])] for colour in (*_COLOURS, GREY)]))
    apart = np.linalg.norm(looks[:, np.newaxis] - taken, axis=2).min(axis=1)
    colours: list[str] = [*_COLOURS]
    while len(colours) < MOST_GROUPS:
        best = apart.argmax()
        colours.append(f"#{channels[best].tobytes().hex()}")
        apart = np.minimum(apart, np.linalg.norm(looks - looks[best], axis=1))
    return tuple(colours)


def _as_seen(channels: NDArray[Any]) -> NDArray[np.float64]:
    """sRGB as CIELAB, with its chroma compressed as in DIN99: vivid colours differ less."""
    to_xyz = [[0.434, 0.376, 0.190], [0.213, 0.715, 0.072], [0.018, 0.109, 0.873]]
    x, y, z = np.cbrt(np.einsum("ij,nj->in", to_xyz, (channels / 255) ** 2.2))
    a, b = 500 * (x - y), 200 * (y - z)
    chroma, hue = 1.2 * np.log1p(0.045 * np.hypot(a, b)) / 0.045, np.arctan2(b, a)
    return np.column_stack([116 * y - 16, chroma * np.cos(hue), chroma * np.sin(hue)])
