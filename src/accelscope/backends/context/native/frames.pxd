cimport cython
from libc.stddef cimport wchar_t
from libc.stdint cimport int64_t, uint16_t, uint64_t

from .api cimport SpanPointer, Words

cdef uint64_t _mixed(uint64_t value) noexcept nogil

cdef Words _read(uint64_t address, Words copy) noexcept nogil

@cython.locals(number=uint16_t, _=int)
cdef uint16_t _place_of(uint64_t key) noexcept nogil

cdef void _widen(uint64_t text, wchar_t *into, int room) noexcept nogil

@cython.locals(line=int, is_library=bint, cut=size_t)
cdef bint _learn(Words code, int offset, uint64_t key, uint16_t number) noexcept nogil

@cython.locals(now=Words, gil=int, is_same=bint, is_users=bint)
cdef bint _learn_if_alive(
    uint64_t address, Words code, int offset, uint64_t key, uint16_t number
) noexcept nogil

@cython.locals(
    at=uint64_t, address=uint64_t, position=uint64_t, function=uint64_t, key=uint64_t,
    frame=Words, code=Words, library=Words, offset=int64_t, number=uint16_t, is_users=bint, _=int,
)
cdef uint16_t _innermost(uint64_t state, Words copy) noexcept nogil

@cython.locals(now=int64_t, tid=uint64_t, frame=uint16_t, is_wanted=bint, run=SpanPointer)
cdef public void context_sample() noexcept nogil

cdef void *_keep_sampling(void *_) noexcept nogil

@cython.locals(state=uint64_t, number=uint16_t)
cdef public uint16_t context_frame() noexcept nogil

cdef public uint16_t context_frame_of_call() noexcept nogil
