# cython: cdivision=True
"""PyTorch's phases, and the steps that they form."""

from typing import Any

import cython
from cython.cimports.accelscope.backends.context.native import api
from cython.cimports.posix.unistd import getpid


def context_begin(what: int, name: Any, number: int) -> Any:
    if what == api.NOTHING or api.torch.is_quiet or not api.spool_recording():
        return cython.NULL
    # What the compiler runs on its fake tensors is not the program's work.
    if api.torch.compiling_tid == api.spool_tid() and what != api.COLLECTION:
        return cython.NULL
    it = cython.cast(api.SpanPointer, api.spool_open(cython.address(api.spans)))
    if it:
        it.what, it.name, it.number = what, api.spool_string(name), number
        it.tid, it.frame = api.spool_tid(), api.context_frame()
        it.start = api.spool_now()
    return it


def context_end(it: Any) -> None:
    if it:
        it.end = api.spool_now()
        api.spool_close(cython.address(api.spans), it)


def context_last_step() -> None:
    """It ends with its last phase. One that found no more data, or only evaluated, is none."""
    step = cython.cast(api.SpanPointer, api.torch.steps.open)
    api.torch.steps.open = 0
    if step:
        needed = 1 << api.OPTIMIZER if api.torch.steps.trains else ~(1 << api.LOADING)
        if api.torch.steps.seen & needed:
            api.spool_publish(cython.address(api.spans), step)
        api.spool_release(step)


def _follow_steps(what: int, caller: int, is_new_thread: bool) -> None:
    """A step begins after the optimizer has run; or without one, when something runs again."""
    place = caller % api.CALLERS
    if api.torch.has_optimizer and what == api.BACKWARD:
        api.torch.steps.trains = True
    if api.torch.steps.trains:
        is_over = api.torch.steps.seen & 1 << api.OPTIMIZER != 0
    else:
        repeats = api.torch.steps.callers[place] == caller
        repeats = repeats and api.torch.steps.caller_steps[place] == api.torch.steps.count
        is_over = repeats and api.torch.steps.seen != 1 << api.LOADING
        # Training's first step may run a module several times before its backward pass.
        if is_over and api.torch.has_optimizer and _has_gradients(what):
            api.torch.steps.repeats += 1
            is_over = api.torch.steps.repeats > api.MOST_REPEATS
    # Optimizers that run in turn share a step, unless each computes its own gradients.
    is_over = is_over and (what != api.OPTIMIZER or api.torch.steps.seen & 1 << api.CLOSURE != 0)
    is_over = is_over or (is_new_thread and what != api.OPTIMIZER and not api.torch.steps.trains)
    if is_over or not api.torch.steps.count:
        context_end(cython.cast(api.SpanPointer, api.torch.steps.open))
        api.spool_inferred_step(api.torch.steps.count)
        step = context_begin(api.STEP, "step", api.torch.steps.count)
        api.torch.steps.open = cython.cast(cython.size_t, step)
        api.torch.steps.count += 1
        api.torch.steps.seen = 0
    api.torch.steps.callers[place] = caller
    api.torch.steps.caller_steps[place] = api.torch.steps.count
    api.torch.steps.seen |= 1 << what
    if what == api.OPTIMIZER:
        api.torch.steps.trains = api.torch.steps.has_optimized = True


def _has_gradients(what: int) -> bool:
    asked = cython.cast(api.Question, api.torch.has_gradients)
    return what == api.FORWARD and asked != cython.NULL and asked()


def phase_or(what: int, otherwise: int) -> int:
    """Only an optimizer's closure nests phases. A module run for a backward pass is part of it."""
    is_closure = api.in_phases == 1 << api.OPTIMIZER and (
        what == api.BACKWARD or _has_gradients(what)
    )
    if (api.in_phases and not is_closure) or api.torch.compiling_tid == api.spool_tid():
        return otherwise
    return otherwise if what == api.FORWARD and api.torch.backward_passes else what


