import json
import os
import pty
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

import accelscope
from tests.recording.support import IMPORTS, python, recorded, rows
from tests.support import ACCELSCOPE, run

COUNT_INTERRUPTS = """
import signal, time
seen = []
signal.signal(signal.SIGINT, lambda *_: seen.append(1))
print("ready", flush=True)
while not seen: time.sleep(0.01)
time.sleep(0.7)
print("interrupts", len(seen))
"""


def test_streams_descriptors_and_status_are_the_programs(tmp_path):
    read, write = os.pipe()
    script = f"cat; echo err >&2; echo passed >/dev/fd/{write}; exit 7"
    _, done = recorded(tmp_path, ["sh", "-c", script], input="in", expect=7, pass_fds=[write])
    assert (done.stdout, os.read(read, 99)) == ("in", b"passed\n")
    assert done.stderr.startswith("err\n")


def test_the_program_starts_in_the_state_it_would_have(tmp_path):
    command = ["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"]
    assert recorded(tmp_path, command)[1].stdout == subprocess.check_output(command, text=True)
    env = {"LANG": "C", "LC_ALL": "", "OPENCL_LAYERS": "theirs.so"}
    seen = dict(
        line.split("=", 1)
        for line in recorded(tmp_path, ["env", "-0"], env=env)[1].stdout.split("\0")
        if line
    )
    added = seen.keys() - os.environ.keys() - env.keys() - IMPORTS.keys()
    changed = {name for name in os.environ.keys() & seen.keys() if seen[name] != os.environ[name]}
    manual = (Path(__file__).parents[2] / "docs/recording.md").read_text()
    theirs = {name for name in added | changed - env.keys() if not name.startswith("ACCELSCOPE_")}
    assert {name for name in theirs if f"`{name}`" not in manual} == set()
    assert (seen["LANG"], seen["LC_ALL"]) == ("C", "")
    assert seen["OPENCL_LAYERS"].split(":")[1:] == ["theirs.so"]


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_reaches_the_program_once(tmp_path, send):
    command = [ACCELSCOPE, "record", "--", sys.executable, "-c", COUNT_INTERRUPTS]
    child = subprocess.Popen(command, stdout=subprocess.PIPE, cwd=tmp_path, process_group=0)
    assert child.stdout.readline() == b"ready\n"
    send(child.pid, signal.SIGINT)
    assert (child.stdout.read(), child.wait(60)) == (b"interrupts 1\n", 0)
    assert len(list(tmp_path.glob("python*-*.parquet"))) == 1


def test_the_program_has_the_terminal(tmp_path):
    ours, theirs = pty.openpty()
    code = "import os; assert os.tcgetpgrp(0) == os.getpgrp()\n" + COUNT_INTERRUPTS
    command = ["setsid", "-wc", ACCELSCOPE, "record", "--", sys.executable, "-c", code]
    child = subprocess.Popen(command, stdin=theirs, stdout=subprocess.PIPE, cwd=tmp_path)
    assert child.stdout.readline() == b"ready\n"
    os.write(ours, b"\x03")
    assert (child.stdout.read(), child.wait(60)) == (b"interrupts 1\n", 0)


def test_threads_forks_spawns_and_execs_are_followed(tmp_path):
    trace, _ = recorded(
        tmp_path,
        """
        import os, subprocess, sys, threading, nvtx
        again = [sys.executable, "-c", "from small import *; Device().run(7)"]
        with nvtx.annotate("across the fork"):
            if not (child := os.fork()):
                Device().run(5)
        if not child:
            sys.exit()
        os.waitpid(child, 0)
        subprocess.run(again, check=True)
        threads = [threading.Thread(target=Device().run, args=[100]) for _ in range(4)]
        for thread in threads: thread.start()
        for thread in threads: thread.join()
        os.execv(sys.executable, again)
        """,
    )
    assert sorted(rows(trace, "kernel")["pid"].value_counts()["count"]) == [5, 7, 407]
    assert len(rows(trace, "marker")) == 1
    assert len(trace.device_time()) == 1
    assert trace.health == {}


def test_a_child_that_outlives_the_program_is_waited_for(tmp_path):
    late = python("import time; device = Device(); time.sleep(2.5); device.run(3)")
    trace, done = recorded(tmp_path, ["sh", "-c", '"$@" &', "sh", *late])
    assert len(rows(trace, "kernel")) == 3
    assert "Waiting for process" in done.stderr


