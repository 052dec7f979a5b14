/* Makes a tracer as the loader opens its tracing layer, which is before any call can pass.
   One file of a preloaded probe includes this, and defines register_callbacks. */
#include <dlfcn.h>
#include <string.h>

static void register_callbacks(void *layer, void *tracer);

EXPORT void accelscope_trace(void *layer) {
    enum { CREATE, SET_ENABLED = 4, VERSION_1_0 = 0x10000, TRACER_DESC = 1 };
    static void *_Atomic traced;
    if (atomic_exchange(&traced, layer) == layer) return;
    int (*get_table)(int, void *) = dlsym(layer, "zelGetTracerApiProcAddrTable");
    int (*table[16])(void *, void *);
    void *description[] = {(void *)TRACER_DESC, NULL, layer}, *tracer;
    if (!get_table || get_table(VERSION_1_0, table) || table[CREATE](description, &tracer)) return;
    register_callbacks(layer, tracer);
    table[SET_ENABLED](tracer, (void *)true);
    dlerror(); /* the program must not find our failures there */
}

/* Programs open the loader themselves, so its look-up in the layer is all that can be seen.
   The last call must be a jump: glibc finds RTLD_NEXT from the return address. */
EXPORT __attribute__((optimize("O2"))) void *dlsym(void *library, const char *name) {
    static void *(*next)(void *, const char *);
    static const char *versions[] = {"GLIBC_2.34", "GLIBC_2.17", "GLIBC_2.2.5"};
    for (int at = 0; !next && at < 3; at++) {
        void *(*system)(void *, const char *) = dlvsym(RTLD_NEXT, "dlsym", versions[at]);
        if (system) next = system(RTLD_NEXT, "dlsym") ?: (void *)system;
    }
    if (!strcmp(name, "zelGetTracerApiProcAddrTable")) accelscope_trace(library);
    return next(library, name);
}
