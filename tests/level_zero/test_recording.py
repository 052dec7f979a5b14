"""The real loaders and their tracing layers, over a stand-in driver."""

import re
import subprocess
import sys

import polars as pl
import pytest

import accelscope
from accelscope.backends.level_zero import selftest
from tests.intel_npu.standin.building import loaders
from tests.level_zero.standin.building import HERE, environment
from tests.recording.support import launches, recorded, rows

GROUP_NS = 1250
# The groups of each kernel that a scene runs, in order.
SCENES = {
    "no_event": [2, 3, 1] * 200,
    "plain_event": [4, 5],
    "timed_event": [6, 7],
    "counter_based_events": [8000, 9] * 2,
    "executed_again": [2, 4000] * 5 + [3],
    "never_executed": [],
    "reset_in_the_list": [4000, 5] * 3,
    "captured": [],
    "forked_in_mid_work": [4, 5, 6],
    "copies": [],
    "own_context": [800] + [1] * 299,
}


def play(folder, *scenes, options=(), env=None):
    return recorded(folder, [sys.executable, HERE / "scenes.py", *scenes], *options, env=env)


def groups_run(trace, scene):
    return [length / GROUP_NS for length in rows(trace, "kernel", name=scene)["duration_ns"]]


@pytest.fixture(scope="module", params=loaders())
def played(request, driver, tmp_path_factory):
    variables = environment(driver, request.param)
    return play(tmp_path_factory.mktemp("scenes"), *SCENES, options=["--log", "all"], env=variables)


@pytest.fixture
def trace(played):
    return played[0]


@pytest.mark.parametrize("scene", SCENES)
def test_each_run_of_a_kernel_has_the_devices_time(trace, scene):
    assert groups_run(trace, scene) == SCENES[scene]


def test_nothing_is_lost_and_no_work_precedes_its_call(trace):
    assert trace.health == {}
    linked = launches(trace)
    assert len(linked) == sum(map(len, SCENES.values())) + 4
    assert (linked["start_ns"] >= linked["start_ns_call"]).all()


def test_work_belongs_to_the_call_that_submitted_it(trace):
    again = launches(trace).filter(name="executed_again")
    assert set(again["name_call"]) == {"zeCommandQueueExecuteCommandLists"}
    assert again["correlation"].n_unique() == 6
    at_once = launches(trace).filter(name="no_event")
    assert set(at_once["name_call"]) == {"zeCommandListAppendLaunchKernel"}
    assert set(at_once["stream"]).isdisjoint(again["stream"])


def test_only_the_programs_calls_are_recorded(trace):
    calls = rows(trace, "api", backend="level-zero")
    assert "zeCommandListAppendBarrier" not in calls["name"]
    assert len(calls.filter(name="zeEventQueryKernelTimestamp")) == 3
    assert 1 in calls.filter(name="zeEventQueryStatus")["result"]
    assert calls["error"].count() == 0


def test_shapes_copies_memory_and_images(trace):
    shapes = rows(trace, "kernel", name="plain_event")
    assert shapes.select("grid_x", "grid_y", "block_x", "block_y").row(0) == (4, 1, 16, 2)
    assert rows(trace, "memset").select("bytes", "duration_ns").rows() == [(4096, 2500)]
    assert rows(trace, "memcpy").select("source_memory", "destination_memory", "bytes").rows() == [
        ("pinned", "device", 300),
        ("device", "managed", 200),
        ("managed", "pageable", 100),
    ]
    memory = rows(trace, "memory")
    assert memory.select("role", "memory", "bytes", "device").rows() == [
        ("allocate", "pinned", 4096, None),
        ("allocate", "device", 4096, 0),
        ("allocate", "managed", 4096, 0),
        ("free", None, None, None),
    ]
    assert memory["address"][3] == memory["address"][1]
    assert rows(trace, "other").select("image_format", "bytes").rows() == [("spirv", 100)]


def test_the_device_is_described(trace):
    (device,) = trace.metadata.devices
    assert (device.name, device.backend) == ("Stand-in GPU", "level-zero")
    assert device.uuid == "0102" + "00" * 13 + "10"
    assert device.properties == {"multiprocessors": 32, "clock_khz": 1_600_000}


