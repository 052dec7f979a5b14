cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t

cdef int LOADING, ALLOCATION, COMPILATION, COLLECTION, SYNC, LAUNCH, OTHER, DISPATCH, STREAM, UNKNOWN
cdef int64_t LONG_STRETCH_NS, LONG_GAP_NS, USUAL_DISPATCH_NS, REFILL


@cython.final
cdef class HostWalk:
    cdef const int64_t[::1] start, end, bounds
    cdef const int32_t[::1] site, parent, governor, code_of
    cdef int64_t[::1] spent, longest
    cdef int32_t[::1] longest_span
    cdef public int64_t long_stretch
    cdef int64_t widest
    cdef int32_t widest_span

    @cython.locals(
        code=int, following=int64_t, stop=int64_t, span=int64_t, now=int64_t, until=int64_t,
        width=int64_t)
    cdef void walk(self, int32_t family, int64_t begin, int64_t finish, int32_t near) noexcept nogil

    @cython.locals(first=int64_t, stop=int64_t, reach=int64_t, middle=int64_t)
    cdef int64_t first_after(self, int32_t family, int64_t time, int32_t near) noexcept nogil

    @cython.locals(code=int)
    cdef void credit(self, int64_t span, int64_t time) noexcept nogil

    @cython.locals(
        near=int32_t[::1], begin=int64_t[::1], finish=int64_t[::1], other=int64_t[::1],
        culprit=int32_t[::1], totals=int64_t[::1], row=Py_ssize_t, code=int)
    cpdef totals(self, const int32_t[::1] family_of, stretches)

    @cython.locals(chief=int, code=int, seen=int64_t, wait=int32_t, lead=int64_t)
    cdef int blame(self, int64_t length) noexcept nogil

    @cython.locals(span=int32_t)
    cdef int32_t culprit(self, int code, int64_t length) noexcept nogil

    @cython.locals(handed_over=int64_t)
    cdef int32_t late_span(self, int32_t launch, int32_t origin, int64_t begin) noexcept nogil

    @cython.locals(
        start=int64_t[::1], end=int64_t[::1], site=int32_t[::1], length=int64_t[::1],
        code=uint8_t[::1], culprit=int32_t[::1], host_waited=uint8_t[::1], launch=int32_t[::1],
        origin=int32_t[::1], family_of=int32_t[::1], queue_of=int32_t[::1], last=Py_ssize_t,
        row=Py_ssize_t, begin=int64_t, call=int32_t, late=int64_t, long_dispatch=int64_t)
    cpdef explain(self, work, gaps, links)

    @cython.locals(
        length=int64_t[::1], code=uint8_t[::1], culprit=int32_t[::1], row=Py_ssize_t,
        drained=Py_ssize_t, copy=Py_ssize_t, wait=int32_t, lead=int64_t)
    cpdef spread_waits(self, const int32_t[::1] site, const uint8_t[::1] is_copy_of, gaps)


@cython.locals(
    paces=uint8_t[::1], first=Py_ssize_t, row=Py_ssize_t, earlier=Py_ssize_t, busy=int64_t,
    unexplained=bint)
cpdef pacing(
    const int64_t[::1] start, const int64_t[::1] length, const uint8_t[::1] code,
    const uint8_t[::1] host_waited)
