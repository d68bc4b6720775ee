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
    expect(page.locator(".line:target")).to_contain_text("let ys = map f xs")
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


def test_cold_source_is_folded_and_hot_source_is_hotter(shown, sampled):
    page = shown(sampled)
    heat = "line => Number(getComputedStyle(line).getPropertyValue('--heat'))"
    hot, caller, cold = (page.locator(f"#line-0-{number}") for number in (25, 12, 20))
    assert hot.evaluate(heat) > caller.evaluate(heat) > cold.evaluate(heat)
    expect(caller).to_contain_text("64.0%")
    expect(cold).to_be_hidden()
    page.get_by_text("6 lines").click()
    expect(cold).to_be_visible()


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
    for place in [
        "h1",
        "main > .notice",
        ".imbalance .excerpt",
        "#breakdown",
        "#tasks",
        "#line-0-12",
    ]:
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
    expect(page.locator("#no-findings")).to_have_text("No findings in what ran before the failure.")


def test_the_hottest_lines_are_the_users_own_with_the_rest_beneath(shown, sampled):
    page = shown(sampled)
    expect(page.locator("#hottest")).to_contain_text("From 100 samples")
    expect(page.locator("#hottest .quote")).to_contain_text(
        [
            *["prog.fut:25", "54.0% from prog.fut:12", "6.0% from prog.fut:13"],
            *["prog.fut:2", "30.0% in lib/…/sorts/sort.fut:1", "10.0% in page faults"],
            "prog.fut:12",
        ]
    )
    page.locator("#hottest").get_by_text("sort.fut:1").click()
    expect(page.locator(".line:target")).to_contain_text("def step")
    expect(page.locator(".line:target")).to_be_in_viewport()


def test_memory_is_shown_by_line(shown, sampled):
    page = shown(sampled)
    first = page.locator("#memory tr").nth(1).locator("td")
    expect(first).to_contain_text(["90.0%", "9.0 MB", "18", "500.0 kB", "prog.fut:2"])
    expect(page.locator("#line-0-12")).to_contain_text("1.0 MB allocated")


def test_a_finding_names_quotes_and_opens_one_line(shown, sampled):
    stack = sampled.stacks["stack"][2].replace("prog.fut:2", "prog.fut:30->prog.fut:20")
    found = sampled.findings.assign(stack=stack, activity="atomic", evidence="Before prog.fut:12.")
    page = shown(replace(sampled, findings=found))
    first = page.locator(".finding").first
    expect(first.locator(".excerpt p")).to_contain_text(
        ["-- line 20", "def step xs", "in atomic updates", "from prog.fut:30"]
    )
    for link, code in [
        ("prog.fut:20", "line 20"),
        ("prog.fut:30", "line 30"),
        ("prog.fut:12", "ys"),
    ]:
        first.get_by_role("link", name=link).click()
        expect(page.locator(".line:target")).to_contain_text(code)
        expect(page.locator(".line:target")).to_be_in_viewport()


def test_a_finding_with_no_task_and_no_samples_leads_to_its_entry_point(shown, constructed):
    made = constructed(source="def other = 1\n\nentry main (n: i64) =\n  loop n while n > 0 do n")
    made.gap(None, None, 40 * MS)
    page = shown(made.one_call().profile().data)
    page.locator(".finding").get_by_role("link", name="a.fut:3").click()
    expect(page.locator(".line:target")).to_contain_text("entry main")


def test_code_in_advice_and_notes_has_no_backticks(shown, recording, markup):
    advice = f"Use `{markup}`, or `--split 64`."
    page = shown(replace(recording(advice=advice), notes=[advice]))
    for place in (".imbalance p:has-text('Try:')", "main > .notice"):
        expect(page.locator(place).locator("code")).to_have_text([markup, "--split 64"])
    assert "`" not in page.inner_text("main")


def test_converting_values_is_part_of_the_call(shown, recording, markup):
    data = recording()
    calls = data.calls.assign(binding_ns=300 * MS, arguments_ns=200 * MS, caller=f"{markup}:7")
    page = shown(replace(data, calls=calls))
    expect(page.locator(".figures p")).to_contain_text(["400 ms wall", "300 ms of it converting"])
    expect(page.locator(".stack .conversion")).to_have_text("75%")
    expect(page.locator("#window")).to_have_text("400 ms of 400 ms")
    page.locator("#timeline").hover(position={"x": 200, "y": 8})
    expect(page.locator("#tooltip")).to_have_text("Converting argumentstook200 ms")
    expect(page.locator("#callers")).to_contain_text(f"prog from {markup}:7")


def test_the_data_set_that_failed_is_marked(shown, recording):
    data = recording()
    failed = replace(data, calls=data.calls.assign(failed=1))
    page = shown(replace(data, datasets={"good": data, "bad": failed}))
    expect(page.locator("#datasets a")).to_have_text(["good", "bad ✕ failed"])


def test_on_a_phone_every_number_is_on_the_screen(shown, sampled):
    page = shown(sampled, viewport={"width": 360, "height": 740}, has_touch=True)
    page.locator("tr.task td").first.tap()
    numbers = page.locator("td.number:visible, .share:visible").all()
    assert len(numbers) == 3 * 6 + 2 * 4 + 3 * 3 + 2 * 4  # tasks, counters, lines and memory
    assert all(box["x"] + box["width"] <= 360 for box in (n.bounding_box() for n in numbers))
    assert page.evaluate("document.documentElement.scrollWidth") == 360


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
    expect(page.locator("#hottest")).to_contain_text("No samples were taken")
