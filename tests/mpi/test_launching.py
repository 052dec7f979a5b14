"""mpi4py, in an environment without accelscope, with `record` outside mpiexec and inside it."""

import signal
import subprocess
import time

import polars as pl
import pytest

import accelscope
from tests.mpi.launching import inside, interrupt
from tests.support import ACCELSCOPE

START = """
from array import array
from mpi4py import MPI
world = MPI.COMM_WORLD
data = array("d", [1] * 6)
world.Allreduce(MPI.IN_PLACE, data)
"""
EXCHANGE = f"""{START}
world.Alltoallv([data, [2, 2]], [array("d", data), [2, 2]])
world.send("hello", 1, tag=3) if world.rank == 0 else world.recv()
assert data[0] == 2
"""
HANG = f"""{START}
world.Bcast(data, root=1) if world.rank == 0 else world.Irecv(data, 0, tag=9).Wait()
"""
IS_HUNG = inside("MPI_Bcast", "MPI_Wait")


def per_rank(mpi, path, code):
    command = [*mpi.mpiexec(2), ACCELSCOPE, "record", "-o", path, "--", mpi.python, "-c", code]
    return list(map(str, command))


def assert_exchanged(events):
    found = events.drop_nulls("collective").sort("rank", "start_ns")
    assert found.select("rank", "collective", "sequence", "send_sizes", "peer_rank").rows() == [
        (0, "all_reduce", 0, None, None),
        (0, "all_to_all_v", 1, "[16,16]", None),
        (0, "send", None, None, 1),
        (1, "all_reduce", 0, None, None),
        (1, "all_to_all_v", 1, "[16,16]", None),
        (1, "recv", None, None, 0),
    ]
    assert found.filter(tag=3)["bytes"].n_unique() == 1


def assert_hung(events):
    stuck = events.filter(pl.col("duration_ns").is_null(), backend="mpi")
    columns = ["sequence", "root", "elements", "element_type"]
    assert stuck.filter(rank=0).select(columns).rows() == [(1, 1, 6, "MPI_DOUBLE")]
    awaited = stuck.filter(rank=1, kind="sync")["request"].item()
    assert events.filter(rank=1, collective="recv", request=awaited)["tag"].item() == 9


def test_record_around_mpiexec(mpi, tmp_path):
    mpi.record(tmp_path / "run.parquet", 2, mpi.python, "-c", EXCHANGE)
    assert_exchanged(accelscope.load(tmp_path / "run.parquet").events)


def test_mpiexec_around_record_gives_each_rank_a_file(mpi, tmp_path):
    subprocess.run(per_rank(mpi, tmp_path / "run.parquet", EXCHANGE), check=True, timeout=120)
    files = sorted(tmp_path.iterdir())
    assert [each.name for each in files] == ["run-rank0.parquet", "run-rank1.parquet"]
    assert_exchanged(accelscope.load(*files).events)


def test_ctrl_c_keeps_the_calls_that_never_returned(mpi, tmp_path):
    mpi.record_hang(tmp_path / "run.parquet", 2, mpi.python, "-c", HANG, until=IS_HUNG)
    assert_hung(accelscope.load(tmp_path / "run.parquet").events)


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_ranks_are_saved_when_mpiexec_kills_their_recorders(mpi, tmp_path, stop):
    interrupt(per_rank(mpi, tmp_path / "{rank}.parquet", HANG), tmp_path, IS_HUNG, stop)
    deadline = time.monotonic() + 60
    while list(tmp_path.glob("tmp/accelscope*")) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert_hung(accelscope.load(tmp_path / "0.parquet", tmp_path / "1.parquet").events)
