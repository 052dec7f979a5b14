"""Real Chromium, for any test of a page. Import both fixtures into a conftest.py."""

import shutil

import pytest

FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]


def chromium():
    return next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)


@pytest.fixture(scope="module")
def browser():
    # For a module only: Playwright keeps an event loop running, in which asyncio.run would fail.
    api = pytest.importorskip("playwright.sync_api")
    if chromium() is None:
        pytest.skip("chromium is not on PATH")
    with api.sync_playwright() as playwright:
        api.expect.set_options(timeout=60_000)
        launched = playwright.chromium.launch(executable_path=chromium(), args=FLAGS)
        yield launched
        launched.close()


@pytest.fixture
def page(browser):
    """A tab that fails its test on any error, dialog, or request beyond this machine."""
    tab = browser.new_page(viewport={"width": 1400, "height": 900})
    tab.set_default_timeout(60_000)
    faults = []

    def check_request(request):
        if not request.url.startswith(("http://127.0.0.1:", "http://localhost:", "file:", "data:")):
            faults.append(request.url)

    tab.on("request", check_request)
    tab.on("pageerror", faults.append)
    tab.on("console", lambda message: message.type == "error" and faults.append(message.text))
    tab.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    yield tab
    tab.close()
    assert not faults, faults
