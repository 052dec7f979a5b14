"""Holds the tables and the subscriber's layouts against the headers in Intel's wheels."""

import re
import subprocess

import pytest

from accelscope.backends.kit.functions import TYPES
from accelscope.backends.sycl.results import result_name
from accelscope.backends.sycl.table import FUNCTIONS
from tests.sycl.runtime import HAS_PLUGINS, PREFIX

pytestmark = pytest.mark.skipif(HAS_PLUGINS, reason="the 2024 wheels have no headers")

FACTS = """
    offsetof(xpti::payload_t, name) == 0 && offsetof(xpti::payload_t, source_file) == 16
    offsetof(xpti::payload_t, line_no) == 24
    offsetof(xpti::function_with_args_t, function_name) == 8
    offsetof(xpti::function_with_args_t, args_data) == 16
    offsetof(xpti::function_with_args_t, ret_data) == 24
    offsetof(xpti::function_with_args_t, user_data) == 32
    xpti::trace_node_create == 4 && xpti::trace_queue_create == 42
    xpti::trace_task_begin == 10 && xpti::trace_task_end == 11
    xpti::trace_wait_begin == 22 && xpti::trace_wait_end == 23
    xpti::trace_function_with_args_begin == 28 && xpti::trace_function_with_args_end == 29
    UR_DEVICE_INFO_NAME == 66 && UR_PLATFORM_INFO_BACKEND == 6 && UR_DEVICE_TYPE_ALL == 2
    UR_KERNEL_INFO_FUNCTION_NAME == 0
    UR_BACKEND_LEVEL_ZERO == 1 && UR_BACKEND_OPENCL == 2 && UR_BACKEND_CUDA == 3
    UR_BACKEND_HIP == 4 && UR_BACKEND_NATIVE_CPU == 5
"""


@pytest.fixture(scope="module")
def header():
    return next(PREFIX.glob("include/**/ur_api.h"))


def test_every_argument_has_its_place_and_size(header):
    structs = re.findall(r"typedef struct (ur_\w+_params_t) \{", header.read_text())
    by_name = {name.removesuffix("_params_t").replace("_", ""): name for name in structs}
    checks = FACTS.strip().splitlines()
    for entry in FUNCTIONS:
        if struct := by_name.get(entry.name.lower()):
            for place, (name, type_) in enumerate(entry.parameters.items()):
                checks.append(f"offsetof({struct}, p{name}) == {8 * place}")
                checks.append(f"sizeof(*{struct}::p{name}) == sizeof({type_}_t)")
    assert len(checks) > 1500
    lines = [f"#include <{each}>" for each in ("limits", header, "xpti/xpti_data_types.h")]
    lines += [f"typedef {spelling} {type_}_t;" for type_, (spelling, _) in TYPES.items()]
    lines += [f"static_assert({check});" for check in checks]
    command = ["c++", "-fsyntax-only", "-w", f"-I{PREFIX}/include", "-xc++", "-"]
    subprocess.run(command, input="\n".join(lines), text=True, check=True)


def test_result_names(header):
    codes = re.findall(r"(UR_RESULT_ERROR_\w+) = (\w+),", header.read_text())
    assert len(codes) > 60
    for name, code in codes:
        # A code that a newer release has added is shown by its number.
        assert result_name(int(code, 0)) == name or 77 < int(code, 0) < 0x1000
