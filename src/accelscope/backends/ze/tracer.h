/* Makes a tracer as the loader opens its tracing layer, which is before any call can pass.
   One file of a preloaded probe includes this, and defines register_callbacks. */
#include "lookups.h"

static void register_callbacks(void *layer, void *tracer);

EXPORT void accelscope_trace(void *layer) {
    enum { CREATE, SET_ENABLED = 4, VERSION_1_0 = 0x10000, TRACER_DESC = 1 };
    static void *_Atomic traced;
    /* The loader has the layer's functions too, and programs with a static stub look them up there. */
    if (dlsym(layer, "zeInit") || atomic_exchange(&traced, layer) == layer) return;
    int (*get_table)(int, void *) = dlsym(layer, "zelGetTracerApiProcAddrTable");
    int (*table[16])(void *, void *);
    void *description[] = {(void *)TRACER_DESC, NULL, layer}, *tracer;
    if (!get_table || get_table(VERSION_1_0, table) || table[CREATE](description, &tracer)) return;
    register_callbacks(layer, tracer);
    table[SET_ENABLED](tracer, (void *)true);
    dlerror(); /* the program must not find our failures there */
}

/* Programs open the loader themselves, so its look-up in the layer is all that can be seen. */
static void *on_lookup(void *library, const char *name) {
    if (!strcmp(name, "zelGetTracerApiProcAddrTable")) accelscope_trace(library);
    return NULL;
}
