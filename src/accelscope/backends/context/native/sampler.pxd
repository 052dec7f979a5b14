cimport cython
from libc.stdint cimport int64_t, uint16_t, uint64_t

from .api cimport SpanPointer, Words

cdef public bint is_alive(uint64_t tid) noexcept nogil

@cython.locals(now=int64_t, tid=uint64_t, frame=uint16_t, is_wanted=bint, run=SpanPointer)
cdef void _look() noexcept nogil

@cython.locals(ending=Words)
cdef void *_keep_looking(void *_) noexcept nogil

@cython.locals(_=int)
cdef void _end_sampler() noexcept nogil

cdef public void context_before_fork() noexcept nogil

cdef public void context_stop() noexcept nogil

cdef void _forget_parent() noexcept nogil

@cython.locals(state=uint64_t, number=uint16_t)
cdef public uint16_t context_frame() noexcept nogil

cdef uint16_t _frame_of_call() noexcept nogil

cdef public void follow_calls() noexcept nogil
