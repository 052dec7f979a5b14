"""Holds the table, and the offsets and numbers that the tracer uses, against Debian's header."""

import re
import subprocess
from pathlib import Path

from accelscope.backends.kit.functions import TYPES
from accelscope.backends.level_zero.table import FUNCTIONS

HEADER = Path("/usr/include/level_zero/ze_api.h")
OFFSETS = {
    "device_properties": {
        **{"type": 16, "coreClockRate": 36, "numSubslicesPerSlice": 68, "numSlices": 72},
        **{"timerResolution": 80, "timestampValidBits": 88, "kernelTimestampValidBits": 92},
        **{"uuid": 96, "name": 112},
    },
    "command_list_desc": {"flags": 20},
    "event_pool_desc": {"flags": 16, "count": 20},
    "event_desc": {"index": 16, "signal": 20, "wait": 24},
    "kernel_desc": {"pKernelName": 24},
    "module_desc": {"inputSize": 24, "pInputModule": 32},
    "memory_allocation_properties": {"type": 16},
    "copy_region": {"width": 12, "height": 16, "depth": 20},
    "kernel_timestamp_result": {"global.kernelStart": 0, "global.kernelEnd": 8},
}
VALUES = {
    "sizeof(ze_device_properties_t)": 368,
    "sizeof(ze_memory_allocation_properties_t)": 40,
    "sizeof(ze_kernel_timestamp_result_t)": 32,
    "ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2": 0x20006,
    "ZE_STRUCTURE_TYPE_EVENT_POOL_DESC": 0x10,
    "ZE_STRUCTURE_TYPE_EVENT_DESC": 0x11,
    "ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES": 0x17,
    "ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP": 4,
    "ZE_EVENT_SCOPE_FLAG_HOST": 4,
    "ZE_DEVICE_TYPE_VPU": 5,
    "ZE_MEMORY_TYPE_SHARED": 3,
}


def test_layouts_and_arguments():
    text = re.sub(r"//.*", "", HEADER.read_text())
    declared = dict(re.findall(r"ZE_APICALL\s+(ze\w+)\((.*?)\);", text, re.DOTALL))
    checks = [f"{expression} == {value}" for expression, value in VALUES.items()]
    for struct, fields in OFFSETS.items():
        checks += [f"offsetof(ze_{struct}_t, {name}) == {at}" for name, at in fields.items()]
    ours = {entry.name: entry for entry in FUNCTIONS}
    assert declared.keys() <= ours.keys()
    for name, parameters in declared.items():
        theirs = [re.sub(r"\w+\s*$", "", each) for each in parameters.split(",")]
        assert len(theirs) == len(ours[name].parameters) or "Ipc" in name
        for their_type, type_ in zip(theirs, ours[name].parameters.values(), strict=False):
            checks.append(f"sizeof({their_type}) == sizeof({TYPES[type_][0]})")
    source = [f"#include <{HEADER}>", *(f'_Static_assert({check}, "");' for check in checks)]
    command = ["cc", "-fsyntax-only", "-xc", "-"]
    subprocess.run(command, input="\n".join(source), text=True, check=True)
