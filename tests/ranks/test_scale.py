import json
import os
import shutil
import socket
import subprocess
import sys
from collections import Counter
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import polars as pl
import pytest

import accelscope
from accelscope.reduction import reduce_ranks
from accelscope.testing import build, kernel, memcpy
from tests.check.support import blamed, checked, operation, recorded
from tests.ranks.simulation import MS, Job, training
from tests.support import ACCELSCOPE, report, run, sample

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    job = Job(6, on_device=True, jitter=0.01)
    job.clocks = {2: (50 * MS, 30)}
    for _ in range(10):
        job.work(MS, "upload", make=memcpy, bytes=4096)
        job.work(10 * MS, extra={4: 3 * MS})
        job.meet()
    return job.save(tmp_path_factory.mktemp("job") / "ranks")


@pytest.fixture(scope="module")
def local(folder):
    return report(folder)


def test_reduced_ranks_give_what_the_whole_trace_does(folder, local):
    whole = accelscope.load(folder).report()
    assert run("report", folder).stdout.strip() == str(whole)
    for key, rows in whole.to_dict().items():
        if rows and isinstance(rows, list):
            assert local[key] == [pytest.approx(row) for row in rows], key
    assert local.keys() == whole.to_dict().keys() and local["kernels"][0]["median_ns"]
    assert local["ranks"][0]["rank"] == 4


def test_trees_and_efficiency_add_up_over_ranks(tmp_path):
    for path in sorted(sample("corpus/pytorch/multirank/param_dlrm").iterdir())[:2]:
        shutil.copy(path, tmp_path)
    whole, reduced = accelscope.load(tmp_path), report(tmp_path)
    for name in ("kernels", "efficiency"):
        assert reduced[name] == [pytest.approx(row) for row in whole.table(name).to_dicts()]
    # Nodes of equal time may come in any order.
    trees = pl.DataFrame(reduced["tree"]), whole.tree()
    named = [tree.with_columns(parent=pl.col("name").gather("parent")) for tree in trees]
    assert Counter(named[0].drop("node").rows()) == Counter(named[1].drop("node").rows())


def test_unreadable_and_missing_ranks_are_named(folder, tmp_path):
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    damaged = tmp_path / "rank1.parquet"
    damaged.write_bytes(damaged.read_bytes()[:-30])
    (tmp_path / "rank2.parquet").write_bytes(b"")
    (tmp_path / "rank5.parquet").unlink()
    result = report(*tmp_path.iterdir())
    assert [row["rank"] for row in result["devices"]] == [0, 3, 4]
    assert (result["missing_ranks"], result["health"]) == ([1, 2, 5], {"skipped_files": 2})
    notes = " ".join(result["notes"])
    assert "rank1.parquet (is " in notes and "rank2.parquet (is empty)" in notes
    assert str(tmp_path) not in notes
    assert "rank 4 " in result["findings"][0]["summary"]
    assert accelscope.load(tmp_path).health == {"skipped_files": 2}


def test_one_rank_gets_the_whole_report(folder):
    text = run("report", folder, "--rank", "4").stdout
    assert "Device time: " in text and "Cut to rank 4." in text and "no trace of" not in text
    assert "no rank 9" in run("report", folder, "--rank", "9", expect=2).stderr


def test_the_text_is_one_screen_at_1024_ranks():
    trace = training(1024, 4, extra={700: 5 * MS}, jitter=0.01).trace()
    lines = str(trace.report()).splitlines()
    assert len(lines) <= 50 and max(map(len, lines)) <= 80
    assert "rank 700 " in lines[1]


def dying(fatal_rank, once, trace):
    """Kills the worker that reads this rank: always, or only if the file `once` is not there."""
    rank = trace.scan().select(pl.col("rank").max()).collect().item()
    if rank == fatal_rank and not (once and once.exists()):
        if once:
            once.touch()
        os.kill(os.getpid(), 9)
    return rank


def test_a_file_that_kills_local_workers_is_named(tmp_path):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("processes need two cores")
    for rank in range(36):
        build(kernel(0, 5, rank=rank)).save(tmp_path / f"{rank}.parquet")
    reduction = reduce_ranks([tmp_path], partial(dying, 33, None), spawn=True)
    assert reduction.results == [rank for rank in range(36) if rank != 33]
    assert "33.parquet (killed" in reduction.metadata.notes[0]


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    """A scheduler and two workers on loopback. Nothing restarts a worker."""
    distributed = pytest.importorskip("distributed")
    scratch = tmp_path_factory.mktemp("dask")
    found = ["--scheduler-file", scratch / "scheduler.json", "--host", "127.0.0.1"]
    found += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = ["worker", "--no-nanny", "--nthreads", "1", "--local-directory", scratch]
    with ExitStack() as stack:
        for words in (["scheduler", "--port", "0"], worker, worker):
            command = [sys.executable, "-m", "dask", *words, *found]
            process = subprocess.Popen(command, cwd=ROOT, stderr=subprocess.DEVNULL)
            stack.callback(process.wait)
            stack.callback(process.kill)
        with distributed.Client(scheduler_file=str(found[1]), timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
            yield client


def test_a_cluster_gives_the_same_verdict(scheduler, tmp_path):
    for rank in range(4):
        events = [operation(rank, 10, 20, sequence=0, bytes=8 if rank == 1 else 4)]
        events += [operation(rank, 200, None, sequence=1)] if rank != 3 else []
        recorded(events, ranks=0).save(tmp_path / f"{rank}.parquet")
    local = checked(tmp_path)
    assert blamed(local) == [("count_mismatch", [1]), ("hang", [3])]
    assert checked(tmp_path, "--scheduler", scheduler.scheduler.address) == local


def test_a_cluster_gives_equal_results_even_when_a_worker_is_killed(
    folder, local, scheduler, tmp_path
):
    address = scheduler.scheduler.address
    command = [ACCELSCOPE, "report", folder.name, "--format", "json", "--scheduler", address]
    assert json.loads(subprocess.check_output(command, cwd=folder.parent)) == local
    reduction = reduce_ranks([folder], partial(dying, 3, tmp_path / "killed"), address)
    assert len(scheduler.nthreads()) == 1
    assert (reduction.results, reduction.metadata.notes) == (list(range(6)), [])


def test_an_address_with_no_scheduler_is_one_line(folder):
    pytest.importorskip("distributed")
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{ours.getsockname()[1]}"
        setting = {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "1s"}
        said = run("report", folder, "--scheduler", address, expect=2, env=setting).stderr
    assert f"Cannot reach a Dask scheduler at {address}" in said and said.count("\n") == 1
