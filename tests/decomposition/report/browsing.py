"""What the browser tests do to a report, and read from it."""

from functools import partial
from xml.etree import ElementTree

import numpy as np
import pytest
from playwright.sync_api import expect

expect.set_options(timeout=60_000)  # only ever waited for on a failure, or a loaded machine

exhaustive = partial(pytest.param, marks=pytest.mark.exhaustive)

IDS = ["01005", "b", "c", "d"]
SCORES = [[-10, 1, 0.5], [-8, -3, 0.25], [8, 3, -0.5], [10, -1, -0.25]]
SHEET = {"group": [*"BBTT"], "batch": [*"1212"], "dose": [0.5, 1.5, np.nan, 9]}
LONG = [f"Peripheral blood mononuclear cells of donor {number:02}" for number in range(40)]
PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}

# Where the sample of that name is drawn in a plot, in the page's coordinates.
PLACE = """([id, name]) => {
    const markers = [...document.querySelectorAll(`#${id} .scatterlayer .point`)];
    const box = markers.find((marker) => marker.__data__.tx === name).getBoundingClientRect();
    return [box.x + box.width / 2, box.y + box.height / 2];
}"""
# What of a plot's markers, names and titles lies outside its card or its own frame.
CROPPED = """(plot) => {
    const frames = [plot.querySelector(".main-svg"), plot].map((e) => e.getBoundingClientRect());
    const kinds = ".point, .textpoint, .annotation-text, .xtitle, .ytitle";
    const parts = [...plot.querySelectorAll(kinds)];
    return parts.map((e) => e.getBoundingClientRect()).filter((box) => frames.some((frame) => (
        box.left < frame.left || box.right > frame.right
        || box.top < frame.top || box.bottom > frame.bottom
    ))).length;
}"""


def place(page, name, plot="scatter"):
    return page.evaluate(PLACE, [plot, name])


def texts(page, selector):
    """The text of each element, with its lines joined."""
    lines = "es => es.map(e => [...e.childNodes].map(line => line.textContent).join(' '))"
    return page.locator(selector).evaluate_all(lines)


def traces(page, plot="scatter"):
    return page.locator(f"#{plot}").evaluate("plot => plot.data")


def found(page):
    return [name for trace in traces(page) if trace["name"] == "found" for name in trace["text"]]


def drawn(page, plot="scatter"):
    """The names of the samples that have a marker."""
    groups = [trace for trace in traces(page, plot) if "hovertemplate" in trace]
    ids = page.evaluate("data.samples")
    return {ids[row] for trace in groups for row in trace["customdata"]}


def ranges(page, plot="scatter"):
    both = "plot => [plot.layout.xaxis.range, plot.layout.yaxis.range]"
    return page.locator(f"#{plot}").evaluate(both)


def legend(page, box="legend"):
    return page.locator(f"#{box} .entries button").all_text_contents()


def entry(page, text, box="legend"):
    return page.locator(f"#{box}").get_by_role("button", name=text, exact=True)


def saved(page, kind, plot="scatter"):
    with page.expect_download() as download:
        page.click(f"[data-save={plot}][value={kind}]")
    return download.value.suggested_filename, download.value.path().read_bytes()


def saved_svg(page, plot="scatter"):
    return ElementTree.fromstring(saved(page, "svg", plot)[1])


def labels(svg, kind=None):
    """The figure's texts, or those of one class, with their lines joined."""
    chosen = [text for text in svg.findall(".//{*}text") if kind in (None, text.get("class"))]
    return [" ".join(" ".join(text.itertext()).split()) for text in chosen]
