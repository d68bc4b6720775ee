"""The page's timeline, by mouse, keyboard and touch, in a real browser."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import pyfuthark as pf
from pyfuthark.profiling.views.timeline import timeline

MS = 1_000_000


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


def test_a_task_opens_its_counters_and_stands_out_in_the_timeline(shown, recording):
    page = shown(recording())
    big, small = pixel(page, 0, 25), pixel(page, 0, 75)
    page.locator("tr.task td").first.click()
    counters = page.locator("tr.counters:visible td td:last-child")
    expect(counters).to_have_text(["30.0 ms", "60.0 ms"])
    assert pixel(page, 0, 25) == big
    assert pixel(page, 0, 75) != small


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


def test_the_tooltip_follows_what_is_panned_under_a_resting_pointer(shown, recording):
    page = shown(recording())
    canvas, title = page.locator("#timeline"), page.locator("#tooltip:visible strong")
    canvas.press("+")
    canvas.hover(position=point(page, 1, 68))
    expect(title).to_have_text("segmap_task_10")
    page.keyboard.press("ArrowRight")
    expect(title).to_have_text("segmap_task_9")


def test_every_slice_can_be_read_by_keyboard_alone(shown, recording):
    page = shown(recording())
    title = page.locator("#tooltip:visible strong")
    page.locator("#zoom-all").focus()
    page.keyboard.press("Tab")
    expect(page.locator("#timeline")).to_have_css("outline-style", "solid")
    for key, name in [
        ("ArrowDown", "prog"),
        ("ArrowDown", "segmap_task_10"),
        ("+", "segmap_task_10"),
        ("+", "segmap_task_10"),
        ("ArrowRight", "segmap_task_9"),
        ("ArrowRight", "Serial code"),
        ("ArrowDown", "segmap_task_9"),
        ("ArrowLeft", "segmap_task_10"),
        ("-", "segmap_task_10"),
        ("-", "segmap_task_10"),
        ("ArrowDown", "segmap_task_200"),
    ]:
        page.keyboard.press(key)
        expect(title).to_have_text(name)
    assert page.evaluate("view.from") < 25 * MS < page.evaluate("view.to")
    page.keyboard.press("Enter")
    expect(page.locator(".picked")).to_contain_text("segmap_task_200")
    page.keyboard.press("Escape")
    expect(title).to_have_count(0)


def test_a_tap_reads_a_slice_and_a_pinch_zooms(shown, recording):
    page = shown(recording(), has_touch=True)
    canvas = page.locator("#timeline")
    canvas.tap(position=point(page, 1, 55))
    expect(page.locator("#tooltip:visible")).to_contain_text("500, from 500")

    box, touches = canvas.bounding_box(), page.context.new_cdp_session(page)
    middle = point(page, 1, 50)
    for kind, apart in [("touchStart", 50), ("touchMove", 75), ("touchMove", 100)]:
        fingers = [
            {
                "id": side + 1,
                "x": box["x"] + middle["x"] + side * apart,
                "y": box["y"] + middle["y"],
            }
            for side in (-1, 1)
        ]
        touches.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    touches.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    expect(page.locator("#window")).to_have_text("50 ms of 100 ms")
    assert page.evaluate("view.from") == pytest.approx(25 * MS, rel=0.01)


def test_a_findings_task_is_gone_to_and_painted_on_top(shown, recording):
    data = recording()
    big, small = data.tasks["name"][:2]
    starts = np.arange(10 * MS, 80 * MS, 20_000)
    crowd = pd.DataFrame({**data.events.iloc[3], "start_ns": starts, "end_ns": starts + 19_000})
    crowd.loc[crowd["start_ns"] == 60 * MS, ["task", "end_ns"]] = big, 60 * MS + 2_000
    assert set(crowd["task"]) == {big, small}
    colour = pixel(shown(data), 0, 25)
    page = shown(replace(data, events=crowd))
    page.locator(".finding").get_by_text("segmap_task_10").click()
    expect(page.locator("#window")).to_have_text("16 µs of 100 ms")
    assert pixel(page, 0, 60.001) == colour
    page.click("#zoom-all")
    assert pixel(page, 0, 60) == colour


def test_each_serial_finding_lights_its_own_stretches(shown, recording):
    data = recording()
    first = data.findings.tail(1).assign(after=None, before=data.tasks["name"][0])
    page = shown(replace(data, findings=pd.concat([first, data.findings.tail(1)])))
    serial, task = pixel(page, 0, 95), pixel(page, 0, 35)
    for link, lit, faded in zip(
        page.get_by_text("in the timeline").all(), (5, 95), (95, 5), strict=True
    ):
        link.click()
        assert pixel(page, 0, lit) == serial
        assert pixel(page, 0, faded) != serial
        assert pixel(page, 0, 35) != task


def test_a_task_that_is_a_small_part_of_merged_blocks_is_still_painted(
    shown, recording, monkeypatch
):
    data = recording()
    colour = pixel(shown(data), 0, 25)
    starts = np.arange(10 * MS, 70 * MS, 10_000)
    crumbs = pd.DataFrame({**data.events.iloc[0], "start_ns": starts, "end_ns": starts + 500})
    monkeypatch.setattr("pyfuthark.profiling.views.html._MOST_SLICES", 1000)
    page = shown(replace(data, events=crumbs))
    page.locator("tr.task td").first.click()
    page.click("#zoom-all")
    assert [pixel(page, 0, ms) for ms in (15, 33, 62)] == [colour] * 3
    page.locator("#timeline").hover(position=point(page, 0, 33))
    expect(page.locator("#tooltip dt")).to_have_text(["over", "Scheduling", "segmap_task_10"])


def test_going_down_32_threads_keeps_the_window_the_selection_and_the_axis(shown, recording):
    data = recording()
    starts = np.where(np.arange(32) % 4 == 1, 10 * MS, 45 * MS)
    chunks = {"thread": range(32), "start_ns": starts, "end_ns": starts + 10 * MS}
    outer = pd.DataFrame({**data.events.iloc[0], **chunks})
    events = pd.concat([outer, outer.assign(depth=1)], ignore_index=True)
    wide = replace(data, events=events, calls=data.calls.assign(threads=32))
    page = shown(wide, viewport={"width": 1000, "height": 600})
    page.locator("#timeline").press("+")
    for _ in range(50):
        page.keyboard.press("ArrowDown")
    assert page.evaluate("[view.from, view.to]") == [25 * MS, 75 * MS]
    assert page.evaluate("[view.cursor.row.thread, view.cursor.row.depth]") == [31, 1]
    assert page.evaluate("scroller.scrollTop") > 0
    for visible in ("#cursor-row", "#time-axis", "#tooltip"):
        expect(page.locator(visible)).to_be_in_viewport(ratio=0.9)


def time_in(payload, name):
    return sum(
        length
        for row in payload["rows"]
        for label, length in zip(row["labels"], row["lengths"], strict=True)
        if payload["labels"][label]["name"] == name
    )


def test_serial_code_is_the_breakdowns_and_scheduling_is_apart(counted):
    with pf.profile() as recorded:
        counted.repeated(50, np.arange(20_000))
        counted.scanned(np.arange(20_000))
        counted.sequential(1)
    payload = timeline(recorded.data, 100_000).payload
    assert time_in(payload, "Serial code") == recorded.breakdown["serial_ns"].sum()
    assert time_in(payload, "Scheduling") > 0


def test_a_profile_that_cannot_tell_them_apart_says_so(recording):
    data = recording()
    payload = timeline(replace(data, loops=data.loops.head(0)), 1000).payload
    assert time_in(payload, "Serial code and scheduling") == 30 * MS
