/* The layer that an OpenCL loader calls in place of the driver. */
#define _GNU_SOURCE
#include "layer.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static loader loaders[COPIES];
static _Atomic unsigned loader_count;
static struct { const loader *loader; void *real; } extensions[EXTENSION_COUNT][COPIES];

EXPORT unsigned accelscope_loader_count(void) { return loader_count; }

static void end_call(cl_call *call) {
    probe_end(&call->common);
    const char *name = call->common.seen.kernel_name;
    if (name && name != call->short_name) free((char *)name);
}

static void *wrap_extension(const loader *next, const char *name, void *real);

#define WITH_WRAPPERS
#include "opencl_generated.h"

static void *wrap_extension(const loader *next, const char *name, void *real) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    unsigned which = 0, copy = 0;
    while (real && which < EXTENSION_COUNT && strcmp(name, extension_names[which])) which++;
    if (!real || which == EXTENSION_COUNT) return real;
    pthread_mutex_lock(&lock);
    while (copy < COPIES && extensions[which][copy].real && extensions[which][copy].real != real) copy++;
    if (copy < COPIES && !extensions[which][copy].real) {
        extensions[which][copy].loader = next;
        extensions[which][copy].real = real;
    }
    pthread_mutex_unlock(&lock);
    if (copy < COPIES) return extension_entry_points[which][copy];
    spool_fact("note", 0, "opencl", "Extension calls are recorded for the first %d drivers.", COPIES);
    return real;
}

EXPORT int32_t clGetLayerInfo(uint32_t name, size_t size, void *value, size_t *size_returned) {
    static const uint32_t version = 100;
    static const char title[] = "accelscope";
    enum { CL_LAYER_API_VERSION = 0x4240, CL_LAYER_NAME };
    size_t needed = name == CL_LAYER_NAME ? sizeof title : sizeof version;
    if ((name != CL_LAYER_API_VERSION && name != CL_LAYER_NAME) || (value && size < needed))
        return CL_INVALID_VALUE;
    if (value) memcpy(value, name == CL_LAYER_NAME ? (void *)title : &version, needed);
    if (size_returned) *size_returned = needed;
    return 0;
}

/* Wheels bundle loaders of their own, so this can be called several times in one process. */
EXPORT int32_t clInitLayer(uint32_t count, void **target, uint32_t *our_count, void *const **ours) {
    unsigned copy = loader_count++;
    if (copy >= COPIES || count <= offsetof(loader, clSetMemObjectDestructorCallback) / sizeof(void *)) {
        spool_fact("note", 0, "opencl", "An OpenCL loader could not be followed.");
        return CL_INVALID_VALUE;
    }
    *our_count = count < DISPATCH_COUNT ? count : DISPATCH_COUNT;
    *ours = dispatch_tables[copy];
    memcpy(&loaders[copy], target, *our_count * sizeof(void *));
    Dl_info owner;
    if (dladdr(target[0], &owner)) {
        /* Event callbacks go through the loader, also after the program has unloaded it. */
        dlopen(owner.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
        spool_fact("opencl", 0, "library", "%s", owner.dli_fname);
    }
    return 0;
}

/* Newer loaders silently pass over a layer that lacks this. */
EXPORT int32_t clInitLayerWithProperties(uint32_t count, void **target, uint32_t *our_count,
                                         void *const **ours, const void *properties) {
    return clInitLayer(count, target, our_count, ours);
}
