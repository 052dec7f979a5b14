"""From `record` to the report, through the real loader and over the stand-in driver."""

import json
import subprocess
import sys
import textwrap

import polars as pl
import pytest

import accelscope
from tests.intel_npu.standin import building
from tests.support import report, run

OPENING = "from tests.intel_npu.standin.program import *\n"


def record(folder, environment, program, *options):
    path = folder / "npu.parquet"
    command = [sys.executable, "-c", OPENING + textwrap.dedent(program)]
    options = "--backends", "intel-npu", "-o", path, *options
    done = run("record", *options, "--", *command, env=environment)
    return accelscope.load(path), done


def inferences(trace):
    return len(trace.events.filter(kind="layer", name="conv"))


@pytest.mark.parametrize("loader", building.loaders())
def test_a_program_that_does_not_profile_is_timed(tmp_path, driver, npu, loader):
    program = "npu = Npu(); Request(npu, npu.graph()).run(3)"
    trace, _ = record(tmp_path, npu | building.environment(driver, loader), program)
    found = report(tmp_path / "npu.parquet")
    # Clusters overlap, and variants do not count again. The softmax takes 0, 100 and 200 ns more.
    assert found["devices"][0]["compute_ns"] == 3 * (10_000 + 1_000 + 6_000) + 300
    assert found["devices"][0]["exposed_copy_ns"] == 3 * 2_500
    assert found["health"] == {}
    events = trace.events
    assert set(events.filter(kind="task")["engine"]) == {"DPU", "SW", "DMA", "M2I"}
    assert events.filter(kind="other")["name"].str.contains("variant_").to_list() == [True] * 6
    conv = events.filter(kind="layer", name="conv")
    columns = "status", "layer_type", "engine", "duration_ns", "dpu_ns", "sw_ns", "dma_ns"
    assert set(conv.select(columns).rows()) == {
        ("executed", "Convolution", "DPU", 12_000, 19_000, 0, 2_000)
    }
    softmax = events.filter(kind="task", engine="SW").row(0, named=True)
    assert (softmax["active_cycles"], softmax["stall_cycles"]) == (7_000, 3_000)
    assert json.loads(softmax["args"]) == {"task_id": 11, "parent_layer_id": 12}
    layer = events.filter(kind="layer", name="softmax")["args"][0]
    assert json.loads(layer) == {"layer_id": 12, "fused_layer_id": 13}


def test_every_way_to_submit_and_wait(tmp_path, npu):
    program = """
        npu = Npu(through_getter=True)
        ze, graph = npu.ze, npu.graph()

        by_queue = Request(npu, graph)
        by_queue.submit()
        ze.zeCommandQueueSynchronize(by_queue.queue, FOREVER)

        by_event, event = Request(npu, graph), npu.event()
        ze.zeCommandListAppendSignalEvent(by_event.list, event)
        for _ in range(2):
            by_event.submit()
            assert ze.zeEventQueryStatus(event) == 1
            ze.zeEventHostSynchronize(event, FOREVER)
            ze.zeEventHostReset(event)

        immediate = npu.new("zeCommandListCreateImmediate")
        for _ in range(4):
            assert npu.append(immediate, graph, signal=event) == 0
        ze.zeEventHostSynchronize(event, FOREVER)

        ze.zeCommandListReset(by_queue.list)
        by_queue.run()
        assert npu.graphs[33]() == 1234
    """
    trace, _ = record(tmp_path, npu | {"STANDIN_DRIVER_EXTENSION": "1"}, program)
    assert inferences(trace) == len(trace.events.filter(role="launch")) == 7
    assert trace.health == {}


