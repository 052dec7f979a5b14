/* The XPTI subscriber. It records calls; the backend beneath SYCL times the work that they queue. */
#define _GNU_SOURCE
#include "probe.h"

#include "handles.h"
#include "sycl_generated.h"

#include <dlfcn.h>
#include <stdio.h>

enum { NODE = 4, TASK_BEGIN = 10, TASK_END, WAIT_BEGIN = 22, WAIT_END, CALL_BEGIN = 28, CALL_END, QUEUE = 42 };
enum { DEEPEST = 8 };
typedef struct { const char *function, *stack, *file; int32_t line; } xpti_payload;
typedef struct { char interface_version[20], version[20], *targets; void *first_function; } pi_plugin;
typedef struct { uint32_t id; char *name, *arguments; int32_t *result; pi_plugin *plugin; } xpti_call;

/* Unified Runtime lies hidden in SYCL's library, so all this is overheard from the runtime's calls. */
typedef struct known { uint64_t plugin, name; struct known *device; char *kernel_name; } known;
typedef struct {
    call_record call;
    uint64_t source_place, address, plugin, device, text;
    char arguments[ROOM];
} sycl_record;
typedef struct {
    probe_call base;
    known served;
    void *address;
    spool_outer outer;
    uint64_t arguments[ROOM / 8];
} sycl_call;

static spool_stream calls = {"sycl-call", sizeof(sycl_record)};
static const xpti_payload *(*payload_of)(void *event);
static __thread struct { sycl_call open[DEEPEST]; unsigned depth; uint64_t task_place; } thread;

static known *know(const void *handle) {
    static known nothing;
    return find_handle(handle, sizeof(known)) ?: &nothing;
}

static void *pointee(void *const *pointer) { return pointer ? *pointer : NULL; }

static void name_kernel(void *kernel, const char *name) {
    if (kernel && !know(kernel)->kernel_name) know(kernel)->kernel_name = strdup(name);
}

static void made(sycl_call *call, void *handle) {
    if (!handle) return;
    free(know(handle)->kernel_name);
    *know(handle) = (known){call->served.plugin, .device = call->served.device};
}

static void meet_devices(sycl_call *call, uint32_t count, void **devices) {
    while (devices && count-- && devices[count]) {
        known *device = know(devices[count]);
        device->plugin = call->served.plugin;
        device->device = device;
    }
}

static void meet_adapter(void *platform, const int32_t *adapter) {
    char number[16];
    snprintf(number, sizeof number, "%d", *adapter);
    know(platform)->plugin = spool_string(number);
}

#define WITH_CASES
#include "sycl_generated.h"

static uint64_t meet_plugin(const pi_plugin *plugin) {
    known *met = know(plugin->first_function);
    Dl_info owner;
    char text[512];
    if (met->plugin || !dladdr(plugin->first_function, &owner)) return met->plugin;
    snprintf(text, sizeof text, "%s\t%.20s\t%.20s\t%s", basename(owner.dli_fname),
             plugin->interface_version, plugin->version, plugin->targets ?: "");
    spool_fact("sycl", 0, basename(owner.dli_fname), "%.20s", plugin->version);
    return met->plugin = spool_string(text);
}

/* The plugin interface packs the values. Unified Runtime lists their addresses, which lie in the same
   stack frame as the list: one that does not means a release with fewer parameters. */
static size_t copy_arguments(char *to, const char *sizes, char *from, bool is_packed) {
    size_t end = 0;
    for (; *sizes; from += is_packed ? *sizes : sizeof from, end += *sizes++) {
        char *value = is_packed ? from : *(char **)from;
        end += -end % (*sizes < 8 ? *sizes : 8);
        if (labs(value - from) < 2048) memcpy(to + end, value, *sizes);
    }
    return end;
}

static sycl_record *note_server(sycl_call *call) {
    sycl_record *record = (sycl_record *)call->base.record;
    if (record) record->plugin = call->served.plugin;
    if (record && call->served.device) record->device = call->served.device->name;
    return record;
}

