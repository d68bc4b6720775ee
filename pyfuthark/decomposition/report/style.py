"""How every figure looks, and how a user's text is written in one."""

import colorsys
import re
import textwrap
from typing import Any

# A part of a figure as plotly.js takes it. Plotly's own classes are too slow to import for this.
Spec = dict[str, Any]

INK = "#1b2230"
GREY = "#98a1b0"
ALERT = "#d62f2f"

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
    if index < len(_COLOURS):
        return {"color": _COLOURS[index], "symbol": SHAPES[0]}
    # Steps of the golden angle keep neighbouring hues far apart, however many there are.
    channels = colorsys.hls_to_rgb(index * 0.381966 % 1, (0.38, 0.5, 0.62)[index % 3], 0.68)
    colour = "#" + bytes(round(255 * channel) for channel in channels).hex()
    return {"color": colour, "symbol": SHAPES[index // len(_COLOURS) % len(SHAPES)]}
