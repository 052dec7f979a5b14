/* The core of Level Zero. Work ends only when the host waits, so an early read finds nothing. */
#include "standin.h"

#include <time.h>

typedef struct queue { list *lists[64]; uint64_t ends[64]; int count; } queue;
typedef struct { queue *queue; } fence;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t busy_until;
static void *the_driver[4], *the_device[4];

static uint64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000ull + time.tv_nsec;
}

static ze_result_t succeed(void) { return 0; }
static ze_result_t destroy(void *handle) { return free(handle), 0; }
static ze_result_t make(void *handle, size_t size) { return *(void **)handle = calloc(1, size), 0; }
static ze_result_t one(uint32_t *count, void **handles, void *handle) {
    if (handles && *count) *handles = handle;
    return *count = 1, 0;
}

static ze_result_t init(ze_init_flags_t flags) { return flags == ZE_INIT_FLAG_GPU_ONLY ? ZE_RESULT_ERROR_UNINITIALIZED : 0; }
static ze_result_t drivers(uint32_t *count, void **handles) { return one(count, handles, the_driver); }
static ze_result_t devices(void *driver, uint32_t *count, void **handles) { return one(count, handles, the_device); }
static ze_result_t api_version(void *driver, uint32_t *version) { return *version = ZE_MAKE_VERSION(1, 4), 0; }

static ze_result_t driver_properties(void *driver, ze_driver_properties_t *properties) {
    memcpy(properties->uuid.id, "\x01\x7d\xe9\x31\x6b\x4d\x4f\xd4\xaa\x9b\x5b\xed\x77\xfc\x8e\x89", 16);
    properties->driverVersion = 1760000000;
    return 0;
}

static ze_result_t device_properties(void *device, ze_device_properties_t *properties) {
    properties->type = ZE_DEVICE_TYPE_VPU;
    properties->vendorId = 0x8086, properties->deviceId = 0x643e;
    properties->numSlices = 6, properties->timerResolution = 19200000;
    strcpy(properties->name, "Stand-in AI Boost");
    return 0;
}

static ze_result_t extensions(void *driver, uint32_t *count, ze_driver_extension_properties_t *listed) {
    ze_driver_extension_properties_t own[] = {
        {"ZE_extension_graph", ZE_MAKE_VERSION(1, 12)},
        {"ZE_extension_graph_1_8", ZE_MAKE_VERSION(1, 8)},
        {"ZE_extension_profiling_data", ZE_MAKE_VERSION(1, 0)},
        {"ZE_extension_driver_npu", ZE_MAKE_VERSION(1, 0)},
    };
    *count = getenv("STANDIN_DRIVER_EXTENSION") ? 4 : 3;
    if (listed) memcpy(listed, own, *count * sizeof *own);
    return 0;
}

static ze_result_t queue_groups(void *device, uint32_t *count, ze_command_queue_group_properties_t *groups) {
    if (groups) groups->flags = 3, groups->numQueues = 1;
    return *count = 1, 0;
}

static ze_result_t new_context(void *driver, void *settings, void *handle) { return make(handle, 8); }
static ze_result_t new_queue(void *context, void *device, void *settings, void *handle) { return make(handle, sizeof(queue)); }
static ze_result_t new_list(void *context, void *device, void *settings, void *handle) { return make(handle, sizeof(list)); }
static ze_result_t new_event(void *pool, void *settings, void *handle) { return make(handle, sizeof(event)); }
static ze_result_t new_pool(void *context, void *settings, uint32_t count, void *devices, void *handle) { return make(handle, 8); }
static ze_result_t new_fence(queue *owner, void *settings, fence **handle) { return make(handle, sizeof(fence)), (*handle)->queue = owner, 0; }
static ze_result_t new_immediate(void *context, void *device, void *settings, list **handle) {
    return make(handle, sizeof(list)), make(&(*handle)->immediate, sizeof(queue));
}

static struct { char *start; size_t size; } allocations[1024];
static _Atomic int allocation_count;

static ze_result_t allocate(void *context, void *settings, size_t size, size_t alignment, void **address) {
    if (posix_memalign(address, 4096, size)) return ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
    int at = allocation_count++;
    return allocations[at].start = *address, allocations[at].size = size, 0;
}

static int allocation_id(char *address) {
    for (int at = 0; at < allocation_count; at++)
        if ((size_t)(address - allocations[at].start) < allocations[at].size) return at + 1;
    return 0;
}

