import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import accelscope
from tests.support import report, run, sample

REAL = ["nsysai_mfu_2gpu_after", "nsysai_mfu_2gpu_before", "pipit_cloverleaf"]
EPOCH = 1_700_000_000_000_000_001
# Processes 5 and 6 of machine 1, and a thread of each.
PID, OTHER_PID = (1 << 48) + (5 << 24), (1 << 48) + (6 << 24)
TID, OTHER_TID = PID + 7, OTHER_PID + 8
WORK = {"deviceId": 0, "streamId": 7, "globalPid": PID}


def export(path, strings=("gemm", "cudaEventRecord_v3020", "MPI_Waitall"), **tables):
    """A database with these tables' rows. As in old versions, other columns are missing."""
    tables["StringIds"] = [{"id": n, "value": text} for n, text in enumerate(strings)]
    tables["TARGET_INFO_SESSION_START_TIME"] = [{"utcEpochNs": EPOCH}]
    with closing(sqlite3.connect(path)) as database, database:
        for name, rows in tables.items():
            table = name if name[0].isupper() else f"CUPTI_ACTIVITY_KIND_{name.upper()}"
            columns = list(dict.fromkeys(column for row in rows for column in row))
            database.execute(f"CREATE TABLE {table} ({', '.join(columns)})")
            insert = f"INSERT INTO {table} VALUES ({', '.join('?' * len(columns))})"
            database.executemany(insert, [list(map(row.get, columns)) for row in rows])
    return path


def rows(trace, kind, *columns):
    return trace.events.filter(kind=kind).sort("start_ns").select(columns).rows()


@pytest.mark.parametrize("name", REAL)
def test_real_totals(name):
    expected = json.loads(sample("corpus/expected.json").read_text())[f"nsys/{name}.sqlite"]
    path = sample(f"corpus/nsys/{name}.sqlite")
    result = report(path)
    assert expected == {
        "kernels": sum(kernel["count"] for kernel in result["kernels"]),
        "kernel_ns": sum(kernel["total_ns"] for kernel in result["kernels"]),
        "transfers": accelscope.load(path).events["kind"].is_in(["memcpy", "memset"]).sum(),
        "busy_ns": sum(device["span_ns"] - device["idle_ns"] for device in result["devices"]),
    }


def test_real_classification():
    trace = accelscope.load(sample("corpus/nsys/pipit_cloverleaf.sqlite"))
    assert set(rows(trace, "sync", "name", "role", "stream")) == {("Context Sync", "wait", None)}
    assert rows(trace, "memcpy", "source_memory", "destination_memory")[0] == ("pageable", "device")
    assert ("cudaMemcpy", "blocking_copy") in rows(trace, "api", "name", "role")
    assert trace.devices[0].properties["multiprocessors"] == 108
    assert trace.health == {}


def test_waits_graphs_and_allocations(tmp_path):
    record = {**WORK, "streamId": 9, "eventId": 4}
    path = export(
        tmp_path / "t",
        cuda_event=[{**record, "correlationId": n} for n in (1, 2, 8)],
        synchronization=[{**WORK, "start": 5, "end": 6, "eventId": 4, "correlationId": 3}],
        graph_trace=[{**WORK, "start": 10, "end": 40, "graphId": 2}],
        runtime=[{"start": 1, "end": 2, "globalTid": TID, "nameId": 1, "returnValue": 400}],
        CUDA_GPU_MEMORY_USAGE_EVENTS=[
            {**WORK, "start": 3, "address": -1, "bytes": 8, "memKind": 2, "memoryOperationType": 0}
        ],
    )
    trace = accelscope.load(path)
    waits = rows(trace, "sync", "role", "awaited_stream", "awaited_correlation")
    assert waits == [("stream_wait", 9, 2)]
    assert rows(trace, "kernel", "name", "start_ns") == [("CUDA graph 2", EPOCH + 10)]
    calls = rows(trace, "api", "name", "pid", "tid", "error")
    assert calls == [("cudaEventRecord", 5, 7, "cudaErrorInvalidResourceHandle")]
    assert rows(trace, "memory", "role", "address") == [("allocate", 2**64 - 1)]


