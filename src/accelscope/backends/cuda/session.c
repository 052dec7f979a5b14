/* Attaches to CUPTI when someone wants its records or calls, and leaves when it has to. */
#include "probe.h"

#include <errno.h>

_Atomic bool collecting;

static _Atomic enum { WAITING, ATTACHED, OVER } phase;
static _Atomic bool closed, enabled, asked, correlating;
static bool launched;
static void *subscriber;
/* It guards every call that changes CUPTI's state. Locking it twice fails rather than hangs. */
static pthread_mutex_t lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static struct {
    const char *call, *sentence;
    int result;
} failure;

static void give_up(const char *call, int result, const char *sentence) {
    static char line[512];
    phase = OVER;
    collecting = false;
    if (call) {
        snprintf(line, sizeof line, "%s: %s failed with %s.", sentence, call,
                 cupti_result_name(result));
        sentence = line;
    }
    failure = (typeof(failure)){call, sentence, result};
    spool_fact("note", 0, "cuda", "%s", sentence);
}

static void be_displaced(const char *sentence) {
    spool_fact("health", 0, "displaced", "1");
    give_up(NULL, 0, sentence);
}

static uint64_t drain_and_describe(uint32_t flags) {
    uint64_t kept = drain(flags);
    describe_devices();
    return kept;
}

static void switch_activities(bool on) {
    static bool are_on;
    static const uint32_t kinds[] = {KIND_KERNEL, KIND_COPY,   KIND_PEER,     KIND_FILL,
                                     KIND_SYNC,   KIND_MEMORY, KIND_OVERHEAD, KIND_EVENT};
    /* CUPTI 12.8 and 12.9 time each event on the device, which makes streams wait for others. */
    size_t count = COUNT(kinds) - (cupti_version >= CUPTI_12_8 && cupti_version < CUPTI_13_0);
    if (on == are_on) return;
    are_on = on;
    for (size_t at = 0; at < count; at++) {
        int result = (on ? cupti.ActivityEnable : cupti.ActivityDisable)(kinds[at]);
        if (on && result && kinds[at] == KIND_KERNEL)
            return give_up("cuptiActivityEnable", result, "CUDA was not recorded");
        if (on && result)
            spool_fact("note", 0, "cuda-kinds", "CUPTI refused records of kind %u, with %s.",
                       kinds[at], cupti_result_name(result));
    }
    record_calls(on);
    /* Asking whether an event has finished, and hearing that it has not, is no wait. */
    if (cupti.ActivityEnableAllSyncRecords) cupti.ActivityEnableAllSyncRecords(!on);
}

/* Between a run's windows the activities are off, and the drains go on for what is in flight. */
static void collect(bool on) {
    if (on && !collecting) cupti.SetThreadIdType(SYSTEM_THREAD_IDS);
    switch_activities(on && (asked || spool_recording()));
    collecting = on && phase != OVER;
    if (on) return;
    drain_and_describe(FORCED);
    cupti.SetThreadIdType(0);
}

void on_callback(void *unused, uint32_t domain, uint32_t id, const void *data) {
    int programs_errno = errno;
    if (phase != ATTACHED) return;
    if (domain == DRIVER || domain == RUNTIME) on_call(domain, id, data);
    if (domain == RESOURCE) on_resource(id, data);
    if (domain == STATE) give_up("CUPTI", AT(int, data, 0), "The recording of CUDA stopped");
    errno = programs_errno;
}

/* CUPTI is never finalized: that has crashed programs that use graphs. */
static void step_aside(void) {
    if (phase == OVER || pthread_mutex_lock(&lock)) return;
    if (phase == ATTACHED) {
        if (collecting) collect(false);
        be_displaced("The program started its own CUDA profiler, which was left to work. "
                     "CUDA is not recorded from then on.");
        choose_callbacks(subscriber, false, false, false);
        cupti.Unsubscribe(subscriber);
    }
    pthread_mutex_unlock(&lock);
}

uint64_t flush_session(bool forced) {
    if (!collecting || pthread_mutex_lock(&lock)) return 0;
    uint64_t kept = collecting ? drain_and_describe(forced ? FORCED : 0) : 0;
    pthread_mutex_unlock(&lock);
    return kept;
}

