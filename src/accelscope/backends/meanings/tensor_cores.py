"""Which kernels multiply float32 matrices without tensor cores."""

import polars as pl

from accelscope.trace.metadata import Device

_PLAIN_FP32 = "|".join(
    [
        # cuBLAS, cuDNN and CUTLASS. Their tensor-core kernels say s1688gemm, h884 or tf32 instead.
        r"(?:^|[_ ])sgemm(?:[_<]|$)|_scudnn_|_f32f32_f32f32_f32_|gemmSN_[NT]{2}_kernel\w*<float",
        # rocBLAS and hipBLASLt, where S is the type of the inputs and an X after it is TF32.
        r"^Cijk_A[a-z]+_B[a-z]+_S_?B_",
    ]
)


def is_plain_fp32_product(name: pl.Expr) -> pl.Expr:
    return name.str.contains(_PLAIN_FP32).fill_null(False)


def has_tensor_cores(device: Device) -> bool:
    """NVIDIA's have them from compute capability 7. AMD's gfx9 devices report 9, and have too."""
    major = str(device.properties.get("compute_capability")).partition(".")[0]
    return major.isdecimal() and int(major) >= 7 and "GTX" not in (device.name or "")