static ze_result_t release(void *context, void *address) { return allocations[allocation_id(address) - 1].size = 0, destroy(address); }
static ze_result_t describe_memory(void *context, void *address, ze_memory_allocation_properties_t *found) {
    return found->id = allocation_id(address), found->type = found->id ? ZE_MEMORY_TYPE_HOST : ZE_MEMORY_TYPE_UNKNOWN, 0;
}

static ze_result_t wait_queue(queue *it) {
    pthread_mutex_lock(&lock);
    for (int at = 0; at < it->count; at++) {
        while (now() < it->ends[at]) {}
        list *done = it->lists[at];
        for (int each = 0; each < done->count; each++) finish_command(&done->commands[each]);
        done->running_on = NULL;
    }
    it->count = 0;
    pthread_mutex_unlock(&lock);
    return 0;
}

static ze_result_t execute(queue *it, uint32_t count, list **lists, fence *signal) {
    if (!count) return ZE_RESULT_ERROR_INVALID_SIZE;
    pthread_mutex_lock(&lock);
    for (uint32_t at = 0; at < count; at++) {
        if (busy_until < now()) busy_until = now();
        for (int each = 0; each < lists[at]->count; each++) {
            command *next = &lists[at]->commands[each];
            if (next->graph) busy_until += span_ns(next->graph);
            if (next->query) *next->query->data = (counters){0};
        }
        lists[at]->running_on = it;
        it->ends[it->count] = busy_until;
        it->lists[it->count++] = lists[at];
    }
    pthread_mutex_unlock(&lock);
    return 0;
}

ze_result_t append_command(void *handle, command new) {
    list *it = handle;
    if (it->immediate) wait_queue(it->immediate), it->count = 0;
    if (new.signal) new.signal->list = it;
    it->commands[it->count++] = new;
    return it->immediate ? execute(it->immediate, 1, &it, NULL) : 0;
}

static ze_result_t append_signal(list *it, event *signal) { return append_command(it, (command){.signal = signal}); }
static ze_result_t reset_list(list *it) { return it->count = 0; }
static ze_result_t wait_fence(fence *it) { return wait_queue(it->queue); }
static ze_result_t reset_event(event *it) { return it->signalled = false; }
static ze_result_t poll_event(event *it) { return it->signalled ? 0 : ZE_RESULT_NOT_READY; }
static ze_result_t wait_event(event *it) {
    if (it->list && it->list->running_on) wait_queue(it->list->running_on);
    return poll_event(it);
}

#define TABLE(Name, type) ze_result_t zeGet##Name##ProcAddrTable(ze_api_version_t version, ze_##type##_dditable_t *table)
#define SET(slot, function) table->pfn##slot = (void *)function

TABLE(Global, global) { return SET(Init, init), 0; }
TABLE(Driver, driver) {
    SET(Get, drivers), SET(GetApiVersion, api_version), SET(GetProperties, driver_properties);
    return SET(GetExtensionProperties, extensions), SET(GetExtensionFunctionAddress, extension_address), 0;
}
TABLE(Device, device) {
    SET(Get, devices), SET(GetProperties, device_properties), SET(GetCommandQueueGroupProperties, queue_groups);
    return SET(GetExternalMemoryProperties, succeed), SET(PciGetPropertiesExt, succeed), 0;
}
TABLE(Context, context) { return SET(Create, new_context), SET(Destroy, destroy), 0; }
TABLE(CommandQueue, command_queue) {
    return SET(Create, new_queue), SET(Destroy, destroy), SET(ExecuteCommandLists, execute), SET(Synchronize, wait_queue), 0;
}
TABLE(CommandList, command_list) {
    SET(Create, new_list), SET(CreateImmediate, new_immediate), SET(Destroy, destroy), SET(Close, succeed);
    SET(Reset, reset_list), SET(AppendSignalEvent, append_signal), SET(AppendBarrier, append_signal);
    return SET(AppendEventReset, succeed), SET(AppendWaitOnEvents, succeed), 0;
}
TABLE(Fence, fence) {
    return SET(Create, new_fence), SET(Destroy, destroy), SET(HostSynchronize, wait_fence), SET(Reset, succeed), 0;
}
TABLE(EventPool, event_pool) { return SET(Create, new_pool), SET(Destroy, destroy), 0; }
TABLE(Event, event) {
    SET(Create, new_event), SET(Destroy, destroy), SET(HostSynchronize, wait_event);
    return SET(QueryStatus, poll_event), SET(HostReset, reset_event), 0;
}
TABLE(Mem, mem) { return SET(AllocHost, allocate), SET(Free, release), SET(GetAllocProperties, describe_memory), 0; }
