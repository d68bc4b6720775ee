"""The page's flame graph, by mouse, keyboard and touch, in a real browser."""

from dataclasses import replace

import pandas as pd
from playwright.sync_api import expect


def widths(page):
    """Each call's name and its share of the graph's width, in percent."""
    measure = "call => [call.ariaLabel.split(',')[0], 100 * call.offsetWidth / flame.clientWidth]"
    calls = page.locator(".call").evaluate_all(f"calls => calls.map({measure})")
    return [(name, round(width)) for name, width in calls]


WHOLE = [
    *[("prog", 100), ("churn", 54), ("sort", 30), ("step", 30), ("(page faults)", 10)],
    ("churn", 6),
]


def test_calls_are_to_scale_and_zoom_and_lead_to_the_source(shown, sampled):
    page = shown(sampled)
    assert widths(page) == WHOLE
    page.locator(".call", has_text="step").hover()
    expect(page.locator("#tooltip dd")).to_contain_text(["30.0%", "30 ms", "30", "sort.fut:3"])
    page.locator(".call", has_text="sort 30").click()
    assert widths(page) == [("prog", 100), ("sort", 100), ("step", 100), ("(page faults)", 33)]
    expect(page.locator("#flame-call")).to_contain_text("def sort xs")
    page.locator("#flame-call").get_by_text("sort.fut:3").click()
    expect(page.locator(".line:target")).to_contain_text("def sort xs")
    expect(page.locator(".line:target")).to_be_in_viewport()
    page.click("#flame-all")
    assert widths(page) == WHOLE
    page.select_option("#flame-measure", "bytes")
    assert widths(page) == [("prog", 100), ("sort", 90), ("step", 90)]


def test_a_search_sums_its_matches_and_goes_through_them(shown, sampled):
    page = shown(sampled)
    search, found = page.locator("#flame-search"), page.locator("#flame-found")
    for text, words in [
        ("(", "10.0% in 1"),
        ("sort", "30.0% in 1"),
        ("x(", "None"),
        ("CHU", "60.0% in 2"),
    ]:
        search.fill(text)
        expect(found).to_contain_text(words)
    expect(page.locator(".match")).to_have_count(2)
    for site in ("prog.fut:12", "prog.fut:13", "prog.fut:12"):
        search.press("Enter")
        expect(page.locator("#chosen-call")).to_contain_text(site)


def test_every_call_can_be_reached_by_keyboard_however_narrow(shown, sampled):
    tiny = sampled.stacks.head(1).assign(functions=[("prog", "tiny")], sampled_ns=100)
    page = shown(replace(sampled, stacks=pd.concat([sampled.stacks, tiny])))
    page.locator("#flame").focus()
    for key, name in [
        ("ArrowDown", "churn"),
        ("ArrowRight", "sort"),
        ("Enter", "sort"),
        ("ArrowDown", "step"),
        ("ArrowUp", "sort"),
        ("ArrowRight", "churn"),
        ("ArrowRight", "tiny"),
        ("ArrowRight", "tiny"),
        ("ArrowUp", "prog"),
    ]:
        page.keyboard.press(key)
        expect(page.locator("#chosen-call b")).to_have_text(name)
    page.locator("#flame").press("ArrowDown")
    page.keyboard.press("Enter")
    assert widths(page) == [("prog", 100), ("churn", 100)]
    page.keyboard.press("Escape")
    assert widths(page) == WHOLE


def test_it_works_by_touch_on_a_dark_phone(shown, sampled):
    phone = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "color_scheme": "dark"}
    page = shown(sampled, **phone)
    assert widths(page) == WHOLE
    page.locator(".call").last.tap()
    expect(page.locator("#flame-call")).to_contain_text("6.0%, 6 ms, from 6 of 100 samples")
    lightness = "(call, name) => Math.max(...getComputedStyle(call)[name].match(/\\d+/g))"
    call = page.locator("#chosen-call")
    assert call.evaluate(lightness, "color") > call.evaluate(lightness, "backgroundColor") + 80
    page.locator(".call").first.tap()
    assert widths(page) == WHOLE


def test_names_stay_text_and_small_calls_are_cut_first(shown, sampled, markup, monkeypatch):
    monkeypatch.setattr("pyfuthark.profiling.views.html._MOST_CALLS", 2)
    stacks = sampled.stacks.head(2).assign(functions=[("prog", markup), ("prog", "small")])
    page = shown(replace(sampled, stacks=stacks))
    expect(page.locator(".call b")).to_have_text(["prog", markup])
    expect(page.locator("#thinned")).to_contain_text("leaves out 1 small call")
