"""job.py under torchrun, stopped once it hangs."""

import json
import signal
import sys
from pathlib import Path

import polars as pl
import pytest

import accelscope
from accelscope.analysis.job.operations import operations
from accelscope.loading import load
from tests.mpi.launching import inside, interrupt
from tests.support import ACCELSCOPE, run

TORCHRUN = Path(sys.executable).with_name("torchrun")
ON_LOOPBACK = "--rdzv-backend c10d --rdzv-endpoint 127.0.0.1:0 --local-addr 127.0.0.1"


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    if not TORCHRUN.exists():
        pytest.skip("PyTorch is not installed")
    folder = tmp_path_factory.mktemp("gloo")
    program = ["env", "GLOO_SOCKET_IFNAME=lo", TORCHRUN, *ON_LOOPBACK.split(), "--nproc-per-node=2"]
    command = [ACCELSCOPE, "record", "-o", folder / "run.parquet", "--", *program]
    is_hung = inside("napping", "backward 2", "Reducer.wait")
    printed = interrupt(
        [*command, Path(__file__).with_name("job.py")], folder, is_hung, signal.SIGTERM
    )
    return folder / "run.parquet", printed


def of_rank(job, rank):
    return operations(load(job[0])).filter(rank=rank)


def test_the_program_gets_its_own_results_and_errors(job):
    assert job[1].count("invalid root rank: 9") == job[1].count("gradient: 1.0") == 2


def test_calls_that_block_are_one_row_each(job):
    columns = ["collective", "group", "sequence", "bytes", "send_bytes", "receive_bytes"]
    first = of_rank(job, 1).head(8)
    assert first.select(columns).rows() == [
        ("all_reduce", "0", 0, 24, 24, 24),
        ("broadcast", "0", 1, 24, 24, None),
        ("all_gather", "0", 2, 48, 24, 48),
        ("reduce_scatter", "0", 3, 24, 24, 12),
        ("gather", "0", 4, 48, 24, None),
        ("all_to_all_v", "0", 5, 32, 24, 32),
        ("recv", "0", None, 24, None, 24),
        ("barrier", "1", 0, None, None, None),
    ]
    assert first["request"].is_null().all()
    assert (first["end_ns"] > first["start_ns"]).all()
    assert first.select("reduction", "element_type", "group_ranks").row(0) == (
        "max",
        "float32",
        "[0,1]",
    )
    assert first.select("send_sizes", "receive_offsets").row(5) == ("[8,16]", "[0,16]")
    assert first.select("peer_rank", "tag").row(6) == (0, 5)


def test_an_asynchronous_operation_ends_when_it_does_and_not_when_it_is_asked(job):
    polled, by_future = (
        of_rank(job, 0).filter(elements=count).row(0, named=True) for count in (7, 8)
    )
    waits = accelscope.load(job[0]).events.filter(name="Work.wait", rank=0)
    assert polled["start_ns"] < polled["end_ns"] <= waits["start_ns"].min()
    assert polled["blocked_ns"] == polled["end_ns"]
    assert by_future["end_ns"] > by_future["start_ns"]


def test_ddp_s_own_all_reduces_are_there_with_its_wait(job):
    buckets = of_rank(job, 0).filter(collective="all_reduce", elements=11)
    assert len(buckets) == 3
    assert (buckets["blocked_ns"] > buckets["start_ns"]).all()
    assert buckets["end_ns"].head(2).is_not_null().all()
    assert len(of_rank(job, 1).filter(collective="all_reduce", elements=11)) == 2
    # The first rank to be stopped may break the other's connection.
    assert buckets.select(pl.col("end_ns").is_null() | pl.col("error").is_not_null()).row(2) == (
        True,
    )


def test_check_names_the_rank_that_stayed_away(job):
    problems = json.loads(run("check", job[0], "--format", "json", expect=1).stdout)["problems"]
    assert [each["ranks"] for each in problems] == [[1]]
