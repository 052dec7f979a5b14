import json
import os
import shutil
import subprocess
import sys

import polars as pl
import pytest

from accelscope.backends.kit.functions import TYPES
from accelscope.backends.opencl.results import result_name
from accelscope.backends.opencl.table import DISPATCH, FUNCTIONS
from tests.recording.support import bare, compiled, launches, need, recorded, rows
from tests.support import report

HEADER = "/usr/include/CL/cl_icd.h"


@pytest.fixture(scope="module")
def native(tmp_path_factory):
    need(HEADER, "Debian's ocl-icd-opencl-dev")
    return compiled(tmp_path_factory.mktemp("native"), "native", "-lOpenCL")


def test_times_equal_the_programs_own_events(tmp_path):
    trace, done = recorded(
        tmp_path,
        """
        device = Device(profiling=True)
        events = device.launch(3000)
        device.finish()
        print([[event.profile.start, event.profile.end] for event in events])
        """,
    )
    own = json.loads(done.stdout)
    kernels = rows(trace, "kernel").sort("correlation")
    assert kernels["duration_ns"].to_list() == [end - start for start, end in own]
    linked = launches(trace)
    assert len(linked) == 3000
    assert (linked["start_ns"] >= linked["start_ns_call"]).all()
    finish = rows(trace, "api", name="clFinish").row(0, named=True)
    assert (kernels["start_ns"] + kernels["duration_ns"]).max() <= (
        finish["start_ns"] + finish["duration_ns"]
    )
    shape = kernels.select("name", "grid_x", "block_x", "threads_x", "grid_y").unique()
    assert shape.rows() == [("bump", 8, 8, 64, 1)]
    assert trace.health == {}


def test_a_native_program_sees_no_difference(tmp_path, native):
    trace, done = recorded(tmp_path, [native])
    assert done.stdout == bare([native]).stdout
    assert len(rows(trace, "kernel")) == 103
    assert rows(trace, "memcpy").select("name", "bytes").rows() == [
        ("ReadBuffer", 256),
        ("MapBuffer", 128),
        ("UnmapMemObject", None),
        ("SVMMemcpy", 64),
    ]
    assert rows(trace, "memset")["bytes"].to_list() == [256, 512]
    assert rows(trace, "memory", role="allocate")["bytes"].to_list() == [256, 512, 4096]
    assert len(rows(trace, "memory", role="free")) == 2
    failed = rows(trace, "api").drop_nulls("error").filter(name="clSetKernelArg")
    assert failed.select("result", "error").rows() == [(-49, "CL_INVALID_ARG_INDEX")]
    assert rows(trace, "api", name="clEnqueueReadBuffer")["role"].item() == "blocking_copy"
    assert rows(trace, "api", role="compile")["name"].item() == "clBuildProgram"
    assert rows(trace, "other")["image_format"].item() == "source"
    assert trace.health == {}


def test_intels_loader_and_driver_with_usm(tmp_path, native):
    folder = need(os.environ.get("ACCELSCOPE_INTEL_OPENCL"), "ACCELSCOPE_INTEL_OPENCL")
    intel = {
        "LD_LIBRARY_PATH": str(folder),
        "OCL_ICD_FILENAMES": str(folder / "libintelocl.so"),
        "OCL_ICD_VENDORS": str(tmp_path),
    }
    trace, done = recorded(tmp_path, [native, "usm"], "--log", "basic", env=intel)
    assert f"library {folder}/libOpenCL" in done.stderr
    assert done.stdout == bare([native, "usm"], env=intel).stdout
    assert len(rows(trace, "kernel")) == 103
    assert rows(trace, "memcpy", name="MemcpyINTEL")["bytes"].item() == 32
    assert rows(trace, "memset", name="MemFillINTEL")["bytes"].item() == 1024
    assert rows(trace, "memory", name="clDeviceMemAllocINTEL")["bytes"].item() == 1024
    linked = launches(trace)
    assert (linked["start_ns"] >= linked["start_ns_call"]).all()


