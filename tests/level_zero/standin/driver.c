/* A stand-in for Intel's GPU driver, with one engine that runs commands in order and in real time.
   A kernel takes 24 ticks for each group along x, and a copy or fill 48. It aborts where a real
   driver would corrupt memory or hang. */
#include <level_zero/ze_ddi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define RATE 19200000
#define REQUIRE(truth) if (!(truth)) fprintf(stderr, "stand-in: not %s\n", #truth), abort()
#define LOCKED for (int once = !pthread_mutex_lock(&lock); once; once = pthread_mutex_unlock(&lock))
#define GIVE(place, value) return *(void **)(place) = (value), 0
enum { NOT_READY = 1, INVALID_ARGUMENT = 0x78000004, IS_TRUE = 0x7fff0000, IS_FALSE };

typedef struct object object;
typedef struct command {
    enum { WORK, RESET } kind;
    uint64_t ticks, submitted;
    object *signal, *wait;
    void *to, *from;
    size_t size;
    struct command *next;
} command;
struct object {
    object *owner;
    int children, uses, has_times, signalled, destroyed, immediate, capturing, counts;
    uint64_t start, end;
    command *first, **last;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static object driver, device, engine = {.last = &engine.first};
static struct { char *address; size_t size; int type; } allocations[64];
static int allocation_count;

static long long setting(const char *name) { return getenv(name) ? atoll(getenv(name)) : 0; }

/* STANDIN_TICKS is what the counter shows at its first reading, and STANDIN_PPM how fast it runs. */
static uint64_t now(void) {
    static double origin, first, rate;
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    double seconds = time.tv_sec + time.tv_nsec / 1e9;
    if (!origin) origin = seconds, first = setting("STANDIN_TICKS"), rate = RATE * (1 + setting("STANDIN_PPM") / 1e6);
    return first + (seconds - origin) * rate;
}

static void advance(void) {
    for (command *next; (next = engine.first); free(next)) {
        if (next->wait && !next->wait->signalled) return (void)(engine.end = now());
        uint64_t start = next->submitted > engine.end ? next->submitted : engine.end;
        if (start + next->ticks > now()) return;
        engine.end = start + next->ticks;
        if (next->from) memcpy(next->to, next->from, next->size);
        object *event = next->signal;
        if (event) event->uses--, event->signalled = next->kind == WORK, event->start = start, event->end = engine.end;
        if (!(engine.first = next->next)) engine.last = &engine.first;
    }
}

static void add(object *to, command given) {
    command *copy = malloc(sizeof *copy);
    *copy = given, copy->next = NULL, copy->submitted = now() + 1;
    REQUIRE(!given.signal || !given.signal->destroyed);
    if (to == &engine && given.signal) given.signal->uses++, given.signal->signalled &= !given.signal->counts;
    *to->last = copy, to->last = &copy->next;
}

static int append(object *list, command given, uint32_t waits, object **awaited) {
    given.wait = waits ? *awaited : NULL;
    LOCKED add(list->immediate && !list->capturing ? &engine : list, given);
    return 0;
}

static object *make(object *owner) {
    object *made = calloc(1, sizeof *made);
    made->owner = owner, made->last = &made->first;
    if (owner) __sync_fetch_and_add(&owner->children, 1);
    return made;
}

static int destroy(object *it) {
    LOCKED advance();
    REQUIRE(!it->children && !it->uses && !it->destroyed++);
    if (it->owner) __sync_fetch_and_sub(&it->owner->children, 1);
    return 0;
}

static int is_ready(object *event) {
    int ready = 0;
    REQUIRE(!event || !event->destroyed);
    LOCKED advance(), ready = event ? event->signalled : !engine.first;
    return ready;
}

static int await(object *event, uint64_t timeout) {
    while (!is_ready(event)) if (timeout) usleep(10); else return NOT_READY;
    return 0;
}

static int succeed(void) { return 0; }
static int listed(uint32_t *count, object **handles, object *one) { return *count = 1, handles && !(*handles = one); }
static int get_drivers(uint32_t *count, object **handles) { return listed(count, handles, &driver); }
static int get_devices(object *it, uint32_t *count, object **handles) { return listed(count, handles, &device); }
static int get_version(object *it, uint32_t *version) { return *version = 0x10004, 0; }
static int get_none(object *it, uint32_t *count) { return *count = 0; }
static int get_driver(object *it, ze_driver_properties_t *facts) { return facts->driverVersion = 1, 0; }
static int get_clocks(object *it, uint64_t *host, uint64_t *ticks) { return *host = 0, *ticks = now() & 0xfffffffff, 0; }

static int get_device(object *it, ze_device_properties_t *facts) {
    int in_hertz = facts->stype == ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2;
    *facts = (ze_device_properties_t){
        facts->stype, facts->pNext, setting("STANDIN_TYPE") ?: ZE_DEVICE_TYPE_GPU, 0x8086, .coreClockRate = 1600, .maxMemAllocSize = 1 << 30,
        .numSubslicesPerSlice = 4, .numSlices = 8, .timerResolution = in_hertz ? RATE : 52, .timestampValidBits = 36,
        .kernelTimestampValidBits = 32, .uuid = {{1, 2, [15] = 16}}, .name = "Stand-in GPU"};
    return 0;
}

static int get_groups(object *it, uint32_t *count, ze_command_queue_group_properties_t *groups) {
    if (groups) groups->flags = 3, groups->numQueues = 1, groups->maxMemoryFillPatternSize = 128;
    return *count = 1, 0;
}

static int create_context(object *it, void *wanted, void *made) { GIVE(made, make(NULL)); }
static int create_part(object *context, object *on, void *wanted, void *made) { GIVE(made, make(context)); }
static int create_module(object *context, object *on, void *wanted, void *made) { GIVE(made, make(NULL)); }
static int create_in(object *owner, void *wanted, object **made) { return (*made = make(owner))->has_times = owner->has_times, 0; }
static int create_immediate(object *context, object *on, void *wanted, object **made) { return !((*made = make(context))->immediate = 1); }
static int reset_list(object *list) { return list->first = NULL, list->last = &list->first, 0; }

static int create_pool(object *context, ze_event_pool_desc_t *wanted, uint32_t count, void *on, object **made) {
    return (*made = make(context))->has_times = wanted->flags & ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP, 0;
}

static int create_counting(object *context, object *on, uint32_t *wanted, object **made) {
    return *made = make(context), (*made)->counts = 1, (*made)->has_times = wanted[4] & 16, 0;
}

static int signal_event(object *event) { LOCKED advance(), event->signalled = 1; return 0; }
static int reset_event(object *event) { LOCKED advance(), event->signalled = 0; return 0; }
static int query_event(object *event) { return await(event, 0); }
static int query_all(object *it) { return await(NULL, 0); }
static int await_all(object *it, uint64_t timeout) { return await(NULL, timeout); }

/* An event without timestamps answers all the same, with nonsense. */
static int get_times(object *event, ze_kernel_timestamp_result_t *times) {
    if (!is_ready(event)) return NOT_READY;
    times->global.kernelStart = event->has_times ? (uint32_t)event->start : 7;
    times->global.kernelEnd = event->has_times ? (uint32_t)event->end : 3;
    times->context = (ze_kernel_timestamp_data_t){1, 2};
    return 0;
}

static int allocate(size_t size, int type, void *made) {
    allocations[allocation_count] = (typeof(*allocations)){malloc(size), size, type};
    GIVE(made, allocations[allocation_count++].address);
}
static int allocate_host(object *it, void *a, size_t size, size_t b, void *made) { return allocate(size, 1, made); }
static int allocate_device(object *it, void *a, size_t size, size_t b, void *on, void *made) { return allocate(size, 2, made); }
static int allocate_shared(object *it, void *a, void *b, size_t size, size_t c, void *on, void *made) { return allocate(size, 3, made); }

static int get_allocation(object *it, char *address, ze_memory_allocation_properties_t *facts) {
    facts->type = 0;
    for (int at = 0; at < allocation_count; at++)
        if ((size_t)(address - allocations[at].address) < allocations[at].size) facts->type = allocations[at].type;
    return 0;
}

static int launch(object *list, object *kernel, uint32_t *groups, object *event, uint32_t waits, object **awaited) {
    return *groups ? append(list, (command){WORK, 24ull * *groups, .signal = event}, waits, awaited) : INVALID_ARGUMENT;
}
static int launch_with(object *list, object *kernel, ze_group_count_t groups, ze_group_count_t group, void *a, void *b,
                       object *event, uint32_t waits, object **awaited) {
    return launch(list, kernel, &groups.groupCountX, event, waits, awaited);
}
static int copy(object *list, void *to, void *from, size_t size, object *event, uint32_t waits, object **awaited) {
    return append(list, (command){WORK, 48, 0, event, NULL, to, from, size}, waits, awaited);
}
static int fill(object *list, void *to, char *pattern, size_t one, size_t size, object *event, uint32_t waits, object **awaited) {
    return copy(list, to, memset(malloc(size), *pattern, size), size, event, waits, awaited);
}
static int barrier(object *list, object *event, uint32_t waits, object **awaited) {
    return append(list, (command){WORK, 1, .signal = event}, waits, awaited);
}
static int wait_on(object *list, uint32_t waits, object **awaited) { return barrier(list, NULL, waits, awaited); }
static int append_signal(object *list, object *event) { return barrier(list, event, 0, NULL); }
static int append_reset(object *list, object *event) { return append(list, (command){RESET, .signal = event}, 0, NULL); }

static int execute(object *queue, uint32_t count, object **lists) {
    LOCKED for (uint32_t at = 0; at < count; at++)
        for (command *each = lists[at]->first; each; each = each->next) add(&engine, *each);
    return 0;
}

static int begin_capture(object *list) { return list->capturing = 1, 0; }
static int is_capturing(object *list) { return list->capturing ? IS_TRUE : IS_FALSE; }
static int get_function(object *it, const char *name, void *address) {
    if (!strcmp(name, "zexCounterBasedEventCreate2")) GIVE(address, create_counting);
    if (!strcmp(name, "zeCommandListBeginGraphCaptureExp")) GIVE(address, begin_capture);
    if (!strcmp(name, "zeCommandListIsGraphCaptureEnabledExp")) GIVE(address, is_capturing);
    return INVALID_ARGUMENT;
}

/* Debian's header ends at version 1.4. Later entries are given by their place, to loaders that have it. */
#define TABLE(name, type) ze_result_t zeGet##name##ProcAddrTable(ze_api_version_t version, ze_##type##_dditable_t *table)
#define SET(entry, function) table->pfn##entry = (void *)function
#define SINCE(minor, place, function) (version >= 0x10000 + minor && (((void **)table)[place] = function))
TABLE(Global, global) { return SET(Init, succeed), SINCE(10, 1, get_drivers), 0; }
TABLE(Driver, driver) {
    return SET(Get, get_drivers), SET(GetApiVersion, get_version), SET(GetProperties, get_driver),
           SET(GetExtensionProperties, get_none), SET(GetExtensionFunctionAddress, get_function), 0;
}
TABLE(Device, device) {
    return SET(Get, get_devices), SET(GetProperties, get_device), SET(GetGlobalTimestamps, get_clocks),
           SET(GetCommandQueueGroupProperties, get_groups), SET(GetSubDevices, get_none), SET(GetComputeProperties, succeed),
           SET(GetModuleProperties, succeed), SET(GetMemoryProperties, get_none), SET(GetMemoryAccessProperties, succeed), 0;
}
TABLE(Context, context) { return SET(Create, create_context), SET(Destroy, destroy), SET(MakeMemoryResident, succeed), 0; }
TABLE(CommandQueue, command_queue) {
    return SET(Create, create_part), SET(Destroy, destroy), SET(ExecuteCommandLists, execute), SET(Synchronize, await_all), 0;
}
TABLE(CommandList, command_list) {
    return SET(Create, create_part), SET(CreateImmediate, create_immediate), SET(Destroy, destroy), SET(Close, succeed),
           SET(Reset, reset_list), SET(AppendBarrier, barrier), SET(AppendWaitOnEvents, wait_on), SET(AppendSignalEvent, append_signal), SET(AppendMemoryCopy, copy), SET(AppendMemoryFill, fill),
           SET(AppendEventReset, append_reset), SET(AppendLaunchKernel, launch), SET(AppendMemoryPrefetch, succeed),
           SINCE(6, 28, await_all), SINCE(14, 37, launch_with), 0;
}
int zeGetCommandListExpProcAddrTable(int version, void *table) { return SINCE(9, 1, execute), 0; }
TABLE(EventPool, event_pool) { return SET(Create, create_pool), SET(Destroy, destroy), 0; }
TABLE(Event, event) {
    return SET(Create, create_in), SET(Destroy, destroy), SET(HostSignal, signal_event), SET(HostSynchronize, await),
           SET(QueryStatus, query_event), SET(HostReset, reset_event), SET(QueryKernelTimestamp, get_times),
           SINCE(15, 11, create_counting), 0;
}
TABLE(Fence, fence) {
    return SET(Create, create_in), SET(Destroy, destroy), SET(Reset, succeed), SET(HostSynchronize, await_all),
           SET(QueryStatus, query_all), 0;
}
TABLE(Module, module) { return SET(Create, create_module), 0; }
TABLE(Kernel, kernel) { return SET(Create, create_in), SET(SetGroupSize, succeed), 0; }
TABLE(Mem, mem) {
    return SET(AllocHost, allocate_host), SET(AllocDevice, allocate_device), SET(AllocShared, allocate_shared),
           SET(Free, succeed), SET(GetAllocProperties, get_allocation), 0;
}
