"""Replays of a CUDA graph belong to the markers that were open when it was captured."""

import sys

import pytest

from tests.context.support import needs_linux, recorded, written

pytestmark = needs_linux

PROGRAM = """
    import gpu, nvtx

    def model():
        with nvtx.annotate("attention"):
            gpu.launch("softmax", 300)
        with nvtx.annotate("mlp"):
            gpu.launch("product", 500)
            with nvtx.annotate("activation"):
                gpu.launch("gelu", 70)
        gpu.launch("loose", 1)

    with nvtx.annotate("all"):
        replay = gpu.capture(model)
        for _ in range(4):
            with nvtx.annotate("replay"):
                replay()
        with nvtx.annotate("mlp"):
            replay()
        gpu.synchronize()
"""


@pytest.fixture(scope="module")
def trace(gpu, tmp_path_factory):
    folder = tmp_path_factory.mktemp("graphs")
    return recorded(folder, sys.executable, written(folder, PROGRAM), env=gpu)


def test_each_marker_has_what_it_captured_or_replayed_once(trace):
    totals = {
        row["name"]: (row["launched"], row["device_ns"]) for row in trace.markers().to_dicts()
    }
    assert totals == {
        "all": (20, 5 * 871),
        "replay": (16, 4 * 871),
        "attention": (5, 5 * 300),
        "mlp": (8 + 4, 4 * 570 + 871),
        "activation": (5, 5 * 70),
    }
    assert trace.health == {}


def test_each_kernel_has_its_innermost_marker(trace):
    assert set(trace.attribution().select("name", "marker", "launch").rows()) == {
        (name, marker, "cudaGraphLaunch")
        for name, marker in [
            *[("softmax", "attention"), ("product", "mlp"), ("gelu", "activation")],
            *[("loose", "replay"), ("loose", "mlp")],
        ]
    }


def test_the_tree_follows_the_capture(trace):
    nodes = trace.tree().filter(kind="marker").select("depth", "name", "total_ns").rows()
    assert nodes == [
        (0, "all", 5 * 871),
        (1, "mlp", 5 * 570 + 1),
        (2, "activation", 5 * 70),
        (1, "attention", 5 * 300),
        (1, "replay", 4),
    ]
