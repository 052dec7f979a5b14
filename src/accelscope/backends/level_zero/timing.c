/* Device work. Each command signals an event that has timestamps: the program's if it has them, or
   else one of ours, and then a barrier signals the program's. */
#include "drainer.h"
#include "known.h"

#include <unistd.h>

enum { POOL_SIZE = 256, PATIENCE_NS = 2000000000 };
static spool_stream works = {"level-zero-work", sizeof(work_record)};
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static TAILQ_HEAD(, known) busy = TAILQ_HEAD_INITIALIZER(busy);
static bool has_exited;

static void recycle(known *event) {
    if (!event->pool || event->spoiled) return;
    event->spare = event->context->spare;
    event->context->spare = event;
}

static bool settle(known *timer, bool give_up) {
    uint64_t ticks[4];
    if (!timer->busy) return true;
    bool done = !ze.zeEventQueryKernelTimestamp(timer->handle, ticks) && ticks[1] != timer->stale_end;
    if (!done && !give_up) return false;
    work_record *work = timer->work;
    if (work && done) work->start = ticks[0], work->end = ticks[1], work->queued = spool_now();
    if (work) read_clock(timer->device), spool_close(&works, work);
    TAILQ_REMOVE(&busy, timer, link);
    timer->busy = false, timer->spoiled = !done;
    if (timer->single_use) recycle(timer);
    return true;
}

static uint64_t settle_all(known *giving_up_on, int64_t launched_before) {
    uint64_t unfinished = 0;
    for (known *timer = TAILQ_FIRST(&busy), *next; timer; timer = next) {
        next = TAILQ_NEXT(timer, link);
        if (!settle(timer, timer->context == giving_up_on))
            unfinished += timer->work && timer->work->call_start <= launched_before;
    }
    return unfinished;
}

/* Work mostly ends in order, so this stops at the first that has not. The rest is left to `drain`. */
void collect(void) { LOCKED while (!TAILQ_EMPTY(&busy) && settle(TAILQ_FIRST(&busy), false)) {} }

uint64_t accelscope_flush(int64_t launched_before) {
    uint64_t unfinished = 0;
    is_our_own = true;
    LOCKED if (!has_exited) unfinished = settle_all(NULL, launched_before);
    is_our_own = false;
    return unfinished;
}

static void drain(bool last) { accelscope_flush(0); }

static void finish(void) {
    drain(true);
    LOCKED has_exited = true;
}

/* Work that was running at a fork is the parent's. */
static void start_afresh(void) {
    pthread_mutex_init(&lock, NULL);
    for (known *each = TAILQ_FIRST(&busy); each; each = TAILQ_NEXT(each, link)) each->busy = false;
    TAILQ_INIT(&busy);
}

/* An event is made anew for each use: one that an in-order list has signalled does not reset cleanly. */
static known *own_event(known *context) {
    known *event = context->spare, *last = context->own;
    if (event) context->spare = event->spare;
    else if ((event = calloc(1, sizeof *event))) {
        uint32_t pool[6] = {0x10, [4] = 1 | 4 /* host-visible, with timestamps */, POOL_SIZE};
        *event = (known){.context = context, .own = last, .number = last ? (last->number + 1) % POOL_SIZE : 0};
        if (event->number) event->pool = last->pool;
        else if (ze.zeEventPoolCreate(context->handle, pool, 0, NULL, &event->pool)) return free(event), NULL;
        context->own = event;
    } else return NULL;
    uint32_t description[8] = {0x11, [4] = event->number, 4, 4 /* the host's scope */};
    if (event->handle) ze.zeEventDestroy(event->handle);
    event->stale_end = -1;
    if (ze.zeEventCreate(event->pool, description, &event->handle)) event->handle = NULL;
    return event->handle ? event : NULL;
}

/* An event holds one time, so the work that last signalled it must end before it is used again. */
void make_ready(known *timer, int64_t since) {
    uint64_t ticks[4];
    for (bool settled = false;; usleep(20)) {
        LOCKED settled = settle(timer, spool_now() > since + PATIENCE_NS);
        if (settled) break;
    }
    if (timer->pool) ze.zeEventHostReset(timer->handle);
    else timer->stale_end = ze.zeEventQueryKernelTimestamp(timer->handle, ticks) ? (uint64_t)-1 : ticks[1];
}

