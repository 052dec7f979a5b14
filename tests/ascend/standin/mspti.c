/* MSPTI, with its traps. STANDIN_LOG names a file for the calls it gets, STANDIN_REFUSE has
   "FUNCTION RESULT", and STANDIN_KINDS is the last kind that it knows. */
#define _GNU_SOURCE
#include "mspti.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CHANNEL_SIZE = 4096, NO_STREAM = -1, MEMBERS = 4 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER, channel_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t threads_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
static void (*request)(char **, size_t *, size_t *), (*complete)(char *, size_t, size_t);
static void (*callback)(void *, u32, u32, const msptiCallbackData *);
static struct buffer { char *bytes; size_t size, used; bool is_asked_for; } current;
static pthread_t completers[4096];
static size_t completer_count, in_channel, running;
static struct { size_t size; char bytes[72]; } channel[CHANNEL_SIZE];
static _Atomic bool subscribed, has_reader, kinds[13], domains[3];
static _Atomic u64 last_id, last_mark, external[5][8], depths[5];
static __thread u64 latest_id;
static char domain_off[256];
static reporter **reporter_place;
static u64 (*now)(void);

static int logged(const char *function, int argument) {
    FILE *log = getenv("STANDIN_LOG") ? fopen(getenv("STANDIN_LOG"), "a") : NULL;
    if (log) fprintf(log, "%s %d\n", function, argument), fclose(log);
    const char *refusal = getenv("STANDIN_REFUSE") ?: "";
    return strncmp(refusal, function, strlen(function)) ? 0 : atoi(refusal + strlen(function));
}
#define ENTER(argument) for (int refusal = logged(__func__, argument); refusal;) return refusal

static bool is_preloaded(void) { return strstr(getenv("LD_PRELOAD") ?: "", "libmspti.so"); }

/* Later buffers overtake earlier ones. */
static void *complete_later(void *retired) {
    static _Atomic int turn;
    struct buffer *buffer = retired;
    usleep(turn++ % 2 ? 0 : 30000);
    complete(buffer->bytes, buffer->size, buffer->used);
    free(buffer);
    return NULL;
}

static void append(const void *record, size_t size) {
    pthread_mutex_lock(&lock);
    if (current.bytes && current.used >= current.size * 0.8) {
        pthread_mutex_lock(&threads_lock);
        pthread_create(&completers[completer_count++], NULL, complete_later, memcpy(malloc(sizeof current), &current, sizeof current));
        pthread_mutex_unlock(&threads_lock);
        current = (struct buffer){0};
    }
    if (!current.is_asked_for && request) request(&current.bytes, &current.size, &(size_t){0});
    current.is_asked_for = request;
    if (current.bytes) memcpy(current.bytes + current.used, record, size), current.used += size;
    pthread_mutex_unlock(&lock);
}

void standin_append(const void *record, size_t size) { append(record, size); }
void standin_lose_buffer(void) { complete(NULL, 0, 0); }

static void record(const void *record, size_t size) {
    if (kinds[*(const u32 *)record]) append(record, size);
}

/* The latest tasks run until the device is synchronised, and wait in the channel until it is read. */
static void read_channel(void) {
    pthread_mutex_lock(&channel_lock);
    size_t done = in_channel - running;
    for (size_t at = 0; at < done; at++) record(channel[at].bytes, channel[at].size);
    memmove(channel, channel + done, (in_channel = running) * sizeof *channel);
    pthread_mutex_unlock(&channel_lock);
}

static void from_device(const void *done, size_t size) {
    if (!kinds[*(const u32 *)done]) return;
    pthread_mutex_lock(&channel_lock);
    while (in_channel == CHANNEL_SIZE) {
        pthread_mutex_unlock(&channel_lock);
        read_channel();
        pthread_mutex_lock(&channel_lock);
    }
    memcpy(channel[in_channel].bytes, done, channel[in_channel].size = size);
    in_channel++, running = 1;
    pthread_mutex_unlock(&channel_lock);
}

static void synchronized(void) {
    pthread_mutex_lock(&channel_lock);
    running = 0;
    pthread_mutex_unlock(&channel_lock);
}

