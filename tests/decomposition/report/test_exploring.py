"""Hiding, zooming, choosing and searching in the report, in a real browser."""

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.decomposition.report.browsing import (
    IDS,
    PHONE,
    drawn,
    entry,
    exhaustive,
    found,
    place,
    ranges,
    traces,
)


def tab_to(page, target):
    for _ in range(40):
        page.keyboard.press("Tab")
        if target.evaluate("target => target === document.activeElement"):
            return
    pytest.fail("Tab never reaches it")


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=3)
    page.mouse.up()


def test_the_keyboard_alone_zooms_and_hides_groups(page):
    whole = np.array(ranges(page))
    tab_to(page, page.get_by_role("button", name="Zoom in"))
    page.keyboard.press("Enter")
    np.testing.assert_allclose(np.diff(ranges(page)), np.diff(whole) / 1.6)
    tab_to(page, page.locator("#scatter"))
    for key in ("0", "ArrowRight", "+", "+"):
        page.keyboard.press(key)
    np.testing.assert_allclose(np.mean(ranges(page), axis=1), [-10, 1])  # on the chosen sample
    page.keyboard.press("Shift+ArrowRight")
    assert np.mean(ranges(page)[0]) > -9
    for key in ("Escape", "0"):
        page.keyboard.press(key)
    np.testing.assert_allclose(ranges(page), whole, rtol=0.01)

    tab_to(page, entry(page, "T (2)"))
    for key, left in [("Space", "01005 b"), ("Shift+Enter", "c d"), ("Enter", "")]:
        page.keyboard.press(key)
        assert drawn(page) == set(left.split())
    expect(entry(page, "T (2)")).to_have_attribute("aria-pressed", "false")
    tab_to(page, entry(page, "Show all"))
    page.keyboard.press("Enter")
    assert drawn(page) == set(IDS)

    tab_to(page, page.locator("#distances"))
    before = ranges(page, "distances")
    page.keyboard.press("-")
    np.testing.assert_allclose(np.diff(ranges(page, "distances")), np.diff(before) * 1.6)


@pytest.mark.exhaustive
def test_what_is_hidden_stays_hidden_while_the_legend_has_it(page):
    entry(page, "B (2)").dblclick()
    page.select_option("#symbol", label="batch")
    assert drawn(page) == {"01005", "b"}
    entry(page, "2 (2)").click()
    page.select_option("#y", label="PC3")
    assert drawn(page) == {"01005"}
    page.select_option("#colour", label="dose")
    assert drawn(page) == {"01005", "c"}


@pytest.mark.exhaustive
def test_a_chosen_sample_is_cleared_in_any_of_four_ways(page):
    def click_on(name, aside=0):
        page.wait_for_timeout(350)  # or plotly takes two clicks for a double one
        page.mouse.click(*np.add(place(page, name), aside))

    for clear in (
        lambda: page.click("#close"),
        lambda: page.keyboard.press("Escape"),
        lambda: click_on("01005"),
        lambda: click_on("01005", aside=80),
    ):
        click_on("01005")
        expect(page.locator("#sample strong")).to_have_text("01005")
        assert found(page) == ["01005"]
        clear()
        expect(page.locator("#sample")).to_have_count(0)
        assert found(page) == []


@pytest.mark.parametrize(
    "device", [{"viewport": {"width": 1280, "height": 500}}, exhaustive(PHONE)]
)
def test_details_open_in_sight_of_what_was_clicked(four, written, visit, device):
    page = visit(written(four), **device)
    name = page.locator("#quality button").first
    for clicked in (name, page.locator("#after .box").first):
        clicked.click(force=True)
        expect(page.locator("#sample")).to_be_in_viewport(ratio=0.99)
        expect(clicked).to_be_in_viewport()
    name.click()
    page.click("#close")
    expect(name).to_be_focused()


def test_a_search_shows_a_sample_that_is_hidden_or_outside_the_zoom(page):
    entry(page, "T (2)").click()
    drag(page, np.add(place(page, "b"), [-200, -150]), np.add(place(page, "b"), 10))
    zoom = ranges(page)
    assert zoom[1][1] < -1
    page.fill("#find", "c")
    expect(page.locator("#status")).to_have_text(
        "Found c. It is hidden in the legend (“T”), and drawn only for this search. "
        "It is outside the zoom, which is widened for this search."
    )
    frame, (x, y) = page.locator("#scatter .nsewdrag").bounding_box(), place(page, "c")
    assert 0 < x - frame["x"] < frame["width"]
    assert 0 < y - frame["y"] < frame["height"]
    page.keyboard.press("Escape")
    assert (ranges(page), drawn(page)) == (zoom, {"01005", "b"})
    page.locator("#scatter .nsewdrag").dblclick(force=True, delay=20)
    page.wait_for_function("byId('scatter').layout.yaxis.range[1] > 1")


def test_a_search_needs_no_accents_and_lifts_its_sample_from_a_crowd(
    study, samples, written, visit
):
    ids = ["Søren_Müller", "Łódź-7", "Rene", "Rene\u0301", "Straße", *map(str, range(20))]
    page = visit(written(study(samples(ids))))
    typed = {"soren muller": 0, "LODZ 7": 1, "rene": 2, "Rene\u0301": 3, "strass": 4}
    for query, row in typed.items():
        page.fill("#find", query)
        assert found(page) == [ids[row]]
    crowd, lifted, _ = traces(page)
    assert (len(crowd["x"]), lifted["text"]) == (24, ["Straße"])
    assert crowd["marker"]["opacity"] < 0.3 < lifted["marker"]["opacity"]
    expect(page.locator("#scatter .annotation-text")).to_have_text("Straße")
    page.fill("#find", "ren")
    for row in (0, 2, 3, 0):
        page.keyboard.press("Enter")
        expect(page.locator("#sample strong")).to_have_text(ids[row])