static void start(known *timer, known *list, const work_record *work) {
    static spool_drainer drainer = {drain};
    static bool is_arranged;
    /* Registered after the driver's own exit handlers, so that it runs before them. */
    if (!is_arranged) is_arranged = !atexit(finish) && !pthread_atfork(NULL, NULL, start_afresh);
    spool_start_drainer(&drainer);
    if (timer && timer->busy) settle(timer, true), timer->spoiled = true; /* twice in one submission */
    if (!timer || timer->spoiled) return work ? spool_write(&works, work) : (void)0;
    if ((timer->work = work ? spool_open(&works) : NULL)) *timer->work = *work;
    timer->busy = true, timer->single_use = list->immediate;
    timer->context = list->context, timer->device = list->device;
    TAILQ_INSERT_TAIL(&busy, timer, link);
}

/* Returns the event that the command is to signal. A list that runs later is timed whether or not
   anything is recorded now. */
void *time_command(ze_call *call, void *handle, void *event) {
    known *list = know(handle), *theirs = know(event);
    if (!list->device || list->device->number < 0 || !probe_enabled()) return event;
    if (list->immediate && (!call->base.record || is_capturing(handle))) return event;
    call->list = list;
    if (list->untimable) return event;
    if (event && theirs->has_times) {
        if (list->immediate) make_ready(theirs, spool_now());
        return (call->timer = theirs)->handle;
    }
    collect();
    LOCKED call->timer = own_event(list->context);
    call->owed = call->timer ? event : NULL;
    return call->timer ? call->timer->handle : event;
}

void follow_command(ze_call *call, int64_t bytes) {
    known *list = call->list;
    if (call->base.seen.result && call->timer) LOCKED recycle(call->timer);
    if (call->base.seen.result || !list) return;
    if (call->owed && ze.zeCommandListAppendBarrier(list->handle, call->owed, 0, NULL))
        ze.zeCommandListAppendSignalEvent(list->handle, call->owed);
    probe_call by = call->base;
    by.record = by.record ?: &(call_record){.function = by.seen.function};
    work_record work = probe_work(&by, list->device->number - 1, list->number, bytes);
    work.from = call->from, work.to = call->to;
    command *kept = list->immediate ? NULL : malloc(sizeof *kept);
    if (kept) *kept = (command){work, call->timer, list->commands}, list->commands = kept;
    else if (list->immediate) LOCKED start(call->timer, list, &work);
    else spool_count_dropped(1);
}

void prepare_lists(uint32_t count, void **lists) {
    int64_t since = spool_now();
    for (uint32_t at = 0; lists && at < count; at++)
        for (command *each = know(lists[at])->commands; each; each = each->next)
            if (each->timer) make_ready(each->timer, since);
}

/* Work belongs to the call that submits it. But SYCL gathers its launches into lists by itself. */
void follow_lists(ze_call *call, void *queue, uint32_t count, void **lists) {
    work_record by = call->base.record ? probe_work(&call->base, 0, know(queue)->number, 0) : (work_record){0};
    for (uint32_t at = 0; at < count && !is_capturing(know(queue)->immediate ? queue : NULL); at++) {
        known *list = know(lists[at]);
        for (command *each = list->commands; each; each = each->next) {
            work_record work = each->work;
            if (list->has_run || !(work.flags & ADOPTED)) {
                work.correlation = by.correlation, work.user_id = by.user_id, work.flags = by.flags;
                work.call_start = by.call_start, work.source_place = by.source_place;
            }
            work.queue = by.queue;
            LOCKED start(each->timer, list, call->base.record ? &work : NULL);
        }
        list->has_run = true;
    }
}

/* Gives up on what the event was timing, and lets it be used again. */
static void abandon(known *event) {
    settle(event, true);
    event->spoiled = false;
}

void forget_event(void *handle) { LOCKED abandon(know(handle)); }

void forget_list(void *handle) {
    known *list = know(handle);
    for (command *each; (each = list->commands); list->commands = each->next, free(each)) {
        known *own = each->timer && each->timer->pool ? each->timer : NULL;
        if (own) LOCKED abandon(own), recycle(own);
    }
    list->has_run = false;
}

void forget_context(void *handle) {
    known *context = know(handle);
    LOCKED settle_all(context, 0);
    for (known *event = context->own; event; event = event->own) {
        if (event->handle) ze.zeEventDestroy(event->handle);
        if (!event->number) ze.zeEventPoolDestroy(event->pool);
    }
    context->own = context->spare = NULL;
}