def test_mpi_ranks_and_each_processes_own_device_0(tmp_path):
    wait = {"start": 1, "end": 9, "globalTid": TID, "textId": 2}
    kernel = {**WORK, "start": 0, "end": 10, "demangledName": 0}
    path = export(
        tmp_path / "t",
        kernel=[kernel, {**kernel, "globalPid": OTHER_PID}],
        MPI_RANKS=[{"globalTid": TID, "rank": 1}, {"globalTid": OTHER_TID, "rank": 0}],
        MPI_START_WAIT_EVENTS=[{**wait, "requestHandle": n} for n in (1, 2)],
        TARGET_INFO_CUDA_DEVICE=[{"pid": pid, "cudaId": 0, "gpuId": pid - 3} for pid in (5, 6)],
    )
    assert [(row["rank"], row["device"]) for row in report(path)["devices"]] == [(0, 3), (1, 2)]
    assert rows(accelscope.load(path), "api", "name", "rank") == [("MPI_Waitall", 1)]


def test_nvtx(tmp_path):
    events = [
        (75, 0, None, "model"),
        (59, 1, 9, "ProfilerStep#12, op_id = 1"),
        (59, 2, 4, "aten::mm, seq = 3, op_id = 2, sizes = [[2, 3], [3, 4]], input_op_ids = []"),
        (34, 5, None, "mark"),
        (60, 6, None, "open"),
    ]
    keys = ("eventType", "start", "end", "text")
    table = [dict(zip(keys, event, strict=True), globalTid=TID, domainId=1) for event in events]
    trace = accelscope.load(export(tmp_path / "t", NVTX_EVENTS=table))
    assert rows(trace, "marker", "name", "duration_ns", "step", "domain") == [
        ("ProfilerStep#12", 8, 12, "model"),
        ("mark", 0, None, "model"),
        ("open", None, None, "model"),
    ]
    operators = rows(trace, "operator", "name", "sequence", "shapes")
    assert operators == [("aten::mm", 3, "[[2, 3], [3, 4]]")]
    assert trace.health == {"unfinished": 1}


def test_unknown_schema_and_cut_off_database(tmp_path):
    other = tmp_path / "other"
    with closing(sqlite3.connect(other)) as database:
        database.execute("CREATE TABLE t (a)")
    assert "its schema is none" in run("report", other, expect=2).stderr
    path = export(tmp_path / "t", kernel=[{**WORK, "start": n, "end": n} for n in range(5000)])
    path.write_bytes(path.read_bytes()[:40_000])
    assert "damaged or incomplete" in run("report", path, expect=2).stderr


def test_report_file_without_nsys(tmp_path):
    path = tmp_path / "my run.nsys-rep"
    path.write_bytes(b"NVIDIA Tegra Profiler Report 1.")
    said = run("report", path, expect=2, env={"PATH": ""}).stderr
    assert f"nsys export --type sqlite '{path}'" in said
    export(path.with_suffix(".sqlite"), kernel=[{**WORK, "start": 0, "end": 9, "demangledName": 0}])
    assert report(tmp_path)["kernels"][0]["total_ns"] == 9


def test_report_file_with_the_real_nsys(tmp_path, monkeypatch):
    nsys = os.environ.get("ACCELSCOPE_NSYS") or shutil.which("nsys") or pytest.skip("needs nsys")
    monkeypatch.setenv("PATH", str(Path(nsys).parent), prepend=os.pathsep)
    program = "import nvtx\nwith nvtx.annotate('step 1', domain='m'): pass\nnvtx.push_range('open')"
    profile = [nsys, "profile", "-t", "nvtx", "-s", "none", "--cpuctxsw", "none", "-o", "run"]
    subprocess.run([*profile, sys.executable, "-c", program], cwd=tmp_path, check=True)
    trace = accelscope.load(tmp_path / "run.nsys-rep")
    assert rows(trace, "marker", "name", "domain") == [("step 1", "m"), ("open", None)]
    assert trace.events["start_ns"].max() - trace.events["start_ns"].min() < 60 * 10**9
    assert list(tmp_path.iterdir()) == [tmp_path / "run.nsys-rep"]
    normalised = [nsys, "export", "-t", "sqlite", "--ts-normalize=true", "run.nsys-rep"]
    subprocess.run(normalised, cwd=tmp_path, check=True, capture_output=True)
    again = accelscope.load(tmp_path / "run.sqlite")
    assert rows(again, "marker", "start_ns") == rows(trace, "marker", "start_ns")
