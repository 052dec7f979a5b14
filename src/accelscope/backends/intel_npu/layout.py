"""The profiling extension's structures, and the probe's records of them."""

from accelscope.backends.intel_npu.words import NAME_SIZE, TYPE_SIZE
from accelscope.spool.layout import record

_LAYER = {
    "status": "u4",
    "start_time_ns": "i8",
    "duration_ns": "i8",
    "layer_id": "u4",
    "fused_layer_id": "u8",
    "dpu_ns": "i8",
    "sw_ns": "i8",
    "dma_ns": "i8",
}
_TASK = {
    "exec_type": "u4",
    "start_time_ns": "i8",
    "duration_ns": "i8",
    "active_cycles": "u4",
    "stall_cycles": "u4",
    "task_id": "u4",
    "parent_layer_id": "u4",
}
_TEXTS = {"name": f"S{NAME_SIZE}", "layer_type": f"S{TYPE_SIZE}"}

LAYER_INFO = record(**_TEXTS, **_LAYER)
TASK_INFO = record(**_TEXTS, **_TASK)
PROPERTIES = record(stype="u4", pNext="u8", extensionVersion="u4")

_RUN = {
    "submitted": "i8",
    "waited": "i8",
    "correlation": "u8",
    "user_id": "u8",
    "serial": "u4",
    "flags": "u4",
}
# As in the driver's rows, the numbers begin half-way through a word.
_ROW = {**_RUN, "name": "u8", "layer_type": "u8", "padding": "u4"}

RUN = record(**_RUN)
LAYER_ROW = record(**_ROW, **_LAYER)
TASK_ROW = record(**_ROW, **_TASK)
