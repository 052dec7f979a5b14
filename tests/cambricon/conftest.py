import pytest

from tests.cambricon.standin.building import build
from tests.machines import Machine


@pytest.fixture(scope="session")
def machine(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cambricon")
    return Machine("cambricon", folder, build(folder))
