/* Device work. A command is an open record from its call until its event completes. */
#include "layer.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CL_EVENT_STATUS = 0x11D3, CL_QUEUED = 0x1280, CL_START = 0x1282, CL_END = 0x1283 };

typedef struct {
    work_record record;
    const loader *loader;
    void *event;
    /* The event's callback is one holder. A thread that cannot wait for it becomes another. */
    _Atomic uint32_t holders;
    _Atomic bool claimed;
} command;

static spool_stream commands = {"opencl-work", sizeof(work_record),
                                sizeof(command) - sizeof(work_record)};
static __thread command *latest;

void describe_launch(cl_call *call, void *kernel, uint32_t dimensions, const size_t *global,
                     const size_t *local) {
    enum { CL_KERNEL_FUNCTION_NAME = 0x1190 };
    if (!call->common.recording && !call->common.watched) return;
    clGetKernelInfo_function ask = call->loader->clGetKernelInfo;
    char *name = call->short_name;
    size_t size = 0;
    if (ask(kernel, CL_KERNEL_FUNCTION_NAME, 0, NULL, &size) || !size) return;
    if (size > sizeof call->short_name && !(name = malloc(size))) return;
    if (ask(kernel, CL_KERNEL_FUNCTION_NAME, size, name, NULL)) name[0] = 0;
    call->common.seen.kernel_name = name;
    probe_range(&call->common, dimensions, global, local);
}

int64_t volume(const size_t *region) { return region[0] * region[1] * region[2]; }

int64_t image_bytes(const loader *next, void *image, const size_t *region) {
    size_t pixel;
    bool known = ASK(next, clGetImageInfo, image, 0x1111 /* CL_IMAGE_ELEMENT_SIZE */, pixel);
    return known ? volume(region) * (int64_t)pixel : UNKNOWN_SIZE;
}

static void write_out(command *done, int32_t status) {
    if (atomic_exchange(&done->claimed, true)) return;
    work_record *record = &done->record;
    record->status = status;
    if (status == CL_COMPLETE) {
        (void)ASK(done->loader, clGetEventProfilingInfo, done->event, CL_QUEUED, record->queued);
        (void)ASK(done->loader, clGetEventProfilingInfo, done->event, CL_START, record->start);
        (void)ASK(done->loader, clGetEventProfilingInfo, done->event, CL_END, record->end);
    }
    spool_publish(&commands, done);
}

static void let_go(command *held) {
    if (--held->holders) return;
    held->loader->clReleaseEvent(held->event);
    spool_release(held);
}

static void on_complete(void *event, int32_t status, void *done) {
    write_out(done, status);
    let_go(done);
}

typedef struct {
    int64_t launched_before;
    uint64_t count;
} tally;

/* A wait can return before the callbacks of what it waited for have run. */
static void settle(void *open, void *unfinished) {
    command *pending = open;
    uint32_t holders = pending->holders;
    while (holders && !atomic_compare_exchange_weak(&pending->holders, &holders, holders + 1)) {}
    if (!holders) return;
    int32_t status = CL_COMPLETE + 1;
    (void)ASK(pending->loader, clGetEventInfo, pending->event, CL_EVENT_STATUS, status);
    if (status <= CL_COMPLETE) {
        write_out(pending, status);
        while (spool_is_open(pending)) sched_yield(); /* the callback is writing it */
    } else if (unfinished && pending->record.call_start <= ((tally *)unfinished)->launched_before) {
        ((tally *)unfinished)->count++;
    }
    let_go(pending);
}

void settle_latest(void) {
    if (latest && spool_is_open(latest)) settle(latest, NULL);
}

uint64_t accelscope_flush(int64_t launched_before) {
    tally unfinished = {launched_before};
    spool_each_open(&commands, settle, &unfinished);
    return unfinished.count;
}

static void flush_at_exit(void) { accelscope_flush(0); }

/* Registered after the driver's own exit handlers, so that it runs before them. */
static void arrange_last_flush(void) { atexit(flush_at_exit); }

void follow(cl_call *call, void *queue, void *event, int64_t bytes) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const loader *next = call->loader;
    command *pending = spool_open(&commands);
    if (!pending) {
        if (event == call->own_event) next->clReleaseEvent(event);
        return;
    }
    pthread_once(&once, arrange_last_flush);
    if (event != call->own_event) next->clRetainEvent(event);
    if (!queue) (void)ASK(next, clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE, queue);
    queue_info place = find_queue(queue);
    pending->record = probe_work(&call->common, place.device, place.number, bytes);
    pending->loader = next;
    pending->event = event;
    atomic_store_explicit(&pending->claimed, false, memory_order_relaxed);
    atomic_store_explicit(&pending->holders, 1, memory_order_release);
    latest = pending;
    int32_t status = next->clSetEventCallback(event, CL_COMPLETE, on_complete, pending);
    if (status) on_complete(event, status, pending);
    if (call->common.flags & BLOCKING) settle_latest();
}
