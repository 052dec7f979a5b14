/* The thread that has CUPTI hand over its buffers, and the last drain as the process ends. */
#include "probe.h"

#include <semaphore.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { PERIOD_NS = 400000000, SECOND_NS = 1000000000, EXIT_PATIENCE_MS = 1000 };

static sem_t wakes;
static pid_t owner;
static _Atomic uint32_t own_tid;
static _Atomic bool leaving, has_left;

void wake_drainer(void) { sem_post(&wakes); }

bool is_our_thread(uint32_t tid) { return tid && tid == own_tid; }

/* Otherwise what this thread does could spoil a graph that the program is capturing. */
static void keep_out_of_captures(void) {
    static bool done;
    if (done || !collecting) return;
    int (*exchange)(int *) = driver_function("cuThreadExchangeStreamCaptureMode");
    done = !exchange || !exchange(&(int){RELAXED_CAPTURE});
}

static void *keep_draining(void *unused) {
    own_tid = syscall(SYS_gettid);
    pthread_setname_np(pthread_self(), "accelscope-cuda");
    while (!leaving) {
        struct timespec due;
        clock_gettime(CLOCK_REALTIME, &due);
        due.tv_sec += (due.tv_nsec + PERIOD_NS) / SECOND_NS;
        due.tv_nsec = (due.tv_nsec + PERIOD_NS) % SECOND_NS;
        sem_timedwait(&wakes, &due);
        while (!sem_trywait(&wakes)) {}
        keep_out_of_captures();
        flush_session(false);
    }
    end_session();
    spool_fact("process", 0, "exited", "1");
    has_left = true;
    return NULL;
}

/* _exit may be called in a signal handler, so the thread does the work, and gets limited time. */
static void wait_for_last_drain(void) {
    if (getpid() != owner || !collecting) return;
    leaving = true;
    wake_drainer();
    for (int waited = 0; !has_left && waited < EXIT_PATIENCE_MS; waited++)
        nanosleep(&(struct timespec){0, SECOND_NS / 1000}, NULL);
}

void start_drainer(bool launched) {
    owner = getpid();
    spool_start_thread(keep_draining, NULL);
    atexit(end_session);
    if (launched) before_abrupt_exit(wait_for_last_drain);
}

__attribute__((constructor)) static void start(void) { sem_init(&wakes, 0, 0); }
