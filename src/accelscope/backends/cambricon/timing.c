/* Times each launch between two of the runtime's notifiers. */
#include "cambricon.h"
#include "drainer.h"

#define FOR_TIMING
#include "cambricon_generated.h"

enum { NOT_READY = 1, BUSY = 632014, RELAXED_CAPTURE = 2, MOST_DEVICES = 64, MOST_WAITING = 2048 };

static spool_stream launches = {"cambricon-work", sizeof(launch_record)};
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic bool has_looked, can_time, is_stuck, is_over, has_said;
static _Atomic uint64_t waiting, named_devices;
/* Notifiers give only differences, as floats. So each is compared with a recent one. */
static struct anchor { void *notifier; int64_t time; } anchors[MOST_DEVICES];

static void look_for_functions(void) {
    if (has_looked) return;
    can_time =
        find_functions(probe_real) && strcmp(getenv("ACCELSCOPE_CAMBRICON_TIMES") ?: "", "off");
    has_looked = true;
}

int current_device(void) {
    int device;
    char bus[32] = "";
    look_for_functions();
    if (!vendor.GetDevice || vendor.GetDevice(&device) || device < 0 || device >= MOST_DEVICES)
        return -1;
    if (named_devices >> device & 1) return device;
    named_devices |= 1ull << device;
    spool_fact("cambricon-device", device, "name", "Cambricon MLU");
    if (vendor.DeviceGetPCIBusId && !vendor.DeviceGetPCIBusId(bus, (int)sizeof bus - 1, device))
        spool_fact("cambricon-device", device, "place", "%s", bus);
    return device;
}

bool is_capturing(void *queue) {
    int status = 0;
    look_for_functions();
    return vendor.QueueIsCapturing && !vendor.QueueIsCapturing(queue, &status) && status;
}

static bool elapsed(void *from, void *to, int64_t *nanoseconds) {
    float forward = 0, back = 0;
    bool is_later = !vendor.NotifierElapsedTime(from, to, &forward) && forward > 0;
    if (!is_later && vendor.NotifierElapsedTime(to, from, &back)) return false;
    *nanoseconds = is_later ? forward * 1e6 + 0.5 : -(back * 1e6 + 0.5);
    return true;
}

static void collect(void *open, void *launched_before) {
    launch_record *record = open;
    work_record *work = &record->work;
    void *after = record->after;
    if (!after) return;
    int status = vendor.SetDevice(work->device) ?: vendor.QueryNotifier(after);
    if (status == NOT_READY || status == BUSY) {
        ((int64_t *)launched_before)[1] += work->call_start < *(int64_t *)launched_before;
        return;
    }
    struct anchor *anchor = &anchors[work->device];
    int64_t took, since;
    float microseconds;
    bool is_exact = !status && vendor.NotifierDuration &&
                    !vendor.NotifierDuration(record->before, after, &microseconds);
    if (is_exact) took = microseconds * 1e3 + 0.5;
    if (is_exact || (!status && elapsed(record->before, after, &took))) {
        bool is_placed = anchor->notifier && elapsed(anchor->notifier, after, &since);
        work->end = is_placed ? anchor->time + since : work->call_start + took;
        work->queued = work->start = work->end - took;
        work->call_end = spool_now() - took; /* the latest at which it can have started */
        if (!is_placed || since > 100000000) {
            void *old = anchor->notifier;
            *anchor = (struct anchor){after, work->end};
            after = old;
        }
    }
    vendor.NotifierDestroy(record->before);
    if (after) vendor.NotifierDestroy(after);
    spool_close(&launches, record);
    waiting--;
}

/* On threads of our own alone: "not ready" would become the program's last error. */
static void *collect_all(void *launched_before) {
    LOCKED {
        if (waiting && !is_over && vendor.ThreadExchangeQueueCaptureMode)
            vendor.ThreadExchangeQueueCaptureMode(&(int){RELAXED_CAPTURE});
        if (waiting && !is_over) spool_each_open(&launches, collect, launched_before);
        is_stuck = waiting >= MOST_WAITING;
    }
    return NULL;
}

uint64_t accelscope_flush(int64_t launched_before) {
    pthread_t thread;
    int64_t time_and_count[] = {launched_before, 0};
    if (waiting && !pthread_create(&thread, NULL, collect_all, time_and_count))
        pthread_join(thread, NULL);
    return time_and_count[1];
}

static void drain(bool last) { collect_all((int64_t[2]){0}); }

static void end(void) {
    accelscope_flush(0);
    LOCKED is_over = true;
}

/* A reset destroys the device's notifiers. */
static void forget(void *open, void *device) {
    launch_record *record = open;
    if (!record->after || record->work.device != *(int *)device) return;
    spool_close(&launches, record);
    waiting--;
}

void before_reset(void) {
    int device = named_devices ? current_device() : -1;
    accelscope_flush(0);
    LOCKED {
        spool_each_open(&launches, forget, &device);
        if (device >= 0) anchors[device].notifier = NULL;
    }
}

void *place_notifier(void *queue, bool is_first) {
    void *notifier;
    if (is_first && waiting >= MOST_WAITING && !is_stuck) accelscope_flush(0);
    if (!can_time || is_over || (is_first && is_stuck) || vendor.NotifierCreate(&notifier))
        return NULL;
    if (!vendor.PlaceNotifier(notifier, queue)) return notifier;
    vendor.NotifierDestroy(notifier);
    return NULL;
}

void finish_launch(launch_record *done, bool has_run) {
    static spool_drainer drainer = {drain};
    bool is_timed = has_run && done->before && done->work.device >= 0;
    void *after = is_timed ? place_notifier(done->launch.queue, false) : NULL;
    launch_record *record = after ? spool_open(&launches) : NULL;
    if (record) {
        if (!drainer.running) atexit(end);
        spool_start_drainer(&drainer);
        waiting++;
        ((launch_record *)memcpy(record, done, offsetof(launch_record, after)))->after = after;
        return;
    }
    if (done->before) vendor.NotifierDestroy(done->before);
    if (after) vendor.NotifierDestroy(after);
    if (after || !has_run) return;
    spool_write(&launches, done);
    if (!has_said && !atomic_exchange(&has_said, true))
        spool_fact("note", 0, "cambricon", "Cambricon launches that no notifier timed have counts "
                   "and shapes, but no durations.");
}

static void after_fork(void) {
    pthread_mutex_init(&lock, NULL);
    memset(anchors, 0, sizeof anchors);
    waiting = named_devices = is_stuck = has_said = 0;
}

__attribute__((constructor)) static void start(void) { pthread_atfork(NULL, NULL, after_fork); }
