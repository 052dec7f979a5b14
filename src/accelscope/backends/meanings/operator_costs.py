"""The arithmetic or memory traffic that PyTorch's operators need, from their inputs' shapes."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from itertools import zip_longest
from math import prod
from typing import Any

import polars as pl

Shape = list[int]

_PRECISIONS = {"double": "fp64", "float": "fp32", "c10::Half": "fp16", "c10::BFloat16": "fp16"}
ELEMENT_BYTES = {
    **dict.fromkeys(["double", "long", "long int"], 8),
    **dict.fromkeys(["float", "int"], 4),
    **dict.fromkeys(["c10::Half", "c10::BFloat16", "short", "short int"], 2),
    **dict.fromkeys(["bool", "signed char", "unsigned char"], 1),
}


@dataclass(frozen=True)
class Cost:
    """Of one call. It has FLOPs or bytes, whichever bounds its kind of operator."""

    flops: int = 0
    bytes: int = 0
    precision: str = ""


@dataclass(frozen=True)
class _Inputs:
    shapes: list[Shape]
    dtypes: list[str]
    scalars: list[str]

    def scalar(self, index: int) -> Any:
        return json.loads(self.scalars[index].lower())

    def flops(self, count: int, typed_by: int = 0) -> Cost:
        dtype = self.dtypes[typed_by] if self.dtypes else ""
        return Cost(
            flops=count, precision="fp8" if "Float8" in dtype else _PRECISIONS.get(dtype, "")
        )


def _product(first: int) -> Callable[[_Inputs], Cost]:
    return lambda inputs: inputs.flops(
        2 * prod(inputs.shapes[first]) * inputs.shapes[first + 1][-1], first
    )


def _convolution(inputs: _Inputs) -> Cost:
    (batch, _, *extents), weight = inputs.shapes[:2]
    if not inputs.scalar(6):
        # Unless it is transposed, the filter is applied once for each position of the output.
        settings = [(inputs.scalar(index) * len(extents))[: len(extents)] for index in (3, 4, 5)]
        extents = [
            (extent + 2 * padding - dilation * (size - 1) - 1) // stride + 1
            for extent, size, stride, padding, dilation in zip(
                extents, weight[2:], *settings, strict=True
            )
        ]
    return inputs.flops(2 * batch * prod(extents) * prod(weight))


def _convolution_backward(inputs: _Inputs) -> Cost:
    gradient, source, weight = inputs.shapes[:3]
    batch, _, *extents = source if inputs.scalar(7) else gradient
    return inputs.flops(2 * batch * prod(extents) * prod(weight) * sum(inputs.scalar(10)[:2]))


def _attention(causal_at: int, backward: bool = False) -> Callable[[_Inputs], Cost]:
    def flops(inputs: _Inputs) -> Cost:
        (*heads, queries, width), (*_, keys, _), (*_, value_width) = inputs.shapes[backward:][:3]
        pairs = queries * keys
        if inputs.scalar(causal_at):
            masked = min(queries, keys)
            pairs = masked * (masked + 1) // 2 + (queries - masked) * keys
        # Two products forward. Backward repeats the first, and takes two gradients of each.
        widths = 3 * width + 2 * value_width if backward else width + value_width
        return inputs.flops(2 * prod(heads) * pairs * widths)

    return flops


def _tensors(inputs: _Inputs) -> list[tuple[Shape, int]]:
    pairs = zip(inputs.shapes, inputs.dtypes, strict=True)
    return [(shape, ELEMENT_BYTES[dtype]) for shape, dtype in pairs if shape]


def _touching_each_once(inputs: _Inputs) -> Cost:
    return Cost(bytes=sum(prod(shape) * size for shape, size in _tensors(inputs)))


def _element_wise(inputs: _Inputs) -> Cost:
    shapes, sizes = zip(*_tensors(inputs), strict=True)
    result = prod(map(max, zip_longest(*map(reversed, shapes), fillvalue=1))) * max(sizes)
    return Cost(bytes=_touching_each_once(inputs).bytes + result)


_ELEMENT_WISE = """
    add sub mul div neg pow sqrt rsqrt exp log sin cos tanh sigmoid relu gelu silu clamp clamp_min
    where masked_fill addcmul addcdiv lerp threshold_backward gelu_backward silu_backward
"""

# An operator's kernels are its own, though it calls one from an earlier group.
_GROUPS: list[dict[str, Callable[[_Inputs], Cost]]] = [
    {
        **{name + suffix: _element_wise for name in _ELEMENT_WISE.split() for suffix in ["", "_"]},
        **dict.fromkeys(["copy_", "fill_"], _touching_each_once),
    },
    {
        **dict.fromkeys(["mm", "bmm", "_scaled_mm"], _product(0)),
        **dict.fromkeys(["addmm", "addmm_", "baddbmm", "_addmm_activation"], _product(1)),
    },
    {
        "convolution": _convolution,
        "convolution_backward": _convolution_backward,
        "_scaled_dot_product_flash_attention": _attention(4),
        "_scaled_dot_product_efficient_attention": _attention(6),
        "_scaled_dot_product_cudnn_attention": _attention(6),
        "_scaled_dot_product_flash_attention_backward": _attention(11, backward=True),
        "_scaled_dot_product_efficient_attention_backward": _attention(11, backward=True),
        "_scaled_dot_product_cudnn_attention_backward": _attention(14, backward=True),
    },
]
_FORMULAS = {f"aten::{name}": formula for group in _GROUPS for name, formula in group.items()}


def cost_precedence(name: pl.Expr) -> pl.Expr:
    """0 for an operator of unknown cost. Of nested operators, the highest owns the kernels."""
    ranks = {f"aten::{name}": rank for rank, group in enumerate(_GROUPS, 1) for name in group}
    return name.replace_strict(ranks, default=0)


def cost(name: str, shapes: str, dtypes: str | None, scalars: str | None) -> Cost | None:
    """None where the trace does not say enough, or says it in a form not known here."""
    try:
        inputs = _Inputs(*(json.loads(text or "[]") for text in (shapes, dtypes, scalars)))
        # Text or lists among the extents would be repeated, not multiplied.
        if not all(
            type(extent) is int and extent < 2**63 for shape in inputs.shapes for extent in shape
        ):
            return None
        found = _FORMULAS[name](inputs)
        return found if 0 < (found.flops or found.bytes) < 2**100 else None
    except (LookupError, ValueError, TypeError, AttributeError, ZeroDivisionError, RecursionError):
        return None
