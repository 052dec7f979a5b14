/* The tracer: calls, and the objects that they make. The layer never passes it a call within a call. */
#define _GNU_SOURCE
#include "known.h"

#include "../ze/tracer.h"
#include "handles.h"

#include <stdio.h>

enum { NPU = 5, DEVICE_PROPERTIES_1_2 = 0x20006, ALLOCATION_PROPERTIES = 0x17, MUTABLE_LIST = 0x20016 };
enum { CLONEABLE = 16, COMMAND_LIST_HANDLE = 4, QUERY_TRUE = 0x78000022, QUERY_TRUE_EXP = 0x7fff0000 };

ze_functions ze;
__thread bool is_our_own;
static __thread ze_call call;
static zeEventCounterBasedCreate_function drivers_create_event;
static zeCommandListIsGraphCaptureEnabledExt_function drivers_is_capturing;
static int (*translate)(int kind, void *handle, void **drivers);

known *know(void *handle) {
    static known nothing;
    known *found = find_handle(handle, sizeof *found) ?: &nothing;
    if (found->handle != handle) found->handle = handle;
    return found;
}

void read_clock(known *device) {
    struct { int64_t before, after; uint64_t ticks, host; int64_t device; } reading = {spool_now()};
    static spool_stream readings = {"level-zero-clock", sizeof reading};
    if (reading.before - device->clock_read < 20000000) return;
    if (ze.zeDeviceGetGlobalTimestamps(device->handle, &reading.host, &reading.ticks)) return;
    reading.after = spool_now(), reading.device = device->number - 1;
    if (!device->clock_read)
        spool_fact("level-zero-timer", reading.device, "origin", "%ld %lu", reading.after, reading.ticks);
    device->clock_read = reading.after;
    spool_write(&readings, &reading);
}

static known *meet_device(void *handle) {
    static _Atomic int32_t count;
    struct {
        uint32_t head[4], type, ids[4], clock_mhz, limits[7], cores_in_slice, slices;
        uint64_t rate;
        uint32_t bits[2];
        uint64_t uuid[2];
        char name[256];
    } it = {{DEVICE_PROPERTIES_1_2}};
    known *device = know(handle);
    if (!handle || device->number || ze.zeDeviceGetProperties(handle, &it)) return device;
    if (!__sync_bool_compare_and_swap(&device->number, 0, it.type == NPU ? -1 : ++count)) return device;
    int32_t number = device->number - 1;
    if (number < 0) return device;
    spool_fact("level-zero-device", number, "name", "%.256s", it.name);
    spool_fact("level-zero-device", number, "uuid", "%016lx%016lx", be64toh(it.uuid[0]), be64toh(it.uuid[1]));
    spool_fact("level-zero-device", number, "clock_mhz", "%u", it.clock_mhz);
    spool_fact("level-zero-device", number, "multiprocessors", "%u", it.cores_in_slice * it.slices);
    spool_fact("level-zero-timer", number, "counter", "%lu %u %u", it.rate, it.bits[0], it.bits[1]);
    return device;
}

/* A list that can be cloned or changed later would take our events with it. */
static void meet_queue(void *handle, void *context, void *device, bool immediate, uint32_t *list_description) {
    static _Atomic int32_t count;
    known *queue = know(handle);
    *queue = (known){handle, know(context), meet_device(device), .immediate = immediate};
    queue->number = list_description ? 0 : count++;
    queue->untimable = list_description && list_description[5] & CLONEABLE;
    for (uint32_t *part = list_description; part; part = ((void **)part)[1])
        queue->untimable |= *part == MUTABLE_LIST;
}

static void meet_event(void *handle, bool has_times) {
    know(handle)->has_times = has_times;
    know(handle)->spoiled = false;
}

static int32_t create_event(void *context, void *device, void *description, void *event) {
    int32_t result = drivers_create_event(context, device, description, event);
    if (!result) meet_event(*(void **)event, description && ((uint32_t *)description)[4] & (16 | 32));
    return result;
}

static void meet_extension(const char *name, void **address) {
    if (!strcmp(name, "zeCommandListIsGraphCaptureEnabledExp")) drivers_is_capturing = *address;
    if (strcmp(name, "zexCounterBasedEventCreate2") || !*address) return;
    drivers_create_event = *address;
    *address = create_event;
}

bool is_capturing(void *list) {
    if (!list) return false;
    __auto_type ask = ze.zeCommandListIsGraphCaptureEnabledExt;
    if (ask && ask(list) == QUERY_TRUE) return true;
    if (!drivers_is_capturing || (translate && translate(COMMAND_LIST_HANDLE, list, &list))) return false;
    int32_t answer = drivers_is_capturing(list);
    return answer == QUERY_TRUE_EXP || answer == QUERY_TRUE;
}

static void clone_list(void *clone, void *list) {
    *know(clone) = (known){clone, know(list)->context, know(list)->device, .untimable = true};
    for (command *each = know(list)->commands, *copy; each && (copy = malloc(sizeof *copy)); each = each->next)
        *copy = (command){each->work, NULL, know(clone)->commands}, know(clone)->commands = copy;
}

static void meet_kernel(void *handle, const char *name) {
    free(know(handle)->name);
    *know(handle) = (known){handle, .name = strdup(name)};
}

static void meet_image(const void *data, size_t size) {
    static spool_stream images = {"level-zero-image", SPOOL_IMAGE_SIZE};
    if (call.base.record && data) spool_image(&images, call.base.seen.correlation, data, size);
}

static void describe_launch(void *handle, const uint32_t *groups, const uint32_t *group) {
    known *kernel = know(handle);
    call.base.seen.kernel_name = kernel->name;
    for (int axis = 0; axis < 3; axis++) {
        call.base.seen.block[axis] = (group ?: kernel->group)[axis];
        call.base.seen.grid[axis] = groups ? groups[axis] : 0;
        call.base.seen.threads[axis] = call.base.seen.grid[axis] * call.base.seen.block[axis];
    }
}

static uint8_t memory_at(void *address) {
    static const uint8_t kinds[] = {MEMORY_PAGEABLE, MEMORY_PINNED, MEMORY_DEVICE, MEMORY_MANAGED};
    uint32_t properties[10] = {ALLOCATION_PROPERTIES};
    if (!call.list || ze.zeMemGetAllocProperties(call.list->context->handle, address, properties, NULL)) return 0;
    return properties[4] < 4 ? kinds[properties[4]] : 0;
}

#define WITH_CALLBACKS
#include "level_zero_generated.h"

static void register_callbacks(void *layer, void *tracer) {
    void *loader = dlopen("libze_loader.so.1", RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
    Dl_info owner;
    if (!loader || !dladdr(dlsym(loader, "zeInit"), &owner)) return;
    spool_fact("level-zero", 0, "library", "%s", owner.dli_fname);
    translate = dlsym(loader, "zelLoaderTranslateHandle");
    for (int at = 0; at < FUNCTION_COUNT; at++) {
        int (*set)(void *, int, void *) = dlsym(layer, callbacks[at].setter);
        ((void **)&ze)[at] = dlsym(loader, callbacks[at].name);
        if (set) set(tracer, 0, callbacks[at].enter), set(tracer, 1, callbacks[at].leave);
    }
}
