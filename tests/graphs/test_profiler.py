"""GraphProfiler on the real OpenVINO and ONNX Runtime."""

import json
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from accelscope import GraphError, GraphProfiler
from accelscope.graphs.means import RunningMeans

on_both = pytest.mark.parametrize("engine", ["openvino", "onnxruntime"])


def tokens(length):
    return {name: np.zeros((1, length), np.int64) for name in ("input_ids", "token_type_ids")}


@on_both
def test_a_query_gives_outputs_and_layers(models, engine):
    with GraphProfiler(models / "classifier.onnx", "cpu", engine=engine) as profiler:
        query = profiler.pool(2).query(1)
        scores = query.run(np.ones((1, 3, 32, 32)))["scores"]
        layers = query.layers()
        assert scores.sum() == pytest.approx(1, abs=0.02)
        assert (profiler.properties["engine"], profiler.properties["device"]) == (engine, "CPU")
        ran = layers.filter(status="executed")
        assert ran["layer_type"].str.contains("Conv").sum() >= 2
        assert 0 < ran["duration_ns"].sum() <= query.duration_ns
        assert layers.filter(name="relu")["status"].to_list() == ["optimized_out"]
        assert layers["dpu_ns"].is_null().all()
        assert query.tasks().is_empty() and query.log() == ""
        if engine == "openvino":
            assert layers["start_ns"].is_null().all() and query.raw() == b""
            assert layers.filter(name="relu")["fused_into"].item() == "conv"
        else:
            assert ran["start_ns"].is_sorted() and ran["start_ns"].min() >= 0
            assert len(json.loads(query.raw())) == len(ran) + 1


@on_both
def test_a_short_run_does_not_inherit_a_long_ones_time(models, engine):
    with (
        GraphProfiler(models / "encoder.onnx", engine=engine) as profiler,
        profiler.pool(2) as pool,
    ):
        long, short = pool.query(0), pool.query(1)
        long.run(tokens(8000))
        before = long.layers()
        assert short.run(tokens(2))["hidden"].shape == (1, 2, 256)
        slack = short.layers()["uncertainty_ns"].sum()
        assert short.layers()["duration_ns"].sum() <= short.duration_ns + slack
        assert long.layers().equals(before)
        assert before.filter(pl.col("layer_type") == "Softmax")["status"].to_list() == ["executed"]


def test_many_runs_do_not_blur_openvinos_figures(models):
    with GraphProfiler(models / "encoder.onnx", shapes={"input_ids": (1, 2)}) as profiler:
        query = profiler.pool().query(0)
        for _ in range(300):
            query.run()
        assert query.layers()["uncertainty_ns"].max() < 300_000


@on_both
def test_misuse_is_named(models, engine):
    profiler = GraphProfiler(models / "encoder.onnx", engine=engine)
    pool = profiler.pool(2)
    query = pool.query(0)
    for call, words in [
        (lambda: profiler.pool(0), "from 1 to"),
        (lambda: pool.query(2), "slots are 0 to 1"),
        (lambda: pool.query(-1), "no query -1"),
        (lambda: pool.query("0"), "no query '0'"),
        *((read, "has not run") for read in (query.layers, query.tasks, query.raw, query.log)),
        (lambda: query.run({"input_ids": [[1]]}), "'token_type_ids' is missing"),
        (lambda: query.run(tokens(2) | {"other": 1}), "no input 'other'"),
        (lambda: query.run(tokens(2) | {"input_ids": [1, 2]}), r"shape \?x\?, not 2"),
        (lambda: query.run(tokens(1) | {"input_ids": [[0.5]]}), "takes int64"),
        (lambda: query.run(tokens(2) | {"input_ids": [[1, 2, 3]]}), "cannot run the model"),
    ]:
        with pytest.raises(GraphError, match=words):
            call()
    query.run(list(tokens(3).values()))
    assert query.layers().filter(status="executed")["name"].is_unique().all()
    profiler.close()
    for call in (query.run, query.layers, lambda: pool.query(0), profiler.pool):
        with pytest.raises(GraphError, match="is closed"):
            call()


@on_both
def test_telemetry_is_off(models, engine, tmp_path):
    program = f"""if True:
        import os, sys, accelscope
        accelscope.GraphProfiler({str(models / "classifier.onnx")!r}, engine={engine!r}).close()
        assert "openvino_telemetry" not in sys.modules
        assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
    """
    places = dict.fromkeys(["HOME", "TMPDIR"], str(tmp_path))
    subprocess.run([sys.executable, "-c", program], check=True, env=places, cwd=tmp_path)
    assert list(tmp_path.iterdir()) == []


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.integers(0, 3000), min_size=1, max_size=60))
def test_times_recovered_from_means_are_within_their_stated_uncertainty(times):
    means = RunningMeans()
    for count, time in enumerate(times, 1):
        (found,) = means.latest(np.array([sum(times[:count]) // count]))
        assert found >= 0 and abs(found - time) <= means.uncertainty
