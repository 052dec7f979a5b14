from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t, uint64_t

ctypedef uint64_t *Words

cdef enum:
    COPIED = 24
    DEEPEST = 200
    MOST_TRIES = 32
    LONGEST_RUN_NS = 200000000
    PERIOD_NS = 10000000
    PERIOD_WITH_DEVICE_NS = 2000000
    PERIOD_BETWEEN_WINDOWS_NS = 50000000
    # Tenths of a millisecond that the sampler has to end in.
    PATIENCE = 2000
    # In a string's fifth word. A compact one holds its own letters.
    IS_COMPACT = 32
    IS_ASCII = 64
    LONGEST_TEXT = 1000
    LONGEST_TABLE = 1 << 24
    BYTES_HEAD = 32
    PADDING = 64
    # Set beside a thread's id, while that thread is in a phase.
    BUSY = 1 << 30
    # The bit of `seen` for a backward pass within the optimizer.
    CLOSURE = 4
    MOST_REPEATS = 4
    HELP_PERIOD_NS = 1000000000
    # An IValue's tags, ours for those that vary, and limits of an operator's inputs.
    TENSOR = 1
    INTEGER = 5
    LIST = 62
    FLAG = 63
    INLINE_SIZES = 5
    LONGEST_LIST = 30


cdef extern from "context.h" nogil:
    enum:
        LOADING, FORWARD, BACKWARD, OPTIMIZER, STEP, COLLECTION, MARKER, HELPER, MODULE, OPERATOR
        SAMPLE, NOTHING, FRAMES, CALLERS

    ctypedef struct span:
        int64_t start, end, number
        uint64_t name, inputs
        uint32_t tid
        uint16_t frame
        uint8_t forward_thread, what

    ctypedef struct lines_state:
        uint64_t top_at, cframe_at, has_cframe, code_at, previous_at, position_at, file_at, name_at
        uint64_t code_type, code_size, position_scale, table_at, first_line_at
        uint64_t ascii_size, text_size, was_started, is_on, has_device, has_keys
        uint64_t pid, sampler_tid, is_ending, watched_state, watched_tid
        uint64_t keys[1]
        uint64_t library_functions[1]
        char *library_pattern
        char *program_pattern
        char *folder
        span run

    ctypedef struct steps_state:
        uint64_t tid, count, seen, trains, open, computes, has_optimized, repeats
        uint64_t callers[1]
        uint64_t caller_steps[1]

    ctypedef struct torch_state:
        uint64_t name_of, call, backward, has_optimizer, compiling_tid, is_quiet, with_operators
        uint64_t backward_passes, collection, callback, enable, disable, helpers_asked_at, has_gradients
        uint64_t type_at, sequence_at, forward_thread_at, sizes_at, dtype_at, bool_tag, list_tag
        steps_state steps

    lines_state lines "context_lines"
    torch_state torch "context_torch"
    int in_phases
    uint64_t helped_at
    const void *observer_methods

    # From spool.h.
    ctypedef struct spool_stream:
        pass
    spool_stream spans, samples
    uint16_t (*spool_frame)() noexcept nogil
    bint spool_recording()
    int64_t spool_now()
    uint32_t spool_tid()
    void spool_inferred_step(int64_t number)
    void spool_start_thread(void *(*run)(void *) noexcept nogil, void *)
    void spool_write(spool_stream *stream, const void *record)
    void *spool_open(spool_stream *stream)
    void spool_publish(spool_stream *stream, void *record)
    void spool_release(void *record)
    void spool_close(spool_stream *stream, void *record)
    uint64_t spool_text(const char *text, size_t length)
    uint64_t spool_string(const char *text)
    void spool_fact(const char *topic, int64_t subject, const char *key, const char *format, ...)

ctypedef span *SpanPointer
ctypedef uint64_t Copy[COPIED]


# What the modules call in each other. generate.py copies these lines, so they are C too.
cdef extern from "context.h" nogil:
    uint64_t *words_at(uint64_t address, uint64_t *copy)
    int text_at(uint64_t address, char *into)
    int line_at(uint64_t *code, int offset)
    uint16_t innermost(uint64_t state, uint64_t *copy)
    void follow_calls()
    int is_alive(uint64_t tid)
    uint16_t context_frame()
    span *context_begin(int what, const char *name, int64_t number)
    void context_end(span *it)
    void context_switch(unsigned char on)
    int phase_or(int what, int otherwise)
    span *enter(int what, const char *name, uint64_t object)
    void leave(int what, span *it)

# Every version of Python has these, and they need no GIL.
cdef extern from "Python.h" nogil:
    void *PyGILState_GetThisThreadState()
    int PyCode_Addr2Line(void *code, int offset)

cdef extern from "<errno.h>" nogil:
    int *errno_place "__errno_location"()

cdef extern from "<linux/futex.h>" nogil:
    enum: FUTEX_WAIT_PRIVATE, FUTEX_WAKE_PRIVATE

cdef extern from "<sys/uio.h>" nogil:
    long process_vm_readv(int pid, void *ours, long, void *theirs, long, long flags)

cdef extern from "<fnmatch.h>" nogil:
    enum: FNM_EXTMATCH
    int fnmatch(const char *pattern, const char *text, int flags)

cdef extern from "<sys/syscall.h>" nogil:
    enum: SYS_futex, SYS_tgkill
    long syscall(long number, ...)

cdef extern from "<pthread.h>" nogil:
    int pthread_atfork(void *before, void *in_parent, void (*in_child)() noexcept nogil)

cdef extern from * nogil:
    bint compare_and_swap "__sync_bool_compare_and_swap"(uint64_t *, uint64_t old, uint64_t new)
    uint64_t exchange "__sync_lock_test_and_set"(uint64_t *, uint64_t new)

ctypedef void *(*Call)(void *, void *, void *) noexcept nogil
ctypedef const char *(*NameOf)(Words) noexcept nogil
ctypedef unsigned char (*Question)() noexcept nogil
ctypedef void (*Switch)(uint64_t) noexcept nogil

# A c10::IValue.
ctypedef struct Value:
    uint64_t payload
    uint32_t tag

# An at::ObserverContext.
ctypedef struct Observer:
    const void *methods
    span *it
    int what

ctypedef Value *Values
ctypedef Observer *ObserverPointer
