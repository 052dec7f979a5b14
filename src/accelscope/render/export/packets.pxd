cimport cython
from libc.stdint cimport int64_t, uint8_t, uint64_t

ctypedef uint8_t *bytes_at


@cython.locals(out=bytearray, buffer=bytes_at)
cpdef bytes varint(uint64_t value)

@cython.locals(view=uint8_t[::1], buffer=bytes_at, at=int64_t, form=int64_t, row=Py_ssize_t)
cpdef ends(const int64_t[::1] time, const int64_t[::1] track)

@cython.locals(
    view=uint8_t[::1], buffer=bytes_at, at=int64_t, taken=int64_t, counter=int64_t, count=Py_ssize_t,
    row=Py_ssize_t, flow=int64_t, event=int64_t, end=int64_t, length=int64_t, annotation=int64_t,
    text=int64_t)
cpdef begins(const int64_t[:, ::1] fields, const uint8_t[::1] arguments, buffers)

cdef int64_t _open(bytes_at buffer, int64_t at, uint64_t time) noexcept nogil
cdef int64_t _close(bytes_at buffer, int64_t outer_tag, int64_t inner, int64_t end) noexcept nogil
cdef int64_t _place(bytes_at buffer, int64_t at, uint64_t form, uint64_t track) noexcept nogil
cdef int64_t _begin_message(bytes_at buffer, int64_t at, int field) noexcept nogil

@cython.locals(place=int)
cdef void _length(bytes_at buffer, int64_t content, int64_t end) noexcept nogil
cdef int64_t _number(bytes_at buffer, int64_t at, int field, uint64_t value) noexcept nogil

@cython.locals(place=int)
cdef int64_t _fixed(bytes_at buffer, int64_t at, int field, uint64_t value) noexcept nogil
cdef int64_t _varint(bytes_at buffer, int64_t at, uint64_t value) noexcept nogil