static void *keep_reading(void *unused) {
    for (; has_reader; usleep(getenv("STANDIN_LOG") ? 1000 : 100000))
        if (!getenv("STANDIN_LOG")) read_channel();
    return NULL;
}

static void *wait_for_ever(void *unused) {
    static pthread_mutex_t own = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&own);
    return (void *)(long)pthread_cond_wait(&never, &own);
}

/* Work whose kind is off gets no id. */
static u64 new_id(u32 kind) {
    if (kind && !kinds[kind]) return latest_id;
    latest_id = ++last_id;
    for (kind = 1; kind < 5; kind++)
        if (depths[kind]) record(&(msptiActivityExternalCorrelation){8, kind, external[kind][depths[kind] - 1], latest_id}, 24);
    return latest_id;
}

static void api(u32 kind, const char *name, u64 start) {
    static __thread u32 pid, tid;
    if (pid != getpid()) pid = getpid(), tid = gettid();
    record(&(msptiActivityApi){kind, start, now(), {pid, tid}, latest_id, name}, 48);
}

static u64 mark(u32 flag, u64 id, const char *name, const char *domain, u32 stream) {
    static u32 streams[1024];
    if (!kinds[1] || strlen(name) >= 255 || (*domain && !strcmp(domain, domain_off))) return 0;
    if (id) stream = streams[id % 1024];
    else streams[(id = ++last_mark) % 1024] = stream;
    msptiActivityMarker marker = {1, stream ? flag << 3 : flag, 0, now(), id, {{getpid(), gettid()}}, strdup(name), strdup(domain)};
    record(&marker, sizeof marker);
    marker = (msptiActivityMarker){1, marker.flag, 1, marker.timestamp + flag * 1000, id, {{0, stream}}, "", ""};
    if (stream) from_device(&marker, sizeof marker);
    return id;
}

static pthread_t reader;

int msptiSubscribe(void **handle, void *function, void *data) {
    static reporter own = {new_id, api, from_device, synchronized, mark};
    ENTER(0);
    if (!handle) return 1;
    if (subscribed) return 2;
    subscribed = has_reader = true, callback = function, *handle = &own, *reporter_place = &own;
    return pthread_create(&reader, NULL, keep_reading, NULL);
}

int msptiUnsubscribe(void *handle) {
    ENTER(0);
    subscribed = has_reader = domains[1] = domains[2] = false, *reporter_place = NULL;
    return pthread_detach(reader), 0;
}

/* As the real manager's destructor does, this waits for a thread that a forked child lacks. */
static pid_t manager_pid;
static void destroy_manager(void) {
    if (getpid() != manager_pid) wait_for_ever(NULL);
    logged("destructor", 0);
}

int msptiActivityRegisterCallbacks(void *requested, void *completed) {
    ENTER(0);
    if (!request) manager_pid = getpid(), atexit(destroy_manager);
    return request = requested, complete = completed, 0;
}

/* What another thread does just before a kind is switched on. */
void (*standin_meanwhile)(void);
void standin_read_channel(void) { read_channel(); }

int msptiActivityEnable(u32 kind) {
    ENTER(kind);
    void (*meanwhile)(void) = standin_meanwhile;
    standin_meanwhile = NULL;
    if (meanwhile) meanwhile();
    if (!kind || kind > atoi(getenv("STANDIN_KINDS") ?: "12")) return 1;
    if (kind >= 4 && kind <= 7 && !is_preloaded()) return 6;
    return kinds[kind] = true, 0;
}

/* Kernels have one channel, markers and Hccl the other, and Communication has both. */
static int channels_of(u32 kind) { return kind == 9 ? 3 : kind == 2 ? 1 : kind == 1 || kind == 4 ? 2 : 0; }

int msptiActivityDisable(u32 kind) {
    ENTER(kind);
    if (channels_of(kind)) {
        pthread_mutex_lock(&channel_lock);
        for (size_t at = 0; at < in_channel - running; at++)
            if (channels_of(*(u32 *)channel[at].bytes) & channels_of(kind)) record(channel[at].bytes, channel[at].size), *(u32 *)channel[at].bytes = 0;
        pthread_mutex_unlock(&channel_lock);
    }
    return kinds[kind] = false;
}

