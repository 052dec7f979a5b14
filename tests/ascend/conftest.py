import pytest

from tests.ascend.standin.building import build
from tests.machines import Machine


@pytest.fixture(scope="session")
def machine(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ascend")
    return Machine("ascend", folder, build(folder))
