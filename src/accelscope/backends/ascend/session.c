/* Subscribes to MSPTI, and leaves it in the order that loses nothing. */
#include "ascend.h"
#include "ascend_generated.h"
#include "symbols.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>

enum { INVALID = 1, TAKEN = 2, NOT_PRELOADED = 6, PATIENCE_MS = 2000 };
enum { MARKER = 1, KERNEL = 2, COMMUNICATION = 9, FIRST_NEWER_KIND = 10 };
extern int __cxa_atexit(void (*)(void *), void *, void *);
extern void *__dso_handle;

struct own_wait own_wait;
_Atomic uint64_t used_devices;
/* For Python: the call that kept the probe from starting, and why callbacks are off. */
EXPORT struct { const char *call; int result, callbacks_result; } accelscope_failure;

static pthread_mutex_t lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static void *library, *subscriber;
static _Atomic bool asked, watching, used, over;
static bool inherited; /* the subscription is a parent's, whose threads this process lacks */
static uint64_t kinds_on, kinds_ever, named_devices;

static bool is_ours(void) { return subscriber && !inherited; }

static void switch_kinds(uint64_t wanted) {
    for (uint32_t kind = 1; kind < 32; kind++) {
        bool on = wanted >> kind & 1;
        if (on == (kinds_on >> kind & 1)) continue;
        int result = (on ? vendor.ActivityEnable : vendor.ActivityDisable)(kind);
        if (on && result && kind == KERNEL)
            accelscope_failure = (typeof(accelscope_failure)){"msptiActivityEnable", result};
        if (!on || !result) kinds_on ^= 1 << kind;
        else if (result != INVALID || kind < FIRST_NEWER_KIND)
            spool_fact("note", 0, result_name(result), "MSPTI refused to record %s: %s.",
                       result == NOT_PRELOADED ? "memory, copies and fills" : kind_name(kind),
                       result_name(result));
    }
    if (kinds_on & ~kinds_ever) spool_fact("ascend-kinds", 0, "on", "%lu", kinds_ever |= kinds_on);
}

static void flush_buffers(void) {
    vendor.ActivityFlushAll(1);
    for (uint64_t fresh; (fresh = used_devices & ~named_devices); named_devices |= fresh & -fresh) {
        const char *(*soc_name)(void) = probe_real("aclrtGetSocName");
        spool_fact("ascend-device", __builtin_ctzll(fresh), "name", "%s",
                   (soc_name ? soc_name() : NULL) ?: "Ascend NPU");
    }
}

/* Waits for the calling thread's device, and tells whether that is idle. */
static bool wait_for_device(void) {
    int (*wait)(int32_t) = used ? probe_real("aclrtSynchronizeDeviceWithTimeout") : NULL;
    own_wait.since = spool_now();
    own_wait.tid = wait ? spool_tid() : -1;
    return wait && !wait(PATIENCE_MS);
}

/* Work may have gone unreported since then. The decoder counts the launches that lack theirs. */
static void note_gap(int64_t since) {
    static spool_stream gaps = {"ascend-gap", 2 * sizeof since};
    if (used) spool_write(&gaps, (int64_t[]){since, spool_now()});
}

static void leave(void) {
    switch_kinds(0); /* only this empties the devices' channels */
    flush_buffers();
    vendor.Unsubscribe(subscriber);
    flush_buffers();
    subscriber = NULL;
}

static void drain(bool last) {
    if (over || pthread_mutex_lock(&lock)) return;
    bool is_idle = last && is_ours() && wait_for_device();
    if (last && is_ours()) leave();
    else if (subscriber && used) flush_buffers();
    if (last && (!is_idle || __builtin_popcountll(used_devices) > 1)) note_gap(spool_now());
    over |= last;
    pthread_mutex_unlock(&lock);
}
static spool_drainer drainer = {drain};

void note_use(void) {
    if (!used && !atomic_exchange(&used, true)) spool_start_drainer(&drainer);
}

static bool fails(const char *call, int result) {
    if (!result) return false;
    accelscope_failure = (typeof(accelscope_failure)){call, result};
    if (result == TAKEN) spool_fact("health", 0, "displaced", "1");
    spool_fact("note", 0, "ascend", "Ascend was not recorded: %s failed with %s (%d).", call,
               result_name(result), result);
    if (subscriber && result != TAKEN) vendor.Unsubscribe(subscriber);
    subscriber = NULL;
    return over = true;
}

static void end(void *unused) { drain(true); }

static void subscribe(void) {
    extern int __cxa_thread_atexit_impl(void (*)(void *), void *, void *);
    static bool will_end;
    void *handle;
    if (fails("msptiSubscribe", vendor.Subscribe(&handle, on_call, NULL))) return;
    subscriber = handle;
    int result = vendor.ActivityRegisterCallbacks(lend_buffer, take_buffer);
    if (fails("msptiActivityRegisterCallbacks", result)) return;
    for (uint32_t domain = 1; domain <= 2 && vendor.EnableDomain; domain++)
        accelscope_failure.callbacks_result = vendor.EnableDomain(1, subscriber, domain);
    spool_start_drainer(&drainer);
    if (will_end) return;
    will_end = !__cxa_atexit(end, NULL, &__dso_handle);
    /* exit runs this first of all, while the objects that MSPTI makes on demand are still whole. */
    if (spool_tid() == getpid()) __cxa_thread_atexit_impl(end, NULL, &__dso_handle);
}

