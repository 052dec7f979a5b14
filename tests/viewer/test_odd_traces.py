"""Traces that are hostile, huge in one direction, or have no time at all."""

import json

import pytest

from accelscope.testing import builders as events
from accelscope.trace.metadata import Device, Metadata, Track, Window
from tests.support import sample
from tests.viewer.support import User, serving

expect = pytest.importorskip("playwright.sync_api").expect

MARKUP = "</script><img src=x onerror=alert(1)><script>alert(2)</script>\"'&amp;"


def test_names_that_hold_markup_stay_text(serve, page):
    rows = []
    for number in range(4):
        at = number * 10**7
        rows += [
            events.step(at, at + 10**7, number),
            events.operator(at, at + 6 * 10**6, MARKUP, role="data_loading"),
            events.operator(at + 6 * 10**6, at + 7 * 10**6, MARKUP),
            events.launch(at + 6_100_000, at + 6_200_000, number, MARKUP),
            events.kernel(
                *(at + 6_200_000, at + 9 * 10**6, MARKUP),
                correlation=number,
                args=json.dumps({MARKUP: MARKUP}),
            ),
            events.wait(at + 7_100_000, at + 9_100_000),
            events.event("counter", at, at, MARKUP, value=1.0),
        ]
    metadata = Metadata(
        MARKUP, devices=[Device(0, MARKUP)], tracks=[Track("tid", 1, MARKUP)], notes=[MARKUP]
    )
    server = serve(events.build(rows, metadata=metadata), "<img src=x onerror=alert(3)>.parquet")
    user = User(page, server.address)
    page.locator("#table .name").click()
    expect(page.locator("#matches")).to_contain_text("1 of")
    user.click("Stream 0", 7 * 10**6)
    expect(page.locator("#event [aria-busy=false]")).to_contain_text(MARKUP)
    page.mouse.move(*user.point("Stream 0", 7 * 10**6))
    for part in ["#tip", "#facts", "#health", "#labels", "#split", "#table", "#flames"]:
        expect(page.locator(part)).to_contain_text(MARKUP)
    expect(page.locator("#findings")).to_contain_text(MARKUP[:40])
    page.locator("#tracks").press("t")
    page.keyboard.press("c")
    expect(page.locator("#totals")).to_contain_text(MARKUP)
    expect(page.locator("#path")).to_contain_text(MARKUP)
    assert page.locator("body img, body script").count() == 0


def test_a_nanosecond_in_a_minute_shows_and_unrecorded_time_is_hatched(serve, page):
    second = 10**9
    kernels = [events.kernel(time * second, time * second + 1) for time in (0, 13, 60)]
    windows = [Window(0, 20 * second), Window(50 * second, 61 * second)]
    user = User(page, serve(events.build(kernels, metadata=Metadata(windows=windows))).address)

    def painted(time):
        x, y = user.point("Stream 0", time * second)
        return sum(alpha > 0 for *_, alpha in user.pixels(x - 8, y, 16))

    assert (painted(13), painted(16)) == (1, 0)
    assert 1 < painted(35) < 16
    user.click("Stream 0", 13 * second)
    expect(page.locator("#event")).to_contain_text("start13.000000000 sduration1 ns")


def test_a_thousand_ranks_and_five_hundred_streams(serve, page):
    rows = [
        [
            events.step(
                at, at + (1900 if (rank, number) == (1023, 1) else 1000), number, rank=rank
            ),
            events.launch(at, at + 10, number, rank=rank),
            events.kernel(at + 20, at + 900, correlation=number, rank=rank),
        ]
        for rank in range(1024)
        for number, at in enumerate([0, 2000])
    ]
    streams = [events.kernel(30, 800, f"on {n}.", rank=7, stream=n) for n in range(1, 501)]
    user = User(page, serve(events.build(*rows, streams)).address)
    assert page.locator(".label").count() < 50
    page.locator("#search").fill("on 500.")
    page.locator("#search").press("Enter")
    expect(page.locator("#event")).to_contain_text("Rank 7 · Device 0 · Stream 500")
    expect(page.locator("#labels").get_by_text("Stream 500")).to_be_in_viewport()
    page.get_by_role("button", name="duration").click()
    cells = page.locator("#cells")
    cells.click(position={"x": 96 + 150, "y": 20 + 1022.5})
    cells.press("ArrowDown")
    expect(page.locator("#cell")).to_have_text("Rank 1023, step 1: duration 1.9 us")
    cells.press("Enter")
    expect(page.get_by_role("button", name="Rank 1023")).to_be_in_viewport()
    assert user.state("span") == [2000, 3900]


def test_ranks_whose_clocks_disagree_are_shown_on_one(serve, page):
    rows = []
    for rank, offset, late in [(0, 0, 0), (1, 10**12, 6 * 10**6)]:
        for number in range(5):
            at, own = offset + number * 10**7, {"rank": rank, "host": f"node{rank}"}
            rows += [
                events.step(at, at + 10**7, number, **own),
                events.launch(at + late, at + late + 10, number, **own),
                events.collective(at + late + 20, at + 9 * 10**6, correlation=number, **own),
            ]
    page.goto(serve(events.build(rows)).address)
    expect(page.locator("#facts")).to_have_text("30 events · 50 ms")
    page.locator("#cells").hover(position={"x": 100, "y": 55})
    expect(page.locator("#cell")).to_have_text("Rank 1, step 0: delay 6 ms")
    page.locator("#findings li", has_text="Waiting for rank 1").click()
    expect(page.locator("#event")).to_contain_text("Rank 1 · node1")
    page.get_by_role("button", name="One clock").click()
    expect(page.locator("#facts")).to_have_text("30 events · 1000 s")
    expect(page.get_by_role("button", name="One clock")).to_have_attribute("aria-pressed", "false")


def test_layers_without_start_times_are_in_a_table(serve, page):
    layers = [
        events.event("layer", None, None, name, duration_ns=ns)
        for name, ns in [("conv", 3000), ("pool", 1000)]
    ]
    User(page, serve(events.build(layers)).address)
    expect(page.locator("#untimed")).to_contain_text("No event has a start time")
    expect(page.locator("#table tbody .name")).to_have_text(["conv", "pool"])


def test_an_empty_trace_says_so(serve, page):
    User(page, serve(events.build()).address)
    expect(page.locator("#untimed")).to_have_text("The trace has no events.")


def test_a_real_gradient_has_the_line_of_its_forward_pass(page):
    with serving(sample("captures/pytorch/gpt-stacks.json.gz")) as server:
        User(page, server.address)
        page.locator("#search").fill("nvjet")
        page.locator("#search").press("Shift+Enter")
        expect(page.locator("#event")).to_contain_text("gpt.py:7 in forward")
        expect(page.locator("#event")).to_contain_text("AddmmBackward0")
        expect(page.locator("#heat, #flame").first).to_be_visible()
        page.goto("about:blank")
