/* Allocations, and the images that programs are made from. */
#include "layer.h"

#include <string.h>

static spool_stream images = {"opencl-image", SPOOL_IMAGE_SIZE};

/* Memory of a context with several devices belongs to no one of them. */
static int32_t owning_device(const loader *next, void *context, void *device) {
    enum { CL_CONTEXT_DEVICES = 0x1081, CL_CONTEXT_NUM_DEVICES = 0x1083 };
    uint32_t count = 0;
    if (!device && ASK(next, clGetContextInfo, context, CL_CONTEXT_NUM_DEVICES, count) && count == 1)
        (void)ASK(next, clGetContextInfo, context, CL_CONTEXT_DEVICES, device);
    return device ? device_number(next, device) : -1;
}

void note_allocation(cl_call *call, void *context, void *device, void *address, size_t size) {
    if (!call->common.recording) return;
    int32_t number = owning_device(call->loader, context, device);
    probe_memory(call->common.seen.function, call->common.seen.correlation, number, address, size);
}

void note_frees(cl_call *call, uint32_t count, void *const *addresses) {
    for (uint32_t i = 0; call->common.recording && i < count; i++)
        if (addresses[i]) probe_memory(call->common.seen.function, call->common.seen.correlation, -1, addresses[i], UNKNOWN_SIZE);
}

static void on_destroyed(void *object, void *device) {
    probe_memory(ID_clReleaseMemObject, 0, (intptr_t)device, object, UNKNOWN_SIZE);
}

void note_object(cl_call *call, void *context, void *object) {
    enum { CL_MEM_SIZE = 0x1102, CL_MEM_ASSOCIATED_MEMOBJECT = 0x1107 };
    const loader *next = call->loader;
    size_t size = 0;
    void *parent = NULL;
    if (!call->common.recording || !ASK(next, clGetMemObjectInfo, object, CL_MEM_SIZE, size)) return;
    if (ASK(next, clGetMemObjectInfo, object, CL_MEM_ASSOCIATED_MEMOBJECT, parent) && parent) return;
    intptr_t device = owning_device(next, context, NULL);
    probe_memory(call->common.seen.function, call->common.seen.correlation, device, object, size);
    next->clSetMemObjectDestructorCallback(object, on_destroyed, (void *)device);
}

void note_images(cl_call *call, uint32_t count, void *const *data, const size_t *sizes) {
    for (uint32_t i = 0; call->common.recording && i < count; i++)
        spool_image(&images, call->common.seen.correlation, data[i], sizes[i]);
}

/* A program's source is its strings, joined. */
void note_source(cl_call *call, uint32_t count, const char **strings, const size_t *lengths) {
    char head[SPOOL_IMAGE_SIZE];
    size_t total = 0;
    if (!call->common.recording) return;
    for (uint32_t i = 0; i < count; i++) {
        size_t length = lengths && lengths[i] ? lengths[i] : strlen(strings[i]);
        size_t room = total < sizeof head ? sizeof head - total : 0;
        if (room) memcpy(head + total, strings[i], length < room ? length : room);
        total += length;
    }
    spool_image(&images, call->common.seen.correlation, head, total);
}
