"""Real buffers go through the real probe, and are compared with NVIDIA's own decoding of them."""

import gzip
import json
import re
from collections import Counter
from pathlib import Path

import polars as pl
import pytest

from accelscope.backends.meanings.demangle import demangle

CAPTURES = Path(__file__).with_name("captures")
MEMORIES = {1: "pageable", 2: "pinned", 3: "device", 6: "device"}


def expected(capture, *kinds):
    lines = gzip.decompress((CAPTURES / capture / "records.jsonl.gz").read_bytes()).splitlines()
    return [record for record in map(json.loads, lines) if record["kind"] in kinds]


def rows(trace, kind, *columns):
    return Counter(trace.events.filter(kind=kind).select(columns).rows())


def timed(record):
    return record["correlation"], record["start"], record["end"] - record["start"]


TIMED = ("correlation", "start_ns", "duration_ns")


@pytest.mark.parametrize("capture", ["mixed", "gpt"])
def test_every_record_arrives_exactly(recorded, capture):
    trace = recorded(f"import gpu; gpu.replay({capture!r})", ACCELSCOPE_CUDA_CALLS="all")
    shape = [f"{part}_{axis}" for part in ("grid", "block") for axis in "xyz"]
    place = ["name", "device", "stream", "registers", "graph"]
    assert rows(trace, "kernel", *TIMED, *shape, *place) == Counter(
        (
            *timed(r),
            *r["grid"],
            *r["block"],
            *(demangle(r["name"]), r["device"], r["stream"], r["registers"], r["graph"] or None),
        )
        for r in expected(capture, 10)
    )
    route = ["stream", "bytes", "source_memory", "destination_memory"]
    assert rows(trace, "memcpy", *TIMED, *route) == Counter(
        (*timed(r), r["stream"], r["bytes"], MEMORIES[r["src_kind"]], MEMORIES[r["dst_kind"]])
        for r in expected(capture, 1)
    )
    assert rows(trace, "memset", *TIMED, "stream", "bytes") == Counter(
        (*timed(r), r["stream"], r["bytes"]) for r in expected(capture, 2)
    )
    assert rows(trace, "api", *TIMED, "name", "tid", "result") == Counter(
        (*timed(r), re.sub(r"_v\d+$", "", r["name"]), r["tid"], r["result"])
        for r in expected(capture, 4, 5)
    )
    assert rows(trace, "sync", *TIMED, "device", "stream", "role") == Counter(
        (
            *timed(r),
            0,
            None if r["stream"] == 0xFFFFFFFF else r["stream"],
            "stream_wait" if r["type"] == 2 else "wait",
        )
        for r in expected(capture, 38)
    )
    assert rows(trace, "memory", "start_ns", "address", "bytes", "role", "memory") == Counter(
        (
            *(r["timestamp"], r["address"], r["bytes"]),
            "allocate" if r["operation"] == 1 else "free",
            MEMORIES[r["memory_kind"]],
        )
        for r in expected(capture, 49)
    )
    overhead = trace.events.filter(pl.col("tid") != pl.col("pid"), kind="overhead")
    assert len(overhead) == len(expected(capture, 17))
    assert not +trace.metadata.health


def test_chosen_calls_link_all_work_and_leave_the_rest_out(recorded):
    trace = recorded("import gpu; gpu.replay('mixed')")
    kernels = trace.events.filter(kind="kernel")
    assert (len(kernels), kernels["duration_ns"].sum()) == (227, 2_776_097)
    in_graphs = kernels.drop_nulls("graph")
    assert (len(in_graphs), in_graphs["graph_node"].n_unique()) == (12, 4)
    assert "void scale<float>(float*, float, int)" in kernels["name"]
    calls = dict(trace.events.filter(kind="api").select("name", "role").unique().rows())
    assert calls["cudaGraphLaunch"] == "graph_launch"
    assert calls["cudaMemcpy"] == "blocking_copy"
    assert not {"cuKernelGetName", "cudaGetLastError", "cuDeviceGetAttribute"} & set(calls)
    assert trace.events["error"].drop_nulls().to_list() == ["cudaErrorInvalidValue"]
    assert not +trace.metadata.health
    (device,) = trace.metadata.devices
    assert (device.device, device.name, device.backend) == (0, "NVIDIA H100 80GB HBM3", "cuda")
    assert device.properties == {
        "memory_bytes": 85017493504,
        "multiprocessors": 132,
        "clock_khz": 1980000,
        "compute_capability": "9.0",
    }
    assert "spin" in trace.done.stderr


def test_driver_launches_are_chosen(recorded):
    trace = recorded("import gpu; gpu.replay('gpt')")
    launches = trace.events.filter(role="launch")["name"].value_counts().rows()
    assert dict(launches) == {
        "cudaLaunchKernel": 6582,
        "cuLaunchKernelEx": 2340,
        "cudaLaunchKernelExC": 12,
    }
    assert not +trace.metadata.health
