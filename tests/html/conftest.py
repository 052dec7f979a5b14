import pytest

from tests.browser import browser, page  # noqa: F401


@pytest.fixture
def show(page, tmp_path):  # noqa: F811
    """Opens a page from a file, and fails the test if it asks for anything else."""
    path, requests = tmp_path / "report.html", []
    page.on("request", lambda request: requests.append(request.url))

    def open_page(html):
        path.write_text(html, encoding="utf-8")
        page.goto(path.as_uri())
        return page

    yield open_page
    assert set(requests) <= {path.as_uri()}
