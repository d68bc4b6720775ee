"""The analyst's report, in a real browser."""

import re
import struct
from dataclasses import replace
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import pyfuthark as pf
from pyfuthark.decomposition.report.page import render_report
from pyfuthark.decomposition.report.scores import figure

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
# What of a plot's markers, legends and titles lies outside its card or its own frame.
CROPPED = """(plot) => {
    const frames = [plot.querySelector(".main-svg"), plot].map((e) => e.getBoundingClientRect());
    const kinds = ".point, .textpoint, .legendtext, .xtitle, .ytitle, .colorbar";
    const parts = [...plot.querySelectorAll(kinds)];
    return parts.map((e) => e.getBoundingClientRect()).filter((box) => frames.some((frame) => (
        box.left < frame.left || box.right > frame.right || box.bottom > frame.bottom
    ))).length;
}"""


@pytest.fixture
def four(study, samples):
    shares = pd.DataFrame([[0.98, -0.2, 0.1], [0, 0.3, 0.77], [np.nan] * 3], list(SHEET))
    return study(
        samples(IDS, scores=SCORES, outliers=[2], **SHEET),
        associations=shares,
        symbols=pd.Index(["", "TP53", "g3"]),
    )


@pytest.fixture
def page(four, written, visit):
    return visit(written(four, color="group"))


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


def click_legend(page, text):
    page.locator("#scatter .traces", has_text=text).locator("rect").first.click()


def saved(page, kind):
    with page.expect_download() as download:
        page.click(f"#save-{kind}")
    return download.value.suggested_filename, download.value.path().read_bytes()


def saved_texts(page):
    labels = ElementTree.fromstring(saved(page, "svg")[1]).findall(".//{*}text")
    return [" ".join(label.itertext()) for label in labels]


def test_the_plot_has_percentages_groups_and_names_on_hover(page):
    assert texts(page, "#scatter :is(.xtitle, .ytitle)") == ["PC1 (50.0%)", "PC2 (25.0%)"]
    assert texts(page, "#scatter .legendtext") == ["B (2)", "T (2)", "outlier (1)"]
    (left, high), (right, low) = place(page, "01005"), place(page, "d")
    assert left < right
    assert high < low
    page.mouse.move(left, high)
    lines = ["01005", "group: B", "PC1: -10", "PC2: 1"]
    expect(page.locator("#scatter .hovertext tspan.line")).to_have_text(lines)


def test_the_page_draws_the_figure_that_a_notebook_gets(four, samples, written, visit):
    new = samples(["<n>$%&"], 3, [0], [[1.0, 2, 3]], group=["A"], batch=[None], dose=[3.0])
    projection = replace(four, projected=new)
    page = visit(written(projection))
    for color, symbol in [(None, None), ("group", None), ("group", "batch"), ("dose", "group")]:
        page.select_option("#colour", label=color or "none")
        page.select_option("#symbol", label=symbol or "none")
        expected = figure(projection, color=color, symbol=symbol)["data"]
        for ours, theirs in zip(traces(page), expected, strict=True):
            assert {key: ours[key] for key in theirs} == theirs


def test_a_click_in_the_legend_hides_a_group_or_a_symbol_in_both_plots(page):
    page.select_option("#symbol", label="batch")
    for entry, left in [("T (2)", 2), ("2 (2)", 1), ("T (2)", 3), ("2 (2)", 5)]:
        click_legend(page, entry)  # the outlier, c, has a ring as well
        for plot in ("scatter", "distances"):
            expect(page.locator(f"#{plot} .scatterlayer .point")).to_have_count(left)


def test_choosing_a_component_changes_the_plot_and_the_loadings(page):
    first_features = page.locator("#loadings tr:first-child td:first-child")
    expect(first_features).to_have_text(["TP53 g2", "g1"])
    page.locator("#scree .point").last.click(force=True)
    expect(page.locator("#scatter .ytitle")).to_have_text("PC3 (12.5%)")
    expect(page.locator("#y")).to_have_value("2")
    expect(first_features).to_have_text(["TP53 g2", "g3"])


def test_the_heat_map_has_each_share_and_leads_to_its_plot(page):
    assert texts(page, "#associations .ytick text") == ["group", "batch"]
    assert traces(page, "associations")[0]["z"] == [[0.98, 0, 0.1], [0, 0.3, 0.77]]
    page.locator("#associations").get_by_text("77%").click(force=True)
    expect(page.locator("#scatter .legendtitletext")).to_have_text("batch")
    expect(page.locator("#scatter .ytitle")).to_contain_text("PC3")


def test_an_outlier_lies_past_the_limit_and_heads_the_table(page):
    limit = page.locator("#distances .shapelayer path").bounding_box()["y"]
    assert [place(page, name, "distances")[1] < limit for name in IDS] == [0, 0, 1, 0]
    expect(page.locator("#quality td").first).to_have_text("c outlier")
    page.locator("#quality button").first.click()
    expect(page.locator("#sample")).to_contain_text("coutlierPC1 8PC2 3")


