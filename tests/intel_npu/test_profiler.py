"""GraphProfiler and `layers` on the stand-in driver. Each needs a process that has the driver."""

import json
import subprocess
import sys
import textwrap

import pytest

import accelscope
from accelscope.testing.self_test import self_test
from tests.intel_npu.standin.building import BLOB
from tests.support import report, run

QUERIES = """
    import json, pathlib, sys, threading, numpy, accelscope

    def failure(call):
        try:
            call()
        except accelscope.VendorError as error:
            return [error.backend, error.code, error.code_name, str(error)]

    folder, found = pathlib.Path(sys.argv[1]), {}
    with accelscope.GraphProfiler(folder / "good", "NPU") as profiler, profiler.pool(2) as pool:
        first, second = pool.query(0), pool.query(1)
        found["scores"] = first.run(numpy.full((1, 3, 32, 32), 4.0))["scores"].tolist()
        second.run()
        found["properties"] = profiler.properties
        found["layers"], found["later"] = first.layers().to_dicts(), second.layers().to_dicts()
        found["tasks"] = first.tasks().to_dicts()
        found["all"] = first.tasks(variants=True).to_dicts()
        found["raw"], found["log"] = list(first.raw()), first.log()
    with accelscope.GraphProfiler(folder / "plain") as profiler:
        found["plain"] = failure(profiler.pool)
    with accelscope.GraphProfiler(folder / "bad") as profiler:
        query = profiler.pool().query(0)
        query.run()
        reader = threading.Thread(target=lambda: found.update(bad=failure(query.layers)))
        reader.start()
        reader.join()
        found["bad_log"], found["bad_raw"] = query.log(), len(query.raw())
    found["cut"] = failure(lambda: accelscope.GraphProfiler(folder / "cut"))
    print(json.dumps(found))
"""


@pytest.fixture(scope="module")
def found(tmp_path_factory, npu):
    folder = tmp_path_factory.mktemp("blobs")
    blobs = {"good": BLOB, "plain": BLOB[:4] + bytes(8), "bad": BLOB[:4] + b"\3" + BLOB[5:]}
    for name, blob in (blobs | {"cut": BLOB[:6]}).items():
        (folder / name).write_bytes(blob)
    command = [sys.executable, "-c", textwrap.dedent(QUERIES), folder]
    return json.loads(subprocess.check_output(command, env=npu))


def test_every_field_of_a_layer(found):
    assert found["layers"][2] == {
        **{"name": "softmax", "layer_type": "Softmax", "status": "executed", "driver_status": 2},
        **{"start_ns": 14_000, "duration_ns": 6_100, "layer_id": 12, "fused_layer_id": 13},
        **{"dpu_ns": 0, "sw_ns": 6_100, "dma_ns": 0, "engine": "SW"},
        **{"uncertainty_ns": None, "fused_into": None},
    }
    conv = found["layers"][0]
    assert (conv["dpu_ns"], conv["dma_ns"], conv["layer_id"], conv["fused_layer_id"]) == (
        19_000,
        2_000,
        None,
        None,
    )


def test_every_field_of_a_task(found):
    assert found["tasks"][-1] == {
        **{"name": "softmax?t_Softmax/tile_0/cluster_0", "layer": "softmax", "engine": "SW"},
        **{"layer_type": "Softmax", "start_ns": 14_000, "duration_ns": 6_100, "is_variant": False},
        **{"active_cycles": 7_000, "stall_cycles": 3_000, "task_id": 11, "parent_layer_id": 12},
    }
    odd, long = found["tasks"][3:5]
    assert (odd["layer"], odd["engine"], odd["task_id"]) == ("why?not", "M2I", None)
    assert long["name"] == "x" * 255


def test_variants_come_only_when_asked_for(found):
    def dpu_ns(tasks):
        return sum(task["duration_ns"] for task in tasks if task["engine"] == "DPU")

    assert dpu_ns(found["tasks"]) == found["layers"][0]["dpu_ns"] == 19_000
    assert dpu_ns(found["all"]) == 29_000


def test_each_slot_keeps_its_run(found):
    assert found["scores"] == [[8.0] * 10]
    assert found["later"][2]["duration_ns"] == 6_200
    assert (found["raw"][0], len(found["raw"]), found["log"]) == (1, 16, "")


def test_properties(found):
    properties = found["properties"]
    assert (properties["device_name"], properties["extension_version"]) == (
        "Stand-in AI Boost",
        "1.0",
    )
    assert properties["profiling_data_properties"] == {
        "stype": 1,
        "pNext": 0,
        "extensionVersion": 0x10000,
    }


def test_the_drivers_failures_have_its_code_and_log(found):
    assert found["plain"][:3] == ["intel-npu", 0x70010001, "ZE_RESULT_ERROR_NOT_AVAILABLE"]
    assert "PERF_COUNT=YES" in found["plain"][3]
    assert found["cut"][2] == "ZE_RESULT_ERROR_INVALID_NATIVE_BINARY"
    assert "cannot be decoded" in found["bad"][3]
    assert (found["bad_log"], found["bad_raw"]) == (
        "[NPU_DRV] The counters cannot be decoded\n",
        16,
    )


def test_layers_compiles_with_openvino_and_saves_a_timeline(tmp_path, npu):
    pytest.importorskip("onnx")
    from tests.graphs.models import classifier

    model, path = classifier(tmp_path / "small.onnx"), tmp_path / "npu.parquet"
    options = "--device", "npu", "--runs", 6, "--format", "json", "-o", path
    shown = json.loads(run("layers", model, *options, env=npu).stdout)
    softmax = shown["layers"][1]
    assert (softmax["min_ns"], softmax["median_ns"], softmax["max_ns"]) == (6_000, 6_100, 6_200)
    engines = {row["engine"]: row["mean_ns"] for row in shown["engines"]}
    assert engines == {"DPU": 19_000, "SW": 6_100, "DMA": 2_500, "M2I": 1_000}
    assert [(row["stall_cycles"], row["share"]) for row in shown["stalls"]] == [(3_000, 0.3)]
    assert "relu" in {row["name"] for row in shown["optimized_out"]}
    saved = report(path)
    assert saved["devices"][0]["compute_ns"] == 6 * 17_100
    assert saved["findings"] == []
    assert "No change" in run("diff", path, path, "--fail-above", "1%").stdout


def test_doctor_finds_the_device_and_its_self_test_passes(npu, monkeypatch):
    for name, value in npu.items():
        monkeypatch.setenv(name, value)
    assert accelscope.backend("intel-npu").devices == ["Stand-in AI Boost"]
    outcome = self_test("intel-npu")
    assert outcome.passed, outcome.summary
