import pytest

from tests.browser import browser, page  # noqa: F401
from tests.viewer.support import serving, training


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    path = tmp_path_factory.mktemp("view") / "training.parquet"
    training().save(path)
    with serving(path) as server:
        yield server


@pytest.fixture
def serve(tmp_path, request):
    """Serves a trace until the test ends."""

    def start(trace, name="trace.parquet"):
        trace.save(tmp_path / name)
        context = serving(tmp_path / name)
        server = context.__enter__()
        request.addfinalizer(lambda: context.__exit__(None, None, None))
        return server

    return start