def test_boxes_show_before_and_after(four, page):
    for side in ("before", "after"):
        boxes = [trace for trace in traces(page, side) if trace["type"] == "box"]
        parts = ["lowerfence", "q1", "median", "q3", "upperfence"]
        drawn = [[box[part][at] for part in parts] for box in boxes for at in range(2)]
        assert drawn == getattr(four.fitted, side).tolist()
    page.locator("#after .box").first.hover(force=True)
    expect(page.locator("#after .hovertext")).to_contain_text("01005group: Bmedian: 5")


def test_many_notices_about_the_input_are_folded(four, tmp_path, visit):
    path = tmp_path / "report.html"
    path.write_bytes(render_report(replace(four, notices=[*"de"]), reading=[*"abc"]))
    page = visit(path)
    expect(page.locator(".notices p:visible")).to_have_text([*"de"])
    page.get_by_text("3 notices about").click()
    expect(page.locator(".notices p:visible")).to_have_text([*"abcde"])


def test_the_keyboard_reads_every_shown_sample(page):
    page.focus("#scatter")
    for key, name in [("Right", "01005"), ("Right", "b"), ("Up", "d"), ("Left", "c")]:
        page.keyboard.press(f"Arrow{key}")
        expect(page.locator("#sample[aria-live] strong")).to_have_text(name)
    expect(page.locator("#sample")).to_contain_text("group Tbatch 1dose missing")
    page.keyboard.press("Escape")
    expect(page.locator("#sample")).to_be_empty()


@pytest.mark.exhaustive
def test_long_names_at_the_edges_are_not_cut_off(study, samples, written, visit):
    page = visit(written(study(samples(LONG[:4], scores=SCORES, outliers=[0, 3]))))
    for names in (False, True):
        page.set_checked("#names", names)
        expect(page.locator("#scatter .textpoint")).to_have_count(4 if names else 2)
        assert page.locator("#scatter").evaluate(CROPPED) == 0


def test_a_search_marks_the_exact_name_or_else_every_match(study, samples, written, visit):
    page = visit(written(study(samples([f"S{number}" for number in range(500, 0, -1)]))))
    page.fill("#find", "s1")
    assert found(page) == ["S1"]
    expect(page.locator("#sample strong")).to_have_text("S1")
    page.fill("#find", "1")
    assert len(found(page)) == 176
    expect(page.locator("#sample")).to_contain_text("176 samples match")
    page.fill("#find", "T")
    expect(page.locator("#sample")).to_contain_text("No sample matches")


def test_going_back_finds_the_menus_and_the_plot_as_they_were(page):
    page.select_option("#y", label="PC3")
    page.select_option("#colour", label="batch")
    page.goto("about:blank")
    page.go_back()
    expect(page.locator("#y option:checked")).to_have_text("PC3")
    expect(page.locator("#scatter .ytitle")).to_contain_text("PC3")
    expect(page.locator("#colour option:checked")).to_have_text("batch")
    expect(page.locator("#scatter .legendtitletext")).to_have_text("batch")


def test_the_plot_is_saved_as_it_is_shown(page):
    page.select_option("#y", label="PC3")
    page.check("#names")
    click_legend(page, "T (2)")
    expect(page.locator("#scatter .scatterlayer .point")).to_have_count(2)
    name, image = saved(page, "png")
    assert name == "PC1-PC3.png"
    assert struct.unpack(">4s12xI", image[:20]) == (b"\x89PNG", 2700)
    labels = set(saved_texts(page))
    assert {"PC3 (12.5%)", "B (2)", "01005"} <= labels
    assert "d" not in labels


@pytest.mark.exhaustive
def test_forty_long_names_are_whole_and_each_has_its_colour(study, samples, written, visit):
    page = visit(written(study(samples(80, tissue=LONG * 2)), color="tissue"))
    entries = [f"{name} (2)" for name in LONG]
    assert texts(page, "#scatter .legendtext") == entries
    fills = page.locator("#scatter .point").evaluate_all("es => es.map(e => e.style.fill)")
    assert len(set(fills)) == 40
    assert page.locator("#scatter").evaluate(CROPPED) == 0
    assert set(entries) <= set(saved_texts(page))


