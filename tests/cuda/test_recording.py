"""`accelscope record` on the stand-in."""

import json
import shutil
import signal
from pathlib import Path

import polars as pl
import pytest

from tests.cuda.standin.building import build
from tests.support import run

THREE_KERNELS = """
    import gpu
    for _ in range(3):
        gpu.launch()
    gpu.driver.cudaSetDevice(0)
    gpu.synchronize()
"""


def kernels(trace):
    return trace.events.filter(kind="kernel").sort("correlation")


def test_launches_with_their_shape_thread_and_one_call_each(recorded):
    trace = recorded(
        """
        import gpu
        gpu.launch("ncclDevKernel_AllReduce_Sum_f32")
        gpu.launch("wide", 700, grid=(2, 3, 4), block=(5, 6, 7), shared=100, stream=9)
        gpu.launch_by_driver("direct", (8, 1, 1), (64, 1, 1))
        gpu.driver.cuModuleLoadData(None, None)
        gpu.synchronize()
        assert gpu.cupti().standin_enabled_callbacks() == 0
    """,
        "--backends",
        "cuda",
    )
    columns = ["name", "grid_z", "block_y", "shared_bytes", "stream", "duration_ns"]
    assert kernels(trace).select(columns).rows() == [
        ("wide", 4, 6, 116, 9, 700),
        ("direct", 1, 1, 16, 7, 1000),
    ]
    assert len(trace.events.filter(kind="collective")) == 1
    calls = trace.events.filter(kind="api").sort("correlation")
    assert calls.select("name", "error").rows() == [
        ("cudaLaunchKernel", None),
        ("cudaLaunchKernel", None),
        ("cuLaunchKernelEx", None),
        ("cuModuleLoadData", "CUDA_ERROR_INVALID_IMAGE"),
        ("cudaDeviceSynchronize", None),
    ]
    assert (calls["tid"] == calls["pid"]).all()


def test_a_wait_names_the_latest_record_of_its_event_across_threads_and_drains(recorded):
    trace = recorded("""
        import gpu, threading, time
        gpu.driver.cudaStreamWaitEvent(20, 5, 0)
        gpu.driver.cudaEventRecord(5, 11)
        gpu.driver.cudaEventRecord(6, 12)
        time.sleep(0.5)
        other = threading.Thread(target=gpu.driver.cudaStreamWaitEvent, args=(21, 5, 0))
        other.start()
        other.join()
        gpu.driver.cudaEventRecord(5, 13)
        gpu.driver.cudaStreamWaitEvent(22, 5, 0)
        gpu.synchronize()
    """)
    syncs = trace.events.filter(kind="sync").sort("correlation")
    columns = ["role", "device", "stream", "event", "awaited_stream", "awaited_correlation"]
    assert syncs.select(columns).rows() == [
        ("stream_wait", 0, 20, 5, None, None),
        ("stream_wait", 0, 21, 5, 11, 2),
        ("stream_wait", 0, 22, 5, 13, 5),
        ("wait", 0, None, None, None, None),
    ]
    assert not trace.events["kind"].has_nulls()


def test_peer_copies_and_module_images(recorded):
    trace = recorded(r"""
        import gpu
        gpu.driver.cudaSetDevice(1)
        gpu.driver.cudaMemcpyPeer(None, 0, None, 1, 4096)
        cubin = b"\x7fELF\2\1".ljust(18, b"\0") + b"\xbe".ljust(46, b"\0")
        gpu.driver.cuModuleLoadData(None, cubin)
    """)
    copies = trace.events.filter(kind="memcpy").select("name", "device", "peer_device", "bytes")
    assert copies.rows() == [("Memcpy PtoP (Device -> Device)", 1, 0, 4096)]
    images = trace.events.drop_nulls("image_format").select("image_format", "bytes")
    assert images.rows() == [("cubin", 64)]


def test_devices_are_told_apart_by_uuid_whatever_each_process_calls_them(recorded):
    trace = recorded("""
        import os, subprocess, sys
        for visible, own in [("0", 0), ("1", 0), ("1,0", 1)]:
            code = f"import gpu; gpu.driver.cudaSetDevice({own}); gpu.launch('{visible}')"
            environment = os.environ | {"CUDA_VISIBLE_DEVICES": visible}
            subprocess.run([sys.executable, "-c", code], env=environment, check=True)
    """)
    assert dict(kernels(trace).select("name", "device").rows()) == {"0": 0, "1": 1, "1,0": 0}
    assert {device.device: device.uuid for device in trace.metadata.devices} == {
        0: "a0a0a0a0-a0a0-a0a0-a0a0-a0a0a0a0a0a0",
        1: "a1a1a1a1-a1a1-a1a1-a1a1-a1a1a1a1a1a1",
    }


