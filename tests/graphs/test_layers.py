"""`accelscope layers`, and its traces in `report` and `diff`."""

import json
import os

import numpy as np
import polars as pl
import pytest

import accelscope
from accelscope.backends.telemetry import import_quietly
from accelscope.graphs.given import shapes_in
from tests.support import report, run


def layers(*arguments):
    return json.loads(run("layers", *arguments, "--format", "json").stdout)


def shapes(shown):
    return [each["shape"] for each in shown["inputs"]]


@pytest.fixture(scope="module")
def saved(models, tmp_path_factory):
    path = tmp_path_factory.mktemp("layers") / "before.parquet"
    return path, layers(models / "classifier.onnx", "--runs", 8, "-o", path)


def test_the_tables_agree_with_each_other_and_with_the_report(saved):
    path, shown = saved
    total = sum(row["total_ns"] for row in shown["layers"])
    assert total == sum(row["total_ns"] for row in shown["types"]) > 0
    assert total == sum(row["total_ns"] for row in shown["engines"])
    assert total == sum(row["total_ns"] for row in report(path)["layers"])
    assert all(row["min_ns"] <= row["median_ns"] <= row["max_ns"] for row in shown["layers"])
    assert {row["count"] for row in shown["layers"]} == {shown["runs"]} == {8}
    assert {row["name"]: row["fused_into"] for row in shown["optimized_out"]}["relu2"] == "heavy"


def test_no_timeline_is_invented_and_steps_can_be_cut(saved):
    events = accelscope.load(saved[0]).events
    assert events.filter(kind="layer")["start_ns"].is_null().all()
    cut = accelscope.load(saved[0], step="2-3").events.filter(kind="layer", name="heavy")
    assert sorted(cut["step"]) == [2, 3]


def test_a_gate_fails_on_a_slower_layer(saved, tmp_path):
    """The times are set here, since a busy machine's would hide any change."""
    trace = accelscope.load(saved[0])

    def with_heavy_taking(name, time):
        is_step, is_heavy = pl.col("kind") == "marker", pl.col("name") == "heavy"
        own = pl.when(is_step).then(time + 9000 + pl.col("step")).when(is_heavy).then(time)
        events = trace.events.with_columns(duration_ns=own.otherwise(10))
        accelscope.Trace.from_events(events, trace.metadata).save(tmp_path / name)
        return tmp_path / name

    fast, slow = with_heavy_taking("a.parquet", 91_000), with_heavy_taking("b.parquet", 111_000)
    failed = run("diff", fast, slow, "--fail-above", "5%", "--format", "json", expect=1)
    assert "20.0% slower" in failed.stderr
    first = json.loads(failed.stdout)["kernels"][0]
    assert (first["name"], first["before_ns"], first["after_ns"]) == ("heavy", 91_000, 111_000)
    assert "Layers" in run("diff", slow, fast, "--fail-above", "5%").stdout
    run("diff", fast, slow, "--fail-above", "25%")


@pytest.mark.parametrize("engine", ["openvino", "onnxruntime"])
def test_open_shapes_and_integer_inputs_need_no_options(models, engine):
    text = run("layers", models / "encoder.onnx", "--engine", engine, "--runs", 2).stdout
    assert "input_ids 1x128, token_type_ids 1x128" in text
    assert "project" in text and max(map(len, text.splitlines())) <= 80


def test_other_inputs_follow_a_given_shape_or_array(models, tmp_path):
    model = models / "encoder.onnx", "--runs", 1
    assert shapes(layers(*model, "--shape", "input_ids=2x7")) == [[2, 7]] * 2
    np.save(tmp_path / "ids.npy", np.ones((3, 5), np.int32))
    given = "--input", f"input_ids={tmp_path / 'ids.npy'}", "--engine", "onnxruntime"
    assert shapes(layers(*model, *given)) == [[3, 5]] * 2


def test_an_openvino_model_is_run_within_its_bounds(models, tmp_path):
    openvino = import_quietly("openvino")
    model = openvino.Core().read_model(models / "encoder.onnx")
    model.reshape({0: "[2..4,1..16]", 1: "[2..4,1..16]"})
    openvino.save_model(model, tmp_path / "ir.xml")
    assert shapes(layers(tmp_path / "ir.xml", "--runs", 1)) == [[2, 16]] * 2


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        *((text, {"*": (1, 8)}) for text in ["1x8", "1,8", "[1, 8]", "(1,8)", " 1 X 8 "]),
        *((text, {"x:0": (1, 8)}) for text in ["x:0=1x8", "x:0[1,8]", "x:0 = [1, 8]"]),
        *(
            (text, {"a": (1, 8), "b": (2,)})
            for text in ["a[1,8],b[2]", "a=1,8,b=2", "a=1x8;b=(2,)"]
        ),
    ],
)
def test_shapes_as_people_write_them(text, meant):
    assert shapes_in([text]) == meant


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["absent.onnx"], "Cannot read absent.onnx"),
        (["cut.onnx"], "OpenVINO cannot read"),
        (["cut.onnx", "--engine", "onnxruntime"], "ONNX Runtime cannot load"),
        (["good.onnx", "--device", "TPU"], "no device 'TPU'"),
        (["good.onnx", "--shape", "1x-3"], "as a shape"),
        (["good.onnx", "--shape", "99999x99999"], "larger than 4 GiB"),
        (["good.onnx", "--input", "cut.onnx"], "not a whole .npy"),
        (["good.onnx", "-o", "cut.onnx"], "exists"),
    ],
)
def test_bad_input_is_one_line(models, tmp_path, arguments, words):
    content = (models / "encoder.onnx").read_bytes()
    (tmp_path / "good.onnx").write_bytes(content)
    (tmp_path / "cut.onnx").write_bytes(content[:1000])
    (line,) = run("layers", *arguments, expect=2, cwd=tmp_path).stderr.splitlines()
    assert words in line


def test_a_real_transformer():
    if not (path := os.environ.get("ACCELSCOPE_MINILM")):
        pytest.skip("ACCELSCOPE_MINILM is not set")
    shown = layers(path, "--runs", 2, "--warm-up", 1)
    assert shapes(shown) == [[1, 128]] * 3
    assert (
        sum(row["count"] for row in shown["types"] if row["layer_type"] == "FullyConnected") == 36
    )


def test_benchmark_app_reports_can_be_compared(tmp_path):
    header = "layerName;execStatus;layerType;execType;realTime (ms);cpuTime (ms)\n"
    for name, time in [("before.csv", 1), ("after.csv", 2)]:
        rows = f"conv;EXECUTED;Convolution;jit;{time};{time}\npool;EXECUTED;Pooling;jit;1;1\n"
        (tmp_path / name).write_text(header + rows)
    failed = run("diff", "before.csv", "after.csv", "--fail-above", "5%", expect=1, cwd=tmp_path)
    assert "50.0% slower" in failed.stderr
