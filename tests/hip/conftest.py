import pytest

from tests.hip.standin.building import build
from tests.machines import Machine


@pytest.fixture(scope="session")
def machine(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hip")
    return Machine("hip", folder, build(folder))
