import pytest

from tests.cuda.standin.building import build


@pytest.fixture(scope="session")
def gpu(tmp_path_factory):
    """The environment in which any Python can `import gpu`, and drive CUDA's stand-in."""
    return build(tmp_path_factory.mktemp("standin"))
