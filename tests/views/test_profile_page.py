"""The profile's page, in a real browser."""

from dataclasses import replace

import pandas as pd
import pytest
from playwright.sync_api import expect

import pyfuthark as pf
from pyfuthark.profiling.views.html import write_html

MS = 1_000_000


@pytest.fixture
def shown(visit, tmp_path):
    def show(data):
        write_html(data, tmp_path / "profile.html")
        return visit(tmp_path / "profile.html")

    return show


def point(page, thread, ms, depth=0):
    """Where on the canvas a thread's row is at a time, in the present view."""
    return page.evaluate(
        """([thread, depth, ns]) => {
            const row = rows.find((row) => row.thread === thread && row.depth === depth);
            return { x: GUTTER + (ns - view.from) / nsPerPixel(), y: row.top + 3 };
        }""",
        [thread, depth, ms * MS],
    )


def pixel(page, thread, ms):
    # Through a copy, since Chromium logs advice about a canvas that is read repeatedly.
    read = """({x, y}) => {
        const pen = new OffscreenCanvas(1, 1).getContext('2d');
        pen.drawImage(canvas, -Math.floor(x), -y);
        return [...pen.getImageData(0, 0, 1, 1).data];
    }"""
    return page.evaluate(read, point(page, thread, ms))


def task_order(page):
    names = page.locator("tr.task td:first-child").all_inner_texts()
    return [int(name.rsplit("_")[-1]) for name in names]


def test_findings_come_first_and_lead_to_their_line(shown, recording):
    page = shown(recording())
    expect(page.locator("h2")).to_contain_text(
        ["Findings", "time went", "Timeline", "Tasks", "Source", "Scaling"]
    )
    first = page.locator(".finding").first
    for text in ["Uneven work", "15%", "estimate: 15.0 ms", "let ys = map f xs", "Split it."]:
        expect(first).to_contain_text(text)
    first.get_by_text("prog.fut:12").click()
    expect(page.locator(".line:target")).to_contain_text("57.1%")
    expect(page.locator("#thinned")).to_have_count(0)


def test_the_breakdown_is_drawn_to_scale(shown, recording):
    page = shown(recording())
    widths = [part.bounding_box()["width"] for part in page.locator(".stack div").all()]
    assert [width / sum(widths) for width in widths] == pytest.approx([0.7, 0.15, 0.15], abs=0.005)


def test_the_timeline_paints_work_and_leaves_idling_blank(shown, recording):
    page = shown(recording())
    working, idle, serial, other = (pixel(page, 0, ms) for ms in (25, 55, 95, 75))
    assert pixel(page, 1, 55) == working
    assert pixel(page, 1, 95) == idle
    assert len({tuple(colour) for colour in (working, idle, serial, other)}) == 4


def test_hovering_describes_a_slice(shown, recording):
    page = shown(recording())
    canvas, tooltip = page.locator("#timeline"), page.locator("#tooltip")
    canvas.hover(position=point(page, 1, 55))
    expect(tooltip.locator("strong")).to_have_text("segmap_task_10")
    expect(tooltip.locator("dd")).to_have_text(["prog.fut:12", "60 ms", "500, from 500", "1"])
    canvas.hover(position=point(page, 1, 25, depth=1))
    expect(tooltip).to_contain_text("segmap_task_200")
    canvas.hover(position=point(page, 0, 90))
    expect(tooltip).to_contain_text("Serial code")
    canvas.hover(position=point(page, 0, 55))
    expect(tooltip).to_be_hidden()


def test_the_timeline_zooms_and_pans(shown, recording):
    page = shown(recording())
    canvas, window = page.locator("#timeline"), page.locator("#window")
    page.click("#zoom-in")
    expect(window).to_have_text("50 ms of 100 ms")
    canvas.dblclick(position=point(page, 0, 72))
    expect(window).to_have_text("10 ms of 100 ms")

    canvas.drag_to(canvas, source_position=point(page, 0, 72), target_position=point(page, 0, 77))
    assert page.evaluate("view.from") == pytest.approx(65 * MS, rel=0.001)

    before = point(page, 0, 68)
    canvas.hover(position=before)
    page.keyboard.down("Control")
    page.mouse.wheel(0, -50)
    page.keyboard.up("Control")
    expect(window).to_have_text("6.07 ms of 100 ms")
    assert point(page, 0, 68)["x"] == pytest.approx(before["x"], abs=2)

    page.click("#zoom-all")
    page.click("#zoom-out")
    expect(window).to_have_text("100 ms of 100 ms")


