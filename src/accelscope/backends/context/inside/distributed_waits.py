"""Records how a rank waits for its operations."""

from __future__ import annotations

from ctypes import c_uint64
from typing import Any

from . import distributed_probe as probe
from .collectives import BLOCKS, IN_BACKWARD, UNSEEN


class Waits:
    def __init__(self, torch: Any, c10d: Any) -> None:
        self._torch, self._c10d = torch, c10d
        self._backward_pass = -1
        # The Work of each receive whose source is still to be asked for.
        self.from_anyone: set[int] = set()
        self._follow_waits(c10d.Work)

    def flags(self, caller: Any) -> int:
        """How a call from this frame is waited for. It is PyTorch's Python, unless C++ called."""
        callers = _callers(caller)
        own = [frame for frame in callers[:2] if frame.f_globals is vars(self._c10d)]
        backward_pass = self._torch._C._current_graph_task_id()
        if own and own[0] is callers[0]:
            is_message = any(frame.f_code.co_name in ("send", "recv") for frame in own)
            if is_message or not own[0].f_locals.get("async_op", True):
                return BLOCKS
            # DistributedDataParallel's hooks must give their parameter this name.
            is_hook = any("bucket" in frame.f_code.co_varnames[:2] for frame in callers)
            if backward_pass < 0 or not is_hook:
                return 0
        elif backward_pass < 0:
            return UNSEEN
        if backward_pass != self._backward_pass:
            self._backward_pass = backward_pass
            self._after_backward(self._follow_reducer)
        return IN_BACKWARD

    def _after_backward(self, callback: Any) -> None:
        self._torch.autograd.Variable._execution_engine.queue_callback(callback)

    def _follow_reducer(self) -> None:
        """DistributedDataParallel waits in a callback that comes between these two."""
        call = probe.begin("Reducer.wait")
        self._after_backward(lambda: probe.end(call))

    def _follow_waits(self, work_class: Any) -> None:
        original, from_anyone = work_class.wait, self.from_anyone

        # By this name and first parameter, pybind11 knows it for no override.
        def wait(self: Any, *arguments: Any, **keywords: Any) -> Any:
            work, failed, peer = address_of(self), True, probe.NO_PEER
            call = probe.begin("Work.wait", work=work)
            try:
                result = original(self, *arguments, **keywords)
                failed = False
                if work in from_anyone:
                    from_anyone.discard(work)
                    peer = _source_of(self)
                return result
            finally:
                probe.end(call, failed, work, peer)

        wait.__doc__ = original.__doc__
        work_class.wait = wait


def _callers(frame: Any) -> list[Any]:
    """The nearest few."""
    frames: list[Any] = []
    while frame and len(frames) < 5:
        frames.append(frame)
        frame = frame.f_back
    return frames


def address_of(work: Any) -> int:
    """In a pybind11 object, the C++ one comes first."""
    return 0 if work is None else c_uint64.from_address(id(work) + object.__basicsize__).value


def _source_of(work: Any) -> int:
    try:
        return int(work._source_rank())
    except RuntimeError:
        return probe.NO_PEER
