"""Intel's real Unified Runtime adapters for Level Zero, over the real loader and the stand-in."""

import json
import os
import sys

import pytest

from accelscope.backends.sycl import selftest
from tests.intel_npu.standin.building import loaders
from tests.recording.support import launches, recorded, rows
from tests.sycl.runtime import ENVIRONMENT, HAS_PLUGINS, PREFIX

pytestmark = pytest.mark.skipif(
    not PREFIX.exists() or HAS_PLUGINS or "newer" not in loaders(),
    reason="needs ACCELSCOPE_SYCL and ACCELSCOPE_LEVEL_ZERO",
)


@pytest.mark.parametrize(
    ("setting", "submits"),
    [
        ("UR_L0_USE_IMMEDIATE_COMMANDLISTS=0", 2),
        ("UR_L0_USE_IMMEDIATE_COMMANDLISTS=1", 0),
        ("SYCL_UR_USE_LEVEL_ZERO_V2=1", 0),
    ],
)
def test_work_counts_once_and_is_the_sycl_calls(tmp_path, setting, submits):
    """The adapters reach the loader through a static stub, which must not start a second tracer."""
    variables = {
        "LD_LIBRARY_PATH": f"{os.environ['LD_LIBRARY_PATH']}:{PREFIX}/lib",
        "OCL_ICD_VENDORS": ENVIRONMENT["OCL_ICD_VENDORS"],
    }
    command = ["env", setting, sys.executable, "-m", selftest.__name__]
    trace, _ = recorded(tmp_path, command, env=variables)
    work = launches(trace).sort("start_ns")
    assert work.select("kind", "backend", "duration_ns", "name_call").rows() == [
        ("memset", "sycl", 2500, "urEnqueueUSMFill"),
        ("memcpy", "sycl", 2500, "urEnqueueUSMMemcpy"),
    ]
    assert len(rows(trace, "memset")) == len(rows(trace, "memcpy")) == 1
    assert len(rows(trace, "api", name="zeCommandQueueExecuteCommandLists")) == submits
    assert json.loads(work["args_call"][0])["size"] == selftest.SIZE
    assert trace.health == {} and rows(trace, "api", backend="level-zero")["error"].count() == 0
