"""The page, used with a mouse and a keyboard in Chromium."""

import re

import pytest

from tests.viewer.support import STEP, US, User

expect = pytest.importorskip("playwright.sync_api").expect

COMPUTE = (0x66, 0x99, 0xE0, 255)
STREAM, THREAD = "Stream 0", "Thread 1"


@pytest.fixture
def user(page, served):
    user = User(page, served.address)
    expect(page.locator("#heat")).to_be_visible()
    return user


def length(user):
    begin, finish = user.state("view")
    return finish - begin


def test_findings_come_first_and_lead_to_their_evidence(user, page):
    tops = [page.locator(part).bounding_box()["y"] for part in ["#findings", "#tracks", "#table"]]
    assert tops == sorted(tops)
    assert page.locator(".label .name").all_inner_texts()[:4] == [
        *("Device 0 · Test GPU", "Utilisation", "Device memory", STREAM)
    ]
    whole = length(user)
    page.locator("#findings li", has_text="next batch").click()
    expect(page.locator("#event h3")).to_have_text("gemm")
    (begin, finish), (first, last) = user.state("view"), user.state("span")
    assert begin < first < last < finish
    assert last - first > 6000 * US
    assert finish - begin < whole


def test_the_wheel_a_drag_and_wasd_move_the_view(user, page):
    whole, point = length(user), user.point(STREAM, STEP + 7000 * US)
    page.mouse.move(*point)
    page.mouse.wheel(0, -200)
    expect(page).to_have_url(re.compile("#view="))
    assert length(user) == pytest.approx(whole / 2, abs=2)
    assert user.point(STREAM, STEP + 7000 * US) == pytest.approx(point, abs=1.5)
    user.drag(point, (point[0] - 100, point[1]))
    assert user.point(STREAM, STEP + 7000 * US)[0] == pytest.approx(point[0] - 100, abs=1.5)
    assert user.pixels(*user.point(STREAM, STEP + 8700 * US)) == [COMPUTE]
    views = [user.state("view")]
    for key in "wdas0":
        page.keyboard.press(key)
        views.append(user.state("view"))
    before, closer, right, left, wider, everything = views
    assert before[0] < closer[0] < right[0]
    assert (left, wider) == (pytest.approx(closer, abs=2), pytest.approx(before, abs=3))
    assert everything[1] - everything[0] == whole


def test_a_kernel_shows_its_arguments_chain_source_and_launch(user, page):
    launch, kernel = user.point(THREAD, 6550 * US, 3), user.point(STREAM, 6850 * US)
    between = (kernel[0] - 40, (launch[1] + kernel[1]) / 2, 40)
    before = user.pixels(*between)
    user.click(STREAM, 7500 * US)
    panel = page.locator("#event")
    expect(panel).to_contain_text("train.py:12 in forward")
    expect(panel).to_contain_text("tile[64, 8]")
    expect(panel).to_contain_text("start6.850000 ms")
    chain = ["launch", "step", "train.py(12): forward", "aten::linear", "aten::mm"]
    assert panel.locator("button .name").all_inner_texts() == chain
    assert user.pixels(*between) != before, "no arrow"
    panel.get_by_role("button", name="launch").click()
    expect(panel.locator("h3")).to_have_text("launch")
    expect(panel).to_contain_text("Launchesgemm")
    user.click(STREAM, 9100 * US)
    expect(panel).to_contain_text(f"correlation{2**63}")


def test_dragging_totals_a_span(user, page):
    page.keyboard.down("Shift")
    user.drag(user.point(STREAM, 3000 * US), user.point(STREAM, 2 * STEP + 3000 * US))
    expect(page.locator("#totals .line").first).to_have_text("gemm2\u00d74 ms")
    page.keyboard.up("Shift")
    page.keyboard.press("Escape")
    expect(page.locator("#totals")).to_be_hidden()