def test_many_threads_lose_nothing(recorded):
    trace = recorded("""
        import gpu
        from concurrent.futures import ThreadPoolExecutor
        gpu.driver.cuInit(0)
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(lambda n: [gpu.launch(f"k{n}", 1) for _ in range(5000)], range(8)))
        gpu.synchronize()
    """)
    assert kernels(trace)["name"].value_counts()["count"].to_list() == [5000] * 8
    assert not +trace.metadata.health


def test_correlations_stay_distinct_when_cupti_runs_out_of_them(recorded):
    trace = recorded("""
        import ctypes, gpu
        for last in (0, 1 << 30, 1 << 31, 3 << 30, 0):
            ctypes.c_uint32.in_dll(gpu.driver, "last_correlation").value = last
            gpu.launch()
        gpu.synchronize()
    """)
    assert kernels(trace)["correlation"].to_list() == [(n << 30) + 1 for n in range(5)]
    assert not +trace.metadata.health


def test_times_follow_our_clock_after_the_wall_clock_is_set(recorded):
    trace = recorded(
        """
        import accelscope, gpu
        with accelscope.range("around"):
            gpu.launch(ns=10**7)
            gpu.synchronize()
            __import__("time").sleep(0.01)
        """,
        STANDIN_CLOCK_STEP=str(3600 * 10**9),
    )
    (around,) = trace.events.filter(name="around").rows(named=True)
    (kernel,) = kernels(trace).rows(named=True)
    assert 0 < kernel["start_ns"] - around["start_ns"] < around["duration_ns"]
    assert kernel["duration_ns"] == 10**7


def test_losses_are_counted(recorded):
    trace = recorded(
        """
        import gpu
        gpu.launch("linked")
        gpu.cupti().cuptiActivityEnableRuntimeApi(211, 0)
        gpu.launch("unlinked")
        gpu.synchronize()
        gpu.cupti().cuptiActivityEnableRuntimeApi(211, 1)
        gpu.launch("running at exit", ns=10**12)
        """,
        STANDIN_DROPPED="17",
    )
    assert +trace.metadata.health == {"dropped": 17, "unlinked": 1, "untimed": 1}
    assert kernels(trace)["duration_ns"].to_list() == [1000, 1000, None]


def test_a_kill_keeps_what_finished_and_shows_what_cupti_held(recorded):
    trace = recorded(
        """
        import gpu, os, time
        for _ in range(1000):
            gpu.launch()
        time.sleep(0.6)
        gpu.launch("hangs", ns=10**12)
        time.sleep(1)
        os.kill(os.getpid(), 9)
        """,
        expect=-signal.SIGKILL,
    )
    assert len(kernels(trace)) == 1000
    assert +trace.metadata.health == {"ended_early": 1, "unfinished": 1}


def test_a_kill_loses_little_on_a_device_that_is_never_idle(recorded):
    trace = recorded(
        """
        import gpu, os, time
        gpu.launch(ns=10**8)
        started = time.monotonic()
        for count in range(400):
            gpu.launch(ns=5 * 10**6)
            time.sleep(max(started + count / 200 - time.monotonic(), 0))
        os.kill(os.getpid(), 9)
        """,
        expect=-signal.SIGKILL,
    )
    assert len(kernels(trace)) >= 180


def test_forked_workers_leave_cupti_alone(recorded):
    trace = recorded("""
        import gpu, os, sys
        gpu.launch()
        for leave in (sys.exit, os._exit):
            if not os.fork():
                leave(0)
            assert os.wait()[1] == 0
        gpu.launch()
        gpu.synchronize()
    """)
    assert len(kernels(trace)) == 2
    assert not +trace.metadata.health


def test_a_forked_worker_that_starts_cuda_loses_nothing_at_its_abrupt_exit(recorded):
    trace = recorded("""
        import gpu, multiprocessing
        def work():
            gpu.launch()
            gpu.synchronize()
            raise SystemExit(3)
        worker = multiprocessing.get_context("fork").Process(target=work)
        worker.start()
        worker.join()
        assert worker.exitcode == 3
    """)
    assert len(kernels(trace)) == 1
    assert not +trace.metadata.health


@pytest.mark.parametrize("flags", [[], ["-DBEFORE_12_5"]])
def test_cupti_12(recorded, tmp_path, flags):
    trace = recorded(THREE_KERNELS, **build(tmp_path, 12, *flags), STANDIN_DRIVER="12040")
    assert len(kernels(trace)) == 3
    assert set(trace.events.filter(kind="api")["name"]) == {
        "cudaLaunchKernel",
        "cudaDeviceSynchronize",
    }


