/* The tool that rocprofiler-sdk loads, and the buffer in which it reports device work. */
#include "hip.h"
#include "drainer.h"

#include <time.h>

static _Atomic int64_t clock_shift, forked_at;
static int64_t on_our_clock(int64_t time) { return time ? time + clock_shift : 0; }
#include "hip_generated.h"

enum { TRACING = 1, LOSSLESS = 2, COPIES = 10, KERNELS = 11, BUFFER_SIZE = 1 << 20, GPU = 2 };
enum { INCOMPATIBLE = 18 };

static pthread_mutex_t lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static uint64_t work_context, buffer;
static _Atomic bool is_on, used, collecting;
_Atomic bool asked;
_Atomic int64_t awaited;
EXPORT _Atomic bool accelscope_was_called;

static int read_clock(uint64_t *time) {
    struct timespec now;
    if (vendor.get_timestamp) return vendor.get_timestamp(time);
    clock_gettime(CLOCK_BOOTTIME, &now);
    return !(*time = now.tv_sec * 1000000000ull + now.tv_nsec);
}

static void take_buffer(uint64_t context, uint64_t id, void **headers, size_t count, void *unused,
                        uint64_t dropped_so_far) {
    static _Atomic uint64_t dropped;
    uint64_t before = atomic_exchange(&dropped, dropped_so_far);
    spool_count_dropped(dropped_so_far - (before <= dropped_so_far ? before : 0));
    for (int tries = 0; tries < 2; tries++) spool_compare_clocks(&clock_shift, read_clock, 0);
    for (size_t at = 0; at < count; at++) {
        uint32_t kind = AT(uint32_t, headers[at], 4);
        const char *record = AT(char *, headers[at], 8);
        bool is_known = kind < COUNT(copiers) && copiers[kind].copy;
        if (AT(uint32_t, headers[at], 0) != TRACING || !is_known) continue;
        if (AT(uint64_t, record, 0) < copiers[kind].size) spool_count_dropped(1);
        else copiers[kind].copy(record);
    }
}

static void drain(bool last) {
    if (pthread_mutex_lock(&lock)) return;
    if (is_on && (used || !forked_at)) vendor.flush_buffer(buffer);
    is_on &= !last;
    pthread_mutex_unlock(&lock);
}

uint64_t accelscope_flush(int64_t launched_before) {
    drain(false);
    return launched_before && awaited > 0 ? awaited : 0;
}

static void finalize(void *unused) { drain(true); }

static int describe_agents(int version, const char **agents, size_t count, void *unused) {
    for (const char **each = agents; each < agents + count; each++) {
        const char *agent = *each, *name = AT(char *, agent, 248),
                   *product = AT(char *, agent, 264);
        int number = AT(int32_t, agent, 288);
        bool is_gpu = AT(uint32_t, agent, 16) == GPU;
        spool_fact("hip-agent", AT(uint64_t, agent, 8), "device", "%d", is_gpu ? number : -1);
        if (!is_gpu) continue;
        spool_fact("hip-device", number, "name", "%s", product && *product ? product : name ?: "AMD GPU");
        spool_fact("hip-device", number, "place", "%d at %x", number, AT(uint32_t, agent, 108));
        spool_fact("hip-device", number, "architecture", "%s", name ?: "");
        spool_fact("hip-device", number, "multiprocessors", "%u", AT(uint32_t, agent, 72));
        spool_fact("hip-device", number, "clock_mhz", "%u", AT(uint32_t, agent, 140));
    }
    return 0;
}

/* The SDK refuses a size that is larger than its own agent's. */
static void ask_for_agents(void) {
    for (size_t size = 312; vendor.query_available_agents && size >= 296; size -= 16)
        if (!vendor.query_available_agents(1, describe_agents, size, NULL)) return;
}

/* Timing each dispatch slows it, so that is on only while someone records. */
static void update(bool unused) {
    bool wanted = spool_was_launched() ? spool_recording() : asked;
    int (*change)() = wanted ? vendor.start_context : vendor.stop_context;
    if (is_on && change && atomic_exchange(&collecting, wanted) != wanted) change(work_context);
}

EXPORT void accelscope_record(bool on) {
    asked = on;
    update(false);
}

void note_use(void) {
    static spool_drainer drainer = {drain};
    if (used || atomic_exchange(&used, true)) return;
    if (forked_at) ask_for_agents();
    spool_start_drainer(&drainer);
    spool_follow_windows(update, collecting);
}

static bool fails(const char *what, int status) {
    if (status) spool_fact("note", 0, what, "%s: rocprofiler-sdk gave status %d.", what, status);
    return status;
}

static void after_fork(void) {
    lock = (pthread_mutex_t)PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
    forked_at = spool_now();
    used = asked = awaited = 0;
}

static int follow(uint64_t context, uintptr_t kind, const int32_t *chosen, size_t count) {
    return vendor.configure_callback_tracing_service(context, kind, chosen, count, on_callback,
                                                     kind);
}

static int collect(uint32_t kind) {
    return vendor.configure_buffer_tracing_service(work_context, kind, NULL, (size_t)0, buffer);
}

static int initialize(void *finalizer, void *unused) {
    const char *all = "HIP was not recorded";
    uint64_t context = 0, size = BUFFER_SIZE;
    if (fails(all, find_functions(probe_real) ? 0 : INCOMPATIBLE) ||
        fails(all, vendor.create_context(&context) ?: vendor.create_context(&work_context)) ||
        fails(all, vendor.create_buffer(work_context, size, size / 2, LOSSLESS, take_buffer, NULL,
                                        &buffer)))
        return -1;
    fails("HIP's calls were not recorded",
          follow(context, HIP_CALLS, operations, COUNT(operations)));
    fails("HIP's kernels have no names", follow(context, CODE_OBJECTS, NULL, 0));
    fails("ROCTx's ranges were not recorded", follow(context, MARKERS, NULL, 0));
    follow(context, MARKER_NAMES, NULL, 0);
    fails("HIP's kernels were not recorded", collect(KERNELS));
    fails("HIP's copies were not recorded", collect(COPIES));
    if (fails(all, vendor.start_context(context))) return -1;
    ask_for_agents();
    pthread_atfork(NULL, NULL, after_fork);
    is_on = true;
    update(false);
    note_use();
    return 0;
}

EXPORT void *rocprofiler_configure(uint32_t version, const char *named, uint32_t priority,
                                   void *client) {
    static struct {
        size_t size;
        void *initialize, *finalize, *data;
    } tool = {32, initialize, finalize};
    spool_fact("hip", 0, "version", "rocprofiler-sdk %s", named ?: "");
    return atomic_exchange(&accelscope_was_called, true) ? NULL : &tool;
}
