cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t

cdef int64_t ROUNDING_NS
cdef uint64_t MULTIPLIER


@cython.locals(parent=int32_t[::1], top=int32_t[::1], must_reach=int64_t, above=int32_t)
cpdef nest(
    const int64_t[::1] start, const int64_t[::1] end, const int32_t[::1] site,
    const int32_t[::1] thread_of, const int32_t[::1] family_of, const uint8_t[::1] is_call_of)


@cython.locals(chosen=int32_t[::1], above=Py_ssize_t)
cpdef nearest(const int32_t[::1] parent, const int32_t[::1] site, const uint8_t[::1] priority_of)


@cython.locals(tops=int32_t[::1], top=int32_t)
cpdef climb(
    const int32_t[::1] span, const int32_t[::1] parent, const int32_t[::1] site,
    const uint8_t[::1] member_of)


@cython.locals(middle=Py_ssize_t)
cdef Py_ssize_t first_after(
    const int64_t[::1] start, Py_ssize_t first, Py_ssize_t stop, int64_t time) noexcept


@cython.locals(found=int32_t[::1], span=Py_ssize_t, first=Py_ssize_t)
cpdef open_at(
    const int32_t[::1] family, const int64_t[::1] time, const int64_t[::1] start,
    const int64_t[::1] end, const int32_t[::1] parent, const int64_t[::1] bounds)


@cython.locals(span=Py_ssize_t)
cpdef mark_ancestors(const int32_t[::1] parent, uint8_t[::1] marked)


@cython.locals(node=Py_ssize_t)
cpdef add_up(const int32_t[::1] parent, int64_t[::1] total)


@cython.locals(
    sizes=int64_t[::1], position=int64_t[::1], depth=int64_t[::1], taken=int64_t[::1],
    node=Py_ssize_t, index=Py_ssize_t)
cpdef tuple depth_first(const int32_t[::1] parent, const int64_t[::1] siblings)


@cython.locals(block=uint64_t)
cdef uint64_t _bucket(uint64_t key, uint64_t scope, uint64_t mask) noexcept nogil


@cython.locals(
    mask=uint64_t, no_key=uint64_t, head=int32_t[::1], following=int32_t[::1],
    found=int32_t[::1])
cpdef link(
    const uint64_t[::1] key, const int32_t[::1] site, const int32_t[::1] scope_of,
    const uint64_t[::1] wanted_key, const int32_t[::1] wanted_site)
