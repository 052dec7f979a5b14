/* The thread that has CUPTI hand over its buffers, and the last drain as the process ends. */
#include "probe.h"

#include <sys/syscall.h>
#include <unistd.h>

static _Atomic uint32_t own_tid;

bool is_our_thread(uint32_t tid) { return tid && tid == own_tid; }

/* Otherwise what this thread does could spoil a graph that the program is capturing. */
static void keep_out_of_captures(void) {
    static bool done;
    if (done || !collecting) return;
    int (*exchange)(int *) = driver_function("cuThreadExchangeStreamCaptureMode");
    done = !exchange || !exchange(&(int){RELAXED_CAPTURE});
}

static void drain_in_thread(bool last) {
    own_tid = syscall(SYS_gettid);
    keep_out_of_captures();
    flush_session(false);
    if (last) end_session();
}

static spool_drainer drainer = {drain_in_thread};

void wake_drainer(void) { sem_post(&drainer.wakes); }

void start_drainer(void) {
    spool_start_drainer(&drainer);
    atexit(end_session);
}
