"""Records torch.distributed from within PyTorch's dispatcher.

Every process group sends its operations through there, whether Python or C++ asked for them.
"""

from __future__ import annotations

import functools
import itertools
import json
import sys
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from . import distributed_probe as probe
from . import spool
from .collectives import BLOCKS, FOLLOWED, OPERATORS, address, describe, flat, listed
from .distributed_waits import Waits, address_of
from .importing import after_import

# gloo builds these from others, and their Work never says that it has ended.
_ENDS_UNSEEN = ("_reduce_scatter_base_", "reduce_scatter_tensor_coalesced_", "reduce_scatter_")
_MOST_FORMS = 4096


class _Form(NamedTuple):
    """What calls with arguments of one outline have in common."""

    # 0 for a call that only pretends.
    description: int
    size: int
    # The arguments that this rank uses.
    read: str
    written: str
    numbers: Iterator[int] | None
    flags: int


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
        self._follows_work = probe.follow_work(torch)
        self._waits = Waits(torch, c10d)
        self._numbers: defaultdict[object, Iterator[int]] = defaultdict(itertools.count)
        self._forms: dict[object, _Form] = {}
        # This key is the last before a device's own, and is in every call's set.
        self._later_keys = torch._C._dispatch_keyset_full_after(torch._C.DispatchKey.BackendSelect)
        self._library = torch.library.Library("c10d", "IMPL")
        for name in OPERATORS:
            if hasattr(torch.ops.c10d, name):
                self._library.impl(name, self._kernel(name), "BackendSelect", with_keyset=True)

    def note_default_group(self, group: Any) -> None:
        self._forms.clear()
        if group is not None and (self._c10d._world.pg_map[group][0] == "fake"):
            return
        if group is not None and group.size() > 1:
            spool.fact("rank", 0, "torch rank", str(group.rank()))
        name = "destroy_process_group" if group is None else "init_process_group"
        probe.end(probe.begin(name))

    def _kernel(self, name: str) -> Any:
        operator = getattr(self._torch.ops.c10d, name).default
        parameters = [each.name for each in operator._schema.arguments]

        def kernel(keys: Any, *arguments: Any, **keywords: Any) -> Any:
            try:
                call = self._enter(name, dict(zip(parameters, arguments), **keywords))
            except Exception as error:
                call = None
                sentence = f"A call of c10d::{name} was left out: {type(error).__name__}."
                spool.fact("note", 0, f"c10d-{name}", sentence)
            failed, work = True, 0
            try:
                result = operator.redispatch(keys & self._later_keys, *arguments, **keywords)
                failed, work = False, self._work_in(result) if call else 0
            finally:
                probe.end(call, failed, work)
            if name == "recv_any_source_":
                self._waits.from_anyone.add(work)
            return result

        return kernel

    def _enter(self, name: str, arguments: dict[str, Any]) -> Any:
        group = self._c10d.ProcessGroup.unbox(arguments.pop("process_group"))
        if "reduce_op" in arguments:
            code_of = getattr(arguments["reduce_op"], "op", None)  # older versions cannot say
            arguments["reduce_op"] = code_of and code_of()
        with self._torch._C.DisableTorchFunction():
            key = name, group.group_name, *map(self._outline, arguments.values())
            form = self._forms.get(key) or self._form(key, group, arguments)
            send = address(arguments[form.read]) if form.read else 0
            receive = address(arguments[form.written]) if form.written else 0
        if not form.description:
            return None
        sequence = next(form.numbers) if form.numbers else 0
        blocks = arguments.get("async_op") is False
        flags = BLOCKS if blocks else self._waits.flags(sys._getframe(1).f_back)
        details = send, receive, form.size, form.description, sequence
        return probe.begin(name, flags | form.flags, details)

    def _outline(self, argument: Any) -> Any:
        if isinstance(argument, self._torch.Tensor):
            return argument.numel(), argument.dtype, argument.device
        return tuple(map(self._outline, argument)) if isinstance(argument, list) else argument

    def _form(self, key: tuple[Any, ...], group: Any, arguments: dict[str, Any]) -> _Form:
        name, device = key[0], flat(list(arguments.values()))[0].device
        carrier = "fake" if device.type == "meta" else self._carrier(group, device)
        ranks = self._c10d._world.pg_group_ranks.get(group)
        columns = {
            **describe(name, arguments, group.rank(), group.size()),
            "group": group.group_name,
            "group_size": group.size(),
            "group_rank": group.rank(),
            "group_ranks": listed(sorted(ranks, key=ranks.get)) if ranks else None,
            "carrier": carrier,
        }
        operation, read, written = OPERATORS[name]
        numbers = self._numbers[columns["group"], columns["group_ranks"]]
        if len(self._forms) >= _MOST_FORMS:
            self._forms.clear()
        self._forms[key] = form = _Form(
            description=0 if carrier == "fake" else spool.text(json.dumps(columns)),
            size=columns.get("bytes", 0),
            read=read if columns["send_bytes"] else "",
            written=written if columns["receive_bytes"] else "",
            numbers=None if operation in ("send", "recv") else numbers,
            flags=FOLLOWED
            * (self._follows_work and carrier == "gloo" and name not in _ENDS_UNSEEN),
        )
        return form

    def _carrier(self, group: Any, device: Any) -> str:
        try:
            return str(group._get_backend(device).name()).lower()
        except RuntimeError:
            return "none"  # the call is about to say so itself

    def _work_in(self, result: Any) -> int:
        boxed = result[-1] if isinstance(result, tuple) else result
        try:
            return address_of(self._c10d.Work.unbox(boxed))
        except Exception:
            return 0  # some backends return no work from a call that blocks
