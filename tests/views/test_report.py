"""The analyst's report: its numbers, and the page in a real browser."""

import struct
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from scipy import stats

from pyfuthark.report.distributions import boxes, rows_to_draw
from pyfuthark.report.page import render_report
from pyfuthark.report.sheet import colouring

IDS = ["01005", "b", "c", "d"]
SCORES = [[-10, 1, 0.5], [-8, -3, 0.25], [8, 3, -0.5], [10, -1, -0.25]]
SHEET = {"group": ["B", "B", "T", "T"], "dose": ["0.5", "1.5", "NA", "9"]}


@pytest.fixture
def shown(visit, tmp_path):
    def show(scores=SCORES, ids=IDS, sheet=SHEET, features=("g1", "g2", "g3"), **others):
        components = [f"PC{number + 1}" for number in range(len(scores[0]))]
        weights = np.resize([[0.1, 0.9, 0], [-0.8, 0, 0.1], [0.3, 0.2, 0.7]], (3, len(components)))
        values = pd.DataFrame(np.resize([1.0, 2, 3, 4, 9], (len(ids), 5)))
        arguments = {
            "title": "matrix.tsv",
            "scores": pd.DataFrame(scores, ids, components),
            "variance_ratio": np.resize([0.6, 0.25, 0.1], len(components)),
            "loadings": pd.DataFrame(weights, list(features), components),
            "before": values,
            "after": values + 1,
            "sheet": sheet and pd.DataFrame(sheet),
            "color": sheet and next(iter(sheet)),
            "settings": {"Normalisation": "quantile"},
        }
        path = tmp_path / "report.html"
        path.write_text(render_report(**arguments | others), encoding="utf-8")
        return visit(path)

    return show


def hover_over(page, name):
    page.fill("#find", name)
    ring = page.locator("circle.found").first.bounding_box()
    centre = ring["x"] + ring["width"] / 2, ring["y"] + ring["height"] / 2
    page.mouse.move(*centre)
    return centre


def legend(page):
    return page.locator(".legend text").all_text_contents()


def test_boxes_are_the_quartiles_of_what_was_observed():
    values = np.random.default_rng(0).normal(size=(3, 50))
    values[1, :7] = values[2] = np.nan
    found = boxes(pd.DataFrame(values))
    expected = np.nanquantile(values[:2], [0, 0.25, 0.5, 0.75, 1], axis=1).T
    np.testing.assert_allclose(found[:2], expected)
    assert found[2] is None


def test_boxes_are_the_same_from_all_rows_or_from_those_to_draw():
    values = pd.DataFrame(np.random.default_rng(0).normal(size=(1000, 4)))
    assert boxes(values) == boxes(values.iloc[rows_to_draw(1000)])
    assert len(set(rows_to_draw(1000))) == 200


@pytest.mark.parametrize(
    ("cells", "levels", "codes", "is_scale"),
    [
        (["day 10", "day 2", " day 2", None], ["day 2", "day 10"], [1, 0, 0, -1], False),
        (["3", "1", "10", "NA"], ["1", "3", "10"], [1, 0, 2, -1], False),
        (["2.5", "-1", "10", ""], ["-1", "2.5", "10"], [1, 0, 2, -1], True),
        ([str(n) for n in range(9)], [str(n) for n in range(9)], list(range(9)), True),
        ([f"0{n}" for n in range(9)], [f"0{n}" for n in range(9)], list(range(9)), False),
        (["none", "inf"], ["inf", "none"], [1, 0], False),
        ([None, ""], [], [-1, -1], False),
    ],
)
def test_a_column_is_groups_or_a_scale(cells, levels, codes, is_scale):
    found = colouring("column", pd.Series(cells), np.ones((len(cells), 1)))
    assert (found["levels"], found["codes"]) == (levels, codes)
    assert (found["numbers"] is not None) == is_scale


def test_what_a_column_explains_is_its_adjusted_r_squared():
    random = np.random.default_rng(1)
    age, group = random.uniform(20, 80, 30), np.arange(30) % 3
    scores = np.column_stack([age + random.normal(0, 9, 30), group + random.normal(0, 0.5, 30)])
    line = stats.linregress(age, scores[:, 0]).rvalue ** 2
    f = stats.f_oneway(*(scores[group == level, 1] for level in range(3))).statistic
    by_age, by_group = (colouring("", pd.Series(c), scores)["explains"] for c in (age, group))
    assert by_age[0] == pytest.approx(1 - (1 - line) * 29 / 28, abs=1e-3)
    assert by_group[1] == pytest.approx(1 - 29 / (2 * f + 27), abs=1e-3)
    assert colouring("id", pd.Series([f"s{n}" for n in range(30)]), scores)["explains"] is None


def test_the_plot_has_percentages_groups_and_names_on_hover(shown):
    page = shown()
    for title in ("PC1 (60.0%)", "PC2 (25.0%)"):
        expect(page.locator("#scatter")).to_contain_text(title)
    assert legend(page) == ["group", "B (2)", "T (2)"]
    right, low = hover_over(page, "d")
    left, high = hover_over(page, "01005")
    assert left < right
    assert high < low
    expect(page.locator("#tooltip strong")).to_have_text("01005")
    expect(page.locator("#tooltip dd")).to_have_text(["\N{MINUS SIGN}10", "1", "B", "0.5"])
    expect(page.locator(".facts")).to_contain_text("quantile")


