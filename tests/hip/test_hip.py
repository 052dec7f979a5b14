"""HIP's calls, kernels, copies and ranges, from `accelscope record` to the report."""

import pytest

from accelscope.testing import BackendConformance
from tests.machines import args_of, compile_with
from tests.support import report, run

PROGRAM = """
    import ctypes, threading, amd
    hip = amd.hip()
    hip.roctxNameOsThread(b"trainer")
    started = hip.roctxRangeStartA(b"epoch")
    hip.roctxRangePop()
    hip.roctxRangePushA(b"forward"), hip.roctxRangePushA(b"inner"), hip.roctxRangePop()
    hip.hipSetDevice(1)
    amd.launch(b"_Z4gemmPf", (30, 2, 1), (64, 4, 1), shared=512, stream=6)
    hip.roctxRangePop()
    hip.standin_launch_in_threads(b"ncclDevKernel_Generic", 130)
    for way in range(4):
        amd.copy(1000 + way, way)
    hip.roctxMarkA(b"copied")
    for _ in range(2):
        other = threading.Thread(target=hip.roctxRangeStop, args=[started])
        other.start(), other.join()
    hip.hipMalloc(None, ctypes.c_size_t(1 << 50))
"""


class TestConformance(BackendConformance):
    backend = "hip"
    workload = """
        import ctypes, amd
        def run(count):
            amd.hip().standin_launches(ctypes.c_long(count))
            amd.hip().hipDeviceSynchronize()
        def fail():
            assert amd.launch(None)
        def unknown():
            amd.hip().standin_unknown()
    """

    @pytest.fixture(autouse=True)
    def _on(self, machine, monkeypatch):
        machine.apply(monkeypatch)


@pytest.fixture(scope="module", params=[{}, {"STANDIN_OLD": "1"}], ids=["sdk 1", "sdk 0"])
def trace(machine, request):
    return machine.record(PROGRAM, **request.param)


def rows(trace, kind):
    return trace.events.filter(kind=kind).sort("start_ns")


def test_kernels(trace):
    kernel = rows(trace, "kernel")
    shape = [f"{part}_{axis}" for part in ("grid", "block") for axis in "xyz"]
    assert kernel[shape].row(0) == (30, 2, 1, 64, 4, 1)
    described = kernel["name", "duration_ns", "device", "stream", "registers", "shared_bytes"]
    assert described.rows() == [("gemm(float*)", 3000, 1, 7, 24, 512)]
    assert args_of(kernel)[0]["private_segment_size"] == 16
    call = trace.events.filter(kind="api", correlation=kernel["correlation"][0])
    assert call["name", "role", "result"].rows() == [("hipLaunchKernel", "launch", 0)]
    assert 0 < kernel["start_ns"][0] - call["start_ns"][0] < 10**9
    assert rows(trace, "collective")["grid_x"].to_list() == [3]


def test_copies(trace):
    columns = "name", "bytes", "device", "peer_device", "source_memory", "destination_memory"
    assert rows(trace, "memcpy")[columns].rows() == [
        ("MEMORY_COPY_HOST_TO_DEVICE", 1001, 1, None, "host", "device"),
        ("MEMORY_COPY_DEVICE_TO_HOST", 1002, 1, None, "device", "host"),
        ("MEMORY_COPY_DEVICE_TO_DEVICE", 1003, 1, 0, "device", "device"),
    ]
    assert rows(trace, "other")["name"].to_list() == ["MEMORY_COPY_HOST_TO_HOST"]


