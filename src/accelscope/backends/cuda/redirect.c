/* Hears of another profiler just before it starts, by pointing the program's symbols at our functions.

   CUPTI serves one profiler, and tells it nothing when a second arrives. The second would be
   refused, or would lose the records that go into buffers that we have lent. */
#include "probe.h"
#include "symbols.h"

static void (*on_other_profiler)(void);
static redirection first_calls[6];
static void *cupti_library;

/* None of these has more than four arguments, and all travel in registers. */
#define FIRST_CALL(place)                                                                          \
    static int first_call_##place(void *a, void *b, void *c, void *d) {                            \
        on_other_profiler();                                                                       \
        return ((int (*)(void *, void *, void *, void *))first_calls[place].real)(a, b, c, d);     \
    }
FIRST_CALL(0) FIRST_CALL(1) FIRST_CALL(2) FIRST_CALL(3) FIRST_CALL(4) FIRST_CALL(5)

static redirection first_calls[] = {
    {"cuptiSubscribe", first_call_0},
    {"cuptiSubscribe_v2", first_call_1},
    {"cuptiActivityRegisterCallbacks", first_call_2},
    {"cuptiActivityRegisterTimestampCallback", first_call_3},
    {"cuptiActivityEnable", first_call_4},
    {"cuptiFinalize", first_call_5},
};

/* Proton opens a copy of its own, and the driver refuses a second copy. It is given ours. */
static void *open_for_proton(const char *path, int flags) {
    return path && strstr(path, "libcupti.so") ? cupti_library : dlopen(path, flags);
}

void before_other_profiler(void *library, void (*step_aside)(void)) {
    cupti_library = library;
    spool_redirect(NULL, &(redirection){"dlopen", open_for_proton, .importer = "/libproton"}, 1);
    on_other_profiler = step_aside;
    spool_redirect(library, first_calls, COUNT(first_calls));
}
