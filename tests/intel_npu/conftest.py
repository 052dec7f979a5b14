import pytest

from tests.intel_npu.standin import building


@pytest.fixture(scope="session")
def driver(tmp_path_factory):
    if not building.HEADER.exists():
        pytest.skip("Level Zero's loader and headers are not installed")
    return building.build(tmp_path_factory.mktemp("npu"))


@pytest.fixture(scope="session")
def npu(driver):
    """The environment of a machine with an NPU."""
    return building.environment(driver) | {"PYTHONPATH": str(building.HERE.parents[2])}
