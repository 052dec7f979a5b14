cimport cython
from libc.stdint cimport uint64_t

from .api cimport Observer, SpanPointer, Value, Values, Words, span

cdef char *_put(char *at, char *end, uint64_t number) noexcept nogil

@cython.locals(sizes=Words, rank=uint64_t, axis=uint64_t)
cdef char *_put_tensor(char *at, char *end, Words tensor) noexcept nogil

@cython.locals(index=uint64_t, value=Value, items=Words, length=uint64_t)
cdef char *_put_values(
    char *at, char *end, Value *values, uint64_t count, bint is_list
) noexcept nogil

cdef Observer **_observe(Observer **result, int what, span *it) noexcept nogil

cdef const char *_name(Words function) noexcept nogil

@cython.locals(what=int)
cdef public Observer **context_marker(Observer **result, Words function) noexcept nogil

cdef public Observer **context_helper(Observer **result, Words _) noexcept nogil

@cython.locals(sequence=Words, it=SpanPointer, end=cython.p_char, inputs=Values)
cdef public Observer **context_operator(Observer **result, Words function) noexcept nogil

cdef public void context_finish(Words _, Observer *observer) noexcept nogil

cdef public void context_switch(unsigned char on) noexcept nogil
