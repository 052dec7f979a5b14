"""Every member of every MSPTI record, from `accelscope record` to the trace and the report."""

import json

import polars as pl
import pytest

from tests.machines import args_of
from tests.support import report

PROGRAM = """
    import ctypes, json, os, time, npu
    from npu import append, call
    now = time.time_ns()
    call("aclrtSetDevice", 1)
    call("aclnnOperator", "MatMulV2", 7, 40_000)
    call("aclrtSetDevice", 0)
    npu.launch("Direct", 2)
    npu.wait()

    memory = ctypes.c_void_p()
    call("aclrtMalloc", ctypes.byref(memory), 4096, 0)
    call("aclrtMemcpyAsync", memory, 4096, 0, 4096, npu.HOST_TO_DEVICE, 3)
    call("aclrtMemcpy", 0, 512, memory, 512, npu.DEVICE_TO_HOST)
    call("aclrtMemsetAsync", memory, 64, 9, 64, 3)
    call("aclrtFree", memory)

    call("HcclAllReduce", 0, 0, 1000, npu.FP32, 0, "world", 5)
    call("HcclAllGather", 0, 0, 100, npu.FP16, "world", 5)
    append("IQQIIdQQ", 4, now, now + 2000, 0, 6, 0.5, "HcclSend", "pair")

    outer = call("mstxDomainRangeStartA", "model", "forward", 4)
    call("mstxDomainMarkA", "default", "loaded", 0)
    npu.mspti().msptiActivityFlushAll(0)
    call("mstxRangeEnd", outer)
    call("mstxDomainRangeStartA", "default", "left open", 0)

    npu.mspti().msptiActivityPushExternalCorrelationId(3, ctypes.c_uint64(2**63 + 5))
    call("aclnnOperator", "Tagged", 2, 10)
    npu.mspti().msptiActivityPopExternalCorrelationId(3, ctypes.byref(ctypes.c_uint64()))

    append("IQQIIQQ", 11, now, now + 9, 66, 77, 2**40, "Replayed")
    for turn in range(2):
        append("IQQIIQQQ", 2, now + turn * 10, now + turn * 10 + 5, 0, 8, 2**40, "KERNEL_AICPU", "")
    print(json.dumps({"now": now, "pid": os.getpid(), "address": memory.value}))
"""


@pytest.fixture(scope="module")
def trace(machine):
    trace = machine.record(PROGRAM)
    trace.said = json.loads(trace.done.stdout)
    return trace


def rows(trace, **wanted):
    return trace.events.filter(**wanted).sort("start_ns")


def has(row, **wanted):
    assert {name: row[name] for name in wanted} == wanted


def one(trace, **wanted):
    (row,) = rows(trace, **wanted).to_dicts()
    return row | {"args": json.loads(row["args"] or "null")}


def test_a_kernel_belongs_to_one_of_the_calls_that_share_its_id(trace):
    kernel = one(trace, kind="kernel", name="MatMulV2")
    has(kernel, duration_ns=40_000, device=1, stream=7, engine="KERNEL_AIVEC", backend="ascend")
    launch = one(trace, kind="api", correlation=kernel["correlation"])
    pid = trace.said["pid"]
    has(launch, name="MatMulV2", role="launch", pid=pid, tid=pid)
    assert launch["args"] == {"kind": "API", "processId": pid}
    assert trace.said["now"] <= launch["start_ns"] <= kernel["start_ns"]
    assert args_of(rows(trace, name="KernelLaunch"))[0] == {
        "kind": "RUNTIME_API",
        "processId": pid,
        "correlationId": kernel["correlation"],
    }
    direct = one(trace, kind="kernel", name="Direct")["correlation"]
    has(one(trace, kind="api", correlation=direct), name="aclrtLaunchKernel", role="launch")
    has(one(trace, name="aclrtSynchronizeStream"), role="wait", correlation=None)


def test_times_are_exact_and_replays_share_their_launch(trace):
    now = trace.said["now"]
    replays = rows(trace, name="unnamed kernel").select("start_ns", "duration_ns", "correlation")
    assert replays.rows() == [(now, 5, 2**40), (now + 10, 5, 2**40)]
    has(
        one(trace, name="Replayed"),
        tid=77,
        duration_ns=9,
        args={"kind": "NODE_API", "processId": 66},
    )


def test_copies_and_fills_are_calls_and_no_device_work(trace):
    upload = one(trace, name="aclrtMemcpyAsync")
    has(upload, kind="api", role="copy", bytes=4096, device=None, tid=trace.said["pid"])
    has(upload, source_memory="host", destination_memory="device")
    assert upload["args"] == {"copyKind": "HTOD", "isAsync": True, "deviceId": 0, "streamId": 3}
    download = one(trace, name="aclrtMemcpy")
    has(download, role="blocking_copy", bytes=512, source_memory="device")
    assert download["args"]["streamId"] is None
    fill = one(trace, name="aclrtMemsetAsync")
    has(fill, role="fill", bytes=64)
    assert fill["args"] == {"value": 9, "isAsync": True, "deviceId": 0, "streamId": 3}
    assert upload["correlation"] + 2 == fill["correlation"]
    assert [each["exposed_copy_ns"] for each in report(trace.path)["devices"]] == [0, 0]