def test_opencv_beside_pyopencl_makes_two_loaders(tmp_path):
    need("/etc/OpenCL/vendors/pocl.icd", "Debian's pocl-opencl-icd")
    trace, done = recorded(
        tmp_path,
        """
        import cv2
        device = Device()
        device.run(5)
        image = cv2.UMat(np.ones((64, 64), np.uint8))
        print(cv2.add(image, image).get().sum())
        device.run(5)
        """,
        env={"OPENCV_OPENCL_DEVICE": ":CPU:"},
    )
    assert done.stdout == "8192\n"
    assert rows(trace, "kernel")["name"].to_list() == [*["bump"] * 5, "KF", *["bump"] * 5]


def test_tinygrad(tmp_path):
    need("/etc/OpenCL/vendors/pocl.icd", "Debian's pocl-opencl-icd")
    code = """
from tinygrad import GlobalCounters, Tensor
ones = Tensor([[1.0] * 8] * 8).realize()
GlobalCounters.reset()
product = (ones @ ones).realize()
print(GlobalCounters.kernel_count, product.tolist()[0][0])
"""
    trace, done = recorded(tmp_path, [sys.executable, "-c", code], env={"DEV": "CL"})
    count, value = done.stdout.split()
    assert (len(rows(trace, "kernel")), value) == (int(count), "8.0")


def test_clpeak(tmp_path):
    trace, _ = recorded(tmp_path, [need(shutil.which("clpeak"), "clpeak"), "--kernel-latency"])
    assert len(rows(trace, "kernel").drop_nulls("duration_ns")) == 20_002
    (device,) = report(tmp_path / "run.parquet")["devices"]
    assert device["compute_ns"] == rows(trace, "kernel")["duration_ns"].sum()


def test_work_that_never_ran_is_unfinished(tmp_path):
    trace, _ = recorded(
        tmp_path,
        """
        import os
        device = Device()
        device.run(3)
        gate = cl.UserEvent(device.context)
        device.launch(2, wait_for=[gate])
        os._exit(0)
        """,
    )
    assert rows(trace, "kernel")["duration_ns"].is_null().sum() == 2
    assert len(rows(trace, "kernel").filter(pl.col("duration_ns") > 0)) == 3
    assert trace.health == {"unfinished": 2, "ended_early": 1}


def test_the_table_matches_the_khronos_headers(tmp_path):
    need(HEADER, "Debian's opencl-headers")
    declared = "".join(path.read_text() for path in need(HEADER, "").parent.glob("*.h"))
    lines = [
        "#define CL_TARGET_OPENCL_VERSION 300",
        "#define CL_USE_DEPRECATED_OPENCL_1_0_APIS",
        *(f"#include <{name}>" for name in ("CL/cl_icd.h", "cstddef", "type_traits")),
        "constexpr size_t word = sizeof(void *);",
        "template <size_t...> struct sizes {};",
        "template <class R, class... A> sizes<sizeof(A)...> of(R (*)(A...));",
    ]
    for place, entry in enumerate(DISPATCH):
        if entry and f"{entry.name}(" in declared.replace(" (", "("):
            lines.append(
                f"static_assert(offsetof(cl_icd_dispatch, {entry.name}) == {place} * word);"
            )
    for entry in FUNCTIONS:
        if f"{entry.name}(" in declared:
            ours = ", ".join(f"sizeof({TYPES[it][0]})" for it in entry.parameters.values())
            lines.append(
                f"static_assert(std::is_same_v<decltype(of({entry.name})), sizes<{ours}>>);"
            )
    lines += [
        f"static_assert({result_name(-code)} == -{code});" for code in (*range(20), *range(30, 73))
    ]
    assert len(lines) > 330
    source = tmp_path / "table.cc"
    source.write_text("\n".join(lines))
    subprocess.run(["c++", "-std=c++17", "-w", "-fsyntax-only", source], check=True)