def enter(what: int, name: Any, caller: int) -> Any:
    if what <= api.OPTIMIZER:
        tid, leader = api.spool_tid(), api.torch.steps.tid
        if leader == tid | api.BUSY:
            api.torch.steps.seen |= (what == api.BACKWARD) << api.CLOSURE
        elif (
            not api.in_phases
            and _may_lead(what, tid, leader)
            and api.compare_and_swap(cython.address(api.torch.steps.tid), leader, tid | api.BUSY)
        ):
            api.torch.steps.computes = what != api.LOADING
            _follow_steps(what, caller, leader != tid)
        api.in_phases |= 1 << what
    return context_begin(what, name, 0)


def _may_lead(what: int, tid: int, leader: int) -> bool:
    """One thread makes the steps, until it has ended or another turns out to be the trainer."""
    if api.torch.is_quiet or leader & api.BUSY:
        return False
    if leader == tid:
        return True
    if what == api.LOADING and cython.cast(cython.int, tid) != getpid():
        return False  # it loads ahead for another
    is_trainer = what == api.OPTIMIZER and not api.torch.steps.has_optimized
    return not leader or is_trainer or not api.is_alive(leader)


def leave(what: int, it: Any) -> None:
    context_end(it)
    if what > api.OPTIMIZER:
        return
    api.in_phases &= ~(1 << what)
    tid = api.spool_tid()
    if not api.in_phases and api.torch.steps.tid == tid | api.BUSY:
        if api.torch.steps.open:
            cython.cast(api.SpanPointer, api.torch.steps.open).end = api.spool_now()
        api.torch.steps.computes = False
        api.compare_and_swap(cython.address(api.torch.steps.tid), tid | api.BUSY, tid)


def _ask_for_helpers(backward: Any) -> bool:
    """Following autograd's nodes costs too much for every pass, and one shows who runs them."""
    if not backward or api.torch.with_operators or not api.torch.callback:
        api.torch.helpers_asked_at = 0  # so the next window's first pass asks
        return False
    if api.torch.helpers_asked_at and not api.lines.has_device:
        return False
    if backward.start - api.torch.helpers_asked_at < api.HELP_PERIOD_NS:
        return False
    api.torch.helpers_asked_at = backward.start
    api.context_switch(True)
    return True


def context_call(called: Any, arguments: Any, keywords: Any) -> Any:
    """The `tp_call` of modules, and of what starts a backward pass."""
    address, module = cython.cast(cython.size_t, called), cython.NULL
    asks = False
    if address == api.torch.backward:
        what = phase_or(api.BACKWARD, api.NOTHING)
        phase = enter(what, "backward", address)
        asks = what == api.BACKWARD and _ask_for_helpers(phase)
    else:
        what = phase_or(api.FORWARD, api.NOTHING)
        phase = enter(what, "forward", address)
        if api.torch.with_operators:
            cls = cython.cast(api.Words, cython.cast(api.Words, called)[api.torch.type_at])
            name = cython.cast(cython.p_char, cls[api.torch.type_at + 2])
            module = context_begin(api.MODULE, name, address)
    api.torch.backward_passes += what == api.BACKWARD
    result = cython.cast(api.Call, api.torch.call)(called, arguments, keywords)
    api.torch.backward_passes -= what == api.BACKWARD
    if asks:
        api.context_switch(False)
    context_end(module)
    leave(what, phase)
    return result


def context_collect(moment: Any, _: Any) -> None:
    """One of `gc.callbacks`, called at "start" and "stop". It waits for the first phase."""
    context_end(cython.cast(api.SpanPointer, api.torch.collection))
    it = cython.NULL
    if moment[2] == ord("a") and api.torch.steps.tid:
        it = context_begin(api.COLLECTION, "Python GC", 0)
    api.torch.collection = cython.cast(cython.size_t, it)