@pytest.fixture
def driver_alone(standin, tmp_path):
    shutil.copy(Path(standin["LD_LIBRARY_PATH"], "libcuda.so.1"), tmp_path)
    return {"LD_LIBRARY_PATH": str(tmp_path), "ACCELSCOPE_CUPTI": ""}


@pytest.mark.parametrize("loaded", ["nvidia/cu13/lib/libcupti.so.13", "torch/libtorch.so"])
def test_the_programs_own_cupti_is_used(recorded, standin, driver_alone, tmp_path, loaded):
    packages = tmp_path / "site-packages"
    own = packages / "nvidia/cu13/lib/libcupti.so.13"
    own.parent.mkdir(parents=True)
    shutil.copy(standin["ACCELSCOPE_CUPTI"], own)
    (packages / "torch").mkdir()
    shutil.copy(tmp_path / "libcuda.so.1", packages / "torch/libtorch.so")
    code = f"    import ctypes, gpu; ctypes.CDLL('{packages / loaded}')" + THREE_KERNELS
    trace = recorded(code, "--log", "basic", **driver_alone)
    assert len(kernels(trace)) == 3
    assert str(own) in trace.done.stderr


@pytest.mark.parametrize(
    ("setting", "said"),
    [
        ({"STANDIN_DRIVER": "11080", "ACCELSCOPE_CUPTI": ""}, "no CUPTI 12 or 13 that fits"),
        ({"STANDIN_SUBSCRIBE_RESULT": "42"}, "CUPTI_ERROR_CMP_DEVICE_NOT_SUPPORTED"),
        ({"STANDIN_REFUSED_KIND": "10"}, "cuptiActivityEnable failed with CUPTI_ERROR_NOT_SUPP"),
        ({"CUDA_INJECTION64_PATH": "other.so"}, "CUDA_INJECTION64_PATH names another tool"),
        ({"ACCELSCOPE_CUDA_CALLS": "every"}, "must be chosen or all"),
    ],
)
def test_the_program_runs_on_and_the_trace_says_why_it_is_empty(recorded, setting, said):
    trace = recorded(THREE_KERNELS, **setting)
    assert kernels(trace).is_empty()
    assert said in " ".join(trace.metadata.notes)


def test_the_real_cupti_refusing_the_standin_driver_does_no_harm(recorded, driver_alone):
    trace = recorded(THREE_KERNELS, **driver_alone)
    assert "cuptiSubscribe failed with CUPTI_ERROR_" in " ".join(trace.metadata.notes)


def test_a_fatal_error_in_cupti_is_said(recorded):
    trace = recorded("""
        import ctypes, gpu
        gpu.launch()
        tool = ctypes.POINTER(ctypes.c_void_p).in_dll(gpu.driver, "attached_tool")
        ctypes.CFUNCTYPE(None)(tool[1])(6, 1, ctypes.byref(ctypes.c_int(8)))
        gpu.launch()
    """)
    assert "stopped: CUPTI failed with CUPTI_ERROR_OUT_OF_MEMORY" in " ".join(trace.metadata.notes)


def test_the_log_has_arguments_results_and_work(recorded):
    trace = recorded(
        "import gpu; gpu.launch(grid=(2, 3, 4)); gpu.launch(block=(2048, 1, 1))", "--log", "all"
    )
    log = trace.done.stderr
    assert "gridDim=(2, 3, 4), blockDim=(32, 1, 1)" in log
    assert "sharedMem=0, stream=NULL) = cudaErrorInvalidValue" in log
    assert "stream 7] kernel tiny" in log
    assert "cuLaunchKernel(" not in log
    assert len(trace.events.filter(pl.col("role") == "launch")) == 2


@pytest.mark.parametrize(
    ("setting", "said"),
    [
        ({}, "driver for CUDA 13.0, CUPTI API 130001"),
        ({"STANDIN_SUBSCRIBE_RESULT": "43"}, "CUPTI_ERROR_MIG_DEVICE_NOT_SUPPORTED"),
        ({"ACCELSCOPE_CUPTI": "/missing"}, "ACCELSCOPE_CUPTI does not name"),
    ],
)
def test_doctor(standin, setting, said):
    checkup = json.loads(run("doctor", "--format", "json", env=standin | setting).stdout)
    assert said in str(checkup)
    assert "NVIDIA H100 80GB HBM3" in str(checkup)