static void update(bool unused) {
    if (over || !library || pthread_mutex_lock(&lock)) return;
    sigset_t all, programs;
    sigfillset(&all); /* the threads that MSPTI starts must not take the program's signals */
    pthread_sigmask(SIG_SETMASK, &all, &programs);
    bool recording = probe_enabled() && (spool_was_launched() ? spool_recording() : asked);
    if (!subscriber && !over && (recording || watching || spool_was_launched())) subscribe();
    if (is_ours() && recording && !kinds_on) switch_kinds(ALL_KINDS);
    pthread_sigmask(SIG_SETMASK, &programs, NULL);
    if (is_ours() && !recording && kinds_on) {
        wait_for_device();
        switch_kinds(0);
        note_gap(spool_now());
        flush_buffers();
        own_wait.tid = -1;
    }
    pthread_mutex_unlock(&lock);
}

/* MSPTI has room for one tool. A program that brings its own keeps it. */
static redirection first_calls[2];
static int step_aside(int place, void *a, void *b, void *c) {
    if (subscriber) spool_fact("health", 0, "displaced", "1");
    if (subscriber) spool_fact("note", 0, "ascend", "The program started its own MSPTI tool, which "
                               "was left to work. Ascend is not recorded from then on.");
    drain(true);
    return ((int (*)())first_calls[place].real)(a, b, c);
}
static int their_subscribe(void *a, void *b, void *c) { return step_aside(0, a, b, c); }
static int their_register(void *a, void *b) { return step_aside(1, a, b, NULL); }

/* MSPTI's threads do not survive a fork. So before any device is used, both sides start afresh. */
static void before_fork(void) {
    pthread_mutex_lock(&lock);
    if (is_ours()) (used ? flush_buffers : leave)();
}

static void in_parent(void) {
    pthread_mutex_unlock(&lock);
    update(false);
}

static void in_child(void) {
    lock = (pthread_mutex_t)PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
    pthread_mutex_init(&copying, NULL);
    used = asked = watching = used_devices = named_devices = kinds_ever = 0;
    inherited = subscriber;
    update(false);
    spool_follow_windows(update, spool_recording());
}

/* MSPTI's destructors join its threads, so a forked child passes over those of its parent. */
typedef struct { void (*run)(void *); void *object; pid_t owner; } destructor;
static void destroy_if_own(void *kept) {
    destructor *it = kept;
    if (it->owner == getpid()) it->run(it->object);
}

static int keep_destructor(void (*run)(void *), void *object, void *owner) {
    destructor *kept = malloc(sizeof *kept);
    if (kept) *kept = (destructor){run, object, getpid()};
    return kept ? __cxa_atexit(destroy_if_own, kept, owner) : -1;
}

static void *find(const char *name) { return dlsym(library, name); }

EXPORT bool accelscope_open(const char *path) {
    if (library || !(library = dlopen(path, RTLD_LAZY))) return library;
    if ((over = !find_functions(find))) return false;
    first_calls[0] = (redirection){"msptiSubscribe", their_subscribe};
    first_calls[1] = (redirection){"msptiActivityRegisterCallbacks", their_register};
    spool_redirect(library, first_calls, COUNT(first_calls));
    redirection at_exit = {"__cxa_atexit", keep_destructor, .importer = "libmspti"};
    if ((over = !spool_redirect(NULL, &at_exit, 1)))
        spool_fact("note", 0, "ascend", "Ascend was not recorded: /proc/self/mem is not writable.");
    pthread_atfork(before_fork, in_parent, in_child);
    update(false);
    spool_follow_windows(update, spool_recording());
    return true;
}

EXPORT void accelscope_want(bool records, bool calls) {
    asked = records;
    watching = calls;
    update(false);
}

/* Only disabling a kind empties its channels. COMMUNICATION has them all, so the others stay on. */
uint64_t accelscope_flush(int64_t launched_before) {
    if (!is_ours() || pthread_mutex_lock(&lock)) return 0;
    if (launched_before) wait_for_device();
    uint64_t all = kinds_on;
    switch_kinds(all & ~(all & 1 << COMMUNICATION ?: 1 << MARKER | 1 << KERNEL));
    int64_t since = spool_now();
    switch_kinds(all);
    if (all) note_gap(since);
    if (subscriber) flush_buffers();
    own_wait.tid = -1;
    return pthread_mutex_unlock(&lock);
}

/* These use no device. Shells fork for nearly every line, and the rest must have one thread. */
__attribute__((constructor)) static void start(void) {
    char name[64];
    int programs_errno = errno;
    const char *path = getenv("ACCELSCOPE_MSPTI");
    snprintf(name, sizeof name, " %s ", program_invocation_short_name);
    if (path && spool_was_launched() &&
        !strstr(" sh bash dash ksh zsh unshare nsenter bwrap ", name))
        accelscope_open(path);
    errno = programs_errno;
}