@pytest.mark.parametrize("color", ["tissue", exhaustive("total")])
def test_a_phone_has_a_wide_plot_and_a_tap_shows_a_sample(study, samples, written, visit, color):
    fitted = samples(IDS, scores=SCORES, tissue=LONG[:4], **SHEET)
    page = visit(written(study(fitted), color=color, symbol="batch"), **PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert page.locator("#scatter .nsewdrag").bounding_box()["width"] > 260
    assert page.locator("#scatter").evaluate(CROPPED) == 0
    assert page.locator("#scatter").evaluate("plot => plot.layout.dragmode") is False  # it scrolls
    page.touchscreen.tap(*place(page, "c"))
    expect(page.locator("#sample strong")).to_have_text("c")
    expect(page.locator("#sample")).to_be_in_viewport()


@pytest.mark.parametrize("groups", [exhaustive(3), 40])
def test_nothing_is_cropped_in_print(study, samples, written, visit, groups):
    page = visit(
        written(study(samples(120, tissue=LONG[:groups] * (120 // groups))), color="tissue")
    )
    page.emulate_media(media="print")
    # This runs after the page's own listener, while the figures are as they will be printed.
    page.evaluate(f"""addEventListener("beforeprint", () => {{
        window.cropped = [...document.querySelectorAll(".plot")].map({CROPPED});
    }})""")
    page.pdf(format="A4")
    assert page.evaluate("window.cropped") == [0] * 5
    assert page.locator("main").bounding_box()["width"] <= 703  # A4, less the margins


def test_names_stay_text(study, samples, written, visit, markup):
    link = '<a href="x">%{x}</a><br>$1$'
    fitted = samples([markup, link, "c", "d"], scores=SCORES, outliers=[0, 1])
    sheet = pd.DataFrame({link: [link, "__proto__", markup, "\x0b\x01!"]}, dtype="category")
    shown = study(
        replace(fitted, sheet=sheet),
        features=pd.Index([markup] * 3),
        symbols=pd.Index([link] * 3),
        associations=pd.DataFrame([[0.5] * 3], [link]),
        notices=[markup, "<!-- plotly.js -->"],
    )
    page = visit(written(shown, title=markup, color=link, symbol=link))
    for selector in ["h1", ".notices", "#loadings", "#quality", "#scatter .scatterlayer"]:
        expect(page.locator(selector)).to_contain_text(markup)
    page.mouse.click(*place(page, page.evaluate("names[1]")))
    for selector in ["#sample", "#colour", "#scatter .hovertext", "#scatter .legendtitletext"]:
        expect(page.locator(selector)).to_contain_text(link)
    assert texts(page, "#associations .ytick text")[0].replace(" ", "") == link.replace(" ", "")
    assert {f"{link} (1)", "__proto__ (1)"} <= set(texts(page, "#scatter .legendtext"))
    assert {markup, link, "\ufffd\ufffd! (1)"} <= set(saved_texts(page))
    expect(page.locator("img, main a[href='x']")).to_have_count(0)


@pytest.mark.exhaustive
@pytest.mark.parametrize("scores", [[[-1.0], [1.0]], [[0.0], [0.0]], [[1e-200], [3e-200]]])
def test_two_samples_and_one_component_are_plotted_in_order(study, samples, written, visit, scores):
    fitted = replace(samples(2, scores=scores), after=None, distances=None)
    page = visit(written(study(fitted, rule=None)))
    expect(page.locator("#scatter .ytitle")).to_have_text("Sample order")
    assert place(page, "S2")[1] < place(page, "S1")[1]
    expect(page.locator("main")).to_contain_text("Not normalised")


@pytest.mark.exhaustive
def test_a_model_that_has_only_scores_and_loadings_is_drawn(tmp_path, visit):
    pf.load_model(Path(__file__).parents[1] / "model-v1.npz").report(tmp_path / "report.html")
    page = visit(tmp_path / "report.html")
    page.fill("#find", "02")
    expect(page.locator("#sample")).to_have_text(re.compile(r"02PC1 \S+PC2 \S+$"))
    expect(page.locator("h2")).to_have_text(["Variance explained", "Top loadings", "Settings"])


def test_one_projected_sample_is_shown_among_the_fitted(four, samples, page, written, visit):
    ranges = "plot => [plot.layout.xaxis.range, plot.layout.yaxis.range]"
    before = page.locator("#scatter").evaluate(ranges)
    new = samples(["new"], scores=[[4.0, 2.0, 0.0]], group=["T"])
    page = visit(written(replace(four, projected=new), color="group"))
    np.testing.assert_allclose(page.locator("#scatter").evaluate(ranges), before, rtol=0.1)
    expect(page.locator("#scatter .scatterlayer .point")).to_have_count(5)
    assert texts(page, "#scatter .legendtext") == ["B (2)", "T (2 + 1 new)"]
    page.mouse.click(*place(page, "new"))
    expect(page.locator("#sample")).to_contain_text("newnewPC1 4PC2 2")


@pytest.mark.exhaustive
def test_a_hundred_thousand_samples_are_all_drawn(study, samples, written, browser):
    fitted = samples(100_000, 12, donor=[f"donor {number % 500}" for number in range(100_000)])
    path = written(study(fitted), color="donor")
    page = browser.new_page(offline=True)  # not `visit`: WebGL in software logs that it is slow
    page.set_default_timeout(300_000)
    page.goto(path.as_uri())
    drawn = "plot => plot.data.reduce((sum, trace) => sum + trace.x.length, 0)"
    assert page.locator("#scatter").evaluate(drawn) == 100_000
    assert texts(page, "#scatter .legendtext") == ["500 groups (100,000)"]
    page.fill("#find", "S77778")
    expect(page.locator("#sample")).to_contain_text("donor 277")
    expect(page.locator("main")).to_contain_text("first 10 of 12 components")
    expect(page.locator("main")).to_contain_text("200 of 100,000 samples")
    assert path.stat().st_size < 30_000_000
    page.close()
