"""The profile's page, in a real browser."""

from dataclasses import replace

import pandas as pd
import pytest
from playwright.sync_api import expect

import pyfuthark as pf

MS = 1_000_000


def point_at(dot):
    """A scroll hides the tooltip, and is reported a frame late, so let it end first."""
    dot.scroll_into_view_if_needed()
    dot.evaluate("() => new Promise(afterScrolling)")
    dot.hover()


def task_order(page):
    names = page.locator("tr.task td:first-child").all_inner_texts()
    return [int(name.rsplit("_")[-1]) for name in names]


def test_findings_come_first_and_lead_to_their_line(shown, recording):
    page = shown(recording())
    expect(page.locator("h2")).to_contain_text(
        ["Findings", "time went", "Hottest lines", "Timeline", "Tasks", "Source", "Scaling"]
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
    point_at(page.locator("circle.measured").last)
    expect(page.locator("#tooltip")).to_contain_text("1.40 to 1.60")
    expect(page.locator("main")).to_contain_text("memory bandwidth")


def test_without_a_sweep_the_plot_has_amdahls_limit(shown, recording):
    page = shown(recording())
    point_at(page.locator("circle.limit").last)
    expect(page.locator("#tooltip")).to_contain_text(f"{140 / (30 + 110 / 32):.2f}")
    point_at(page.locator("circle.busy"))
    expect(page.locator("#tooltip")).to_contain_text("1.40")


def test_names_and_source_stay_text(shown, recording, markup):
    page = shown(replace(recording(markup, markup, markup), notes=[markup]))
    for place in ["h1", "main > .notice", ".excerpt", "#breakdown", "#tasks", "#line-0-12"]:
        expect(page.locator(place)).to_contain_text(markup)
    page.locator("#timeline").press("ArrowDown")
    expect(page.locator("#tooltip strong")).to_have_text(markup)
    expect(page.locator("img")).to_have_count(0)


def test_an_empty_profile_says_why(shown):
    with pf.profile() as empty:
        pass
    expect(shown(empty.data).locator(".notice")).to_contain_text("no Futhark entry point")


def test_sorting_a_scrolled_table_shows_its_top(shown, recording):
    data = recording()
    copies = [data.tasks.assign(name=data.tasks["name"] + str(copy)) for copy in range(30)]
    page = shown(replace(data, tasks=pd.concat([data.tasks, *copies], ignore_index=True)))
    scroller = page.locator(".scrolls:has(#tasks)")
    assert scroller.evaluate("box => (box.scrollTop = 900, box.scrollTop)") == 900
    page.locator("#tasks > thead").get_by_role("button", name="Iterations").click()
    assert scroller.evaluate("box => box.scrollTop") == 0


def test_dots_that_cover_each_other_are_read_together_by_mouse_key_and_tap(shown, recording):
    sweep = pd.DataFrame({"threads": [1, 2], "speedup": [1, 1.5], "predicted_speedup": [1, 1.49]})
    data = replace(recording(), scaling=sweep.assign(speedup_low=[1, 1.4], speedup_high=[1, 1.6]))
    page = shown(data, has_touch=True)
    values, dot = page.locator("#tooltip:visible dd"), page.locator("circle.measured").last
    both = ["1.49×", "1.50×", "1.40 to 1.60"]  # noqa: RUF001
    point_at(dot)
    expect(values).to_have_text(both)
    page.mouse.move(0, 0)
    expect(values).to_have_count(0)
    dot.tap()
    expect(values).to_have_text(both)
    page.keyboard.press("Shift+Tab")
    expect(page.locator("#tooltip:visible strong")).to_have_text("1 thread")
    page.keyboard.press("Tab")
    expect(values).to_have_text(both)


def test_a_failed_call_shows_its_error_and_no_clean_bill(shown, recording, markup):
    data = recording()
    calls = data.calls.assign(failed=1, error=f"Index [9] out of bounds {markup}")
    page = shown(replace(data, calls=calls, findings=data.findings.head(0)))
    expect(page.locator(".failure")).to_have_text(f"1 call of prog failed{calls['error'][0]}")
    expect(page.locator(".healthy")).to_have_count(0)


def test_samples_heat_their_own_lines_and_are_counted(shown, sampled):
    page = shown(sampled)
    expect(page.locator("#hottest")).to_contain_text("From 100 samples")
    expect(page.locator("#hottest a")).to_have_text(["prog.fut:25", "prog.fut:2", "prog.fut:12"])
    page.locator("#hottest a").first.click()
    expect(page.locator(".line:target")).to_contain_text("60.0%")
    expect(page.locator("#line-0-12")).to_contain_text("10.0%")


def test_each_data_set_has_its_own_profile(shown, recording, sampled, markup):
    short = replace(sampled, calls=sampled.calls.assign(wall_ns=90 * MS))
    page = shown(replace(recording(), datasets={"large": recording(), markup: short}))
    expect(page.locator("#window")).to_have_text("100 ms of 100 ms")
    page.get_by_role("link", name=markup).click()
    expect(page.locator("[aria-current]")).to_have_text(markup)
    expect(page.locator("#window")).to_have_text("90 ms of 90 ms")
    expect(page.locator("#hottest")).to_contain_text("From 100 samples")
    page.go_back()
    expect(page.locator("[aria-current]")).to_have_text("large")
    expect(page.locator("#hottest")).to_contain_text("no samples were taken")
