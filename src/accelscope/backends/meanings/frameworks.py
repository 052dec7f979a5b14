"""What the names of frameworks' operators and Python frames mean."""

import re
import sys

import polars as pl

from accelscope.trace.kinds import Role

# PyTorch's names, in its own profiler's traces and in the ranges that it emits.
TORCH_STEP = r"^ProfilerStep(?:#(\d+)|\*)"
TORCH_ROLES = {
    TORCH_STEP: Role.STEP,
    r"^enumerate\(Data(Loader|Pipe)\)|dataloader\.py\(\d+\): __next__$": Role.DATA_LOADING,
    r"^nn\.Module: ": Role.MODULE,
    r"^autograd::engine::evaluate_function: ": Role.BACKWARD,
    r"^Optimizer\.(step|zero_grad)#": Role.OPTIMIZER,
    r"^Python GC$|^<built-in function collect>$": Role.GARBAGE_COLLECTION,
    r"\(dynamo_timed\)$|^(dynamo|(entire_frame|entire_backward|backend|inductor)_compile)$"
    r"|_dynamo/convert_frame\.py\(\d+\): _compile$"
    r"|triton/compiler/compiler\.py\(\d+\): compile$": Role.COMPILE,
}
# The domain of steps that were told from PyTorch's phases, and that the program did not mark.
INFERRED_STEPS = "inferred"

# PyTorch's operators that one vendor's library stands behind, and the private ones that choose it.
_IMPLEMENTATION = (
    r"^aten::(?:_?(?:cudnn|miopen|mkldnn|cnnl|thnn|slow_conv)|_?native_|_convolution"
    r"|_scaled_dot_product|_(?:flash|efficient)_attention|_batch_norm_|_conv_depthwise)"
    r"|^record_param_comms$"
)

# PyTorch's profiler cuts a frame's path at the entry of sys.path that it lies under.
_LIBRARIES = [
    *("torch", "torchvision", "torchaudio", "triton", "triton_kernels", "jax", "flax", "numpy"),
    *("cupy", "pyopencl", "transformers", "accelerate", "diffusers", "lightning", "deepspeed"),
    *("pytorch_lightning", "vllm", "sglang", "sgl_kernel", "flashinfer", "flash_attn", "aiter"),
    *("torch_npu", "torch_mlu", "PIL", "tqdm", "accelscope"),
    *sorted(sys.stdlib_module_names),
]
_LIBRARY_FRAME = (
    r"^<|(?:site|dist)-packages[/\\]|[/\\]lib[/\\]python\d"
    rf"|^(?:{'|'.join(_LIBRARIES)})(?:[/\\]|\.py\()"
)
_FRAME = r"^(.+)\((\d+)\): (.*)$"

_NAME = pl.col("name").cast(pl.String)
IS_JITTED_CALL = _NAME.str.starts_with("PjitFunction(")
# The events that show a program to be written in each framework.
FRAMEWORKS = {
    "pytorch": _NAME.str.contains(r"^(?:aten::|enumerate\(DataLoader\)|Optimizer\.step#)")
    | pl.col("role").eq_missing(Role.FORWARD.value)
    | _NAME.str.contains("at::native::", literal=True),
    "jax": IS_JITTED_CALL,
}


def is_implementation(name: pl.Expr) -> pl.Expr:
    return name.str.contains(_IMPLEMENTATION).fill_null(False)


def is_user_frame(name: pl.Expr) -> pl.Expr:
    return (name.str.contains(_FRAME) & ~name.str.contains(_LIBRARY_FRAME)).fill_null(False)


def frame_place(name: str) -> str:
    """`train.py(12): step` as editors take it: `train.py:12 in step`."""
    return re.sub(_FRAME, r"\1:\2 in \3", name)


def as_place(name: pl.Expr) -> pl.Expr:
    return name.str.replace(_FRAME, "$1:$2 in $3")


def is_library_marker(name: pl.Expr) -> pl.Expr:
    """The ranges that communication libraries open, which are no place in the user's code."""
    return name.str.contains(r"^(?:[nrhx]ccl|cncl|gloo)(?::|[A-Z])|^record_param_comms").fill_null(
        False
    )
