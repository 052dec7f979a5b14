cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint64_t

cdef uint64_t ALL_BITS, SPREAD
cdef int RECENT_BITS, ROOM
cdef bytes FOUR_DIGITS
ctypedef const uint64_t *words_t
ctypedef int64_t *member_t


@cython.final
cdef class Lines:
    cdef int64_t[:, ::1] functions, members
    cdef uint8_t[:, ::1] keys

    @cython.locals(
        recent=int32_t[::1], rows=int32_t[::1], places=int32_t[::1], out=uint8_t[::1], heads=dict,
        head=bytes, given=words_t, mixed=uint64_t, slot=uint64_t, key=uint64_t, last_key=uint64_t,
        count=int32_t, like=int32_t, size=int64_t, used=int64_t, row=Py_ssize_t, at=int64_t)
    cpdef tuple write(self, const uint16_t[::1] function, const uint64_t[:, :] words, head_of)

    @cython.locals(size=int64_t, at=int64_t, member=member_t, mask=uint64_t, value=uint64_t)
    cdef int64_t put_line(self, uint8_t *out, bytes head, uint16_t function, words_t given) noexcept


@cython.locals(digits=cython.p_char, size=int64_t)
cdef int64_t put_number(uint8_t *out, uint64_t value) noexcept
