"""Registers the probe with PyTorch's RecordFunction, which its own profiler uses too.

The probe is not built against PyTorch, so the places of what it reads are measured here.
"""

from __future__ import annotations

import ctypes
import os
import re
from ctypes import c_bool, c_double, c_int64, c_uint8, c_uint64, c_void_p
from typing import Any

from . import spool

FUNCTION, BACKWARD_FUNCTION, USER_SCOPE, SCOPES = 0, 1, 7, 10


class Callback(ctypes.Structure):
    """at::RecordFunctionCallback"""

    _fields_ = (
        ("start", c_void_p),
        ("end", c_void_p),
        ("probability", c_double),
        ("scopes", c_bool * SCOPES),
        ("needs_inputs", c_bool),
        ("needs_outputs", c_bool),
        ("needs_ids", c_bool),
    )


def register(torch: Any, probe: ctypes.CDLL, shared: Any, with_operators: bool) -> None:
    if os.uname().machine not in ("x86_64", "aarch64"):
        raise NotImplementedError("the callbacks' calling convention is not known")
    library = ctypes.PyDLL(torch._C.__file__)
    add_name = "_ZN2at17addGlobalCallbackENS_22RecordFunctionCallbackE"
    add_callback = spool.function(library, add_name, c_uint64, Callback)
    shared.name_of = _address(library._ZNK2at14RecordFunction4nameEv)
    shared.has_gradients = _address(library._ZN3c108GradMode10is_enabledEv)

    def add(name: str, *scopes: int, needs_inputs: bool = False) -> int:
        chosen = (c_bool * SCOPES)(*(scope in scopes for scope in range(SCOPES)))
        start = probe[f"context_{name}{'_arm' * (os.uname().machine == 'aarch64')}"]
        end = _address(probe.context_finish)
        return int(add_callback(Callback(_address(start), end, 1, chosen, needs_inputs)))

    add("marker", USER_SCOPE)
    shared.disable = _address(library._ZN2at15disableCallbackEm)
    shared.enable = _address(library._ZN2at16reenableCallbackEm)
    if not with_operators:
        shared.callback = add("helper", BACKWARD_FUNCTION)
        probe.context_switch(False)
        return
    _measure_functions(library, shared)
    _measure_tensors(torch, shared)
    _read_tags(torch, shared)
    shared.with_operators = True
    shared.callback = add("operator", FUNCTION, BACKWARD_FUNCTION, needs_inputs=True)
    # Between windows, PyTorch need not prepare for the callback. A forked child hears of none.
    spool.library.spool_follow_windows(probe.context_switch, True)
    os.register_at_fork(after_in_child=lambda: probe.context_switch(True))


def _address(function: Any) -> int | None:
    return ctypes.cast(function, c_void_p).value


def _measure_functions(library: ctypes.CDLL, shared: Any) -> None:
    """A new RecordFunction has two members that are -1: its sequence number and debug handle."""
    function = (c_int64 * 256)()
    library._ZN2at14RecordFunctionC1ENS_11RecordScopeE(function, c_uint8(FUNCTION))
    sequence, debug_handle = (place for place, word in enumerate(function) if word == -1)
    library._ZN2at14RecordFunctionD1Ev(function)
    shared.sequence_at, shared.forward_thread_at = sequence, debug_handle - 3


def _measure_tensors(torch: Any, shared: Any) -> None:
    """A TensorImpl holds its rank and then its sizes; later its length, and then its type."""
    tensor = torch.empty((3, 5, 7), dtype=torch.float64, device="cpu")
    words = list((c_uint64 * 22).from_address(tensor._cdata))
    (shared.sizes_at,) = (at for at in range(len(words)) if words[at : at + 4] == [3, 3, 5, 7])
    shared.dtype_at = words.index(3 * 5 * 7, shared.sizes_at) + 1


def _read_tags(torch: Any, shared: Any) -> None:
    """The numbers of an IValue's types change between versions. Wheels hold the header."""
    shared.bool_tag = shared.list_tag = 2**32
    path = os.path.join(os.path.dirname(torch.__file__), "include/ATen/core/ivalue.h")
    if os.path.exists(path):
        with open(path, encoding="utf-8") as header:
            listing = header.read().partition("define TORCH_FORALL_TAGS")[2].partition("\n\n")[0]
        tags = re.findall(r"_\((\w+)\)", listing)
        shared.bool_tag, shared.list_tag = tags.index("Bool"), tags.index("GenericList")
