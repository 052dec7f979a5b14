cimport cython
from libc.stdint cimport int64_t, uint16_t, uint64_t

from .api cimport Words

@cython.locals(number=uint16_t, _=int)
cdef uint16_t _place_of(uint64_t key) noexcept nogil

@cython.locals(line=int, is_library=bint, is_alive=bint, cut=size_t)
cdef bint _learn(
    uint64_t address, uint64_t function, int offset, uint64_t key, uint16_t number
) noexcept nogil

@cython.locals(mixed=uint64_t)
cdef uint64_t _identity(uint64_t address, Words code) noexcept nogil

@cython.locals(head=Words, last=Words, start=uint64_t)
cdef uint64_t _ending(uint64_t text, Words copy) noexcept nogil

cdef uint64_t _mixed(uint64_t value) noexcept nogil

@cython.locals(at=uint64_t)
cdef uint64_t _top(uint64_t state, Words copy) noexcept nogil

cdef Words _words(uint64_t address, Words copy) noexcept nogil

cdef int64_t _offset(uint64_t position, uint64_t address) noexcept nogil

@cython.locals(
    at=uint64_t, address=uint64_t, function=uint64_t, key=uint64_t, frame=Words, code=Words,
    library=Words, offset=int64_t, number=uint16_t, is_users=bint, programs_errno=int,
    length=int64_t, _=int,
)
cdef public uint16_t innermost(uint64_t state, Words copy) noexcept nogil

@cython.locals(state=uint64_t, frame=Words, address=uint64_t, offset=int64_t)
cdef public bint context_start(
    const char *settings, int size, int callers_line,
    const char *library, const char *program, const char *folder
) noexcept nogil
