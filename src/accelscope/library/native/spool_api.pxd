from libc.stdint cimport int64_t, uint32_t, uint64_t


cdef extern from "<stdbool.h>":
    ctypedef bint c_bool "bool"


cdef extern from "spool.h" nogil:
    ctypedef struct spool_stream:
        const char *name
        uint32_t record_size

    enum:
        SPOOL_RANGE
        SPOOL_STEP
        SPOOL_COUNTER

    ctypedef struct spool_marker:
        int64_t start, end
        uint64_t name, domain
        double value
        uint32_t tid, task, parent_task, flavour, has_value

    ctypedef struct spool_scope:
        uint64_t user_id
        uint32_t task
        c_bool has_user_id

    ctypedef struct spool_call:
        const char *backend
        uint32_t function, arguments_size
        const void *arguments
        const char *text
        const char *kernel_name
        uint64_t correlation
        uint64_t grid[3]
        uint64_t block[3]
        uint64_t threads[3]
        int64_t result
        void *subscribers_data

    c_bool spool_recording()
    void spool_step(int64_t number)
    int64_t spool_now()
    uint32_t spool_tid()
    uint64_t spool_correlation()
    void spool_write(spool_stream *stream, const void *record)
    void *spool_open(spool_stream *stream)
    void spool_close(spool_stream *stream, void *record)
    uint64_t spool_text(const char *text, size_t length)
    void spool_fact(const char *topic, int64_t subject, const char *key, const char *format, ...)
    c_bool spool_domain_is_on(uint64_t domain)
    c_bool spool_switch_domain(uint64_t domain, c_bool on)
    spool_scope spool_current_scope()
    c_bool spool_use(const char *root, c_bool launched)
    const char *spool_home()
    void spool_mirror(const char *folder)
    void spool_set_scope_hook(spool_scope (*hook)() noexcept nogil)
    void spool_set_call_hook(void (*hook)(spool_call *, c_bool) noexcept nogil)
    uint32_t spool_threads_in_call_hook()

    ctypedef struct spool_outer:
        uint64_t correlation

    spool_outer *spool_outer_call()

ctypedef spool_marker *MarkerPointer
