"""What the probe assumes of CUDA and CUPTI, held against the headers in NVIDIA's wheels.

ACCELSCOPE_CUPTI_HEADERS adds other versions: a list of sets of include folders, with spaces between
the sets and colons within them.
"""

import os
import re
import struct
import sys
from pathlib import Path

import pytest

from accelscope.backends.cuda import words
from accelscope.backends.cuda.records import RECORDS
from accelscope.backends.cuda.results import driver_result_name, result_name
from accelscope.backends.cuda.table import CHOSEN, FUNCTIONS
from accelscope.backends.kit.copiers import TYPES
from accelscope.backends.kit.functions import TYPES as ARGUMENT_TYPES
from accelscope.trace.kinds import Role
from tests.cuda.standin.building import INCLUDES, compile_c

PROBE = Path(__file__).parents[2] / "src/accelscope/backends/cuda"
OTHERS = [each.split(":") for each in os.environ.get("ACCELSCOPE_CUPTI_HEADERS", "").split()]
pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="recording needs Linux"),
    pytest.mark.parametrize("includes", [*INCLUDES.values(), *OTHERS], ids=lambda it: str(it[0])),
]

STRUCTS = {
    "kernel": ("Kernel", "CONCURRENT_KERNEL"),
    "copy": ("Memcpy", "MEMCPY"),
    "peer": ("MemcpyPtoP", "MEMCPY2"),
    "fill": ("Memset", "MEMSET"),
    "call": ("API", "DRIVER", "RUNTIME"),
    "memory": ("Memory", "MEMORY2"),
    "sync": ("Synchronization", "SYNCHRONIZATION"),
    "event": ("CudaEvent", "CUDA_EVENT"),
    "overhead": ("Overhead", "OVERHEAD"),
}


def header(includes, name):
    return next(path for folder in includes if (path := Path(folder, name)).exists()).read_text()


def callback_ids(includes):
    text = header(includes, "cupti_driver_cbid.h") + header(includes, "cupti_runtime_cbid.h")
    return {name: int(id_) for name, id_ in re.findall(r"TRACE_CBID_(\w+)\s*=\s*(\d+),", text)}


def hold(claims, includes, folder):
    lines = [f'_Static_assert({claim}, "");' for claim in claims]
    start = ["#include <cupti.h>", '#include "vendor.h"', "#define SIZE(t, m) sizeof(((t *)0)->m)"]
    (folder / "claims.c").write_text("\n".join([*start, *lines]))
    compile_c(folder / "claims.c", folder / "claims.o", [*includes, PROBE], "-fsyntax-only", "-w")


def test_record_layouts(includes, tmp_path):
    text = header(includes, "cupti_activity.h")
    claims = []
    for record in RECORDS:
        stem, *kinds = STRUCTS[record.stream]
        versions = re.findall(rf"\}} CUpti_Activity{stem}(\d*);", text)
        newest = f"CUpti_Activity{stem}{max(versions, key=lambda it: int(it or 0))}"
        claims += (
            f"CUPTI_ACTIVITY_KIND_{a} == {b}" for a, b in zip(kinds, record.kinds, strict=True)
        )
        for name, (type_, offset) in record.members.items():
            member = "objectId.pt.threadId" if (stem, name) == ("Overhead", "threadId") else name
            claims.append(f"offsetof({newest}, {member}) == {offset}")
            claims.append(f"SIZE({newest}, {member}) == {TYPES[type_][0][1]}")
    hold(claims, includes, tmp_path)


def test_function_ids_and_arguments(includes, tmp_path):
    ids = callback_ids(includes)
    claims, found = [], 0
    for function in FUNCTIONS:
        own = re.compile(rf"{function.name}(_v\d+|_ptsz|_ptds)*")
        names = [name for name, id_ in ids.items() if id_ in function.ids and own.fullmatch(name)]
        newer_than_header = function.name == "cuCtxSynchronize" and "cuCtxSynchronize_v2" not in ids
        assert len(names) == len(function.ids) - newer_than_header, function.name
        found += len(names)
        claims += (
            f"sizeof({name}_params) >= {function.layout.size}"
            for name in names
            if function.parameters
        )
        for name in set(names) - {"cuGraphLaunch_ptsz"}:  # it names a parameter otherwise
            codes = ""
            for parameter, type_ in function.parameters.items():
                codes += (code := ARGUMENT_TYPES[type_][1])
                offset = struct.calcsize(codes) - struct.calcsize(code)
                claims.append(f"offsetof({name}_params, {parameter}) == {offset}")
                claims.append(f"SIZE({name}_params, {parameter}) == {struct.calcsize(code)}")
            if function.role is Role.LAUNCH and "config" not in function.parameters:
                grid = "gridDim" if function.is_runtime else "gridDimX"
                claims.append(f"offsetof({name}_params, {grid}) == SHAPE_OFFSET")
    claims += [
        "offsetof(CUlaunchConfig, gridDimX) == 0",
        "offsetof(CUlaunchConfig, blockDimZ) == 20",
    ]
    claims += [
        "offsetof(cudaLaunchConfig_t, gridDim) == 0",
        "offsetof(cudaLaunchConfig_t, blockDim) == 12",
    ]
    assert found > 100
    hold(claims, includes, tmp_path)