def test_a_daemon_is_not_waited_for(tmp_path):
    trace, done = recorded(tmp_path, ["sh", "-c", "sleep 60 >&- 2>&- & echo $!"])
    os.kill(int(done.stdout), signal.SIGKILL)
    assert trace.health == {"left_running": 1}


def test_rank_and_host_name_the_file(tmp_path):
    command = python("Device().run(2)")
    env = IMPORTS | {"OMPI_COMM_WORLD_RANK": "3"}
    run("record", "-o", tmp_path / "{host}-{rank}.parquet", "--", *command, env=env)
    trace = accelscope.load(tmp_path / f"{socket.gethostname()}-3.parquet")
    assert trace.events["rank"].unique().to_list() == [3]


def test_ranks_started_by_the_program_get_a_file_each(tmp_path):
    command = ["sh", "-c", 'RANK=0 "$@"; RANK=1 "$@"', "sh", *python("Device().run(2)")]
    run("record", "-o", tmp_path / "{rank}.parquet", "--", *command, env=IMPORTS)
    for rank in (0, 1):
        assert (
            rows(accelscope.load(tmp_path / f"{rank}.parquet"), "kernel")["rank"].to_list()
            == [rank] * 2
        )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["-o", "missing/x.parquet"], "Cannot write"),
        (["-o", "taken"], "--force"),
        (["-o", "."], "not a regular file"),
        (["--backends", "vulkan"], "no backend 'vulkan'"),
    ],
)
def test_bad_options_fail_before_anything_starts(tmp_path, options, cause):
    (tmp_path / "taken").write_text("precious")
    done = run(
        "record",
        *options,
        "--",
        "touch",
        "ran",
        cwd=tmp_path,
        expect=2,
        env={"TMPDIR": str(tmp_path)},
    )
    assert cause in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["taken"]


def test_a_missing_command_is_named(tmp_path):
    done = run("record", "--", "no-such-program", cwd=tmp_path, expect=2)
    assert done.stderr == "accelscope: Cannot run no-such-program: not found.\n"
    assert not list(tmp_path.iterdir())


def test_the_spool_is_private_and_the_trace_keeps_no_secrets(tmp_path):
    command = [
        "sh",
        "-c",
        'stat -c %a "$ACCELSCOPE_SPOOL"; "$@"',
        "sh",
        *python("Device().run()"),
        "hunter2",
    ]
    trace, done = recorded(tmp_path, command, env={"TOKEN": "hunter2", "TMPDIR": str(tmp_path)})
    assert done.stdout == "700\n"
    assert "hunter2" not in json.dumps(trace.metadata.to_dict()) + trace.events.write_csv()
    assert not list(tmp_path.glob("accelscope-*"))


@pytest.mark.parametrize(
    ("code", "options", "why"),
    [
        ("Device().run()", ["--backends", "NVTX"], "the backends that were on (nvtx)"),
        ("cl.get_platforms()", [], "started opencl and used no device"),
        ("Device()", [], "gave it no work"),
    ],
)
def test_a_run_with_no_device_work_says_why(tmp_path, code, options, why):
    _, done = recorded(tmp_path, code, *options)
    assert why in " ".join(done.stderr.split())


def test_times_are_since_the_epoch(tmp_path):
    before = time.time_ns()
    trace, _ = recorded(tmp_path, "Device().run()")
    assert trace.events["start_ns"].is_between(before, time.time_ns()).all()


def test_demo_and_doctor(tmp_path):
    assert "diffuse" in run("demo", cwd=tmp_path).stdout
    assert len(rows(accelscope.load(*tmp_path.glob("demo-*.parquet")), "kernel")) == 1000
    backends = {
        it["name"]: it for it in json.loads(run("doctor", "--format", "json").stdout)["backends"]
    }
    assert backends["opencl"]["usable"] and backends["opencl"]["devices"]
    assert all(each["usable"] or each["reason"] for each in backends.values())


def test_a_pool_of_forked_workers_is_healthy(tmp_path):
    trace, _ = recorded(
        tmp_path,
        """
        import multiprocessing
        def work(count): Device().run(count)
        with multiprocessing.get_context("fork").Pool(2) as pool:
            pool.map(work, [100] * 4)
        """,
    )
    assert (len(rows(trace, "kernel")), trace.health) == (400, {})


@pytest.mark.parametrize("closed", [">&-", "2>&-", "<&-"])
def test_closed_streams(tmp_path, closed):
    command = ["sh", "-c", f'"$0" record -- sh -c "exit 3" {closed}', ACCELSCOPE]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True)
    assert (done.returncode, done.stdout) == (3, b"")
