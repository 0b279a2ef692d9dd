"""Choosing the dates of a chart, by mouse, finger and keyboard."""

import pytest

from tasks.report.names import symbol_page
from tests.tasks.report.browser.reading import drawn, press, traces

pytestmark = pytest.mark.xdist_group("report")

CHART = "Price shaded by regime"


@pytest.fixture(scope="module")
def desk(visit, morning_report):
    return visit(morning_report / symbol_page("A"))


def shown(page):
    days = traces(page, CHART)["Price"]["x"]
    return days[0], days[-1]


def lit(page):
    return page.locator("#regimes [aria-label=Span] [aria-pressed=true]").all_inner_texts()


def place(page, day):
    """Where a day stands on the screen."""
    drawn(page)
    plot = page.locator("#regimes .nsewdrag").first
    plot.scroll_into_view_if_needed()
    box = plot.bounding_box()
    x = page.get_by_role("img", name=CHART).evaluate("(chart, day) => chart._fullLayout.xaxis.d2p(day)", day)
    return {"x": box["x"] + x, "y": box["y"] + box["height"] / 2}


def swipe(page, start, end):
    screen = page.context.new_cdp_session(page)
    for step in range(5):
        point = {axis: start[axis] + (end[axis] - start[axis]) * step / 4 for axis in "xy"}
        screen.send(
            "Input.dispatchTouchEvent",
            {"type": "touchMove" if step else "touchStart", "touchPoints": [point]},
        )
    screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def test_a_drag_zooms_fits_the_axis_and_outlasts_a_switch(desk):
    whole = shown(desk)
    assert desk.locator("#regimes .hint").is_visible()
    desk.mouse.move(**place(desk, "2017-03-08"))
    desk.mouse.down()
    desk.mouse.move(**place(desk, "2017-06-14"), steps=2)
    desk.mouse.up()
    first, last = zoomed = shown(desk)
    assert "2017-03-06" <= first <= "2017-03-09" and "2017-06-13" <= last <= "2017-06-16"
    assert lit(desk) == []
    prices = traces(desk, CHART)["Price"]["y"]
    low, high = desk.get_by_role("img", name=CHART).evaluate("chart => chart.layout.yaxis2.range")
    assert (low, high) == pytest.approx((min(prices), max(prices)), abs=0.1 * (max(prices) - min(prices)))

    press(desk, "Hindsight")
    assert shown(desk) == zoomed
    desk.select_option("#regimes select", "trend")
    assert shown(desk) == zoomed
    desk.mouse.dblclick(**place(desk, "2017-04-03"))
    assert (shown(desk), lit(desk)) == (whole, ["All"])
    assert desk.faults == []


def test_dates_can_be_typed_and_follow_the_buttons(desk):
    start, end = (desk.locator("#regimes").get_by_label(name, exact=True) for name in ("From", "To"))
    press(desk, "3M")
    assert (start.input_value(), end.input_value(), lit(desk)) == ("2017-11-05", "2018-02-05", ["3M"])
    start.focus()
    desk.keyboard.type("03012017")
    end.focus()
    desk.keyboard.type("03312017")
    assert (shown(desk), lit(desk)) == (("2017-03-01", "2017-03-31"), [])
    start.fill("2017-09-01")
    start.blur()
    assert shown(desk) == ("2017-09-01", "2018-02-05")
    start.fill("2017-09-02")
    end.fill("2017-09-03")
    assert "no trading day between" in desk.inner_text("#regimes")
    assert desk.faults == []


def test_a_finger_zooms_sideways_and_scrolls_upright(visit, morning_report):
    page = visit(morning_report / symbol_page("A"), phone=True)
    whole = shown(page)
    swipe(page, place(page, "2016-06-01"), place(page, "2017-06-01"))
    page.wait_for_selector("#regimes [aria-label=Span]:not(:has([aria-pressed=true]))")
    first, last = zoomed = shown(page)
    assert "2016-05-25" < first < "2016-06-08" and "2017-05-25" < last < "2017-06-08"

    start, before = place(page, "2017-01-03"), page.evaluate("scrollY")
    swipe(page, start, start | {"y": start["y"] - 150})
    page.wait_for_function("before => scrollY > before", arg=before)
    assert shown(page) == zoomed
    page.locator("#regimes").get_by_role("button", name="All").tap()
    page.wait_for_selector("#regimes [aria-label=Span] [aria-pressed=true]")
    assert shown(page) == whole
    assert page.faults == []
