"""accelscope's Python interface, inside a program that uses the stand-in."""

import pytest

from accelscope.testing import BackendConformance


class TestCUDA(BackendConformance):
    backend = "cuda"
    workload = """
        import gpu
        def run(count):
            for _ in range(count): gpu.launch(ns=1)
            gpu.synchronize()
        def fail(): gpu.launch(block=(2048, 1, 1))
        def unknown():
            record = (999).to_bytes(64, "little")
            gpu.cupti().standin_hand_over(record, gpu.c_size_t(len(record)))
    """

    @pytest.fixture(autouse=True)
    def on_the_standin(self, standin, monkeypatch):
        for name, value in standin.items():
            monkeypatch.setenv(name, value)


NAMES = """
    import accelscope, ctypes, os
    def names(trace):
        return trace.events.filter(kind="kernel").sort("correlation")["name"].to_list()
"""


@pytest.mark.parametrize(
    "before",
    ["pass", "import gpu", "import gpu; gpu.launch('before')"],
    ids=["no driver yet", "driver loaded", "driver started"],
)
def test_regions_any_number_of_times(inside, before):
    inside(f"""{NAMES}
    {before}
    for name in ("first", "second"):
        with accelscope.record() as recording:
            import gpu
            gpu.launch(name, ns=50_000_000)
        gpu.launch("between")
        assert names(recording.trace) == [name]
        assert recording.trace.kernels()["total_ns"].to_list() == [50_000_000]
        assert recording.trace.metadata.devices[0].name == "NVIDIA H100 80GB HBM3"
        assert not +recording.trace.metadata.health
    """)


def test_cuda_is_neither_loaded_nor_started(inside):
    inside(f"""{NAMES}
    with accelscope.record(), accelscope.subscribe(print), accelscope.correlate(1):
        assert "libcuda.so" not in open("/proc/self/maps").read()
    import gpu
    with accelscope.record():
        assert gpu.driver.cuDeviceGetCount(ctypes.byref(ctypes.c_int())) == 3
    """)


def test_work_that_outlasts_the_wait_hides_nothing_that_finished(inside):
    inside(f"""{NAMES}
    import gpu
    recording = accelscope.record().start()
    gpu.launch("done")
    gpu.launch("hangs", ns=10**12)
    trace = recording.stop(wait=0.05)
    assert names(trace) == ["done", "hangs"]
    assert +trace.metadata.health == {{"untimed": 1}}
    """)


def test_subscribers_see_each_launch_once(inside):
    inside(f"""{NAMES}
    import gpu
    seen = []
    def note(call):
        seen.append((call.site, call.name, call.kernel_name, call.grid, call.block, call.result))
        if call.site == "enter" and call.name == "cudaLaunchKernel":
            assert call.arguments["sharedMem"] == 64
            correlations.append(call.correlation)
    correlations = []
    with accelscope.record() as recording, accelscope.subscribe(note, domains=["launch"]) as handle:
        gpu.launch("_Z1kv", grid=(2, 3, 4), shared=64)
        gpu.launch_by_driver("direct", (5, 6, 7), (2048, 1, 1))
        gpu.synchronize()
    assert not handle.errors
    assert seen == [
        ("enter", "cudaLaunchKernel", "k()", (2, 3, 4), (32, 1, 1), None),
        ("exit", "cudaLaunchKernel", "k()", (2, 3, 4), (32, 1, 1), 0),
        ("enter", "cuLaunchKernelEx", "direct", (5, 6, 7), (2048, 1, 1), None),
        ("exit", "cuLaunchKernelEx", "direct", (5, 6, 7), (2048, 1, 1), 1),
    ], seen
    assert recording.trace.events.filter(kind="kernel")["correlation"].to_list() == correlations
    assert gpu.cupti().standin_enabled_callbacks() == 0
    """)


def test_a_subscriber_may_close_itself_and_call_cuda(inside):
    inside(f"""{NAMES}
    seen = []
    def once(call):
        seen.append(call.name)
        gpu.synchronize()
        handle.close()
    handle = accelscope.subscribe(once, names=["cudaLaunchKernel", "cudaDeviceSynchronize"])
    import gpu
    gpu.launch()
    gpu.launch()
    with accelscope.subscribe(lambda call: seen.append(call.site), names=["cudaDeviceSynchronize"]):
        assert gpu.cupti().standin_enabled_callbacks() == 1
        gpu.synchronize()
    assert seen == ["cudaLaunchKernel", "enter", "exit"], seen
    """)


def test_activity_is_delivered_with_user_ids(inside):
    inside(f"""{NAMES}
    import gpu
    frames = []
    with accelscope.on_activity(frames.append):
        with accelscope.correlate(0):
            gpu.launch("zero")
            with accelscope.correlate(2**64 - 1):
                gpu.launch("inner")
        gpu.launch("outside")
        gpu.driver.cudaEventRecord(1, 0)
        gpu.synchronize()
        accelscope.flush()
        rows = [row for frame in frames for row in frame.rows(named=True)]
    tags = [0, 2**64 - 1, None]
    assert [row["user_id"] for row in rows if row["kind"] == "kernel"] == tags
    assert [row["user_id"] for row in rows if row["role"] == "launch"] == tags
    assert all(row["kind"] for row in rows)
    """)


@pytest.mark.parametrize("before", ["pass", "gpu.launch('plain')"])
def test_correlate_and_regions_under_the_launcher(recorded, before):
    trace = recorded(f"""{NAMES}
    import gpu
    from accelscope import record
    {before}
    with accelscope.correlate(7):
        gpu.launch("tagged")
    gpu.synchronize()
    with record() as recording:
        gpu.launch("inner")
    assert names(recording.trace) == ["inner"]
    gpu.launch("after")
    gpu.synchronize()
    """)
    tags = dict(trace.events.filter(kind="kernel").select("name", "user_id").rows())
    assert tags | {"plain": None} == {"plain": None, "tagged": 7, "inner": None, "after": None}


def test_a_refusal_carries_cuptis_code(inside):
    inside(
        f"""{NAMES}
    import gpu, pytest
    from accelscope.backends.cuda.backend import BACKEND
    with pytest.warns(RuntimeWarning, match="CUPTI_ERROR_CMP"), accelscope.record() as recording:
        gpu.launch()
    assert "CUPTI_ERROR_CMP" in " ".join(recording.trace.metadata.notes)
    with pytest.raises(accelscope.VendorError) as failure:
        BACKEND.set_recording(True)
    assert (failure.value.backend, failure.value.code) == ("cuda", 42)
    """,
        STANDIN_SUBSCRIBE_RESULT="42",
    )


def test_closing_the_backend_stops_it_until_init(inside):
    inside(f"""{NAMES}
    import gpu
    with accelscope.record() as recording:
        gpu.launch("first")
        gpu.synchronize()
        accelscope.backend("cuda").close()
        gpu.launch("closed")
        accelscope.init()
        gpu.launch("again")
    assert names(recording.trace) == ["first", "again"]
    """)
