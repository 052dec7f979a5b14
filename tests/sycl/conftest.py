import pytest

from tests.sycl.runtime import ENVIRONMENT, PREFIX


@pytest.fixture(autouse=True, scope="module")
def real_runtime():
    if not PREFIX.exists():
        pytest.skip("ACCELSCOPE_SYCL is not set")
    with pytest.MonkeyPatch.context() as patch:
        for name, value in ENVIRONMENT.items():
            patch.setenv(name, value)
        yield
