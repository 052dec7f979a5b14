/* Hears of launches, in front of CNRT and as a subscriber of mlu-ops, and records each once. */
#include "cambricon.h"
#include "handles.h"
#include "lookups.h"
#include "symbols.h"

enum { NO_SUCH_FUNCTION = 632100, LAUNCH_EVENT = 0x2, API_EVENT = 0x1000 };

typedef struct { uint32_t idx[4], event_type; void *internal_fields; } subscriber;
EXPORT subscriber accelscope_subscribers[2];
#include "cambricon_generated.h"
enum { HOOKS = COUNT(hooks) };

static int (*name_of)(const void *, const char **, int *), (*unsubscribe)(subscriber);
static _Atomic bool has_subscribed, may_have_loaded, passes_through_cnrt, heard[2];
static __thread bool is_looking, is_launching;
static __thread void *announced;

static void *real_function(size_t hook) {
    bool was_looking = is_looking;
    is_looking = true;
    if (!hooks[hook].real) hooks[hook].real = probe_real(hooks[hook].name);
    is_looking = was_looking;
    return hooks[hook].real;
}

static const char *kernel_name(void *kernel) {
    const char **known = find_handle(kernel, sizeof *known), *name = known ? *known : NULL;
    if (!name && name_of) name_of(kernel, &name, NULL);
    return name && *name ? name : "unnamed kernel";
}

static int record_launch(launch it, typeof(cnrtInvokeKernel) *real) {
    static _Atomic uint32_t queues;
    probe_call call;
    probe_prepare(&call, real ? ID_cnrtInvokeKernel : ID_MLUOP_EVENT_CNRT_INVOKE_KERNEL);
    if (call.recording || call.watched) call.seen.kernel_name = kernel_name(it.kernel);
    call.seen.grid[0] = it.dim.x, call.seen.grid[1] = it.dim.y, call.seen.grid[2] = it.dim.z;
    probe_begin(&call, &it, sizeof it);
    bool runs = call.record && !(real && is_capturing(it.queue));
    void *before = runs && real ? place_notifier(it.queue, true) : NULL;
    int result = real ? real(it.kernel, it.dim, it.ktype, it.args, it.reserved, it.queue) : 0;
    probe_stamp(&call, result);
    if (runs) {
        uint32_t *queue = find_handle(it.queue, sizeof(void *));
        if (queue && !*queue) *queue = ++queues;
        work_record work = probe_work(&call, current_device(), queue ? *queue : 0, UNKNOWN_SIZE);
        finish_launch(&(launch_record){work, it, before}, !result);
    }
    if (!real) call.seen.result = SPOOL_NO_RESULT;
    probe_end(&call);
    return result;
}

static void on_event(const void *event, void *is_api) {
    if (!heard[!!is_api] && !atomic_exchange(&heard[!!is_api], true))
        spool_fact("note", 0, is_api ? "mluops-api" : "mluops-launch", "%s", "");
    if (event && is_api) {
        probe_call call;
        probe_prepare(&call, ID_MLUOP_EVENT_MLUOP_API);
        probe_begin(&call, event, sizeof(int));
        probe_stamp(&call, *(const int *)event); /* the record has no other room for the index */
        call.seen.result = SPOOL_NO_RESULT;
        probe_end(&call);
    } else if (event && !passes_through_cnrt && !is_launching) {
        launch it = {0};
        announced = ((launch *)memcpy(&it, event, offsetof(launch, reserved)))->kernel;
        record_launch(it, NULL);
    }
}

static void leave(void) {
    for (int at = 0; at < 2 && unsubscribe; at++)
        if (accelscope_subscribers[at].event_type) unsubscribe(accelscope_subscribers[at]);
}