def test_the_keyboard_alone_searches_selects_and_folds(user, page):
    title, matches = page.locator("#event h3"), page.locator("#matches")
    page.keyboard.press("/")
    page.keyboard.type("GEMM")
    expect(matches).to_have_text("4 matches")
    for key, place in [("Enter", 1), ("Enter", 2), ("Shift+Enter", 1), ("Shift+Enter", 4)]:
        page.keyboard.press(key)
        expect(matches).to_have_text(f"{place} of 4")
    page.keyboard.press("Escape")
    page.keyboard.press("ArrowRight")
    expect(title).to_have_text("relu")
    page.keyboard.press("f")
    assert length(user) == 1200 * US
    page.keyboard.press("t")
    expect(page.locator("#totals .line").first).to_contain_text("relu")
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#labels :focus")).to_have_attribute("aria-expanded", "false")


def test_the_critical_path_lights_what_decided_the_step(user, page):
    page.get_by_role("button", name="Critical path").click()
    expect(page.locator("#path")).to_contain_text("data loading")
    number = int(user.state("path"))
    assert length(user) < 1.1 * STEP
    assert user.pixels(*user.point(STREAM, number * STEP + 8500 * US)) == [COMPUTE]
    page.keyboard.press("0")
    other = (number + 1) % 4
    assert user.pixels(*user.point(STREAM, other * STEP + 8700 * US)) != [COMPUTE]


def test_the_address_holds_the_view(user, page):
    user.click(STREAM, STEP + 7500 * US)
    expect(page.locator("#event h3")).to_have_text("gemm")
    page.keyboard.press("w")
    page.get_by_role("button", name="Process 1").click()
    page.get_by_role("button", name="Calls", exact=True).click()
    expect(page).to_have_url(re.compile("table=calls"))
    view, address = user.state("view"), page.url
    page.goto("about:blank")
    # As through a forward, where the name differs.
    user = User(page, address.replace("127.0.0.1", "localhost"))
    assert user.state("view") == view
    expect(page.locator("#event")).to_contain_text("16.850000 ms")
    expect(page.get_by_text(THREAD, exact=True).and_(page.locator(".name"))).to_have_count(0)
    expect(page.locator("#table")).to_contain_text("synchronize")
    page.goto(address.partition("#")[0] + "#view=9_x&event=1e9&top=-5&table=x&flame=77&path=%3C")
    expect(page.locator("#findings li").first).to_be_visible()
    expect(page.locator("#table")).to_contain_text("gemm")


def test_tables_sort_and_the_flame_graph_widens(user, page):
    names = page.locator("#table tbody .name")
    expect(names).to_have_text(["gemm", "relu"])
    heights = "(bars) => bars.filter((bar) => bar.offsetHeight).length"
    histograms = page.locator(".histogram")
    assert [histograms.nth(n).locator("i").evaluate_all(heights) for n in (0, 1)] == [1, 4]
    page.get_by_role("button", name="total", exact=True).click()
    page.locator("th[aria-sort=descending] button").click()
    expect(names).to_have_text(["relu", "gemm"])
    page.get_by_role("button", name="Operators", exact=True).click()
    expect(page.locator("#table tbody tr").first).to_contain_text("aten::mm8x4, 4x2")
    expect(histograms).to_have_count(2)
    relu = page.locator("#flames button", has_text="aten::relu")
    assert relu.bounding_box()["width"] / page.locator("#flames").bounding_box()["width"] == (
        pytest.approx(2600 / 10_600, abs=0.01)
    )
    relu.click()
    expect(page.locator("#flames button", has_text="aten::mm")).to_have_count(0)
    assert relu.bounding_box()["width"] == page.locator("#flames").bounding_box()["width"]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_a_narrow_page_does_not_scroll_sideways(user, page, scheme):
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": 380, "height": 700})
    expect(page.locator("#tracks")).to_have_css("width", re.compile(r"^2\d\dpx"))
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
    assert user.pixels(*user.point(STREAM, 8000 * US)) == [COMPUTE]
