cimport cython
from libc.stdint cimport int64_t, uint8_t, uint64_t

ctypedef uint8_t *bytes_at
ctypedef const uint8_t *text_at


@cython.locals(
    buffer=bytes_at, text=text_at, plain=int, quoted=int, has_sign=int, microseconds=int, at=int64_t,
    row=Py_ssize_t, column=Py_ssize_t, form=int64_t, value=int64_t)
cpdef join(
    uint8_t[::1] out, int64_t[::1] ends, const int64_t[::1] forms, const int64_t[:, ::1] values,
    const uint8_t[:, ::1] known, const uint8_t[::1] texts, const int64_t[::1] bounds)

cdef int64_t _copy(bytes_at buffer, int64_t at, text_at text, int64_t length) noexcept nogil

@cython.locals(place=int64_t, byte=uint8_t)
cdef int64_t _quote(bytes_at buffer, int64_t at, text_at text, int64_t length) noexcept nogil

@cython.locals(end=int64_t, rest=uint64_t, place=int64_t)
cdef int64_t _digits(bytes_at buffer, int64_t at, uint64_t value) noexcept nogil
