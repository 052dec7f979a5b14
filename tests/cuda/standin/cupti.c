/* A CUPTI without a GPU. It keeps the real one's rules, as its headers state them: one subscriber,
   a buffer for each thread, and no buffer handed over while work in it is unfinished. What the real
   library can do without a driver, it is asked to do. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "tool.h"

typedef struct buffer {
    uint8_t *data;
    size_t size, used;
    uint64_t finishes;
    pid_t writer; /* 0 once it is full */
    struct buffer *next;
} buffer;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static buffer *buffers;
static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc complete;
static CUpti_CallbackFunc subscriber;
static bool kinds[64], calls[3][2048], kind_was_disabled[3], callbacks[7][2048], system_ids;
static size_t dropped;
static pid_t owner;
static __thread bool in_callback;

static void *real(const char *name) {
    static void *library;
    if (!library) library = dlopen(REAL_CUPTI, RTLD_LAZY);
    return dlsym(library, name);
}
#define REAL(function)                                                                             \
    ({                                                                                             \
        static typeof(function) *found;                                                            \
        found ? found : (found = real(#function));                                                 \
    })

static long setting(const char *name) { return getenv(name) ? atol(getenv(name)) : 0; }

static uint64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    return time.tv_sec * 1000000000ull + time.tv_nsec + setting("STANDIN_CLOCK_STEP");
}

static uint32_t thread_id(void) { return system_ids ? (uint32_t)gettid() : (uint32_t)pthread_self(); }

static int domain_of(int kind) {
    return kind == CUPTI_ACTIVITY_KIND_DRIVER ? 1 : kind == CUPTI_ACTIVITY_KIND_RUNTIME ? 2 : 0;
}

static void report(const void *record, size_t size) {
    const CUpti_ActivityAPI *call = record;
    int domain = domain_of(call->kind);
    if (domain ? !calls[domain][call->cbid] || kind_was_disabled[domain] : !kinds[call->kind]) return;
    pid_t thread = gettid();
    pthread_mutex_lock(&lock);
    buffer *own = buffers;
    while (own && own->writer != thread) own = own->next;
    if (own && own->used + size > own->size) own->writer = 0;
    if (!own || !own->writer) {
        size_t most;
        own = calloc(1, sizeof *own);
        if (request) request(&own->data, &own->size, &most);
        if (own->data && (uintptr_t)own->data % 8) abort();
        if (own->data) own->writer = thread, own->next = buffers, buffers = own;
    }
    if (own->data) {
        memcpy(own->data + own->used, record, size);
        own->used += size;
        const kernel_record *kernel = record;
        if (call->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL && kernel->end > own->finishes)
            own->finishes = kernel->end;
    } else {
        dropped++;
        free(own);
    }
    pthread_mutex_unlock(&lock);
}

static void call_back(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data) {
    CUpti_CallbackFunc function = subscriber;
    if (!function || !callbacks[domain][id] || in_callback) return;
    in_callback = true;
    function(NULL, domain, id, data);
    in_callback = false;
}

/* Its threads and locks do not survive a fork. */
static CUptiResult start(void) {
    static const tool own = {report, call_back, thread_id, now};
    if (owner && owner != getpid()) abort();
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY);
    if (!driver) return CUPTI_ERROR_NOT_INITIALIZED;
    if (!owner) dropped = setting("STANDIN_DROPPED");
    owner = getpid();
    *(const tool **)dlsym(driver, "attached_tool") = &own;
    return CUPTI_SUCCESS;
}

static void blank_unfinished(buffer *each, uint64_t time) {
    for (CUpti_Activity *record = NULL; !cuptiActivityGetNextRecord(each->data, each->used, &record);) {
        kernel_record *kernel = (void *)record;
        if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL && kernel->end > time)
            kernel->start = kernel->end = 0;
    }
}

CUptiResult cuptiActivityFlushAll(uint32_t flags) {
    if (start() || !complete) return CUPTI_ERROR_INVALID_OPERATION;
    uint64_t time = now();
    buffer *ready = NULL;
    pthread_mutex_lock(&lock);
    for (buffer **link = &buffers, *each; (each = *link);)
        if (each->finishes <= time || flags & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED)
            *link = each->next, each->next = ready, ready = each;
        else
            link = &each->next;
    pthread_mutex_unlock(&lock);
    for (buffer *each; (each = ready); free(each)) {
        ready = each->next;
        if (each->finishes > time) blank_unfinished(each, time);
        complete(NULL, 0, each->data, each->size, each->used);
    }
    /* As in the captures, a flush reports itself, which takes a new buffer. */
    CUpti_ActivityOverhead3 overhead = {
        CUPTI_ACTIVITY_KIND_OVERHEAD, CUPTI_ACTIVITY_OVERHEAD_CUPTI_BUFFER_FLUSH,
        CUPTI_ACTIVITY_OBJECT_THREAD, {.pt = {getpid(), thread_id()}}, time, now()};
    report(&overhead, sizeof overhead);
    return CUPTI_SUCCESS;
}

