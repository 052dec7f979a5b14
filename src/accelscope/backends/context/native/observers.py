# cython: cdivision=True
"""The callbacks of PyTorch's RecordFunction. inside/callbacks.py has measured its structures."""

from typing import Any

import cython
from cython.cimports.accelscope.backends.context.native import api
from cython.cimports.libc.stdlib import malloc
from cython.cimports.libc.string import strncmp


def _put(at: Any, end: Any, number: int) -> Any:
    """Six bits to a character, so that inputs are a text and are kept once."""
    while at < end:
        at[0] = number % 64 + 64 * (number >= 64)
        at += 1
        number >>= 6
        if not number:
            break
    return at


def _put_tensor(at: Any, end: Any, tensor: Any) -> Any:
    rank, sizes = tensor[api.torch.sizes_at], tensor + api.torch.sizes_at + 1
    if rank > api.INLINE_SIZES:
        sizes = cython.cast(api.Words, sizes[0])
    at = _put(_put(at, end, tensor[api.torch.dtype_at] & 0xFFFF), end, rank)
    for axis in range(rank):
        at = _put(at, end, sizes[axis])
    return at


def _put_values(at: Any, end: Any, values: Any, count: int, is_list: bool) -> Any:
    """Lone numbers are left out: indices and rates would make each call's text another."""
    at = _put(at, end, count)
    for index in range(count):
        value = values[index]
        if value.tag == api.torch.list_tag and not is_list:
            items = cython.cast(api.Words, value.payload) + 2  # a vector's start and end
            length = (items[1] - items[0]) // cython.sizeof(api.Value)
            length = length if length <= api.LONGEST_LIST else 0
            at = _put(at, end, api.LIST)
            at = _put_values(at, end, cython.cast(api.Values, items[0]), length, True)
        elif value.tag == api.torch.bool_tag:
            at = _put(_put(at, end, api.FLAG), end, value.payload & 1)
        else:
            at = _put(at, end, value.tag)
            if value.tag == api.TENSOR:
                at = _put_tensor(at, end, cython.cast(api.Words, value.payload))
            elif value.tag == api.INTEGER and is_list:
                at = _put(at, end, value.payload)
    return at


def _observe(result: Any, what: int, it: Any) -> Any:
    result[0] = cython.cast(api.ObserverPointer, malloc(cython.sizeof(api.Observer)))
    if result[0]:
        result[0].methods, result[0].it, result[0].what = api.observer_methods, it, what
    else:
        api.leave(what, it)
    return result


def _name(function: Any) -> Any:
    return cython.cast(api.NameOf, api.torch.name_of)(function)


def context_marker(result: Any, function: Any) -> Any:
    """A `record_function`, which is also how PyTorch marks its loaders and optimizers."""
    what = api.MARKER
    if strncmp(_name(function), "enumerate(DataLoader)", 21) == 0:
        what = api.phase_or(api.LOADING, api.MARKER)
    elif strncmp(_name(function), "Optimizer.step#", 15) == 0:
        what = api.phase_or(api.OPTIMIZER, api.MARKER)
    return _observe(result, what, api.enter(what, _name(function), 1))


def context_helper(result: Any, _: Any) -> Any:
    """Says once in a pass that a thread works for another's backward pass, as it does on a GPU."""
    if not api.in_phases and api.helped_at != api.torch.helpers_asked_at:
        api.helped_at = api.torch.helpers_asked_at
        api.context_end(api.context_begin(api.HELPER, "autograd thread", 0))
    result[0] = cython.NULL
    return result


def context_operator(result: Any, function: Any) -> Any:
    text = cython.declare(cython.char[4096])
    sequence = function + api.torch.sequence_at  # the inputs' start and count follow it
    it = api.context_begin(api.OPERATOR, _name(function), sequence[0])
    if it:
        it.forward_thread = min(function[api.torch.forward_thread_at], 255)
        inputs = cython.cast(api.Values, sequence[1])
        end = _put_values(text, text + cython.sizeof(text), inputs, sequence[2], False)
        it.inputs = api.spool_text(text, end - text)
    return _observe(result, api.OPERATOR, it)


def context_finish(_: Any, observer: Any) -> None:
    if observer:
        api.leave(observer.what, observer.it)


def context_switch(on: bool) -> None:
    cython.cast(api.Switch, api.torch.enable if on else api.torch.disable)(api.torch.callback)