def test_inferences_that_queue_do_not_overlap(tmp_path, npu):
    program = """
        npu = Npu()
        requests = [Request(npu, npu.graph()) for _ in range(8)]
        lists = (c_void_p * 8)(*(each.list for each in requests))
        npu.ze.zeCommandQueueExecuteCommandLists(requests[0].queue, 8, lists, requests[0].fence)
        requests[0].wait()
    """
    trace, _ = record(tmp_path, npu, program)
    starts = trace.events.filter(kind="layer", name="conv")["start_ns"].sort()
    assert starts.diff().drop_nulls().to_list() == [20_100] * 7


def test_a_program_keeps_its_own_query_and_its_own_blob(tmp_path, npu):
    program = """
        npu = Npu()
        table, graph = npu.table(b"ZE_extension_profiling_data"), npu.graph(flags=PROFILING)
        pool = made(table[0], graph, 1)
        query = made(table[2], pool, 0)
        request = Request(npu, graph, query)
        request.run(2)
        size = c_uint32()
        print(table[4](query, 1, byref(size), None), size.value, table[3](query), table[1](pool))
        print(npu.blob(graph), npu.blob(npu.graph(b"one")))
    """
    trace, done = record(tmp_path, npu, program, "--log", "calls")
    command = [sys.executable, "-c", OPENING + textwrap.dedent(program)]
    assert done.stdout == subprocess.check_output(command, env=npu, text=True)
    assert inferences(trace) == 2
    assert "zeGraphProfilingQueryCreate(pool=0x" in done.stderr


def test_inferences_with_no_times_are_counted(tmp_path, npu):
    program = """
        npu = Npu()
        Request(npu, npu.graph(npu.blob(npu.graph()), NATIVE)).run(2)
        Request(npu, npu.graph(b"bad")).run()
        overwritten = Request(npu, npu.graph())
        overwritten.submit()
        overwritten.run()
        overwritten.submit()
    """
    trace, done = record(tmp_path, npu, program)
    assert trace.health == {"untimed": 4, "unfinished": 1}
    assert inferences(trace) == 1
    assert "PERF_COUNT=YES" in done.stderr


def test_the_real_openvino_plugin_is_recorded(tmp_path, npu):
    pytest.importorskip("onnx")
    from tests.graphs.models import classifier

    program = f"""
        import numpy
        from accelscope.backends.telemetry import import_quietly
        core = import_quietly("openvino").Core()
        model = core.compile_model({str(classifier(tmp_path / "small.onnx"))!r}, "NPU")
        for _ in range(3):
            assert model(numpy.ones((1, 3, 32, 32), "f4"))[0][0, 0] == 2
    """
    trace, _ = record(tmp_path, npu, program)
    assert inferences(trace) == 3
    assert trace.health == {}
    assert trace.events.filter(pl.col("error").is_not_null()).is_empty()


def test_look_ups_still_start_from_their_caller(tmp_path, npu):
    """The probe stands in front of dlsym, whose answer depends on who asks."""
    source = tmp_path / "next.c"
    source.write_text("""
        #define _GNU_SOURCE
        #include <dlfcn.h>
        int finds_itself(void) { return dlsym(RTLD_DEFAULT, "finds_itself") != 0; }
    """)
    subprocess.run(["cc", "-shared", "-fPIC", "-o", tmp_path / "next.so", source], check=True)
    program = f"""
        library = ctypes.CDLL({str(tmp_path / "next.so")!r})
        print(library.finds_itself())
    """
    assert record(tmp_path, npu, program)[1].stdout == "1\n"


def test_hooking_after_the_driver_has_started_is_refused(npu):
    program = OPENING + "import accelscope; Npu(); accelscope.init(['intel-npu'])"
    done = subprocess.run([sys.executable, "-c", program], env=npu, capture_output=True, text=True)
    assert "TooLateError" in done.stderr


def test_a_machine_with_no_npu_is_left_alone():
    backend = accelscope.backend("intel-npu")
    if not backend.usable and "no NPU" in backend.reason:
        from accelscope.backends.intel_npu.backend import BACKEND

        assert BACKEND.environment({}) == {}
    else:
        pytest.skip("this machine has an NPU")
