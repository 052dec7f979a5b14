"""What Ascend's names mean. Each function is called once for each distinct name."""

import json
import re

from accelscope.backends.meanings.classify import call_role, kernel_kind
from accelscope.trace.kinds import Kind, Memory, Role

BACKEND = "ascend"
NOT_AVAILABLE = "N/A"
# Unset ids are all ones.
NO_ID = 0xFFFFFFFF

# The runtime's own tasks, which carry their type as their name. The first match counts.
_RUNTIME_TASKS = [
    (re.compile(f"(?:{pattern})(?:_SQE)?"), kind)
    for pattern, kind in [
        (r"(?:EVENT|NOTIFY|STREAM|CAPTURE|MEM)_WAIT\w*|Notify[ _]Wait", Kind.SYNC),
        (r"MEMCPY\w*|REDUCE_ASYNC\w*|RDMA\w*|ROCCE|(?:S|PCIE_|UB|ASYNC)DMA", Kind.MEMCPY),
        (r"MEMSET\w*", Kind.MEMSET),
        (r"M[sS][tT][xX]", Kind.MARKER),
    ]
]
_COMPUTE_UNIT = re.compile(r"KERNEL_|AI_?C|AIV|AI_VECTOR|MIX_AI|DSA|DVPP|VPC|JPEG|FUSION|HOST_CPU")
_COMMUNICATION_UNIT = re.compile(r"HCCL|COMMUNICATION", re.IGNORECASE)
_SIGNAL_UNIT = re.compile(r"(?:EVENT|NOTIFY)_(WAIT|RECORD)(?:_SQE)?")
_COMMUNICATION_KERNELS = ("AicpuKernel", "AivKernel")
_CONTROL_NAME = re.compile(
    r"(?:EVENT|NOTIFY|STREAM|LABEL|MODEL|PROFIL\w+|PLACE|WRITE|FFTS|STARS|CAPTURE|MEM)_[A-Z_\d]+"
    r"|MAINTENANCE|UNKNOWN|Other|Write Value|Notify Record|\w+ (?:Data )?Context"
)
_UNKNOWN_UNITS = ("", "Other", "UNKNOWN", NOT_AVAILABLE)

# As they appear in names, in lower case. Longer ones come before those that they begin with.
OPERATIONS = {
    "allreduce": "all_reduce",
    "alltoallv": "all_to_all_v",
    "allgatherv": "all_gather_v",
    "reducescatterv": "reduce_scatter_v",
    "allgather": "all_gather",
    "reducescatter": "reduce_scatter",
    "alltoall": "all_to_all",
    "batchsendrecv": "send_recv",
    "receive": "recv",
    **{
        name: name
        for name in ["broadcast", "reduce", "scatter", "gather", "barrier", "send", "recv"]
    },
}
# HCCL counts the elements of these for one member.
COUNTED_PER_RANK = ["all_gather", "reduce_scatter", "all_to_all", "scatter", "gather"]

ELEMENT_BYTES = {
    **dict.fromkeys(["INT8", "UINT8", "HIF8", "FP8E4M3", "FP8E5M2", "FP8E8M0"], 1),
    **dict.fromkeys(["INT16", "UINT16", "FP16", "BFP16"], 2),
    **dict.fromkeys(["INT32", "UINT32", "FP32"], 4),
    **dict.fromkeys(["INT64", "UINT64", "FP64"], 8),
    "INT128": 16,
}

# By MSPTI's numbers.
_NO_TYPE = 0xFFFF
ELEMENT_TYPES = {
    **dict(enumerate(["INT8", "INT16", "INT32", "FP16", "FP32", "INT64", "UINT64", "UINT8"])),
    **dict(enumerate(["UINT16", "UINT32", "FP64", "BFP16", "INT128"], 8)),
    **dict(enumerate(["HIF8", "FP8E4M3", "FP8E5M2", "FP8E8M0"], 14)),
}


def element_type(number: int) -> str | None:
    return None if number == _NO_TYPE else ELEMENT_TYPES.get(number, f"type {number}")


def kind_of_kernel(name: str) -> Kind:
    return Kind.COLLECTIVE if name.endswith(_COMMUNICATION_KERNELS) else kernel_kind(name)


def task_kind(name: str, unit: str) -> Kind:
    """The kind of a device's task, from its name and the unit that ran it."""
    if kind := next((kind for pattern, kind in _RUNTIME_TASKS if pattern.fullmatch(name)), None):
        return kind
    if signal := _SIGNAL_UNIT.fullmatch(unit):
        return Kind.SYNC if signal[1] == "WAIT" else Kind.OTHER
    if _COMMUNICATION_UNIT.match(unit) or name.endswith(_COMMUNICATION_KERNELS):
        return Kind.COLLECTIVE
    if _CONTROL_NAME.fullmatch(name):
        return Kind.OTHER
    # An operator's task has the operator's name, whichever unit ran it.
    if _COMPUTE_UNIT.match(unit) or unit in _UNKNOWN_UNITS or not _is_type_name(name, unit):
        return kernel_kind(name)
    return Kind.OTHER


def _is_type_name(name: str, unit: str) -> bool:
    return name == unit or re.fullmatch(r"[A-Z\d]+(?:_[A-Z\d]+)+", name) is not None


def role_of_call(name: str) -> Role | None:
    """Timelines put the software layer before a call's name, as in `AscendCL@aclrtMemcpy`."""
    bare = name.rpartition("@")[2]
    return Role.COMPILE if bare in ("opCompile", "aclopCompile") else call_role(bare)


def copy_source(direction: str) -> Memory | None:
    return _copy_end(direction, 1)


def copy_destination(direction: str) -> Memory | None:
    return _copy_end(direction, 2)


def _copy_end(direction: str, end: int) -> Memory | None:
    match = re.search(r"(host|device) to (host|device)", direction)
    return Memory(match[end]) if match else None


def shapes_json(text: str) -> str | None:
    """`2,3;4` as `[[2, 3], [4]]`. Nothing if the text is no such list."""
    if not re.fullmatch(r'[-\d,;\s"]*', text) or "--" in text:
        return None
    return json.dumps([list(map(int, re.findall(r"-?\d{1,19}", part))) for part in text.split(";")])


def dtypes_json(text: str) -> str | None:
    """`float;Scalar` as `["float", "Scalar"]`. Nothing if the text is no such list."""
    if text == NOT_AVAILABLE or not re.search("[A-Za-z]", text):
        return None
    return json.dumps([part.strip('"\r\n ') for part in text.split(";")])