def test_tasks_sort_by_value_and_not_by_their_text(shown, recording):
    page = shown(recording())
    assert task_order(page) == [10, 9, 200]
    for heading, order in [
        ("Iterations", [9, 10, 200]),
        ("Iterations", [200, 10, 9]),
        ("Imbalance", [200, 10, 9]),
        ("Task", [9, 10, 200]),
    ]:
        page.locator("#tasks > thead").get_by_role("button", name=heading).click()
        assert task_order(page) == order


def test_a_task_opens_its_counters_and_stands_out_in_the_timeline(shown, recording):
    page = shown(recording())
    big, small = pixel(page, 0, 25), pixel(page, 0, 75)
    page.locator("tr.task td").first.click()
    counters = page.locator("tr.counters:visible td td:last-child")
    expect(counters).to_have_text(["30.0 ms", "60.0 ms"])
    assert pixel(page, 0, 25) == big
    assert pixel(page, 0, 75) != small


def test_cold_source_is_folded_and_hot_source_is_hotter(shown, recording):
    page = shown(recording())
    heat = "line => Number(getComputedStyle(line).getPropertyValue('--heat'))"
    hot, warm, cold = (page.locator(f"#line-0-{number}") for number in (12, 2, 25))
    assert hot.evaluate(heat) > warm.evaluate(heat) > cold.evaluate(heat)
    expect(cold).to_be_hidden()
    page.get_by_text("15 lines").click()
    expect(cold).to_be_visible()
    expect(page.locator("#source")).to_contain_text("(tasks with no location)")


def test_a_saved_sweep_is_plotted(shown, recording):
    sweep = pd.DataFrame({"threads": [1, 2, 8], "speedup": [1, 1.5, None]})
    sweep = sweep.assign(speedup_low=[1, 1.4, None], speedup_high=[1, 1.6, None])
    page = shown(replace(recording(), scaling=sweep.assign(predicted_speedup=[1, 1.45, 3.25])))
    expect(page.locator("circle.predicted")).to_have_count(3)
    page.locator("circle.measured").last.hover()
    expect(page.locator("#tooltip")).to_contain_text("1.40 to 1.60")
    expect(page.locator("main")).to_contain_text("memory bandwidth")


def test_without_a_sweep_the_plot_has_amdahls_limit(shown, recording):
    page = shown(recording())
    page.locator("circle.limit").last.hover()
    expect(page.locator("#tooltip")).to_contain_text(f"{140 / (30 + 110 / 32):.2f}")
    page.locator("circle.busy").hover()
    expect(page.locator("#tooltip")).to_contain_text("1.40")


def test_names_and_source_stay_text(shown, recording, markup):
    page = shown(replace(recording(markup, markup, markup), notes=[markup]))
    for place in ["h1", ".notice", ".excerpt", "#breakdown", "#tasks", "#line-0-12"]:
        expect(page.locator(place)).to_contain_text(markup)
    page.locator("#timeline").hover(position=point(page, -1, 50))
    expect(page.locator("#tooltip strong")).to_have_text(markup)
    expect(page.locator("img")).to_have_count(0)


def test_an_empty_profile_says_why(shown):
    with pf.profile() as empty:
        pass
    expect(shown(empty.data).locator(".notice")).to_contain_text("no Futhark entry point")


def test_time_whose_chunks_were_dropped_is_not_shown_as_serial(shown, recording):
    data = recording()
    page = shown(replace(data, events=data.events.head(3), dropped_events=2))
    expect(page.locator("#thinned")).to_contain_text("lacks 2 later chunks")
    page.click("#zoom-all")
    assert pixel(page, 0, 95) not in (pixel(page, 0, 5), pixel(page, 0, 55))


def test_a_profile_with_no_chunks_kept_still_opens(shown, recording):
    data = recording()
    page = shown(replace(data, events=data.events.head(0), dropped_events=5))
    expect(page.locator("#window")).to_have_text("100 ms of 100 ms")


def test_the_page_follows_the_theme_and_the_width(shown, recording):
    page = shown(recording())
    light = pixel(page, 0, 55)
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 400, "height": 800})
    page.wait_for_function("() => canvas.clientWidth < 400")
    assert sum(pixel(page, 0, 55)) < sum(light) - 300
    assert page.evaluate("document.documentElement.scrollWidth") <= 400
