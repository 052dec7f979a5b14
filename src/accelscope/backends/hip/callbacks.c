/* HIP's calls, ROCTx's ranges and kernels' names, which the SDK reports as they happen. */
#include "hip.h"

#include <errno.h>

typedef struct {
    bool is_known;
    uint16_t number, arguments_size;
    enum { NO_SHAPE, OF_POINTER, OF_MODULE, IN_THREADS } shape;
    int captures;
} function;
#define FOR_CALLS
#include "hip_generated.h"

enum { MARK, PUSH, POP, START, STOP, KERNEL_SYMBOL = 2, DEEPEST_CALL = 4, DEEPEST_RANGE = 512 };

/* Only the pages that are written take memory. */
static tag tags[1 << 19];
static symbol symbols[1 << 20];

tag take_tag(uint64_t correlation) {
    tag *kept = &tags[correlation % COUNT(tags)];
    if (kept->correlation != correlation) return (tag){0};
    awaited -= atomic_exchange(&kept->is_awaited, false);
    return *kept;
}

symbol symbol_of(uint64_t id) {
    symbol kept = symbols[id % COUNT(symbols)];
    return kept.id == id ? kept : (symbol){0};
}

static void describe_launch(spool_call *seen, int shape, const char *arguments) {
    static const char *(*name_by[2])(void *, void *);
    bool of_module = shape != OF_POINTER;
    const char *asker = of_module ? "hipKernelNameRef" : "hipKernelNameRefByPtr", *name = NULL;
    if (AT(void *, arguments, 0) && (name_by[of_module] = name_by[of_module] ?: probe_real(asker)))
        name = name_by[of_module](AT(void *, arguments, 0), NULL);
    seen->kernel_name = name ?: "unnamed kernel";
    uint64_t *outer = shape == IN_THREADS ? seen->threads : seen->grid;
    for (int axis = 0; axis < 3; axis++) {
        outer[axis] = AT(uint32_t, arguments, 8 + 4 * axis);
        seen->block[axis] = AT(uint32_t, arguments, 20 + 4 * axis);
    }
}

/* The result is the last member of the payload, whose size grows with HIP's functions. */
static void on_call(function called, bool enters, uint64_t correlation, const char *payload) {
    static __thread probe_call open[DEEPEST_CALL];
    static __thread uint32_t depth;
    static _Atomic int captures;
    if (!enters && !depth) return;
    uint32_t level = enters ? depth++ : --depth;
    if (level >= DEEPEST_CALL) return;
    probe_call *call = &open[level];
    if (!enters) {
        probe_stamp(call, AT(int32_t, payload, AT(uint64_t, payload, 0) - 24));
        if (call->seen.result) take_tag(correlation);
        else if (called.captures) captures += called.captures;
        return probe_end(call);
    }
    note_use();
    probe_prepare(call, called.number);
    call->seen.correlation = correlation;
    if (call->watched && called.shape) describe_launch(&call->seen, called.shape, payload + 8);
    probe_begin(call, payload + 8, called.arguments_size);
    if (!call->record) return;
    bool has_id = call->record->flags & HAS_USER_ID,
         awaits = asked && called.shape && captures <= 0;
    if (!has_id && !awaits) return;
    awaited += awaits - tags[correlation % COUNT(tags)].is_awaited;
    tags[correlation % COUNT(tags)] = (tag){correlation, call->record->user_id, has_id, awaits};
}

typedef struct { spool_marker marker; _Atomic uint64_t id; } range;
static spool_stream ranges = {"hip-marker", sizeof(range)};

static void close_range(range *open) {
    if (!open) return;
    open->marker.end = open->marker.end ?: spool_now();
    spool_close(&ranges, open);
}

static void stop_if_named(void *open, void *id) {
    uint64_t inverted = ~*(uint64_t *)id; /* so that 0 is no id */
    if (atomic_compare_exchange_strong(&((range *)open)->id, &inverted, 0)) close_range(open);
}

static void on_marker(int operation, const char *payload) {
    static __thread range *pushed[DEEPEST_RANGE];
    static __thread uint32_t depth;
    if (operation == POP && depth && --depth < DEEPEST_RANGE) close_range(pushed[depth]);
    if (operation == STOP) spool_each_open(&ranges, stop_if_named, &AT(uint64_t, payload, 8));
    if (operation != MARK && operation != PUSH && operation != START) return;
    bool is_wanted = probe_enabled() && spool_recording() && spool_domain_is_on(0);
    range *open = is_wanted ? spool_open(&ranges) : NULL;
    if (operation == PUSH && depth++ < DEEPEST_RANGE) pushed[depth - 1] = open;
    if (!open) return;
    uint64_t name = spool_string(AT(char *, payload, 8));
    open->marker = (spool_marker){.start = spool_now(), .name = name, .tid = spool_tid()};
    if (operation == START) open->id = ~AT(uint64_t, payload, AT(uint64_t, payload, 0) - 8);
    if (operation == MARK) open->marker.end = open->marker.start, close_range(open);
}

void on_callback(callback_record record, uint64_t *own, void *expected) {
    int programs_errno = errno;
    uint32_t kind = (uintptr_t)expected;
    const char *rest = (char *)&record.words[(uint32_t)record.words[2] == kind ? 2 : 1];
    uint32_t operation = AT(uint32_t, rest, 4);
    bool enters = AT(uint32_t, rest, 8) == ENTER;
    const char *payload = AT(char *, rest, 16);
    if (kind == HIP_CALLS && operation < COUNT(functions) && functions[operation].is_known)
        on_call(functions[operation], enters, record.correlation, payload);
    /* A started range has its id only on the way out. */
    if (kind == MARKERS && enters != (operation == START)) on_marker(operation, payload);
    if (kind == MARKER_NAMES && enters && !operation && AT(char *, payload, 8))
        spool_fact("thread", spool_tid(), "name", "%s", AT(char *, payload, 8));
    if (kind == CODE_OBJECTS && enters && operation == KERNEL_SYMBOL) {
        uint64_t id = AT(uint64_t, payload, 8), registers = AT(uint32_t, payload, 60);
        symbols[id % COUNT(symbols)] =
            (symbol){id, spool_string(AT(char *, payload, 24)), registers};
    }
    errno = programs_errno;
}
