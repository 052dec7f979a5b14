"""Sizes and offsets, against those that g++ gives for the vendor's header on x86-64."""

import pytest

from accelscope.backends.intel_npu import layout, words
from accelscope.backends.intel_npu.table import GRAPH, PROFILING, SLOTS

TEXTS = {"name": 0, "layer_type": 256}
TIMES = {"start_time_ns": 312, "duration_ns": 320}
LAYER = {"status": 308, "layer_id": 328, "fused_layer_id": 336}
LAYER |= {"dpu_ns": 344, "sw_ns": 352, "dma_ns": 360}
TASK = {"exec_type": 308, "active_cycles": 328, "stall_cycles": 332}
TASK |= {"task_id": 336, "parent_layer_id": 340}


@pytest.mark.parametrize(
    ("record", "size", "offsets"),
    [
        (layout.LAYER_INFO, 368, TEXTS | TIMES | LAYER),
        (layout.TASK_INFO, 344, TEXTS | TIMES | TASK),
        (layout.PROPERTIES, 24, {"stype": 0, "pNext": 8, "extensionVersion": 16}),
    ],
)
def test_structures(record, size, offsets):
    assert record.itemsize == size
    assert {name: field[1] for name, field in record.fields.items()} == offsets


def test_the_probe_cuts_rows_where_the_structures_say():
    assert (words.LAYER_SIZE, words.TASK_SIZE, words.NUMBERS_AT) == (368, 344, 308)


def test_slots():
    profiling = {slot.name: slot.index * 8 for slot in SLOTS if slot.table == PROFILING}
    assert profiling == {
        "zeGraphProfilingPoolCreate": 0,
        "zeGraphProfilingPoolDestroy": 8,
        "zeGraphProfilingQueryCreate": 16,
        "zeGraphProfilingQueryDestroy": 24,
        "zeGraphProfilingQueryGetData": 32,
        "zeDeviceGetProfilingDataProperties": 40,
        "zeGraphProfilingLogGetString": 48,
    }
    graph = {slot.name: slot.index for slot in SLOTS if slot.table == GRAPH}
    names = (
        "GraphCreate GraphDestroy AppendGraphExecute GraphGetNativeBinary GraphCreate2 GraphCreate3"
    )
    assert [graph[f"ze{name}"] for name in names.split()] == [0, 1, 6, 7, 16, 25]