/* Nothing is switched off, and nothing waits for the device: either could hang the exit. */
void end_session(void) {
    if (!collecting || pthread_mutex_lock(&lock)) return;
    if (collecting) drain_and_describe(FORCED);
    collecting = false;
    phase = OVER;
    pthread_mutex_unlock(&lock);
}

static void attach(void) {
    if (!open_cupti())
        return give_up(NULL, 0,
                       "CUDA was not recorded: no CUPTI 12 or 13 that fits the driver was found. "
                       "`accelscope doctor` says what to install.");
    int result = cupti.Subscribe(&subscriber, on_callback, NULL);
    if (result == SUBSCRIBER_TAKEN)
        return be_displaced("CUDA was not recorded: another profiler has CUPTI, and keeps it.");
    if (result) return give_up("cuptiSubscribe", result, "CUDA was not recorded");
    if ((result = cupti.ActivityRegisterCallbacks(lend_buffer, take_buffer))) {
        cupti.Unsubscribe(subscriber);
        return give_up("cuptiActivityRegisterCallbacks", result, "CUDA was not recorded");
    }
    list_calls();
    phase = ATTACHED;
    cupti.EnableCallback(true, subscriber, RESOURCE, CONTEXT_CREATED);
    cupti.EnableCallback(true, subscriber, RESOURCE, MODULE_LOADED);
    cupti.EnableCallback(true, subscriber, RESOURCE, NODE_CREATED);
    cupti.EnableCallback(true, subscriber, RESOURCE, NODE_CLONED);
    cupti.EnableCallback(true, subscriber, STATE, FATAL_ERROR);
    before_other_profiler(cupti.library, step_aside);
    start_drainer();
}

/* Under the launcher the driver is sure to call us as it starts, so we need not be early. */
static bool driver_is_here(void) {
    int (*count_devices)(int *) = driver_function("cuDeviceGetCount"), count;
    return count_devices && (!launched || !count_devices(&count));
}

static void on_window(bool recording);

static void update(bool driver_is_starting) {
    bool can_attach = phase == WAITING && (driver_is_starting || driver_is_here());
    if (phase == OVER || pthread_mutex_lock(&lock)) return;
    int programs_errno = errno;
    bool wanted = enabled && (launched || asked);
    bool attaches = phase == WAITING && can_attach && (wanted || (enabled && anything_watched()));
    bool recording = spool_recording();
    if (attaches) attach();
    if (phase == ATTACHED && (wanted || collecting)) collect(wanted);
    if (phase == ATTACHED) choose_callbacks(subscriber, enabled, collecting, correlating);
    errno = programs_errno;
    pthread_mutex_unlock(&lock);
    if (attaches) spool_follow_windows(on_window, recording);
}

static void on_window(bool recording) { update(false); }

/* The driver calls this as it starts, if CUDA_INJECTION64_PATH names the probe. */
EXPORT int InitializeInjection(void) {
    enabled = !closed;
    if (phase == WAITING) update(true);
    return 1;
}

void accelscope_enable(bool on) {
    closed = !(enabled = on);
    update(false);
}

void accelscope_watch(uint32_t function, bool watched) {
    watch(function, watched);
    update(false);
}

uint64_t accelscope_flush(int64_t launched_before) { return flush_session(false); }

/* The launcher's trace can wait for unfinished work, so it is not given up for a region's. */
EXPORT void accelscope_flush_unfinished(void) { flush_session(!launched); }

EXPORT void accelscope_record(bool on) {
    asked = on;
    update(false);
}

EXPORT void accelscope_correlate(bool on) {
    correlating = on;
    update(false);
}

/* Why the probe has left CUPTI, or NULL. If CUPTI refused a call, the rest say which and how. */
EXPORT const char *accelscope_failure(const char **call, int *result, const char **result_name) {
    *call = failure.call;
    *result = failure.result;
    *result_name = failure.call ? cupti_result_name(failure.result) : NULL;
    return failure.sentence;
}

/* CUPTI's state and threads are the parent's. A child of a process without them starts afresh. */
static void after_fork(void) {
    lock = (pthread_mutex_t)PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
    if (cupti.library) phase = OVER;
    collecting = asked = false;
}

__attribute__((constructor)) static void start(void) {
    launched = spool_was_launched();
    pthread_atfork(NULL, NULL, after_fork);
}