static CUptiResult switch_kind(CUpti_ActivityKind kind, bool on) {
    if (on && kind == setting("STANDIN_REFUSED_KIND")) return CUPTI_ERROR_NOT_SUPPORTED;
    kinds[kind] = on;
    memset(calls[domain_of(kind)], on, sizeof *calls);
    kind_was_disabled[domain_of(kind)] = !on;
    return start();
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) { return switch_kind(kind, true); }
CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) { return switch_kind(kind, false); }

#ifndef BEFORE_12_5
CUptiResult cuptiActivityEnableDriverApi(CUpti_CallbackId id, uint8_t on) {
    calls[CUPTI_CB_DOMAIN_DRIVER_API][id] = on;
    return start();
}

CUptiResult cuptiActivityEnableRuntimeApi(CUpti_CallbackId id, uint8_t on) {
    calls[CUPTI_CB_DOMAIN_RUNTIME_API][id] = on;
    return start();
}
#endif

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc on_request,
                                           CUpti_BuffersCallbackCompleteFunc on_complete) {
    request = on_request;
    complete = on_complete;
    return start();
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t stream, size_t *count) {
    *count = __atomic_exchange_n(&dropped, 0, __ATOMIC_SEQ_CST);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *handle, CUpti_CallbackFunc function, void *data) {
    if (start()) return start();
    if (setting("STANDIN_SUBSCRIBE_RESULT")) return setting("STANDIN_SUBSCRIBE_RESULT");
    if (subscriber) return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    subscriber = function;
    *handle = (CUpti_SubscriberHandle)&subscriber;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle handle) {
    subscriber = NULL;
    memset(callbacks, 0, sizeof callbacks);
    return start();
}

CUptiResult cuptiEnableCallback(uint32_t on, CUpti_SubscriberHandle handle,
                                CUpti_CallbackDomain domain, CUpti_CallbackId id) {
    if (!subscriber || !id || id >= 2048) return CUPTI_ERROR_INVALID_PARAMETER;
    callbacks[domain][id] = on;
    return start();
}

CUptiResult cuptiSetThreadIdType(CUpti_ActivityThreadIdType type) {
    system_ids = type == CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM;
    return CUPTI_SUCCESS;
}

/* The stand-in driver's context for device N is the number N + 1. */
CUptiResult cuptiGetContextId(CUcontext context, uint32_t *id) { return *id = (uintptr_t)context, 0; }
CUptiResult cuptiGetDeviceId(CUcontext context, uint32_t *id) { return *id = (uintptr_t)context - 1, 0; }
CUptiResult cuptiGetGraphNodeId(CUgraphNode node, uint64_t *id) { return *id = *(uint64_t *)node, 0; }
CUptiResult cuptiGetTimestamp(uint64_t *time) { return *time = now(), 0; }

CUptiResult cuptiGetVersion(uint32_t *version) {
#ifdef BEFORE_12_5
    return *version = 22, 0;
#endif
    return REAL(cuptiGetVersion)(version);
}

CUptiResult cuptiGetResultString(CUptiResult result, const char **name) {
    return REAL(cuptiGetResultString)(result, name);
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t id, const char **name) {
    return REAL(cuptiGetCallbackName)(domain, id, name);
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *data, size_t used, CUpti_Activity **record) {
    return REAL(cuptiActivityGetNextRecord)(data, used, record);
}

/* The rest is for tests. */
int standin_enabled_callbacks(void) {
    int count = 0;
    for (int id = 0; id < 2048; id++) count += callbacks[1][id] + callbacks[2][id];
    return count;
}

/* A captured buffer's records go the way of new ones, so only those that are switched on arrive. */
void standin_replay(uint8_t *data, size_t used) {
    CUpti_Activity *record = NULL, *last = NULL;
    for (; !cuptiActivityGetNextRecord(data, used, &record); last = record)
        if (last) report(last, (char *)record - (char *)last);
    report(last, data + used - (uint8_t *)last);
}

/* Straight to the profiler, which leaves a buffer that is not its own alone. */
void standin_hand_over(uint8_t *data, size_t used) { complete(NULL, 0, data, used, used); }
