"""The analyst's report, in a real browser."""

import re
import struct
from dataclasses import replace
from html import unescape
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import pyfuthark as pf
from pyfuthark.decomposition.report.page import render_report
from pyfuthark.decomposition.report.scores import figure
from pyfuthark.decomposition.report.study import Correction
from tests.decomposition.report.browsing import (
    CROPPED,
    IDS,
    LONG,
    PHONE,
    SCORES,
    SHEET,
    drawn,
    entry,
    exhaustive,
    found,
    labels,
    legend,
    place,
    ranges,
    saved,
    saved_svg,
    texts,
    traces,
)


def test_the_plot_has_percentages_groups_and_names_on_hover(page):
    assert texts(page, "#scatter :is(.xtitle, .ytitle)") == ["PC1 (50.0%)", "PC2 (25.0%)"]
    assert legend(page) == ["B (2)", "T (2)", "outlier (1)"]
    (left, high), (right, low) = place(page, "01005"), place(page, "d")
    assert left < right
    assert high < low
    page.mouse.move(left, high)
    lines = ["01005", "group: B", "PC1: -10", "PC2: 1"]
    expect(page.locator("#scatter .hovertext tspan.line")).to_have_text(lines)


def looks(drawn):
    """The place and look of each marker, from the lowest to the topmost."""

    def own(value, at):
        return value[at] if isinstance(value, list) else value

    return [
        [own(trace[key], at) for key in ("x", "y", "hovertext")]
        + [own(trace["marker"].get(key), at) for key in ("color", "symbol", "size", "opacity")]
        for trace in drawn
        for at, x in enumerate(trace["x"])
        if x is not None and (trace["name"].startswith("outlier") or "hovertemplate" in trace)
    ]


def test_the_page_draws_the_figure_that_a_notebook_gets(four, samples, written, visit):
    new = samples(["<n>$%&"], 3, [0], [[1.0, 2, 3]], group=["A"], batch=[None], dose=[3.0])
    projection = replace(four, projected=new)
    page = visit(written(projection))
    for color, symbol in [(None, None), ("group", None), ("group", "batch"), ("dose", "group")]:
        page.select_option("#colour", label=color or "none")
        page.select_option("#symbol", label=symbol or "none")
        expected = figure(projection, color=color, symbol=symbol)["data"]
        assert looks(traces(page)) == looks(expected)
        keys = [unescape(trace["name"]) for trace in expected if trace.get("showlegend", True)]
        assert sorted(legend(page)) == sorted(keys)


def test_a_click_in_the_legend_hides_a_group_or_a_symbol_in_both_plots(page):
    page.select_option("#symbol", label="batch")
    for text, left in [("T (2)", 2), ("2 (2)", 1), ("T (2)", 3), ("2 (2)", 5)]:
        entry(page, text).click()  # the outlier, c, has a ring as well
        for plot in ("scatter", "distances"):
            expect(page.locator(f"#{plot} .scatterlayer .point")).to_have_count(left)


def test_choosing_a_component_changes_the_plot_and_the_loadings(page):
    first_features = page.locator("#loadings tr:first-child td:first-child")
    expect(first_features).to_have_text(["TP53 g2", "g1"])
    page.locator("#scree .point").last.click(force=True)
    expect(page.locator("#scatter .ytitle")).to_have_text("PC3 (12.5%)")
    expect(page.locator("#y")).to_have_value("2")
    expect(first_features).to_have_text(["TP53 g2", "g3"])


