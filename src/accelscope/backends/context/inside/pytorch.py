"""Marks PyTorch's phases: data loading, forward, backward, the optimizer and compilation.

No hook is registered on a module, and no Python of ours is on the stack while the program's runs.
So the compiler, pickle and tracebacks see the program as it is.
"""

from __future__ import annotations

import atexit
import ctypes
import functools
import gc
import os
from collections.abc import Callable
from ctypes import c_char_p, c_int, c_int64, c_void_p, c_wchar_p, py_object
from typing import Any

from . import callbacks, spool
from .importing import after_import
from .layout import WHATS, StepsState, TorchState

probe = ctypes.PyDLL(spool.path_of("context"))
shared = TorchState.in_dll(probe, "context_torch")

_TP_CALL = 50


def install(torch: Any) -> None:
    calls = _Calls()
    # These go first: the rest would be misread without them.
    after_import("torch._dynamo", _mark_compilation)
    _after(torch.utils.data._utils.signal_handling, "_set_worker_signal_handlers", _be_worker)
    _after(torch.optim.Optimizer, "_patch_step_function", _note_optimizer)

    _mark_modules(torch.nn.Module, calls)
    if hasattr(torch.autograd, "_engine_run_backward"):
        backward = torch.autograd._engine_run_backward
        torch.autograd._engine_run_backward = marked = calls.standing_for(backward)
        shared.backward = id(marked)
    gc.callbacks.append(spool.function(probe, "context_collect", None, c_wchar_p, py_object))
    atexit.register(_finish)
    os.register_at_fork(after_in_child=_forget_steps)
    after_import("multiprocessing.util", _finish_in_children)
    callbacks.register(torch, probe, shared, os.environ.get("ACCELSCOPE_DETAIL") == "operators")


class _Calls:
    """Puts the probe in a class's `tp_call`, where it goes on to what Python had put there."""

    def __init__(self) -> None:
        example = type("Example", (), {"__call__": lambda self: None})
        slot = spool.function(ctypes.pythonapi, "PyType_GetSlot", c_void_p, py_object, c_int)
        shared.call = slot(example, _TP_CALL)
        self._offset = 8 * list((c_void_p * 32).from_address(id(example))).index(shared.call)
        self._ours = ctypes.cast(probe.context_call, c_void_p).value
        shared.type_at = object.__basicsize__ // 8 - 1
        self._kept: list[object] = []

    def mark(self, cls: type) -> None:
        slot = c_void_p.from_address(id(cls) + self._offset)
        if slot.value == shared.call:
            slot.value = self._ours

    def mark_family(self, cls: type) -> None:
        self.mark(cls)
        subclasses: list[type] = type.__subclasses__(cls)
        for subclass in subclasses:
            self.mark_family(subclass)

    def standing_for(self, function: Any) -> Any:
        cls = type("Marked", (), {"__call__": staticmethod(function)})
        self.mark(cls)
        self._kept.append(functools.update_wrapper(cls(), function))
        return self._kept[-1]


def _after(owner: Any, name: str, action: Callable[..., object]) -> None:
    """Has `action` follow a brief function of PyTorch's, and get its arguments."""
    original = getattr(owner, name, None)
    if original is None:
        return

    @functools.wraps(original)
    def followed(*arguments: Any, **keywords: Any) -> Any:
        result = original(*arguments, **keywords)
        action(*arguments)
        return result

    setattr(owner, name, followed)


def _mark_modules(module: Any, calls: _Calls) -> None:
    def __init_subclass__(cls: Any, /, **keywords: Any) -> None:
        super(module, cls).__init_subclass__(**keywords)
        calls.mark(cls)

    # Python fills the slot afresh whenever `__call__` is assigned, which torch.fx does.
    def follow_tracer(tracing: Any) -> None:
        for ending in ("__exit__", "revert_all_patches"):
            _after(tracing._Patcher, ending, lambda *_: calls.mark_family(module))

    def follow_graphs(graphs: Any) -> None:
        _after(graphs.GraphModule, "recompile", lambda graph, *_: calls.mark(type(graph)))

    calls.mark_family(module)
    module.__init_subclass__ = classmethod(__init_subclass__)
    after_import("torch.fx._symbolic_trace", follow_tracer)
    after_import("torch.fx.graph_module", follow_graphs)
    # A compiled function calls no module.
    after_import("torch._inductor.output_code", lambda code: calls.mark(code.CompiledFxGraph))


def _mark_compilation(dynamo: Any) -> None:
    dynamo.trace_rules.add(__package__)
    begin = spool.function(probe, "context_begin", c_void_p, c_int, c_char_p, c_int64)
    opened = []

    def start(*_: object) -> None:
        opened.append(begin(WHATS.index("COMPILATION"), b"torch.compile", 0))
        shared.compiling_tid = spool.tid()

    def end(*_: object) -> None:
        shared.compiling_tid = 0
        while opened:
            probe.context_end(c_void_p(opened.pop()))

    # Callbacks that are registered in the public way are lost at torch.compiler.reset().
    _after(type(dynamo.callback_handler), "run_start_callbacks", start)
    _after(type(dynamo.callback_handler), "run_end_callbacks", end)
    after_import(
        "torch._dynamo.variables.optimizer",
        lambda traced: _after(traced.OptimizerVariable, "__init__", _forget_optimizer),
    )


def _be_worker() -> None:
    """A data loader's worker has no phases of its own."""
    shared.is_quiet = True


def _note_optimizer(_: object) -> None:
    shared.has_optimizer = True


def _forget_optimizer(*_: object) -> None:
    """A compiled optimizer leaves no mark, so steps cannot wait for one."""
    shared.has_optimizer = shared.steps.trains = False


def _finish() -> None:
    probe.context_last_step()
    shared.is_quiet = True


def _forget_steps() -> None:
    shared.steps, shared.helpers_asked_at = StepsState(), 0


def _finish_in_children(workers: Any) -> None:
    """A forked process of `multiprocessing` skips atexit."""

    def finish_later(_: object) -> None:
        for finish in (_finish, probe.context_stop):
            workers.Finalize(None, finish, exitpriority=-100)

    workers.register_after_fork(probe, finish_later)
