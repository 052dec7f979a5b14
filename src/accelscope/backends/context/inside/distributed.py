"""Records torch.distributed from within PyTorch's dispatcher.

Every process group sends its operations through there, whether Python or C++ asked for them.
"""

from __future__ import annotations

import ctypes
import functools
import json
import struct
import sys
from collections import Counter
from ctypes import c_bool, c_char_p, c_int32, c_int64, c_uint16, c_uint32, c_uint64, c_void_p
from typing import Any

from . import spool
from .collectives import BLOCKS, FOLLOWED, IN_BACKWARD, OPERATORS, OTHERS, UNSEEN, describe, listed
from .importing import after_import

_DETAILS = struct.Struct("QQQQQQq")
_NUMBERS = {name: number for number, name in enumerate([*OPERATORS, *OTHERS])}
_NO_PEER = -1


def install(torch: Any) -> None:
    after_import("torch.distributed.distributed_c10d", lambda c10d: _await_a_group(torch, c10d))


def _await_a_group(torch: Any, c10d: Any) -> None:
    """A program that makes no process group pays for nothing."""
    original = c10d._update_default_pg
    if hasattr(original, "is_recorded"):
        return
    recorders: list[_Recorder] = []

    def follow(group: Any) -> None:
        if not recorders:
            recorders.append(_Recorder(torch, c10d))
        recorders[0].note_default_group(group)

    @functools.wraps(original)
    def update(group: Any) -> None:
        original(group)
        after_import("torch", lambda _: follow(group))  # which turns a failure into a note

    update.is_recorded = True  # type: ignore[attr-defined]
    c10d._update_default_pg = update
    if c10d.is_initialized():
        follow(c10d.group.WORLD)


