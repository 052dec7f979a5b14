#define _GNU_SOURCE
#include "probe.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

enum { MOST_FUNCTIONS = 2048 };
static _Atomic bool watched[MOST_FUNCTIONS], disabled;

void accelscope_enable(bool enabled) { disabled = !enabled; }
void accelscope_watch(uint32_t function, bool on) { watched[function % MOST_FUNCTIONS] = on; }
__attribute__((weak)) uint64_t accelscope_flush(int64_t launched_before) { return 0; }

bool probe_enabled(void) { return !disabled; }

bool probe_watches(uint32_t function) {
    return !disabled && (watched[function % MOST_FUNCTIONS] || spool_logging());
}

void probe_prepare(probe_call *call, uint32_t function) {
    static spool_stream calls = {PROBE_NAME "-call", sizeof(call_record)};
    call->stream = &calls;
    call->record = NULL;
    call->recording = !disabled && spool_recording();
    call->watched = probe_watches(function);
    call->flags = 0;
    __attribute__((used)) static spool_call blank = {PROBE_NAME}; /* a copy beats a string store */
    if (call->recording || call->watched) call->seen = blank, call->seen.function = function;
    else call->seen.kernel_name = NULL;
}

void probe_range(probe_call *call, uint32_t dimensions, const size_t *global, const size_t *local) {
    for (uint32_t axis = 0; axis < 3; axis++) {
        bool used = axis < dimensions && dimensions <= 3;
        uint64_t threads = call->seen.threads[axis] = !global ? 0 : used ? global[axis] : 1;
        uint64_t block = call->seen.block[axis] = !local ? 0 : used ? local[axis] : 1;
        call->seen.grid[axis] = block ? (threads + block - 1) / block : 0;
    }
}

void probe_begin(probe_call *call, const void *arguments, size_t size) {
    spool_call *seen = &call->seen;
    if (!call->recording && !call->watched) return;
    if (!seen->correlation) seen->correlation = spool_correlation();
    seen->arguments = arguments;
    seen->arguments_size = size;
    if (call->watched) spool_enter(seen);
    call_record *record = call->record = call->recording ? spool_open(call->stream) : NULL;
    if (!record) return;
    spool_scope scope = spool_current_scope();
    record->function = seen->function;
    record->correlation = seen->correlation;
    record->flags = call->flags | (scope.has_user_id ? HAS_USER_ID : 0);
    record->user_id = scope.user_id;
    record->task = scope.task;
    record->frame = spool_frame && !(call->flags & NO_LINE) ? spool_frame() : 0;
    record->tid = spool_tid();
    record->start = spool_now();
}

void probe_stamp(probe_call *call, int32_t result) {
    call->seen.result = result;
    if (!call->record) return;
    call->record->end = spool_now();
    call->record->result = result;
}

void probe_end(probe_call *call) {
    if (call->record) spool_close(call->stream, call->record);
    if (call->watched) spool_exit(&call->seen);
}

work_record probe_work(const probe_call *call, int32_t device, uint32_t queue, int64_t bytes) {
    const call_record *by = call->record;
    work_record work = {
        .call_start = by->start, .call_end = by->end, .correlation = by->correlation,
        .user_id = by->user_id, .function = by->function, .flags = by->flags, .bytes = bytes,
        .name = spool_string(call->seen.kernel_name), .device = device, .queue = queue,
    };
    for (int axis = 0; axis < 3; axis++) {
        work.block[axis] = call->seen.block[axis];
        work.threads[axis] = call->seen.threads[axis] ?: call->seen.grid[axis] * work.block[axis];
    }
    const spool_outer *outer = spool_outer_call();
    if (outer->correlation) work.correlation = outer->correlation, work.flags |= ADOPTED;
    work.source_place = outer->source_place;
    return work;
}

void probe_memory(uint32_t function, uint64_t correlation, int32_t device, const void *address,
                  int64_t bytes) {
    struct {
        int64_t time;
        uint64_t correlation, address;
        int64_t bytes;
        uint32_t tid;
        int32_t device;
        uint32_t function;
    } record = {spool_now(), correlation, (uintptr_t)address, bytes, spool_tid(), device, function};
    static spool_stream memory = {PROBE_NAME "-memory", sizeof record};
    spool_write(&memory, &record);
}

typedef struct { int to_skip; char path[PATH_MAX]; } library_search;

static int take_path(struct dl_phdr_info *library, size_t size, void *found) {
    library_search *search = found;
    if (!*library->dlpi_name || strstr(library->dlpi_name, "libaccelscope_")) return 0;
    return !search->to_skip-- && snprintf(search->path, PATH_MAX, "%s", library->dlpi_name);
}

/* A library cannot be opened while the list is being walked, so each walk yields one. */
void *probe_real(const char *name) {
    void *real = dlsym(RTLD_NEXT, name);
    library_search search;
    for (int at = 0; !real && (search.to_skip = at, dl_iterate_phdr(take_path, &search)); at++) {
        void *library = dlopen(search.path, RTLD_LAZY | RTLD_NOLOAD);
        /* The library that has it stays loaded, since the caller keeps the address. */
        if (library && !(real = dlsym(library, name))) dlclose(library);
    }
    dlerror(); /* the program must not find our failures there */
    return real;
}
