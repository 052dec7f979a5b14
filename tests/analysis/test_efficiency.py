import json

import pytest

import accelscope
from accelscope.backends.meanings.peaks import peaks_of
from accelscope.testing import build, kernel, launch, on_device, operator

BF16 = "c10::BFloat16"


def efficiency(
    name, shapes, dtype=BF16, scalars=(), kernel_name="k", device="NVIDIA H100 80GB HBM3"
):
    """The row of an operator that took a second, so that its rates are its costs."""
    inputs = {"shapes": shapes, "dtypes": [dtype] * len(shapes), "scalars": list(scalars)}
    trace = build(
        operator(0, 10, name, **{key: json.dumps(value) for key, value in inputs.items()}),
        launch(1, 2, 1),
        kernel(0, 10**9, kernel_name, correlation=1),
        metadata=on_device(device),
    )
    return next(trace.efficiency().iter_rows(named=True), None)


@pytest.mark.parametrize(
    ("name", "shapes", "scalars", "flops"),
    [
        ("aten::mm", [[2, 3], [3, 5]], [], 60),
        ("aten::addmm", [[5], [2, 3], [3, 5], [], []], [], 60),
        ("aten::bmm", [[7, 2, 3], [7, 3, 5]], [], 420),
        (
            "aten::convolution",
            [[2, 3, 224, 224], [64, 3, 7, 7]],
            ["", "", "", "[2, 2]", "[3, 3]", "[1, 1]", "False"],
            2 * (2 * 64 * 112 * 112) * (3 * 7 * 7),
        ),
        (
            "aten::_scaled_dot_product_flash_attention",
            [[2, 3, 8, 4]] * 3,
            [""] * 4 + ["False"],
            4 * 6 * 64 * 4,
        ),
        (
            "aten::_scaled_dot_product_flash_attention",
            [[2, 3, 8, 4]] * 3,
            [""] * 4 + ["True"],
            4 * 6 * 36 * 4,
        ),
    ],
)
def test_flops_follow_from_shapes(name, shapes, scalars, flops):
    row = efficiency(name, shapes, scalars=scalars)
    assert row["flops_per_s"] == pytest.approx(flops)
    assert row["peak_share"] == pytest.approx(flops / 989e12)


def test_element_wise_work_reads_its_inputs_and_writes_their_broadcast():
    assert efficiency("aten::add", [[4, 1], [8], []], "float")["bytes_per_s"] == pytest.approx(
        4 * (4 + 8 + 32)
    )


def test_float32_is_held_against_the_units_that_ran_it():
    shapes = [[1000, 1000], [1000, 500]]
    plain = efficiency("aten::mm", shapes, "float", kernel_name="ampere_sgemm_128x64_nn")
    assert plain["peak_share"] == pytest.approx(1e9 / 67e12)
    assert efficiency("aten::mm", shapes, "float")["peak_share"] == pytest.approx(1e9 / 494.5e12)


@pytest.mark.parametrize("shapes", [[], [[2, 3]], [["x", 3], [3, 5]], [[[2], [3]], [3, 5]], [7, 8]])
def test_shapes_that_make_no_sense_give_no_row(shapes):
    assert efficiency("aten::mm", shapes) is None


def test_users_can_override_the_peaks(tmp_path, monkeypatch):
    arguments = "aten::mm", [[1000, 1000], [1000, 500]]
    assert efficiency(*arguments, device="Acme X1")["peak_share"] is None
    (tmp_path / "good.toml").write_text('["acme x1"]\nfp16 = 0.002')
    monkeypatch.setenv("ACCELSCOPE_PEAKS", str(tmp_path / "good.toml"))
    assert efficiency(*arguments, device="Acme X1")["peak_share"] == pytest.approx(0.5)
    (tmp_path / "bad.toml").write_text("[X1]\nfp17 = 1")
    monkeypatch.setenv("ACCELSCOPE_PEAKS", str(tmp_path / "bad.toml"))
    with pytest.raises(accelscope.AccelscopeError, match="fp17 of X1"):
        efficiency(*arguments)


@pytest.mark.parametrize(
    ("device", "memory"),
    [
        ("NVIDIA A100 80GB PCIe", 1935),
        ("NVIDIA A100-SXM4-80GB", 2039),
        ("NVIDIA A100-SXM4-80GB MIG 1g.10gb", None),
        ("NVIDIA H100 NVL", None),
    ],
)
def test_a_variant_does_not_get_its_namesakes_peaks(device, memory):
    assert peaks_of(device).memory == memory