def test_memory(trace):
    allocation, release = rows(trace, kind="memory").to_dicts()
    where = {"address": trace.said["address"], "device": 0, "stream": None, "memory": "device"}
    has(allocation, role="allocate", bytes=4096, pid=trace.said["pid"], **where)
    has(release, role="free", bytes=None, **where)
    assert allocation["duration_ns"] > 0
    assert json.loads(release["args"]) == {"processId": trace.said["pid"]}
    assert one(trace, name="aclrtMalloc")["correlation"] == allocation["correlation"]


def test_both_records_of_a_collective_make_one_row(trace):
    send, reduction, gather = rows(trace, kind="collective").to_dicts()
    common = {"group": "world", "group_size": 4, "duration_ns": 20_000, "device": 0, "stream": 5}
    has(reduction, collective="all_reduce", elements=1000, bytes=4000, sequence=0, **common)
    has(gather, collective="all_gather", elements=400, bytes=800, element_type="FP16", **common)
    stated = json.loads(gather["args"])
    assert 0 < stated.pop("bandWidth") < 800 / 20_000
    assert stated == {"count": 100, "algType": "MESH-RING"} and send["args"] == '{"bandWidth":0.5}'
    has(send, name="HcclSend", collective="send", group="pair", bytes=1000, stream=6)
    has(one(trace, name="HcclAllGather"), kind="api", role="communicate", result=None)
    assert one(trace, kind="api", correlation=gather["correlation"])["role"] == "communicate"


def test_markers_pair_on_the_host_and_on_the_device(trace):
    host, device = rows(trace, name="forward").to_dicts()
    has(host, domain="model", tid=trace.said["pid"], device=None)
    has(device, domain="model", tid=None, device=0, stream=4)
    assert device["duration_ns"] == host["duration_ns"] + 2000
    stated = {"id": 1, "flag": 16, "sourceKind": "DEVICE", "processId": None}
    assert json.loads(device["args"]) == stated
    assert json.loads(host["args"]) == stated | {"sourceKind": "HOST", "processId": host["pid"]}
    has(one(trace, name="loaded"), duration_ns=0, domain="default")
    has(one(trace, name="left open"), duration_ns=None)
    assert len(rows(trace, kind="marker")) == 4


def test_external_correlation(trace):
    assert rows(trace, name="Tagged")["user_id"].to_list() == [2**63 + 5] * 2
    stated = one(trace, name="external correlation")["args"]
    assert stated == {"externalKind": "CUSTOM1", "externalId": 2**63 + 5}
    assert rows(trace, name="MatMulV2")["user_id"].is_null().all()


def test_the_report(trace):
    said = report(trace.path)
    assert said["kernels"][0] == {**said["kernels"][0], "name": "MatMulV2", "total_ns": 40_000}
    assert [each["name"] for each in said["devices"]] == ["Ascend910B3"] * 2
    assert said["devices"][0]["communication_ns"] == 42_000
    # The lone HCCL record has no id, and one range was left open.
    assert said["health"] == {"unlinked": 1, "unfinished": 1}
    assert not len(trace.events.filter(pl.col("name").str.contains("SynchronizeDevice")))


def test_each_kind_of_record_stands_alone(machine):
    """With its texts, ids and times missing too, and as a live batch."""
    code = """
        import time, accelscope, npu
        now, none = time.time_ns(), 0xFFFFFFFF
        for start, end in ((now, now + 9), (0, 0)):
            for record in [
                ("IIIQQIIQQ", 1, 1, 0, start, 1, 1, 1, 0, 0),
                ("IQQIIQQQ", 2, start, end, 0, none, 0, 0, 0),
                ("IQQIIQQ", 3, start, end, 1, 1, 0, 0),
                ("IQQIIdQQ", 4, start, end, 0, 1, float("nan"), 0, 0),
                ("IIIQQQQQIII", 5, 1, 0, 0, start, end, 8, 0, 1, none, none),
                ("IIQQQIIQB", 6, 0, 0, start, end, none, none, 0, 0),
                ("IIQQQIIQB", 7, 9, 0, start, end, none, none, 0, 0),
                ("IIQQ", 8, 9, 0, 0),
                ("IIQIIQQQQQQ", 9, 0xFFFF, 0, 0, 1, start, end, 0, 0, 0, 0),
            ]:
                frames = []
                with accelscope.on_activity(frames.append), accelscope.record() as region:
                    npu.append(*record)
                assert len(region.trace.events) == 1, record
                assert sum(map(len, frames)) <= 1 and region.trace.report().to_dict()
    """
    machine.inside(code, LD_PRELOAD=str(machine.folder / "lib64/libmspti.so"))