class _Recorder:
    def __init__(self, torch: Any, c10d: Any) -> None:
        self._torch, self._c10d = torch, c10d
        probe = ctypes.PyDLL(spool.path_of("torch_distributed"))
        self._begin = spool.function(
            probe, "accelscope_begin", c_void_p, c_uint32, c_uint16, c_char_p
        )
        self._end = spool.function(
            probe, "accelscope_end", None, c_void_p, c_int32, c_uint64, c_int64
        )
        follow_work = spool.function(probe, "accelscope_follow_work", c_bool, c_void_p)
        self._follows_work = follow_work(ctypes.PyDLL(torch._C.__file__)._handle)
        self._sequences: Counter[tuple[str, str | None]] = Counter()
        self._groups: dict[str, dict[str, Any]] = {}
        self._from_anyone: set[int] = set()
        self._backward_pass = -1
        # This key is the last before a device's own, and is in every call's set.
        self._later_keys = torch._C._dispatch_keyset_full_after(torch._C.DispatchKey.BackendSelect)
        self._library = torch.library.Library("c10d", "IMPL")
        for name in OPERATORS:
            if hasattr(torch.ops.c10d, name):
                self._library.impl(name, self._kernel(name), "BackendSelect", with_keyset=True)
        self._follow_waits(c10d.Work)

    def note_default_group(self, group: Any) -> None:
        self._groups.clear()
        if group is not None and (self._c10d._world.pg_map[group][0] == "fake"):
            return
        if group is not None and group.size() > 1:
            spool.fact("rank", 0, "torch rank", str(group.rank()))
        name = "destroy_process_group" if group is None else "init_process_group"
        self._end(self._open(name), 0, 0, _NO_PEER)

    def _open(self, name: str, flags: int = 0, *details: int, work: int = 0) -> Any:
        return self._begin(
            _NUMBERS[name], flags, _DETAILS.pack(*details or [0] * 5, work, _NO_PEER)
        )

    def _kernel(self, name: str) -> Any:
        operator = getattr(self._torch.ops.c10d, name).default
        parameters = [each.name for each in operator._schema.arguments]

        def kernel(keys: Any, *arguments: Any, **keywords: Any) -> Any:
            try:
                call = self._enter(name, dict(zip(parameters, arguments), **keywords))
            except Exception as error:
                call = None
                sentence = (
                    f"A call of c10d::{name} was left out, because of {type(error).__name__}."
                )
                spool.fact("note", 0, f"c10d-{name}", sentence)
            failed, work = True, 0
            try:
                result = operator.redispatch(keys & self._later_keys, *arguments, **keywords)
                failed, work = False, self._work_in(result) if call else 0
            finally:
                self._end(call, failed, work, _NO_PEER)
            if name == "recv_any_source_":
                self._from_anyone.add(work)
            return result

        return kernel

    def _enter(self, name: str, arguments: dict[str, Any]) -> Any:
        process_group = self._c10d.ProcessGroup.unbox(arguments["process_group"])
        group = self._group(process_group)
        with self._torch._C.DisableTorchFunction():
            columns, *addresses = describe(
                name, arguments, group["group_rank"], group["group_size"]
            )
            device = _first_tensor(arguments).device
        carrier = "fake" if device.type == "meta" else self._carrier(process_group, device)
        if carrier == "fake":
            return None
        key = group["group"], group["group_ranks"]
        sequence = self._sequences[key]
        self._sequences[key] += columns["collective"] not in ("send", "recv")
        description = 0
        if spool.recording():
            description = spool.text(json.dumps({**columns, **group, "carrier": carrier}))
        flags = self._waiting(arguments) | FOLLOWED * (carrier == "gloo" and self._follows_work)
        return self._open(name, flags, *addresses, columns.get("bytes", 0), description, sequence)

    def _group(self, group: Any) -> dict[str, Any]:
        name = group.group_name
        if name not in self._groups:
            ranks = self._c10d._world.pg_group_ranks.get(group)
            self._groups[name] = {
                "group": name,
                "group_size": group.size(),
                "group_rank": group.rank(),
                "group_ranks": listed(sorted(ranks, key=ranks.get)) if ranks else None,
            }
        return self._groups[name]

    def _carrier(self, group: Any, device: Any) -> str:
        try:
            return str(group._get_backend(device).name()).lower()
        except RuntimeError:
            return "none"  # the call is about to say so itself

    def _waiting(self, arguments: dict[str, Any]) -> int:
        """Above `_enter` and the kernel is PyTorch's Python, unless C++ made the call."""
        caller = sys._getframe(2).f_back
        if caller and caller.f_globals is vars(self._c10d):
            outer = caller.f_back
            is_message = outer and outer.f_globals is caller.f_globals
            is_message = is_message and outer and outer.f_code.co_name in ("send", "recv")
            blocks = is_message or caller.f_code.co_name in ("send", "recv")
            return BLOCKS if blocks or not arguments.get("async_op", True) else 0
        backward_pass = self._torch._C._current_graph_task_id()
        if backward_pass < 0:
            return UNSEEN
        if backward_pass != self._backward_pass:
            self._backward_pass = backward_pass
            self._after_backward(self._follow_reducer)
        return IN_BACKWARD

    def _after_backward(self, callback: Any) -> None:
        self._torch.autograd.Variable._execution_engine.queue_callback(callback)

    def _follow_reducer(self) -> None:
        """DistributedDataParallel waits in a callback that comes between these two."""
        call = self._open("Reducer.wait")
        self._after_backward(lambda: self._end(call, 0, 0, _NO_PEER))

    def _work_in(self, result: Any) -> int:
        boxed = result[-1] if isinstance(result, tuple) else result
        try:
            return _address_of(self._c10d.Work.unbox(boxed))
        except Exception:
            return 0  # some backends return no work from a call that blocks

    def _follow_waits(self, work_class: Any) -> None:
        original, recorder = work_class.wait, self

        # By this name and first parameter, pybind11 knows it for no override.
        def wait(self: Any, *arguments: Any, **keywords: Any) -> Any:
            work, failed, peer = _address_of(self), True, _NO_PEER
            call = recorder._open("Work.wait", work=work)
            try:
                result = original(self, *arguments, **keywords)
                failed = False
                if work in recorder._from_anyone:
                    recorder._from_anyone.discard(work)
                    peer = _source_of(self)
                return result
            finally:
                recorder._end(call, failed, work, peer)

        wait.__doc__ = original.__doc__
        work_class.wait = wait


def _address_of(work: Any) -> int:
    """In a pybind11 object, the C++ one comes first."""
    return 0 if work is None else c_uint64.from_address(id(work) + object.__basicsize__).value


def _source_of(work: Any) -> int:
    try:
        return int(work._source_rank())
    except RuntimeError:
        return _NO_PEER


def _first_tensor(arguments: dict[str, Any]) -> Any:
    values = list(arguments.values())
    while isinstance(values[0], (list, tuple)):
        values[:1] = values[0]
    return values[0]
