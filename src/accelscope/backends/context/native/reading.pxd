cimport cython
from libc.stdint cimport uint32_t, uint64_t
from posix.uio cimport iovec

from .api cimport Words

ctypedef iovec *Vector

@cython.locals(here=Vector, there=Vector)
cdef bint _copy(uint64_t address, void *into, size_t size) noexcept nogil

cdef public Words words_at(uint64_t address, Words copy) noexcept nogil

@cython.locals(width=size_t, is_ascii=bint, length=size_t, index=size_t, letter=uint32_t)
cdef public bint text_at(uint64_t address, char *into) noexcept nogil

@cython.locals(further=int, index=int)
cdef char *_encode(uint32_t letter, char *into) noexcept nogil

@cython.locals(length=uint64_t, size=size_t, table=Words, line=int)
cdef public int line_at(Words code, int offset) noexcept nogil
