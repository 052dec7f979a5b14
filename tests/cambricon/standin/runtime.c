/* CNRT. A kernel takes dim.x microseconds. Without NOTIFIERS it cannot time anything. */
#include "cnrt.h"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>

enum { NOT_READY = 1, INVALID = 100006, NO_MEMORY = 100100, MOST_NOTIFIERS = 8192 };
typedef struct { _Atomic int64_t free_at, busy; int is_capturing; } queue;
typedef struct { int64_t time, busy; } notifier;

static queue default_queue;
static __thread int device, last_error;
static _Atomic int notifiers, launches;
#define RETURN(code) return (code) ? last_error = (code) : 0
#define OR_DEFAULT(on) ((on) ?: &default_queue)

/* The device's clock has an origin of its own. */
static int64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000ll + time.tv_nsec + 777000000000;
}

static int64_t next_start(queue *on) { int64_t time = now(); return on->free_at > time ? on->free_at : time; }

int cnrtGetLastError(void) { int error = last_error; return last_error = 0, error; }
int cnrtGetDeviceCount(unsigned *count) { return *count = 2, 0; }
int cnrtGetLibVersion(int *major, int *minor, int *patch) { return *major = 6, *minor = 14, *patch = 1, 0; }
int cnrtSetDevice(int number) { return device = number, 0; }
int cnrtGetDevice(int *number) { return *number = device, 0; }
int cnrtQueueCreate(queue **made) { return !(*made = calloc(1, sizeof(queue))); }
int cnrtQueueBeginCapture(queue *on, int mode) { return on->is_capturing = 1, 0; }
int cnrtQueueIsCapturing(queue *on, int *status) { return *status = OR_DEFAULT(on)->is_capturing, 0; }
int cnrtMalloc(void **memory, size_t size) { return size >> 40 ? NO_MEMORY : !(*memory = malloc(size)); }
int cnrtFree(void *memory) { return free(memory), 0; }
int cnrtMemset(void *memory, int value, size_t size) { return 0; }
int cnrtMemcpy(void *to, void *from, size_t size, int way) { return 0; }
int cnrtDeviceReset(void) { return 0; }
void __bangRegisterFunction(void **module, const char *host, char *device, const char *name, int limit, cnrtDim3_t *id, cnrtDim3_t *dim, int *size) {}
int standin_launches(void) { return launches; }

int cnrtQueueSync(queue *on) {
    for (int64_t until = OR_DEFAULT(on)->free_at; now() < until;) nanosleep(&(struct timespec){0, 20000}, NULL);
    return 0;
}

int cnrtInvokeKernel(const void *kernel, cnrtDim3_t dim, cnrtFunctionType_t type, void **args, size_t reserved, queue *on) {
    on = OR_DEFAULT(on);
    if (!dim.x) RETURN(INVALID);
    if (!on->is_capturing) on->free_at = next_start(on) + dim.x * 1000ll, on->busy += dim.x * 1000ll, launches++;
    return 0;
}

#ifdef NOTIFIERS
int cnrtNotifierCreate(notifier **made) {
    if (notifiers >= MOST_NOTIFIERS) RETURN(NO_MEMORY);
    return notifiers++, !(*made = calloc(1, sizeof(notifier)));
}
int cnrtNotifierDestroy(notifier *it) { return notifiers--, free(it), 0; }
int cnrtPlaceNotifier(notifier *it, queue *on) {
    on = OR_DEFAULT(on);
    if (on->is_capturing) abort(); /* it would become part of the program's graph */
    return *it = (notifier){next_start(on), on->busy}, 0;
}
int cnrtQueryNotifier(notifier *it) { if (it->time > now()) RETURN(NOT_READY); return 0; }
int cnrtNotifierDuration(notifier *from, notifier *to, float *us) { return *us = (to->busy - from->busy) / 1e3, cnrtQueryNotifier(to); }
int cnrtNotifierElapsedTime(notifier *from, notifier *to, float *ms) {
    if (to->time < from->time) RETURN(INVALID);
    return *ms = (to->time - from->time) / 1e6, cnrtQueryNotifier(to);
}
#endif