def test_the_log(played):
    log = played[1].stderr
    assert re.search(r"level-zero: library /\S+/libze_loader\.so", log)
    assert "level-zero: device 0, Stand-in GPU" in log
    call = r"zeCommandListAppendLaunchKernel\(hCommandList=0x\w+, .*hSignalEvent=NULL, .*\)"
    assert re.search(call + r" = ZE_RESULT_SUCCESS <.*> no_event .*grid=2x1x1 block=16x2x1", log)
    assert "] kernel timed_event <7.5 us>" in log


@pytest.mark.skipif("newer" not in loaders(), reason="ACCELSCOPE_LEVEL_ZERO is not set")
def test_the_calls_of_newer_versions(tmp_path):
    trace, _ = play(tmp_path, "newer_calls")
    assert groups_run(trace, "newer_calls") == [3, 4, 5]
    assert rows(trace, "kernel").select("grid_y", "block_x", "block_z").row(0) == (2, 8, 2)
    names = set(rows(trace, "api")["name"])
    assert "zeInitDrivers" in names and "zeInit" not in names


def test_work_that_cannot_be_timed_is_counted_and_holds_nothing_up(tmp_path):
    trace, _ = play(tmp_path, "cloneable", "twice_at_once", "held_back", "plain_event")
    kernels = rows(trace, "kernel").group_by("name").agg(pl.len(), pl.col("duration_ns").count())
    assert sorted(kernels.rows()) == [
        ("cloneable", 1, 0),
        ("held_back", 2, 0),
        ("plain_event", 2, 2),
        ("twice_at_once", 2, 0),
    ]
    assert trace.health == {"untimed": 5}


@pytest.mark.parametrize(("bits", "drift"), [(32, 0), (36, 300)])
def test_a_counter_that_wraps_in_the_middle_of_a_kernel(tmp_path, bits, drift):
    """Kernels' timestamps have 32 bits, and the counter 36. Each kernel takes 50 ms."""
    settings = {"STANDIN_TICKS": str(2**bits - 19_200_000 // 3), "STANDIN_PPM": str(drift)}
    trace, _ = play(tmp_path, "spread_out", env=settings)
    assert groups_run(trace, "spread_out") == [40_000] * 12
    kernels = launches(trace).sort("start_ns")
    waits = rows(trace, "api", name="zeCommandQueueSynchronize").head(12)
    assert (kernels["start_ns"] >= kernels["start_ns_call"]).all()
    late = kernels["start_ns"] + kernels["duration_ns"] - waits["start_ns"] - waits["duration_ns"]
    assert late.max() < 200_000


def test_an_npu_has_calls_and_no_work(tmp_path):
    trace, _ = play(tmp_path, "plain_event", env={"STANDIN_TYPE": "5"})
    assert len(rows(trace, "api", role="launch")) == 2
    assert rows(trace, "kernel").is_empty() and not trace.metadata.devices


def test_a_list_that_was_built_before_the_recording():
    code = """if True:
        import accelscope, gpu
        accelscope.init()
        commands = gpu.gpu().new_list()
        gpu.gpu().launch(8, into=commands)
        gpu.gpu().execute(commands)
        with accelscope.record() as recording:
            gpu.gpu().execute(commands)
        print(recording.trace.events.filter(kind="kernel").select("name", "duration_ns").rows())
    """
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=120)
    assert done.stdout == "[('scale(float*)', 10000)]\n", done.stderr


def test_a_program_that_links_the_loader(tmp_path):
    program = tmp_path / "linked"
    source = "#include <level_zero/ze_api.h>\nint main() { return zeInit(0); }"
    subprocess.run(["cc", "-xc", "-", "-o", program, "-lze_loader"], input=source, text=True)
    trace, _ = recorded(tmp_path, [program])
    # Loader 1.8 passes a zeInit of its own through the tracing layer too.
    calls = rows(trace, "api").select("name", "result").rows()
    assert calls in ([("zeInit", 0)], [("zeInit", 0)] * 2)


def test_the_self_test(tmp_path):
    trace, _ = recorded(tmp_path, [sys.executable, "-m", selftest.__name__])
    for kind, least in selftest.EXPECTED.items():
        assert rows(trace, kind, backend="level-zero")["duration_ns"].count() >= least


def test_without_a_gpu_the_reason_says_so(monkeypatch):
    monkeypatch.setenv("ZE_ENABLE_ALT_DRIVERS", "libabsent.so")
    assert "no GPU" in accelscope.backend("level-zero").reason
