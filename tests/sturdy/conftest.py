import subprocess

import pytest

from tests.sturdy import busy
from tests.sturdy.support import Place


@pytest.fixture(scope="session")
def marking(tmp_path_factory):
    return busy.build(tmp_path_factory.mktemp("busy") / "marking")


@pytest.fixture(scope="session")
def launching(tmp_path_factory):
    try:
        return busy.build(tmp_path_factory.mktemp("busy") / "launching", opencl=True)
    except subprocess.CalledProcessError:
        pytest.skip("needs OpenCL's headers and loader")


@pytest.fixture
def place(tmp_path):
    return Place(tmp_path)


@pytest.fixture
def ledger(tmp_path):
    return busy.Ledger(tmp_path)