def test_the_heat_map_fades_what_chance_explains_and_leads_to_its_plot(page):
    cells = page.locator("#associations button")
    assert texts(page, "#associations :is([scope=row], .n)") == ["group", "4", "batch", "3"]
    shown = ["98% <0.001", "0% 0.90", "10% >0.05", "0% 0.60", "30% 0.050", "77% 0.20"]
    assert texts(page, "#associations button") == shown
    grounds = cells.evaluate_all("es => es.map(e => getComputedStyle(e).backgroundColor)")
    assert pd.factorize(np.array(grounds))[0].tolist() == [0, 1, 1, 1, 2, 1]
    expect(page.locator("#heat-key")).to_contain_text("Faded: chance can explain it (p > 0.05)")

    cells.first.focus()
    expect(page.locator("#cell")).to_have_text("group and PC1: 98%, p = 2e-07, n = 4")
    for key in ("ArrowDown", "ArrowDown", "ArrowRight", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    said = "batch and PC3: 77%, p = 0.2, n = 3, which chance can explain"
    expect(page.get_by_role("button", name=said, exact=True)).to_be_focused()
    expect(page.locator("#legend h3")).to_have_text("batch")
    expect(page.locator("#scatter .ytitle")).to_contain_text("PC3")
    assert {*shown, "batch n = 3"} <= set(labels(saved_svg(page, "associations")))


@pytest.mark.exhaustive
def test_long_names_leave_the_heat_map_s_rows_low(four, written, visit):
    shares = pd.DataFrame(np.full((3, 3), 0.5), LONG[:3])
    page = visit(written(replace(four, associations=shares, sample_counts=None)), **PHONE)
    assert page.locator("#associations tr").last.bounding_box()["height"] < 70
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def corrected(four):
    lots = pd.Series([*"xyxy"], IDS, dtype="category")
    # This PC1 mirrors the model's PC2, so the page turns it round.
    before = pd.DataFrame({"PC1": [-20.0, 21, -19, 18], "PC2": [-9.0, -8, 8, 9]}, IDS)
    return replace(four, correction=Correction("lot", lots, ["group"], before))


def test_a_batch_s_removal_is_shown_before_and_after(four, written, visit):
    def groups(plot):
        drawn = [trace for trace in traces(page, plot) if "hovertemplate" in trace]
        return {trace["name"]: trace["x"] for trace in drawn}

    page = visit(written(corrected(four), color="group"))
    left, right = (page.locator(side).bounding_box() for side in ("#uncorrected", "#corrected"))
    assert (left["y"], left["x"] + left["width"] <= right["x"]) == (right["y"], True)
    assert groups("uncorrected") == {"x (2)": [20, 19], "y (2)": [-21, -18]}
    assert groups("corrected") == {"x (2)": [-10, 8], "y (2)": [-8, 10]}
    assert texts(page, "#correction .xtitle") == ["PC1", "PC1 (50.0%)"]
    entry(page, "y (2)", "batches").click()
    assert (drawn(page, "uncorrected"), drawn(page)) == ({"01005", "c"}, set(IDS))
    page.check("#as-above")
    assert groups("uncorrected") == {"B (2)": [20, -21], "T (2)": [19, -18]}
    page.mouse.click(*place(page, "d", "uncorrected"))
    expect(page.locator("#correction #sample")).to_contain_text("lot y")


@pytest.mark.exhaustive
def test_before_and_after_leave_out_new_samples_and_need_no_pc2(four, samples, written, visit):
    shown = replace(corrected(four), projected=samples(["new"], group=["T"]))
    del shown.correction.before["PC2"]
    page = visit(written(shown, color="group"), **PHONE)
    for choice, entries in [("#by-batch", ["x (2)", "y (2)"]), ("#as-above", ["B (2)", "T (2)"])]:
        page.check(choice)
        assert drawn(page, "uncorrected") == drawn(page, "corrected") == set(IDS)
        assert legend(page, "batches") == entries
    assert texts(page, "#uncorrected .ytitle") == ["Sample order"]
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_notices_name_outliers_whole_and_lead_to_the_page_s_tables(four, samples, written, visit):
    stem = "cohort2_site_Copenhagen_2024_03_17_plasma_replicate_1"
    notices = [
        f"1 of 4 samples is an outlier, far from the others: '{stem[:50]}...'. See model.quality",
        "PC1 tracks depth: see model.associations (associations.tsv)",
        "a weak sample (see quality.tsv)",
        "PC2 tracks depth: see the associations table",
    ]
    fitted = samples([stem, f"{stem}_rerun", "c", "d"], scores=SCORES, outliers=[1])
    page = visit(written(replace(four, fitted=fitted, notices=notices)), **PHONE)
    expect(page.locator(".notice:visible")).to_have_text(
        [
            "PC1 tracks depth: see What each component follows",
            "a weak sample (see How well each sample fits)",
            "PC2 tracks depth: see What each component follows",
            f"1 of 4 samples is an outlier, far from the others: {stem}_rerun. "
            "See How well each sample fits.",
        ]
    )
    expect(page.locator("#scatter .textpoint")).to_have_text(f"{stem}_rerun")
    assert page.locator("#scatter").evaluate(CROPPED) == 0
    page.locator(".outliers a").first.tap()
    expect(page.locator("#sample strong")).to_have_text(f"{stem}_rerun")
    expect(page.locator("#sample")).to_be_in_viewport(ratio=0.99)
    page.locator(".outliers a").last.tap()
    expect(page.locator("#quality button").first).to_be_in_viewport()


# The contrast of each element's stroke with the card, as WCAG defines it.
CONTRAST = r"""(parts) => {
    const light = (colour) => colour.match(/\d+/g).slice(0, 3).map((value) => (value / 255) ** 2.2)
        .reduce((sum, value, at) => sum + value * [0.2126, 0.7152, 0.0722][at], 0.05);
    const card = light(getComputedStyle(document.querySelector("section")).backgroundColor);
    const ratios = parts.map((part) => light(getComputedStyle(part).stroke) / card);
    return ratios.map((ratio) => Math.max(ratio, 1 / ratio));
}"""


def test_medians_and_outlines_show_in_both_themes(four, samples, written, visit):
    new = samples(["new"], outliers=[0], group=["T"])
    page = visit(written(replace(four, projected=new), color="group"), color_scheme="dark")
    assert b"rgb(26, 31, 40)" not in saved(page, "svg", "before")[1]  # the dark card
    for theme in ("dark", "light"):
        page.emulate_media(color_scheme=theme)
        page.wait_for_function(
            "dark => (byId('after').layout.template.layout.paper_bgcolor !== '#fff') === dark",
            arg=theme == "dark",
        )
        medians = page.locator("#before .scatterlayer .point").evaluate_all(CONTRAST)
        outline, ring = page.locator("#scatter .point").evaluate_all(CONTRAST)[-2:]
        key = entry(page, "new, outlined (1)").locator("path").evaluate_all(CONTRAST)
        assert len(medians) == 5
        assert min(*medians, outline, ring, *key) > 4.5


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
    expect(page.locator(".notices p:not(.outliers):visible")).to_have_text([*"de"])
    page.get_by_text("3 notices about").click()
    expect(page.locator(".notices p:not(.outliers):visible")).to_have_text([*"abcde"])


def test_the_keyboard_reads_every_shown_sample(page):
    page.focus("#scatter")
    for key, name in [("Right", "01005"), ("Right", "b"), ("Up", "d"), ("Left", "c")]:
        page.keyboard.press(f"Arrow{key}")
        expect(page.locator("[aria-live] #sample strong")).to_have_text(name)
    expect(page.locator("#sample")).to_contain_text("group Tbatch 1dose missing")
    page.keyboard.press("Escape")
    expect(page.locator("#sample")).to_have_count(0)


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
    expect(page.locator("#status")).to_contain_text("176 samples match")
    page.fill("#find", "T")
    expect(page.locator("#status")).to_contain_text("No sample matches")


def test_going_back_finds_the_menus_and_the_plot_as_they_were(page):
    page.select_option("#y", label="PC3")
    page.select_option("#colour", label="batch")
    entry(page, "2 (2)").click()
    page.goto("about:blank")
    page.go_back()
    expect(page.locator("#y option:checked")).to_have_text("PC3")
    expect(page.locator("#scatter .ytitle")).to_contain_text("PC3")
    expect(page.locator("#colour option:checked")).to_have_text("batch")
    expect(page.locator("#legend h3")).to_have_text("batch")
    assert drawn(page) == {"01005", "c"}


def test_the_plot_is_saved_as_it_is_shown(page):
    page.select_option("#y", label="PC3")
    page.check("#names")
    entry(page, "T (2)").click()
    expect(page.locator("#scatter .scatterlayer .point")).to_have_count(2)
    name, image = saved(page, "png")
    assert name == "PC1-PC3.png"
    assert struct.unpack(">4s12xI", image[:20]) == (b"\x89PNG", 2700)
    page.select_option("#symbol", label="batch")
    entry(page, "2 (2)").click()
    page.fill("#find", "d")
    svg = saved(page, "svg")[1]
    shown = set(labels(ElementTree.fromstring(svg)))
    assert {"PC3 (12.5%)", "B (1)", "1 (1)", "01005"} <= shown
    assert not [label for label in shown if label.startswith(("d", "T (", "2 (", "outlier"))]
    assert b"192, 38, 211" not in svg + saved(page, "svg", "before")[1]  # the mark's colour


@pytest.mark.exhaustive
def test_forty_long_names_are_whole_and_each_has_its_colour(study, samples, written, visit):
    page = visit(written(study(samples(80, tissue=LONG * 2)), color="tissue"))
    entries = [f"{name} (2)" for name in LONG]
    assert legend(page) == entries
    fills = page.locator("#scatter .point").evaluate_all("es => es.map(e => e.style.fill)")
    assert len(set(fills)) == 40
    assert page.locator("#scatter").evaluate(CROPPED) == 0
    assert page.locator("#scatter").bounding_box()["height"] < 600
    svg = saved_svg(page)
    assert set(entries) <= set(labels(svg))
    assert float(svg.get("height")) < 1100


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
    expect(page.locator("#sample")).to_be_in_viewport(ratio=0.99)
    plot, panel, key = (
        page.locator(id).bounding_box() for id in ("#scatter", "#sample", "#legend")
    )
    assert plot["y"] + plot["height"] <= panel["y"] <= key["y"] - panel["height"]
    page.tap("#close")
    assert (found(page), page.locator("#sample, .hovertext").count()) == ([], 0)


@pytest.mark.parametrize("groups", [exhaustive(3), 40])
def test_the_plot_prints_whole_on_one_page(study, samples, written, visit, groups):
    tissues = [f"{name}, stimulated with lipopolysaccharide" for name in LONG[:groups]]
    page = visit(written(study(samples(120, tissue=tissues * (120 // groups))), color="tissue"))
    page.fill("#find", "S7")
    page.emulate_media(media="print")
    # This runs after the page's own listener, while the figures are as they will be printed.
    page.evaluate(f"""addEventListener("beforeprint", () => {{
        window.cropped = [...document.querySelectorAll(".plot")].map({CROPPED});
        window.tall = byId("samples").offsetHeight;
        window.marked = byId("scatter").layout.annotations.length;
    }})""")
    page.pdf(format="A4")
    assert page.evaluate("window.cropped") == [0] * 5
    assert page.evaluate("window.tall") <= 1031  # A4, less the margins
    assert page.evaluate("window.marked") == 0
    assert page.locator("main").bounding_box()["width"] <= 703


def test_names_stay_text(study, samples, written, visit, markup):
    link = '<a href="x">%{x}</a><br>$1$'
    fitted = samples([markup, link, "c", "d"], scores=SCORES, outliers=[0, 1])
    sheet = pd.DataFrame({link: [link, "__proto__", markup, "\x0b\x01!"]}, dtype="category")
    shown = study(
        replace(fitted, sheet=sheet),
        features=pd.Index([markup] * 3),
        symbols=pd.Index([link] * 3),
        associations=pd.DataFrame([[0.5] * 3], [link]),
        correction=Correction(markup, sheet[link], [link], fitted.scores),
        notices=[markup, "<!-- plotly.js -->"],
    )
    page = visit(written(shown, title=markup, color=link, symbol=link))
    for selector in ["h1", ".notices", "#loadings", "#quality", "#batches", "#scatter"]:
        expect(page.locator(selector)).to_contain_text(markup)
    page.mouse.click(*place(page, page.evaluate("names[1]")))
    page.mouse.move(*np.add(place(page, page.evaluate("names[1]")), 1))
    for selector in ["#sample", "#colour", "#scatter .hovertext", "#legend h3"]:
        expect(page.locator(selector).first).to_contain_text(link)
    expect(page.locator("#associations th[scope=row]")).to_have_text(link)
    assert link.replace(" ", "") in "".join(labels(saved_svg(page, "associations"))).replace(
        " ", ""
    )
    assert {f"{link} (1)", "__proto__ (1)"} <= set(legend(page))
    in_figure = {label.replace(" ", "") for label in labels(saved_svg(page))}
    assert {markup.replace(" ", ""), link.replace(" ", ""), "\ufffd\ufffd!(1)"} <= in_figure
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
    before = ranges(page)
    new = samples(["new"], scores=[[4.0, 2.0, 0.0]], group=["T"])
    page = visit(written(replace(four, projected=new), color="group"))
    np.testing.assert_allclose(ranges(page), before, rtol=0.1)
    expect(page.locator("#scatter .scatterlayer .point")).to_have_count(5)
    keys = ["B (2)", "T (2 + 1 new)", "new, outlined (1)", "fitted, pale (4)"]
    assert legend(page) == keys
    assert set(keys) <= set(labels(saved_svg(page)))
    page.mouse.click(*place(page, "new"))
    expect(page.locator("#sample")).to_contain_text("newnewPC1 4PC2 2")
    entry(page, "fitted, pale (4)").click()
    assert drawn(page) == {"new"}


@pytest.mark.exhaustive
def test_a_hundred_thousand_samples_are_all_drawn(study, samples, written, browser):
    fitted = samples(100_000, 12, donor=[f"donor {number % 500}" for number in range(100_000)])
    path = written(study(fitted), color="donor")
    page = browser.new_page(offline=True)  # not `visit`: WebGL in software logs that it is slow
    page.set_default_timeout(300_000)
    page.goto(path.as_uri())
    drawn = "plot => plot.data.reduce((sum, trace) => sum + trace.x.length, 0)"
    assert page.locator("#scatter").evaluate(drawn) == 100_000
    assert legend(page) == ["500 groups (100,000)"]
    page.fill("#find", "S77778")
    expect(page.locator("#sample")).to_contain_text("donor 277")
    expect(page.locator("main")).to_contain_text("first 10 of 12 components")
    expect(page.locator("main")).to_contain_text("200 of 100,000 samples")
    assert path.stat().st_size < 30_000_000
    page.close()
