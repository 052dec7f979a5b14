cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t


@cython.locals(
    count=Py_ssize_t, stack_of=int32_t[::1], depth=uint8_t[::1], track_of=int32_t[::1],
    height=int32_t[::1], top=int32_t[::1], parent=int32_t[::1], deepest=int, first_choices=int,
    stacks=int32_t, track=Py_ssize_t, first=int32_t, turn=int32_t, event=int64_t, chosen=int32_t,
    above=int32_t)
cpdef tuple stack(const int64_t[::1] start, const int64_t[::1] end, const int64_t[::1] bounds)


@cython.locals(reach=int64_t)
cdef int64_t _reach(const int64_t[::1] start, const int64_t[::1] end, int32_t event) noexcept