def test_ranges_failures_and_the_report(trace):
    markers = rows(trace, "marker")
    assert markers["name"].to_list() == ["epoch", "forward", "inner", "copied"]
    assert markers["duration_ns"].is_sorted(descending=True) and markers["duration_ns"][-1] == 0
    assert "trainer" in [track.name for track in trace.metadata.tracks]
    assert trace.events["error"].drop_nulls().to_list() == ["hipErrorOutOfMemory"]
    assert trace.metadata.devices[1].properties == {
        "architecture": "gfx942",
        "multiprocessors": 304,
        "clock_khz": 2_100_000,
    }
    said = report(trace.path)
    assert [(each["device"], each["name"]) for each in said["devices"]] == [
        (1, "AMD Instinct MI300X")
    ]
    assert said["kernels"][0]["total_ns"] == 3000 and said["health"] == {}


def test_losses_count_once_and_a_call_that_never_returned_is_there(machine):
    program = """
        import ctypes, signal, accelscope, amd
        amd.launch()
        ctypes.CDLL(None).standin_drop(5)
        for _ in range(2):
            with accelscope.record():
                amd.launch()
        signal.alarm(1)
        amd.hip().hipStreamSynchronize(ctypes.c_void_p(1))
    """
    trace = machine.record(program, expect=-14)
    assert trace.health == {"dropped": 5, "unfinished": 1, "ended_early": 1}
    assert rows(trace, "api")["name", "duration_ns"].row(-1) == ("hipStreamSynchronize", None)


def test_a_child_forked_after_hip_started_repeats_nothing(machine):
    trace = machine.record("""
        import os, amd
        amd.launch(b"parent")
        if not os.fork():
            amd.launch(b"child")
            os._exit(0)
        os.wait()
    """)
    assert rows(trace, "kernel")["name"].to_list() == ["parent", "child"] and trace.health == {}


def test_a_region_waits_for_its_kernels_and_subscribers_get_arguments(machine):
    machine.inside("""
        import accelscope, amd
        seen = []
        with accelscope.record() as region, accelscope.subscribe(seen.append):
            amd.hip().standin_delay(200)
            amd.hip().standin_launch_in_threads(b"_Z4slowv", 128)
            amd.copy(64, 1)
        assert region.trace.events.filter(kind="kernel")["name"].to_list() == ["slow()"]
        assert (seen[0].kernel_name, seen[0].threads, seen[0].block) == (
            "slow()", (128, 1, 1), (64, 1, 1)
        )
        assert seen[3].arguments == {"dst": 0, "src": 0, "sizeBytes": 64, "kind": 1}
    """)


def test_a_linked_program_and_its_log(machine, tmp_path):
    source, libraries = tmp_path / "main.c", machine.folder / "lib"
    source.write_text("int hipMemset(); int main(void) { return hipMemset((void *)0, 7, 64L); }")
    flags = [f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-lamdhip64"]
    compile_with("cc", source, tmp_path / "main", *flags)
    said = machine.record([tmp_path / "main"], "--log", "all").done.stderr
    assert "hipMemset(dst=NULL, value=7, sizeBytes=64) = hipSuccess" in said
    assert "kernel __amd_rocclr_fillBufferAligned" in said


def test_a_refusal_or_a_broken_sdk_leaves_the_program_running(machine, tmp_path):
    program = "import amd; print(amd.launch())"
    refused = machine.record(program, STANDIN_REFUSE="1")
    assert "HIP was not recorded: rocprofiler-sdk gave status 29." in refused.metadata.notes
    (tmp_path / "librocprofiler-sdk.so").write_text("not a library")
    broken = machine.record(program, LD_LIBRARY_PATH=str(tmp_path))
    assert "cannot be loaded" in broken.metadata.notes[0]
    assert refused.done.stdout == broken.done.stdout == "0\n"


def test_without_the_sdk_no_tool_is_asked_for(tmp_path):
    assert "ROCP" not in run("record", "-o", tmp_path / "run.parquet", "--", "env").stdout


def test_doctor_and_the_self_test(machine):
    devices = ["AMD Instinct MI300X"] * 2
    assert machine.status() == {
        "reason": None,
        "version": "rocprofiler-sdk 1.2.1",
        "devices": devices,
    }
    machine.self_test()
