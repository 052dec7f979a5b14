cimport cython
from libc.stddef cimport wchar_t
from libc.stdint cimport int64_t, uint64_t

from .api cimport Question, SpanPointer, Words, span

@cython.locals(it=SpanPointer)
cdef public span *context_begin(int what, const char *name, int64_t number) noexcept nogil

cdef public void context_end(span *it) noexcept nogil

@cython.locals(step=SpanPointer, needed=uint64_t)
cdef public void context_last_step() noexcept nogil

@cython.locals(place=uint64_t, repeats=bint, is_over=bint, step=SpanPointer)
cdef void _follow_steps(int what, uint64_t caller, bint is_new_thread) noexcept nogil

cdef bint _ask_for_helpers(span *backward) noexcept nogil

@cython.locals(asked=Question)
cdef bint _has_gradients(int what) noexcept nogil

@cython.locals(is_trainer=bint)
cdef bint _may_lead(int what, uint64_t tid, uint64_t leader) noexcept nogil

@cython.locals(is_closure=bint)
cdef public int phase_or(int what, int otherwise) noexcept nogil

@cython.locals(tid=uint64_t, leader=uint64_t)
cdef public span *enter(int what, const char *name, uint64_t caller) noexcept nogil

@cython.locals(tid=uint64_t)
cdef public void leave(int what, span *it) noexcept nogil

@cython.locals(
    address=uint64_t, what=int, phase=SpanPointer, module=SpanPointer, result=cython.p_void,
    cls=Words, name=cython.p_char, asks=bint,
)
cdef public void *context_call(void *called, void *arguments, void *keywords) noexcept nogil

@cython.locals(it=SpanPointer)
cdef public void context_collect(const wchar_t *moment, void *_) noexcept nogil