int msptiActivityFlushAll(u32 flag) {
    ENTER(0);
    pthread_mutex_lock(&threads_lock);
    while (completer_count) pthread_join(completers[--completer_count], NULL);
    pthread_mutex_unlock(&threads_lock);
    pthread_mutex_lock(&lock);
    if (current.is_asked_for) complete(current.bytes, current.size, current.used);
    current = (struct buffer){0};
    return pthread_mutex_unlock(&lock);
}

int msptiEnableDomain(u32 on, void *handle, u32 domain) { return is_preloaded() ? domains[domain] = on, 0 : 6; }
int msptiActivityDisableMarkerDomain(const char *name) { return !strcpy(domain_off, name); }
int msptiActivityEnableMarkerDomain(const char *name) { return *domain_off = 0; }
int msptiActivityPushExternalCorrelationId(u32 kind, u64 id) { return external[kind][depths[kind]++] = id, 0; }
int msptiActivityPopExternalCorrelationId(u32 kind, u64 *id) {
    return !id ? 1 : !depths[kind] ? 5 : (*id = external[kind][--depths[kind]], 0);
}

/* Only the site and the name are filled in. */
static void call_back(u32 domain, u32 id, u32 site, const char *name) {
    msptiCallbackData data;
    memset(&data, 0xAB, sizeof data);
    data.callbackSite = site, data.functionName = name;
    if (domains[domain] && callback) callback(NULL, domain, id, &data);
}

#define HOOK(name, domain, id, after)                                                              \
    int name(u64 a, u64 b, u64 c, u64 d, u64 e, u64 f, u64 g) {                                    \
        int (*real)() = dlsym(dlopen("libascendcl.so", RTLD_LAZY), #name);                         \
        u64 start = now();                                                                         \
        if (domain == 1 && id > 10) new_id(0);                                                     \
        call_back(domain, id, 0, #name);                                                           \
        int result = real(a, b, c, d, e, f, g);                                                    \
        call_back(domain, id, 1, #name);                                                           \
        after;                                                                                     \
        return result;                                                                             \
    }
#define MEMORY(release, address, size) record(&(msptiActivityMemory){5, release, 1, latest_id, start, now(), address, size, getpid(), 0, NO_STREAM}, 64)
#define MOVE(kind, first, size, stream, async) record(&(msptiActivityMemcpy){kind, first, size, start, now(), 0, stream, latest_id, async}, 56)
#define SPAN(name, bytes, group, stream) u64 end = now(); from_device(&(msptiActivityHccl){4, start, end, {0, stream}, (double)(bytes) / (end - start), name, (char *)group}, 56)

HOOK(aclrtSynchronizeStream, 1, 9, )
HOOK(aclrtLaunchKernel, 1, 10, )
HOOK(aclrtMalloc, 1, 15, MEMORY(0, *(u64 *)a, b))
HOOK(aclrtFree, 1, 16, MEMORY(1, a, 0))
HOOK(aclrtMemcpy, 1, 22, MOVE(7, (u32)e + 1, d, NO_STREAM, 0))
HOOK(aclrtMemcpyAsync, 1, 24, MOVE(7, (u32)e + 1, d, f, 1))
HOOK(aclrtMemset, 1, 27, MOVE(6, c, d, NO_STREAM, 0))
HOOK(aclrtMemsetAsync, 1, 28, MOVE(6, c, d, e, 1))
HOOK(HcclAllReduce, 2, 1, SPAN("HcclAllReduce", c * 4, f, g))
HOOK(HcclAllGather, 2, 3, SPAN("HcclAllGather", c * 2 * MEMBERS, e, f))

__attribute__((constructor)) static void start(void) {
    void *profapi = dlopen("libprofapi.so", RTLD_LAZY);
    if (!profapi) fputs("  what():  libprofapi.so is not found\n", stderr), abort();
    if (getenv("STANDIN_LACKS")) printf("%s: cannot open shared object file\n", getenv("STANDIN_LACKS")), fflush(stdout);
    reporter_place = dlsym(profapi, "prof_reporter"), now = dlsym(profapi, "prof_now");
}