static void begin(uint32_t function, const xpti_call *given, uint64_t source_place) {
    if (thread.depth++ >= DEEPEST) return spool_count_dropped(spool_recording());
    sycl_call *call = memset(&thread.open[thread.depth - 1], 0, sizeof *call);
    probe_prepare(&call->base, call->base.seen.function = function);
    call->base.stream = &calls;
    size_t size = sizeof(void *);
    const char *sizes = functions[function].sizes;
    if (function == OTHER) call->base.seen.text = given->name;
    else if (given) size = copy_arguments((char *)call->arguments, sizes, given->arguments, given->plugin);
    before(call);
    if (given && given->plugin) call->served.plugin = meet_plugin(given->plugin);
    probe_begin(&call->base, call->arguments, size);
    call->outer = *spool_outer_call();
    if (functions[function].queues_work)
        *spool_outer_call() = (spool_outer){call->base.seen.correlation, source_place};
    sycl_record *record = note_server(call);
    if (!record) return;
    record->source_place = source_place;
    record->text = spool_string(function == OTHER ? given->name : call->base.seen.kernel_name);
    memcpy(record->arguments, call->arguments, size);
}

static void end(int32_t result) {
    if (thread.depth && thread.depth <= DEEPEST) {
        sycl_call *call = &thread.open[thread.depth - 1];
        probe_stamp(&call->base, result);
        *spool_outer_call() = call->outer;
        if (!result) after(call);
        if (call->base.record) note_server(call)->address = (uintptr_t)call->address;
        probe_end(&call->base);
    }
    if (thread.depth) thread.depth--;
}

static void on_call(uint16_t point, void *parent, void *event, uint64_t instance, const xpti_call *given) {
    if (point == CALL_END) return end(given->result ? *given->result : 0);
    __auto_type found = &functions[OTHER];
    found = bsearch(given->name, functions, FUNCTION_COUNT, sizeof *found, (void *)strcmp) ?: found;
    begin(found - functions, given, thread.task_place);
}

/* A program built with NDEBUG names no file, and on older releases the function in its place. */
static uint64_t place_of(void *event) {
    const xpti_payload *at = event && spool_recording() ? payload_of(event) : NULL;
    const char *where = !at ? NULL : at->file && *at->file && *at->file != '<' ? at->file : at->function;
    char text[1024];
    if (!where || at->line <= 0 || !strncmp(where, "typeinfo", 8)) return 0;
    snprintf(text, sizeof text, "%.1000s:%d", where, at->line);
    return spool_string(text);
}

static void on_runtime(uint16_t point, void *parent, void *event, uint64_t instance, const char *label) {
    bool of_event = point == WAIT_BEGIN && label && !strncmp(label, "event", 5);
    if (point == WAIT_BEGIN) begin(of_event ? EVENT_WAIT : QUEUE_WAIT, NULL, of_event ? 0 : place_of(event));
    else if (point == WAIT_END) end(0);
    else if (point == TASK_BEGIN) thread.task_place = place_of(event);
    else if (point == TASK_END) thread.task_place = 0;
}

/* The debug streams of 2026 silence the plain ones, and "sycl.pi" repeats "sycl.pi.debug". */
EXPORT void xptiTraceInit(unsigned major, unsigned minor, const char *version, const char *stream) {
    bool has_calls = !strcmp(stream, "ur.call") || !strcmp(stream, "sycl.pi.debug");
    if (!has_calls && strcmp(stream, "sycl")) return;
    uint8_t (*register_stream)(const char *) = probe_real("xptiRegisterStream");
    int (*register_callback)(uint8_t, uint16_t, void *) = probe_real("xptiRegisterCallback");
    if (!register_stream || !register_callback || !(payload_of = probe_real("xptiQueryPayload"))) return;
    /* Only with a subscriber does a queue ask for its device's name, or a node have tasks. */
    static const uint16_t points[][7] = {{QUEUE, NODE, TASK_BEGIN, TASK_END, WAIT_BEGIN, WAIT_END},
                                         {CALL_BEGIN, CALL_END}};
    for (const uint16_t *point = points[has_calls]; *point; point++)
        register_callback(register_stream(stream), *point, has_calls ? (void *)on_call : (void *)on_runtime);
    const char *interface = *stream == 'u' ? "Unified Runtime" : "PI";
    if (has_calls) spool_fact("sycl", 0, "library", "%s %u.%u", interface, major, minor);
    else spool_fact("sycl", 0, "version", "%u.%u", major, minor);
}

EXPORT void xptiTraceFinish(const char *stream) {}