static void subscribe_with(int (*subscribe)(uint32_t, void *, void *, subscriber *)) {
    Dl_info own, runtime;
    if (!subscribe || !dladdr(subscribe, &own) || atomic_exchange(&has_subscribed, true)) return;
    void *library = dlopen(own.dli_fname, RTLD_LAZY | RTLD_NOLOAD); /* it now stays loaded */
    const char *(*commit)(void) = dlsym(library, "mluOpInternalGetCommitId");
    const char *(*branch)(void) = dlsym(library, "mluOpInternalGetBranchInfo");
    name_of = dlsym(library, "mluOpInternalGetKernelName");
    unsubscribe = dlsym(library, "mluOpInternalUnsubscribe");
    /* The call that follows the event says more: its queue, its result and its times. */
    if (dladdr(dlsym(library, "cnrtInvokeKernel"), &runtime))
        passes_through_cnrt = runtime.dli_fbase != own.dli_fbase;
    spool_fact("cambricon", 0, "library", "%s", own.dli_fname);
    if (commit || branch)
        spool_fact("note", 0, "mluops", "mlu-ops was built from commit %s of branch %s.",
                   (commit ? commit() : NULL) ?: "unknown",
                   (branch ? branch() : NULL) ?: "unknown");
    for (uintptr_t is_api = 0; is_api < 2; is_api++) {
        int status = subscribe(is_api ? API_EVENT : LAUNCH_EVENT, on_event, (void *)is_api,
                               &accelscope_subscribers[is_api]);
        spool_fact("note", 0, is_api ? "mluops-api" : "mluops-launch",
                   "The subscription to mlu-ops's %s event %s%s.", is_api ? "API" : "launch",
                   status ? "was refused with " : "succeeded but stayed silent",
                   status ? status_name(status) : ": not every build publishes it");
    }
    atexit(leave);
}

/* In this library and those that it needs, or with NULL in all. */
EXPORT void accelscope_subscribe(void *library) {
    static const char name[] = "mluOpInternalSubscribe";
    if (has_subscribed || is_looking) return;
    is_looking = true;
    subscribe_with(library ? dlsym(library, name) : probe_real(name));
    dlerror();
    is_looking = false;
}

int cnrtInvokeKernel(void *kernel, dim3 dim, int32_t ktype, void *args, size_t reserved,
                     void *queue) {
    typeof(cnrtInvokeKernel) *real = real_function(ID_cnrtInvokeKernel);
    if (!real) return NO_SUCH_FUNCTION;
    bool is_recorded = kernel && announced == kernel;
    announced = NULL;
    if (is_recorded) passes_through_cnrt = true;
    if (is_recorded) return real(kernel, dim, ktype, args, reserved, queue);
    if (may_have_loaded && atomic_exchange(&may_have_loaded, false)) accelscope_subscribe(NULL);
    is_launching = true;
    int result = record_launch((launch){kernel, dim, ktype, args, reserved, queue}, real);
    is_launching = false;
    return result;
}

void __bangRegisterFunction(void *module, void *host, void *device, const char *name, int limit,
                            void *task, void *dim, void *size) {
    typeof(__bangRegisterFunction) *real = real_function(HOOKS - 1);
    char **known = find_handle(host, sizeof *known);
    if (known && name) *known = strdup(name);
    may_have_loaded = true;
    if (real) real(module, host, device, name, limit, task, dim, size);
}

static void *on_lookup(void *library, const char *name) {
    if (library == RTLD_DEFAULT || library == RTLD_NEXT || is_looking) return NULL;
    accelscope_subscribe(library);
    for (size_t hook = 0; hook < HOOKS; hook++) {
        if (strcmp(name, hooks[hook].name)) continue;
        is_looking = true;
        void *real = real_function(hook), *found = dlsym(library, name);
        is_looking = false;
        if (found && found == real) return hooks[hook].ours;
    }
    return NULL;
}

/* For a program that is already running, in which nothing was preloaded. */
EXPORT bool accelscope_stand_in_front(void *runtime) {
    return hooks[0].real || spool_redirect(runtime, hooks, HOOKS);
}

__attribute__((constructor)) static void start(void) {
    int programs_errno = errno;
    if (spool_was_launched()) accelscope_subscribe(NULL);
    errno = programs_errno;
}
