"""The pages in Chromium."""

import pytest

import accelscope
from accelscope import testing as events
from accelscope.trace.metadata import Device, Metadata, Track
from tests.support import sample
from tests.viewer.support import training

HOSTILE = "\"'></script></title></style><img src=x onerror=alert(1)>{{7*7}}"


def hostile(ns=1000):
    rows = []
    for n in range(4):
        at = n * 10 * ns
        rows += [
            events.step(at, at + 10 * ns, n),
            events.marker(at, at + 9 * ns, HOSTILE, domain=HOSTILE),
            events.operator(at + 1, at + 8 * ns, HOSTILE),
            events.launch(at + 2, at + ns, n + 1, HOSTILE, error=HOSTILE),
            events.kernel(at + ns, at + 5 * ns, HOSTILE, correlation=n + 1),
            events.allocation(at + 3, n, 64),
        ]
    devices, tracks = [Device(0, HOSTILE)], [Track("tid", 1, HOSTILE)]
    return events.build(
        rows, metadata=Metadata(HOSTILE, devices=devices, tracks=tracks, notes=[HOSTILE])
    )


def test_the_page_has_each_part_and_draws_events_where_they_ran(show):
    page = show(training().report().to_html())
    headings = ["Findings", "Time", "Steps", "Timeline", "Kernels", "Memory", "Details"]
    assert page.locator("h2").all_inner_texts() == headings
    assert training().findings()["summary"][0] in page.locator(".finding").first.inner_text()
    assert "gemm" in page.locator("#kernels td.text").first.inner_text()
    assert page.locator(".tiles b").first.inner_text() == "10 ms"
    lane = page.locator(".lane").first.bounding_box()
    gemm = page.get_by_title("gemm: 2 ms").bounding_box()
    assert (gemm["x"] - lane["x"]) / lane["width"] == pytest.approx(0.685, abs=0.002)
    assert gemm["width"] / lane["width"] == pytest.approx(0.2, abs=0.002)
    assert page.locator(".lane path.compute").bounding_box()["x"] == pytest.approx(gemm["x"], abs=2)


@pytest.mark.parametrize("is_diff", [False, True])
def test_text_from_a_trace_stays_text(show, is_diff):
    page = show((hostile().diff(hostile(2000)) if is_diff else hostile().report()).to_html())
    assert page.locator("img").count() == 0
    assert page.locator("script").count() == 1
    assert page.title().startswith(HOSTILE)
    for place in ["h1", ".caveats li", "#kernels td.text", ".lane:has(.compute) b", ".group"]:
        assert HOSTILE in page.locator(place).first.text_content()


def test_a_notebook_keeps_its_own_styles_and_the_page_works_in_it(show):
    page = show(f"<link rel=icon href=data:,><h1>Notebook</h1>{hostile()._repr_html_()}")
    assert page.locator("h1").evaluate("title => getComputedStyle(title).fontSize") == "32px"
    frame = page.frame_locator("iframe")
    assert frame.locator("h1").text_content() == HOSTILE
    frame.get_by_role("button", name="Zoom in").wait_for()


def test_the_keyboard_alone_zooms_moves_and_opens_a_name(show):
    name = "void at::native::elementwise<4, Add<float> >(int, char*)"
    page = show(events.build(events.kernel(0, 10**6, name)).report().to_html())

    def tab_to(selector):
        for _ in range(30):
            page.keyboard.press("Tab")
            if page.locator(f"{selector}:focus").count():
                return
        pytest.fail(f"Tab never reaches {selector}")

    tab_to(".window")
    whole = page.locator(".lane").bounding_box()
    page.keyboard.type("ww")
    zoomed = page.locator(".lane").bounding_box()
    assert zoomed["width"] == pytest.approx(4 * whole["width"], abs=2)
    assert zoomed["x"] == pytest.approx(whole["x"] - 1.5 * whole["width"], abs=4)
    assert "0.5 ms" in page.locator(".ruler span").all_inner_texts()
    page.keyboard.type("d")
    assert page.locator(".lane").bounding_box()["x"] < zoomed["x"]
    page.keyboard.type("0")
    assert page.locator(".lane").bounding_box() == whole
    tab_to("summary")
    page.keyboard.press("Enter")
    assert page.get_by_text(name).is_visible()


def test_compared_timelines_share_a_scale(show):
    page = show(hostile().diff(hostile(2000)).to_html())
    before, after = (page.locator(f".{side} .lane").first for side in ("before", "after"))
    assert after.bounding_box()["width"] == pytest.approx(2 * before.bounding_box()["width"], abs=2)


@pytest.mark.parametrize(
    "path", ["captures/pytorch/alloc-churn.json.gz", "corpus/ascend/msinsight-db-level1"]
)
def test_real_traces_fit_a_phone_in_light_and_dark(show, path):
    page = show(accelscope.load(sample(path)).report().to_html())
    page.set_viewport_size({"width": 380, "height": 800})
    backgrounds = set()
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        assert page.evaluate("document.documentElement.scrollWidth") <= 380
    assert len(backgrounds) == 2
