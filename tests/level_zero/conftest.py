import pytest

from tests.intel_npu.standin.building import HEADER, loaders
from tests.level_zero.standin.building import build, environment


@pytest.fixture(scope="session")
def driver(tmp_path_factory):
    if not HEADER.exists() or not loaders():
        pytest.skip("needs Debian's libze1 and libze-dev")
    return build(tmp_path_factory.mktemp("gpu-driver"))


@pytest.fixture(autouse=True, scope="module")
def under_the_real_loader(driver):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in environment(driver).items():
            patch.setenv(name, value)
        yield
