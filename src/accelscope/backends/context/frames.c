/* The innermost line of the user's code that a thread is at. A thread's own frames hold still, so
   it reads them without the GIL. The sampler reads through /proc/self/mem, which cannot fault. */
#include "context.h"

EXPORT lines context_lines;
static lines *const py = &context_lines;

typedef struct { uint64_t words[24]; } copy;
#define READ(address) read_words(own, address, &(copy){0})
static const uint64_t *read_words(bool own, uint64_t at, copy *into) {
    return own ? (uint64_t *)at : (pread(py->memory, into, sizeof *into, at), into->words);
}

/* Python must keep the code alive meanwhile. False for a library's. */
static bool describe(uint64_t *code, int offset, uint64_t key, uint16_t number) {
    wchar_t file[1024] = {0}, name[256] = {0};
    char text[4096];
    PyUnicode_AsWideChar(code[py->file_at], file, 1023);
    PyUnicode_AsWideChar(code[py->name_at], name, 255);
    int line = PyCode_Addr2Line((uint64_t)code, offset), cut = strlen(py->folder);
    if (snprintf(text, sizeof text, "%ls(%d): %ls", file, line, name) < 0) return false;
    if (!fnmatch(py->library_pattern, text, FNM_EXTMATCH)) return false;
    if (line > 0 && __sync_bool_compare_and_swap(&py->keys[number], 0, key))
        spool_fact("frame", number, "name", "%s", text + (strncmp(text, py->folder, cut) ? 0 : cut));
    return true;
}

static uint16_t innermost(uint64_t state, bool own) {
    uint64_t at = state ? READ(state)[py->top_at] : 0;
    if (at && py->has_cframe) at = READ(at)[py->cframe_at];
    for (int depth = 0; at && depth < 200; depth++) {
        const uint64_t *frame = READ(at), address = frame[py->code_at] & ~3ull;
        at = frame[py->previous_at];
        const uint64_t *code = address ? READ(address) : NULL, position = frame[py->position_at];
        if (!code || code[1] != py->code_type) continue;
        uint64_t function = (address * 31 + code[py->file_at]) * 0x9e3779b97f4a7c15 + code[py->name_at];
        uint64_t *library = &py->library_functions[function >> 51];
        if (*library == function) continue;
        int64_t offset = py->position_scale ? (int)position * (int)py->position_scale : position - address - py->code_size;
        uint64_t key = (function + offset) * 0xd6e8feb86659fd93;
        uint16_t number = key >> 48 ?: 1;
        for (int tries = 32; py->keys[number] && py->keys[number] != key; number = number % (FRAMES - 1) + 1)
            if (!tries--) return 0;
        if (py->keys[number] == key) return number;
        /* With the GIL, code that still has its type and a count of references is alive. */
        int gil = own ? 0 : PyGILState_Ensure();
        const uint64_t *now = READ(address);
        bool is_alive = own || (now[1] == py->code_type && now[0] - 1 < UINT32_MAX && !memcmp(now + 2, code + 2, 8) && now[py->name_at] == code[py->name_at]);
        bool is_inside = py->position_scale || (offset >= -2 && offset < 2 * (int64_t)code[2]);
        bool is_library = is_alive && is_inside && !describe((uint64_t *)address, offset, key, number);
        if (!own) PyGILState_Release(gil);
        if (!is_library) return py->keys[number] == key ? number : 0;
        *library = function;
    }
    return 0;
}

/* Looks at the thread that last called a runtime. Looks that agree make one record. */
EXPORT void context_sample(void) {
    static span run;
    pthread_mutex_lock((pthread_mutex_t *)py->lock);
    span seen = {.start = spool_now(), .tid = py->watched_tid, .what = SAMPLE};
    if (!py->is_stopped && spool_recording() && !syscall(SYS_tgkill, getpid(), seen.tid, 0))
        seen.frame = innermost(py->watched_state, false);
    if (seen.frame != run.frame || seen.tid != run.tid || seen.start - run.start > 200000000) {
        if (run.frame && run.number == getpid()) spool_write(&spans, &run);
        run = seen, run.number = getpid();
    }
    run.end = seen.start;
    pthread_mutex_unlock((pthread_mutex_t *)py->lock);
}

static void *keep_sampling(void *unused) {
    for (; !py->is_stopped; context_sample()) usleep(spool_recording() ? py->period_us : 50000);
    return NULL;
}

uint16_t context_frame(void) {
    uint64_t state = py->code_type && !py->is_stopped ? (uint64_t)PyGILState_GetThisThreadState() : 0;
    uint16_t number = innermost(state, true);
    if (!number || py->watched_tid == spool_tid()) return number;
    py->watched_state = state;
    if (!__sync_lock_test_and_set(&py->watched_tid, spool_tid())) spool_start_thread(keep_sampling, NULL);
    return number;
}

/* Gaps in a device's work need a closer look than a program that has no device. */
EXPORT uint16_t context_frame_of_call(void) { return py->period_us = 2000, context_frame(); }
