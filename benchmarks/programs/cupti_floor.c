/* The least that a CUPTI tool can cost: kernels, copies and fills, with the buffers thrown away. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>

static void lend(uint8_t **buffer, size_t *size, size_t *most_records) {
    *buffer = malloc(*size = 4 << 20);
    *most_records = 0;
}

static void discard(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t used) {
    free(buffer);
}

int InitializeInjection(void) {
    void *cupti = dlopen("libcupti.so.13", RTLD_LAZY | RTLD_NOLOAD);
    if (!cupti && !(cupti = dlopen("libcupti.so.12", RTLD_LAZY | RTLD_NOLOAD))) abort();
    int (*set_buffers)(void *, void *) = dlsym(cupti, "cuptiActivityRegisterCallbacks");
    int (*enable)(int) = dlsym(cupti, "cuptiActivityEnable");
    if (set_buffers(lend, discard)) abort();
    if (!getenv("FLOOR_WITH_ACTIVITIES_OFF") && (enable(10) || enable(1) || enable(2))) abort();
    return 1;
}