def test_constants_and_callback_data(includes, tmp_path):
    constants = """
        DRIVER CUPTI_CB_DOMAIN_DRIVER_API  RUNTIME CUPTI_CB_DOMAIN_RUNTIME_API
        RESOURCE CUPTI_CB_DOMAIN_RESOURCE  CONTEXT_CREATED CUPTI_CBID_RESOURCE_CONTEXT_CREATED
        MODULE_LOADED CUPTI_CBID_RESOURCE_MODULE_LOADED  1 CUPTI_API_EXIT
        NO_MORE_RECORDS CUPTI_ERROR_MAX_LIMIT_REACHED  FORCED CUPTI_ACTIVITY_FLAG_FLUSH_FORCED
        SUBSCRIBER_TAKEN CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED
        SYSTEM_THREAD_IDS CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM
        NODE_CREATED CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED
        NODE_CLONED CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED
        RELAXED_CAPTURE CU_STREAM_CAPTURE_MODE_RELAXED
        CLOCK_KHZ CU_DEVICE_ATTRIBUTE_CLOCK_RATE
        MULTIPROCESSORS CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT
        CAPABILITY_MAJOR CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR
        CAPABILITY_MINOR CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR
    """
    claims = [f"{ours} == {theirs}" for ours, theirs in re.findall(r"(\w+) (\w+)", constants)]
    for stream, (_, *kinds) in STRUCTS.items():
        ours = kinds if stream == "call" else [stream.upper()]
        claims += (f"KIND_{a} == CUPTI_ACTIVITY_KIND_{b}" for a, b in zip(ours, kinds, strict=True))
    if "CUPTI_CB_DOMAIN_STATE" in header(includes, "cupti_callbacks.h"):
        claims += ["STATE == CUPTI_CB_DOMAIN_STATE", "FATAL_ERROR == CUPTI_CBID_STATE_FATAL_ERROR"]
        claims += ["offsetof(CUpti_StateData, notification.result) == 0"]
    members = {
        ("callback_data", "CUpti_CallbackData"): "is_exit:callbackSite arguments:functionParams "
        "result:functionReturnValue kernel_name:symbolName correlation:correlationId",
        ("resource_data", "CUpti_ResourceData"): "context:context module:resourceDescriptor",
        ("graph_data", "CUpti_GraphData"): "node:node original_node:originalNode",
        ("module_data", "CUpti_ModuleResourceData"): "size:cubinSize image:pCubin",
    }
    for (ours, theirs), pairs in members.items():
        for our, their in (pair.split(":") for pair in pairs.split()):
            claims.append(f"offsetof({ours}, {our}) == offsetof({theirs}, {their})")
    hold(claims, includes, tmp_path)


def test_words(includes, tmp_path):
    def constant(family, name):
        return f"CUPTI_ACTIVITY_{family}_{name.upper().replace(' ', '_')}"

    claims = [f"{constant('MEMCPY_KIND', name)} == {n}" for n, name in words.DIRECTIONS.items()]
    claims += (f"{constant('MEMORY_KIND', name)} == {n}" for n, name in words.MEMORY_NAMES.items())
    for number, name in words.SYNCS.items():
        claims.append(
            f"{constant('SYNCHRONIZATION_TYPE', name.replace('Sync', 'Synchronize'))} == {number}"
        )
    numbers = {name.upper().replace(" ", "_"): n for n, name in words.OVERHEADS.items()}
    text = header(includes, "cupti_activity.h")
    for name in re.findall(r"CUPTI_ACTIVITY_OVERHEAD_(\w+)\s+= [1-9]", text):
        claims.append(f"{constant('OVERHEAD', name)} == {numbers[name.removeprefix('CUPTI_')]}")
    claims.append(f"CUPTI_ACTIVITY_OBJECT_THREAD == {words.THREAD}")
    claims.append(f"CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE == {words.RELEASE}")
    hold(claims, includes, tmp_path)


def test_result_names(includes):
    for name_of, file, prefix in [
        (result_name, "driver_types.h", "cudaError"),
        (driver_result_name, "cuda.h", "CUDA_ERROR_"),
    ]:
        codes = re.findall(rf"\n\s+({prefix}\w+)\s*=\s*(\d+)", header(includes, file))
        assert len(codes) > 70
        renamed = [name for name, code in codes if name_of(int(code)) != name]
        assert renamed in ([], ["cudaErrorApiFailureBase"])


def test_every_call_that_makes_work_is_chosen(includes):
    chosen = re.compile(f"(cuda|cu)({'|'.join(CHOSEN.split())})")
    makes_work = re.compile("(cuda|cu)(Graph)?(Launch|Memcpy(?!Node)|Memset(?!Node))")
    names = [*filter(makes_work.match, callback_ids(includes)), *(each.name for each in FUNCTIONS)]
    assert [name for name in names if not chosen.match(name)] == []
