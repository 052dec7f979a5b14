/* Hands out wrapped copies of the driver's tables, and has graphs compiled with profiling. */
#include "npu.h"

#include <sys/uio.h>
#include <unistd.h>

#include "../ze/tracer.h"

#define PROFILING "ZE_extension_profiling_data"
enum { SOURCE_FORMAT = 2, ENABLE_PROFILING = 2, KNOWN_SLOTS = 31 };
void *graph_table[MOST_SLOTS], *profiling_table[MOST_SLOTS];

/* A blob with profiling fails in a program that gives it no query, so none may reach a cache.
   The source is kept, and compiled as the program asked if that wants the blob. */
typedef struct source {
    struct source *next;
    void *context, *device, *graph, *plain;
    graph_description asked;
    char text[];
} source;
static source *sources;

static int create3(void *context, void *device, void *description, void *graph, void *log) {
    graph_description *asked = description, profiled;
    bool gains = probe_enabled() && asked && asked->format == SOURCE_FORMAT && asked->input;
    const char *options = gains && asked->options ? asked->options : "";
    gains = gains && !(asked->flags & ENABLE_PROFILING);
    source *kept = gains ? malloc(sizeof *kept + asked->size + strlen(options) + 1) : NULL;
    if (kept) profiled = *asked, profiled.flags |= ENABLE_PROFILING;
#define CREATE(what) (log ? zeGraphCreate3(context, device, what, graph, log) \
                          : zeGraphCreate2(context, device, what, graph))
    if (!kept || CREATE(&profiled)) return free(kept), CREATE(asked);
    *kept = (source){NULL, context, device, *(void **)graph, NULL, *asked};
    kept->asked.next = NULL;
    kept->asked.input = memcpy(kept->text, asked->input, asked->size);
    kept->asked.options = strcpy(kept->text + asked->size, options);
    LOCKED kept->next = sources, sources = kept;
    return 0;
}

static int create2(void *context, void *device, void *description, void *graph) {
    return create3(context, device, description, graph, NULL);
}

static void *as_asked(void *graph) {
    source *it;
    LOCKED for (it = sources; it && it->graph != graph;) it = it->next;
    if (it && !it->plain) zeGraphCreate2(it->context, it->device, &it->asked, &it->plain);
    return it ? it->plain : graph;
}

static void forget_source(void *graph) {
    source **link = &sources, *it;
    LOCKED {
        while ((it = *link) && it->graph != graph) link = &it->next;
        if (it) *link = it->next;
    }
    if (it && it->plain) zeGraphDestroy(it->plain);
    free(it);
}

static void swap(void *driver, const char *name, void **table);
#define WITH_DEFINITIONS
#include "intel_npu_generated.h"

static int (*real_get_extension)(void *, extension_request *);
static int get_extension(void *driver, extension_request *request) {
    int result = real_get_extension(driver, request);
    if (!result) swap(driver, request->name, request->table);
    return result;
}

/* The driver refills its own tables at each look-up. Their length is not known. */
static void swap(void *driver, const char *name, void **table) {
    static void *graphs[MOST_SLOTS], *profiling[PROFILING_SLOTS], *extension[] = {get_extension};
    if (*table == graphs || *table == profiling || *table == extension) return;
    LOCKED if (!strcmp(name, "ZE_extension_driver_npu")) {
        real_get_extension = *(void **)*table;
        *table = extension;
    } else if (!strcmp(name, PROFILING)) {
        if (!*profiling_table) memcpy(profiling_table, *table, sizeof profiling);
        *table = wrap_profiling_table(profiling);
    } else if (strstr(name, "ZE_extension_graph")) {
        struct iovec to = {graph_table, sizeof graphs}, from = {*table, sizeof graphs};
        if (!*graph_table && process_vm_readv(getpid(), &to, 1, &from, 1, 0) <= 0)
            memcpy(graph_table, *table, KNOWN_SLOTS * sizeof(void *));
        *table = wrap_graph_table(*graphs ? graphs : memcpy(graphs, graph_table, sizeof graphs));
    }
    /* A program that does not profile may never ask for the second table. */
    void *second;
    if (*table != graphs || *profiling_table) return;
    int (*find)(void *, const char *, void **) = probe_real("zeDriverGetExtensionFunctionAddress");
    if (find && !find(driver, PROFILING, &second)) swap(driver, PROFILING, &second);
}
