"""What the probe assumes of HIP and rocprofiler-sdk, held against AMD's headers."""

import re
import struct

from accelscope.backends.hip.results import RESULTS
from accelscope.backends.hip.table import COPIES, FUNCTIONS, RECORDS
from accelscope.backends.kit.copiers import TYPES
from accelscope.backends.kit.functions import TYPES as ARGUMENT_TYPES
from tests.hip.standin.building import flags, header_folder
from tests.machines import compile_with

STRUCTS = {
    "kernel": "rocprofiler_buffer_tracing_kernel_dispatch_record_t",
    "copy": "memory_copy_record",
}
# The offsets that the probe's C has.
OFFSETS = {
    "callback_tracing_record_t": "correlation_id 16 kind 40 operation 44 phase 48 payload 56",
    "callback_tracing_hip_api_data_t": "args 8",
    "callback_tracing_marker_api_data_t": "args 8",
    "callback_tracing_code_object_kernel_symbol_register_data_t": (
        "kernel_id 8 kernel_name 24 arch_vgpr_count 60"
    ),
    "record_header_t": "category 0 kind 4 payload 8",
    "tool_configure_result_t": "initialize 8 finalize 16 tool_data 24",
    "agent_v0_t": (
        "id 8 type 16 cu_count 72 location_id 108 max_engine_clk_fcompute 140 name 248 "
        "product_name 264 logical_node_type_id 288 uuid 296"
    ),
}
CONSTANTS = """
    CALLBACK_TRACING_HIP_RUNTIME_API 5 CALLBACK_TRACING_MARKER_CORE_API 7
    CALLBACK_TRACING_MARKER_NAME_API 9 CALLBACK_TRACING_CODE_OBJECT 10 CALLBACK_PHASE_ENTER 1
    BUFFER_TRACING_MEMORY_COPY 10 BUFFER_TRACING_KERNEL_DISPATCH 11 BUFFER_CATEGORY_TRACING 1
    BUFFER_POLICY_LOSSLESS 2 AGENT_TYPE_GPU 2 AGENT_INFO_VERSION_0 1
    CODE_OBJECT_DEVICE_KERNEL_SYMBOL_REGISTER 2 STATUS_ERROR_INCOMPATIBLE_ABI 18
"""


def pairs(text):
    return re.findall(r"(\w+) (\d+)", text)


def hold(claims, folder):
    lines = [f'static_assert({claim}, "");' for claim in claims]
    (folder / "claims.cpp").write_text("\n".join(['#include "sdk.h"', *lines]))
    compile_with("c++", folder / "claims.cpp", folder / "claims.o", "-fsyntax-only", *flags())


def path_of(record, member, offset):
    if member == "internal":
        return "correlation_id.internal"
    if member in ("start", "end"):
        return f"{member}_timestamp"
    member = re.sub(r"_([xyz])$", r"_size.\1", member)
    return f"dispatch_info.{member}" if record.stream == "kernel" and offset > 56 else member


def test_records_and_constants(tmp_path):
    claims = [f"ROCPROFILER_{name} == {value}" for name, value in pairs(CONSTANTS)]
    claims += [f"ROCPROFILER_MEMORY_COPY_{name} == {at}" for at, name in enumerate(COPIES)]
    claims += [f"{name} == {code}" for code, name in RESULTS.items()]
    for name, offsets in OFFSETS.items():
        claims += [f"offsetof(rocprofiler_{name}, {it}) == {at}" for it, at in pairs(offsets)]
    for payload, size in (("hip", 24), ("marker", 8)):
        name = f"rocprofiler_callback_tracing_{payload}_api_data_t"
        claims.append(f"sizeof({name}) - offsetof({name}, retval) == {size}")
    claims.append("sizeof(rocprofiler_agent_v0_t) == 312")
    claims.append("sizeof(rocprofiler_callback_tracing_record_t) == 64")
    for record in RECORDS:
        name = STRUCTS[record.stream]
        claims.append(f"sizeof({name}) >= {record.size}")
        for member, (type_, offset) in record.members.items():
            path = path_of(record, member, offset)
            claims.append(f"offsetof({name}, {path}) == {offset}")
            claims.append(f"sizeof({name}{{}}.{path}) == {TYPES[type_][0][1]}")
    hold(claims, tmp_path)


def test_functions_and_their_arguments(tmp_path):
    text = (header_folder() / "rocprofiler-sdk/hip/runtime_api_id.h").read_text()
    names = re.findall(r"API_ID_(hip\w+)", text)
    claims = []
    for function in FUNCTIONS:
        assert names[function.id].removesuffix("_spt") == function.name
        claims.append(f"ROCPROFILER_HIP_RUNTIME_API_ID_{names[function.id]} == {function.id}")
        packed, codes = f"decltype(rocprofiler_hip_api_args_t::{names[function.id]})", ""
        for member, type_ in function.parameters.items():
            codes += (code := ARGUMENT_TYPES[type_][1])
            if (names[function.id], member) == ("hipLaunchCooperativeKernel", "blockDim"):
                member = "blockDimX"
            offset = struct.calcsize(codes) - struct.calcsize(code)
            claims.append(f"offsetof({packed}, {member}) == {offset}")
            claims.append(f"sizeof({packed}::{member}) == {struct.calcsize(code)}")
    hold(claims, tmp_path)
