"""An operator's inputs as operators.c writes them, in the words of PyTorch's own profiler."""

import json
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

TENSOR, DOUBLE, COMPLEX, INTEGER, LIST, FLAG = 1, 3, 4, 5, 62, 63
# By at::ScalarType.
_DTYPES = dict(
    enumerate(
        [
            *("unsigned char", "signed char", "short int", "int", "long int", "c10::Half", "float"),
            *("double", "c10::complex<c10::Half>", "c10::complex<float>", "c10::complex<double>"),
            *("bool", "c10::qint8", "c10::quint8", "c10::qint32", "c10::BFloat16", "c10::quint4x2"),
            *("c10::quint2x4", "c10::bits1x8", "c10::bits2x4", "c10::bits4x2", "c10::bits8"),
            *("c10::bits16", "c10::Float8_e5m2", "c10::Float8_e4m3fn", "c10::Float8_e5m2fnuz"),
            *("c10::Float8_e4m3fnuz", "short unsigned int", "unsigned int", "long unsigned int"),
        ]
    )
)


class Input(NamedTuple):
    shape: list[object]
    dtype: str = ""
    scalar: str = ""


@lru_cache(maxsize=1 << 14)
def described(text: str) -> tuple[str | None, ...]:
    """The shapes, types and plain values, each as a JSON list."""
    try:
        inputs = _inputs(_numbers(text), listed=False)
    except StopIteration:  # more than the probe has room for
        inputs = []
    columns = zip(*inputs, strict=True)
    return tuple(json.dumps(each, separators=(",", ":")) for each in columns) or (None, None, None)


def _numbers(text: str) -> Iterator[int]:
    number = shift = 0
    for code in text.encode():
        number |= (code & 63) << shift
        shift += 6
        if code < 64:
            yield number - (number >> 63 << 64)
            number = shift = 0


def _inputs(numbers: Iterator[int], listed: bool) -> list[Input]:
    return [_input(numbers, listed) for _ in range(next(numbers))]


def _input(numbers: Iterator[int], listed: bool) -> Input:
    tag = next(numbers)
    if tag == TENSOR:
        dtype = _DTYPES.get(next(numbers), "")
        shape: list[object] = [next(numbers) for _ in range(next(numbers))]
        # An optional tensor that is absent has no type, and one size of 0.
        return Input(shape if dtype or shape != [0] else [], dtype)
    if tag == FLAG:
        return Input([], "Scalar", str(bool(next(numbers))))
    if tag == LIST:
        items = _inputs(numbers, listed=True)
        if any(item.dtype not in ("Scalar", "") for item in items):
            return Input([item.shape for item in items], "TensorList")
        return Input([], "ScalarList", f"[{', '.join(item.scalar for item in items)}]")
    if tag == INTEGER and listed:
        return Input([], "Scalar", str(next(numbers)))
    return Input([], "Scalar" if tag in (DOUBLE, COMPLEX, INTEGER) else "")
