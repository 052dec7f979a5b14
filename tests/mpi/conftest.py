import pytest

from tests.mpi import launching


@pytest.fixture(scope="module", params=launching.NAMES)
def mpi(request):
    return launching.mpi(request.param)
