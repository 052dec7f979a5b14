import os
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

import accelscope
from accelscope.analysis.job.operations import operations
from accelscope.loading import load
from tests.mpi.launching import inside, interrupt
from tests.nccl.building import build
from tests.support import ACCELSCOPE, run

HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def standin(tmp_path_factory):
    return build(tmp_path_factory.mktemp("nccl"))


@pytest.fixture(scope="module")
def job(standin, tmp_path_factory):
    path = tmp_path_factory.mktemp("job") / "run.parquet"
    both = ["sh", "-c", 'RANK=0 "$@" && RANK=1 "$@"', "sh", sys.executable, HERE / "job.py"]
    run("record", "-o", path, "--", *both, env=standin)
    return path


def calls(job, rank):
    events = accelscope.load(job).events.filter(backend="nccl", rank=rank)
    return events.drop_nulls("collective").sort("correlation")


def test_operations_have_their_sizes_and_buffers(job):
    columns = ["collective", "sequence", "element_type", "bytes", "send_bytes", "receive_bytes"]
    assert calls(job, 0).select(*columns, "reduction", "root", "peer_rank").rows()[:6] == [
        ("all_reduce", 0, "ncclFloat32", 4, 4, 4, "sum", None, None),
        ("all_gather", 1, "ncclBfloat16", 40, 20, 40, None, None, None),
        ("reduce_scatter", 2, "ncclFloat32", 80, 80, 40, "max", None, None),
        ("broadcast", 3, "ncclInt32", 40, None, 40, None, 1, None),
        ("send", None, "ncclInt32", 28, 28, None, None, None, 1),
        ("recv", None, "ncclInt32", 28, None, 28, None, None, 1),
    ]
    assert calls(job, 0).select("send_address", "receive_address").row(0) == (0x1000, 0x9000)


def test_communicators_are_told_apart_and_named_alike_on_every_rank(job):
    first, second = (calls(job, rank).filter(collective="all_reduce") for rank in (0, 1))
    assert first["group"].to_list() == second["group"].to_list()
    assert first["group"].drop_nulls().n_unique() == 4
    assert first["group_rank"].to_list() == [0, 1, 0, 0]
    assert first["sequence"].to_list() == [0, 0, 0, 0]
    assert accelscope.load(job).events["error"].is_null().all()


def test_each_operation_counts_once_with_its_kernel_s_time(job):
    joined = operations(load(job)).filter(rank=0)
    assert sorted(joined["collective"]) == sorted(calls(job, 0)["collective"])
    assert joined["on_device"].all()
    assert set(joined["end_ns"] - joined["start_ns"]) == {50000}


def test_a_group_that_hangs_shows_what_it_held(standin, tmp_path, monkeypatch):
    code = "from job import *; w = join(b'a'); nccl.ncclGroupStart(); all_reduce(w, 5)"
    for name, value in (standin | {"RANK": "0", "STANDIN_HANGS": "1"}).items():
        monkeypatch.setenv(name, value)
    path = tmp_path / "run.parquet"
    program = [sys.executable, "-c", f"{code}; nccl.ncclGroupEnd()"]
    record = [ACCELSCOPE, "record", "-o", path, "--", *program]
    interrupt(record, tmp_path, inside("ncclGroupEnd"), stop=15)
    events = accelscope.load(path).events.filter(pl.col("duration_ns").is_null(), backend="nccl")
    assert set(events.select("name", "elements").rows()) == {
        ("ncclGroupEnd", None),
        ("ncclAllReduce", 5),
    }


def test_subscribers_hear_of_calls_in_a_running_program(standin):
    code = """
import accelscope
accelscope.init()
from job import *
heard = []
with accelscope.subscribe(heard.append, domains=["collective"]):
    all_reduce(join(b"a"), 5)
print([(call.name, call.site, call.arguments["count"]) for call in heard])
"""
    env = os.environ | standin | {"RANK": "0"}
    printed = subprocess.check_output([sys.executable, "-c", code], env=env, text=True)
    assert printed == "[('ncclAllReduce', 'enter', 5), ('ncclAllReduce', 'exit', 5)]\n"
