"""Real programs on Intel's CPU runtime, of whichever release ACCELSCOPE_SYCL names."""

import json
import re
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

import accelscope
from tests.recording.support import recorded, rows
from tests.support import report
from tests.sycl.runtime import ENVIRONMENT, HAS_PLUGINS, PREFIX

DPNP = """
import dpnp
values = dpnp.arange(1000, dtype="i4")
for _ in range(3):
    values = dpnp.bitwise_xor(values, values + 1)
print(int(values.sum()))
"""
LAUNCH = "piEnqueueKernelLaunch" if HAS_PLUGINS else "urEnqueueKernelLaunch"
QUEUE = "queue" if HAS_PLUGINS else "hQueue"


def python(code):
    return [sys.executable, "-c", code]


def hooked(code):
    done = subprocess.run(python(code), capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("dpnp")


@pytest.fixture(scope="module")
def dpnp(folder):
    return recorded(folder, [PREFIX / "bin/python", "-c", DPNP], "--log", "all")


def test_the_program_gets_its_result(dpnp):
    values = range(1000)
    for _ in range(3):
        values = [value ^ (value + 1) for value in values]
    assert dpnp[1].stdout == f"{sum(values)}\n"
    assert dpnp[0].health == {}


def test_each_kernel_is_one_row_that_belongs_to_its_sycl_call(dpnp):
    trace, _ = dpnp
    kernels, calls = rows(trace, "kernel"), rows(trace, "api", backend="sycl", role="launch")
    assert len(kernels) == len(calls) >= 8
    assert len(rows(trace, "api", backend="opencl", role="launch")) == len(kernels)
    linked = kernels.join(calls, on=["backend", "correlation"], suffix="_call")
    assert len(linked) == len(kernels)
    assert linked["name_call"].str.starts_with(LAUNCH).all()
    assert (linked["start_ns"] >= linked["start_ns_call"]).all()
    assert (linked["duration_ns"] > 0).all()
    for name, args in linked.select("name", "args_call").rows():
        assert json.loads(args)["kernel_name"] == name
    assert kernels["name"].str.contains("^dp(np|ctl)::.*bitwise_xor").sum() == 3


def test_calls_say_who_served_them(dpnp):
    trace, _ = dpnp
    (device,) = [each for each in trace.metadata.devices if each.backend == "opencl"]
    for args in map(json.loads, rows(trace, "api", backend="sycl", role="launch")["args"]):
        assert (args["plugin"], args["device_name"]) == ("opencl", device.name)
        assert args[QUEUE] > 0
        if HAS_PLUGINS:
            assert args["plugin_version"].startswith(args["interface_version"])


def test_allocations_count_once_and_their_calls_have_size_and_address(dpnp):
    trace, _ = dpnp
    calls = rows(trace, "api", backend="sycl", role="allocate").select("address", "bytes")
    assert calls.equals(rows(trace, "memory", role="allocate").select("address", "bytes"))
    assert 4000 in calls["bytes"]


def test_host_time_counts_once(dpnp, folder):
    """Calls nest three deep in a wait. Their own times add up to the outermost ones'."""
    trace, _ = dpnp
    calls = rows(trace, "api").with_columns(end=pl.col("start_ns") + pl.col("duration_ns"))
    assert {"event::wait", "clWaitForEvents"} <= set(calls.filter(role="wait")["name"])
    outermost = calls.filter(
        (pl.col("end") > pl.col("end").cum_max().shift().fill_null(0)).over("tid")
    )
    assert trace.calls()["self_ns"].sum() == outermost["duration_ns"].sum()
    total = sum(kernel["total_ns"] for kernel in report(folder / "run.parquet")["kernels"])
    assert total == rows(trace, "kernel")["duration_ns"].sum()


def test_questions_that_an_adapter_declines_are_no_failures(dpnp):
    assert rows(dpnp[0], "api", backend="sycl")["error"].count() == 0


def test_the_log_has_the_runtime_calls_and_work(dpnp):
    log = dpnp[1].stderr
    assert re.search(r"sycl: .*library (Unified Runtime|PI) \d", log)
    assert re.search(rf"{LAUNCH}\w*\({QUEUE}=0x\w+, .*\) = SUCCESS <.*> .*bitwise_xor", log)
    assert re.search(r"stream \d+\] kernel .*bitwise_xor", log)
    assert ("libpi_opencl.so 15." in log) == HAS_PLUGINS


def test_images_are_recorded_with_their_format(dpnp):
    assert set(rows(dpnp[0], "other")["image_format"].drop_nulls()) == {"spirv"}


@pytest.mark.skipif(HAS_PLUGINS, reason="the 2024 wheels have no headers")
def test_work_and_waits_have_their_source_places(tmp_path):
    source, program = Path(__file__).with_name("places.cpp"), tmp_path / "places"
    libraries = [f"-L{PREFIX}/lib", "-lsycl", "-l:libOpenCL.so.1"]
    subprocess.run(
        ["c++", "-w", f"-I{PREFIX}/include", source, "-o", program, *libraries], check=True
    )
    trace, _ = recorded(tmp_path, [program], "--backends", "sycl")
    lines = enumerate(source.read_text().splitlines(), 1)
    place = {text.rpartition("// ")[2]: f"{source}:{number}" for number, text in lines}
    for kind, name in [("memset", "fill"), ("kernel", "launch"), ("memcpy", "copy")]:
        assert rows(trace, kind)["source_place"].to_list() == [place[name]]
    assert rows(trace, "api", name="queue::wait")["source_place"].to_list() == [place["wait"]]
    kernel = rows(trace, "kernel").select("name", "threads_x", "block_x", "grid_x")
    assert kernel.rows() == [("doubled", 64, 16, 4)]


def test_calls_of_other_releases_keep_their_name_and_result(tmp_path):
    """A listed function may have fewer parameters, and then what follows them is no address."""
    code = f"""if True:
        import ctypes, queues
        queues.run(1)
        queues.notify(b"urNewThing", result=4)
        queues.notify(b"piNewThing", result=-30)
        if not {HAS_PLUGINS}:
            wild = (ctypes.c_void_p * 16)(*[8] * 16)
            queues.notify(b"urEnqueueUSMMemcpy", ctypes.addressof(wild), result=44)
    """
    trace, _ = recorded(tmp_path, python(code), env=ENVIRONMENT)
    failed = rows(trace, "api", backend="sycl").drop_nulls("error").select("name", "error").rows()
    assert failed[:2] == [
        ("urNewThing", "UR_RESULT_ERROR_INVALID_VALUE"),
        ("piNewThing", "PI_ERROR_INVALID_VALUE"),
    ]
    assert len(failed) == (2 if HAS_PLUGINS else 3)


def test_a_subscriber_gets_arguments_shape_and_result():
    code = f"""if True:
        import ctypes, glob, os, accelscope, queues
        ctypes.CDLL(glob.glob(os.environ["ACCELSCOPE_SYCL"] + "/lib/libsycl.so.?")[0])  # unused yet
        seen = []
        with accelscope.subscribe(seen.append, domains=["launch"], backends=["sycl"]):
            queues.queue().launch(12, 3)
        _, call = seen
        assert call.arguments["{QUEUE}"]
        assert call.arguments["{"work_dim" if HAS_PLUGINS else "workDim"}"] == 1
        print(call.kernel_name, call.threads, call.block, call.grid, call.result)
    """
    assert hooked(code).stdout == "nothing (12, 1, 1) (3, 1, 1) (4, 1, 1) 0\n"


def test_a_late_start_says_so_and_leaves_the_work_to_opencl():
    code = """if True:
        import accelscope, queues
        accelscope.init(backends=["opencl"])
        queues.run(1)
        accelscope.init()
        with accelscope.record() as recording:
            queues.run(2)
        print(recording.trace.events.filter(kind="kernel")["backend"].to_list())
    """
    done = hooked(code)
    assert done.stdout == "['opencl', 'opencl']\n"
    assert "The sycl backend was off: SYCL's runtime had already started" in done.stderr


def test_the_settings_of_other_tools_are_kept(tmp_path):
    theirs = {"XPTI_SUBSCRIBERS": "libtheirs.so", "UR_ENABLE_LAYERS": "UR_LAYER_LEAK_CHECKING"}
    _, done = recorded(tmp_path, ["printenv", *theirs], env=theirs)
    subscribers, layers = done.stdout.split()
    assert re.fullmatch(r"libtheirs.so,/.*libaccelscope_sycl.so", subscribers)
    assert layers == "UR_LAYER_LEAK_CHECKING,UR_LAYER_TRACING"


@pytest.mark.skipif(HAS_PLUGINS, reason="it calls Unified Runtime")
def test_the_self_test(tmp_path):
    from accelscope.backends.sycl import selftest

    trace, _ = recorded(tmp_path, [sys.executable, "-m", selftest.__name__])
    for kind, least in selftest.EXPECTED.items():
        assert len(rows(trace, kind, backend="sycl")) >= least
    assert rows(trace, "api", name="urEnqueueUSMMemcpy")["role"].to_list() == ["blocking_copy"]


def test_without_a_runtime_the_reason_names_it(monkeypatch):
    monkeypatch.setenv("LD_LIBRARY_PATH", "")
    assert "libsycl.so" in accelscope.backend("sycl").reason
