"""Checking the inputs that a user gives, and making up those that are not given."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from accelscope.graphs.protocol import Arrays, Input, Shapes
from accelscope.trace.errors import GraphError

# Where a shape is given for no input in particular.
EVERY_INPUT = "*"
MOST_BYTES = 4 << 30
_SEQUENCE, _CHANNELS, _IMAGE_SIDE = 128, 3, 224
# Ones are valid masks, lengths and tokens. These index tables that may have a single row.
_INDEXES = re.compile(r"type|segment|position|idx|index|sid|speaker", re.IGNORECASE)


def shape_text(shape: Iterable[int | str | None] | None) -> str:
    if shape is None:
        return "any"
    return "x".join(str(size) if isinstance(size, int) else "?" for size in shape) or "scalar"


def checked(declared: Sequence[Input], given: Any, *, whole: bool = True) -> Arrays:
    """Arrays by name and in the model's types, from a mapping, a list in order, or one array."""
    if not isinstance(given, Mapping):
        values = given if isinstance(given, list | tuple) else [given]
        if len(values) != len(declared):
            raise GraphError(f"The model takes {_listed(declared)}, not {len(values)} arrays.")
        given = {each.name: value for each, value in zip(declared, values, strict=True)}
    _check_names(declared, given)
    if whole and (missing := [each.name for each in declared if each.name not in given]):
        raise GraphError(
            f"The input {missing[0]!r} is missing. The model takes {_listed(declared)}."
        )
    return {each.name: _array(each, given[each.name]) for each in declared if each.name in given}


def resolved(declared: Sequence[Input], shapes: Shapes) -> dict[str, tuple[int, ...]]:
    """A whole shape for each input. An open dimension follows its like in a given shape."""
    named = {name: tuple(shape) for name, shape in shapes.items() if name != EVERY_INPUT}
    _check_names(declared, named)
    if (common := shapes.get(EVERY_INPUT)) is not None:
        fitting = {each.name: tuple(common) for each in declared if _fits(each, common)}
        if not fitting:
            raise GraphError(
                f"No input can be {shape_text(common)}. The model takes {_listed(declared)}."
            )
        named = fitting | named
    chosen: dict[object, int] = {}
    for each in declared:
        if each.name in named:
            _check_shape(each, named[each.name])
            chosen |= dict(zip(_likes(each), named[each.name], strict=False))
    return {
        each.name: named[each.name] if each.name in named else _guessed(each, chosen)
        for each in declared
    }


def made_up(declared: Sequence[Input], shapes: Shapes, given: Arrays) -> Arrays:
    """The same values each time."""
    whole = resolved(declared, {**shapes, **{name: array.shape for name, array in given.items()}})
    generator = np.random.default_rng(0)
    return {
        each.name: given[each.name]
        if each.name in given
        else _values(each, whole[each.name], generator)
        for each in declared
    }


def _likes(input: Input) -> list[object]:
    """What each dimension is known by: its name, or else its place in shapes of this pattern."""
    shape = input.shape or ()
    return [size if isinstance(size, str) else (axis, shape) for axis, size in enumerate(shape)]


def _guessed(input: Input, chosen: Mapping[object, int]) -> tuple[int, ...]:
    if input.shape is None:
        raise GraphError(f"The model does not say what shape {input.name!r} has. Give it one.")
    return tuple(
        size if isinstance(size, int) else chosen.get(like, _allowed_size(input, axis))
        for axis, (size, like) in enumerate(zip(input.shape, _likes(input), strict=True))
    )


def _allowed_size(input: Input, axis: int) -> int:
    size = _usual_size(input, axis)
    return min(max(size, input.bounds[axis][0]), input.bounds[axis][-1]) if input.bounds else size


def _usual_size(input: Input, axis: int) -> int:
    shape = input.shape or ()
    if axis == 0:
        return 1
    if "past" in input.name:
        return 0
    if len(shape) < 4:
        return _SEQUENCE
    channels_come_last = shape[-1] in (1, 3, 4)
    return _CHANNELS if axis == 1 and not channels_come_last else _IMAGE_SIDE


def _values(input: Input, shape: tuple[int, ...], generator: np.random.Generator) -> NDArray[Any]:
    if math.prod(shape) * input.dtype.itemsize > MOST_BYTES:
        raise GraphError(f"A shape of {shape_text(shape)} makes {input.name!r} larger than 4 GiB.")
    if input.dtype.kind == "f" and "mask" not in input.name:
        return np.asarray(generator.random(shape, np.float32), input.dtype)
    return np.full(shape, 0 if _INDEXES.search(input.name) else 1, input.dtype)


def _array(input: Input, value: Any) -> NDArray[Any]:
    try:
        array = np.asarray(value)
        fits_type = np.can_cast(array.dtype, input.dtype, "same_kind") or array.dtype.kind in "iu"
    except ValueError as error:
        raise GraphError(f"The input {input.name!r} is no array: {error}") from error
    converted = np.asarray(array, input.dtype, order="C") if fits_type else array
    was_cut = converted is not array and input.dtype.kind in "iub" and (converted != array).any()
    if not fits_type or was_cut:
        raise GraphError(
            f"The input {input.name!r} takes {input.dtype}, "
            f"which cannot hold these {array.dtype} values."
        )
    _check_shape(input, array.shape)
    return converted


def _fits(input: Input, shape: Sequence[int]) -> bool:
    if input.shape is None:
        return True
    sizes = zip(input.shape, shape, strict=False)
    agree = all(own == size or (not isinstance(own, int) and size >= 0) for own, size in sizes)
    return agree and len(shape) == len(input.shape)


def _check_shape(input: Input, shape: Sequence[int]) -> None:
    if not _fits(input, shape):
        raise GraphError(
            f"The input {input.name!r} has the shape {shape_text(input.shape)}, "
            f"not {shape_text(shape)}."
        )


def _check_names(declared: Sequence[Input], names: Iterable[str]) -> None:
    known = {each.name for each in declared}
    if unknown := [name for name in names if name not in known]:
        raise GraphError(f"The model has no input {unknown[0]!r}. It takes {_listed(declared)}.")


def _listed(declared: Sequence[Input]) -> str:
    return ", ".join(f"{each.name!r} ({shape_text(each.shape)})" for each in declared) or "nothing"
