cimport cython
from libc.stdint cimport int64_t, uint8_t, uint64_t

cdef int64_t _MOST_CONTAINERS, _MOST_VALUES, _MOST_DEPTH


@cython.final
cdef class _Machine:
    cdef bytes data
    cdef int64_t place, containers
    cdef list stack, marks, memo

    @cython.locals(code=int)
    cdef object run(self)

    @cython.locals(bits=int64_t)
    cdef bint push_value(self, int code) except -1
    cdef bint build(self, int code) except -1

    @cython.locals(index=int64_t)
    cdef bint remember(self, int code) except -1

    @cython.locals(value=uint64_t, index=int64_t, byte=uint8_t)
    cdef uint64_t number(self, int64_t width) except? 0

    cdef bytes take(self, int64_t count)
    cdef int advance(self, int64_t count) except -1

    @cython.locals(first=int64_t, items=list)
    cdef list pop_from(self, int64_t count)

    cdef list pop_marked(self)
    cdef int push_container(self, object container) except -1

    @cython.locals(target=dict, index=int64_t)
    cdef int set_items(self, list items) except -1


@cython.locals(items=list, members=dict)
cdef int64_t _room_after(object value, int64_t room, int depth) except? -1