def test_choosing_a_component_changes_the_plot_and_the_loadings(shown):
    page = shown()
    first_features = page.locator("#loadings tr:first-child td:first-child")
    expect(first_features).to_have_text(["g2", "g1"])
    page.locator("#scree .component").last.click()
    expect(page.locator("#scatter")).to_contain_text("PC3 (10.0%)")
    page.select_option("#x", label="PC1")
    expect(first_features).to_have_text(["g2", "g3"])
    hover_over(page, "c")
    expect(page.locator("#tooltip dd")).to_contain_text(["8", "\N{MINUS SIGN}0.5"])


def test_choosing_a_numeric_column_gives_a_ramp_and_shows_what_is_missing(shown):
    page = shown()
    page.select_option("#colour", label="dose")
    expect(page.locator(".ramp")).to_be_visible()
    assert legend(page)[-1] == "missing (1)"
    assert len({path.get_attribute("fill") for path in page.locator(".points").all()}) == 4
    page.select_option("#colour", label="none")
    assert legend(page) == []


def test_the_legend_picks_out_a_group(shown):
    page = shown()
    page.get_by_text("T (2)").click()
    opacities = [float(path.get_attribute("opacity")) for path in page.locator(".points").all()]
    assert opacities[0] < 0.2 < opacities[1]


def test_boxes_show_before_and_after(shown):
    page = shown()
    for side, numbers in (("before", "94321"), ("after", ["10", *"5432"])):
        page.locator(f"#{side} .box").first.hover()
        expect(page.locator("#tooltip dd")).to_have_text(list(numbers))


def test_the_plot_is_saved_as_it_is_shown(shown):
    page = shown(sheet={"a<b": ["x&y", "x&y", "\x0b\x01!", "\x0b\x01!"]})
    page.select_option("#y", label="PC3")
    saved = {}
    for kind in ("png", "svg"):
        with page.expect_download() as download:
            page.click(f"#save-{kind}")
        assert download.value.suggested_filename == f"PC1-PC3.{kind}"
        saved[kind] = download.value.path().read_bytes()
    assert saved["png"].startswith(b"\x89PNG")
    assert struct.unpack(">II", saved["png"][16:24])[1] == 1560
    assert {"PC3 (10.0%)", "a<b", "x&y (2)"} <= set(ElementTree.fromstring(saved["svg"]).itertext())


def test_names_stay_text(shown, markup):
    page = shown(
        ids=[markup, "b", "c", "d"],
        sheet={markup: [markup, "__proto__", "constructor", "x"]},
        features=[markup] * 3,
        title=markup,
        notices=[markup],
        settings={markup: markup},
    )
    hover_over(page, "onerror")
    for place in ["h1", ".notice", ".facts dt", ".facts dd", "#colour", "#tooltip strong"]:
        expect(page.locator(place)).to_contain_text(markup)
    assert "__proto__ (1)" in legend(page)
    expect(page.locator("#loadings td").first).to_have_attribute("title", markup)
    expect(page.locator("img")).to_have_count(0)


@pytest.mark.parametrize("scores", [[[-1.0], [1.0]], [[0.0], [0.0]], [[1e-200], [3e-200]]])
def test_two_samples_and_one_component_are_plotted_in_order(shown, scores):
    page = shown(scores, ["a", "b"], sheet=None, after=None)
    expect(page.locator("#scatter")).to_contain_text("Sample order")
    hover_over(page, "b")
    expect(page.locator("#tooltip strong")).to_have_text("b")
    expect(page.locator("main")).to_contain_text("Not normalised")


def test_one_projected_sample_says_whose_percentages_it_shows(shown):
    page = shown([[4.0, 2.0]], ["new"], {"group": ["B"]}, projected=True)
    expect(page.locator("main")).to_contain_text("samples that it was fitted to")
    hover_over(page, "new")
    expect(page.locator("#tooltip dd")).to_have_text(["4", "2", "B"])


def test_a_hundred_thousand_samples_are_all_drawn(shown, tmp_path):
    random = np.random.default_rng(0)
    scores = random.normal(size=(100_000, 12))
    scores[77_777] = 9
    donors = {"donor": [f"donor {number % 500}" for number in range(len(scores))]}
    page = shown(scores, [f"cell{number}" for number in range(len(scores))], donors)
    drawn = "paths => paths.map(path => path.getAttribute('d').split('M').length - 1)"
    assert sum(page.locator(".points").evaluate_all(drawn)) == 100_000
    assert legend(page)[-1] == "481 others (96,200)"
    hover_over(page, "cell77777")
    expect(page.locator("#tooltip")).to_contain_text("donor 277")
    expect(page.locator("main")).to_contain_text("first 10 of 12 components")
    expect(page.locator("main")).to_contain_text("200 of 100,000 samples")
    assert (tmp_path / "report.html").stat().st_size < 10_000_000
