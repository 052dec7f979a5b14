#define _GNU_SOURCE
#include "drainer.h"
#include "symbols.h"

#include <pthread.h>
#include <time.h>
#include <unistd.h>

enum { PERIOD_NS = 400000000, SECOND_NS = 1000000000, EXIT_PATIENCE_MS = 1000 };

static spool_drainer *_Atomic drainers;
static _Atomic bool leaving;
static pid_t owner;
static redirection abrupt_exit;

static void *keep_draining(void *started) {
    spool_drainer *own = started;
    pthread_setname_np(pthread_self(), "accelscope");
    while (!leaving) {
        struct timespec due;
        clock_gettime(CLOCK_REALTIME, &due);
        due.tv_sec += (due.tv_nsec + PERIOD_NS) / SECOND_NS;
        due.tv_nsec = (due.tv_nsec + PERIOD_NS) % SECOND_NS;
        sem_timedwait(&own->wakes, &due);
        while (!sem_trywait(&own->wakes)) {}
        if (!leaving) own->drain(false);
    }
    own->drain(true);
    spool_fact("process", 0, "exited", "1");
    own->has_left = true;
    return NULL;
}

/* _exit may be called in a signal handler, so the threads do the work, and get limited time. */
static void exit_abruptly(int status) {
    int waited = 0;
    for (spool_drainer *each = getpid() == owner ? drainers : NULL; each; each = each->next) {
        leaving = true;
        sem_post(&each->wakes);
        while (!each->has_left && waited++ < EXIT_PATIENCE_MS)
            nanosleep(&(struct timespec){0, SECOND_NS / 1000}, NULL);
    }
    ((void (*)(int))abrupt_exit.real)(status);
}

void spool_start_drainer(spool_drainer *drainer) {
    static atomic_flag redirected = ATOMIC_FLAG_INIT;
    if (drainer->running || atomic_exchange(&drainer->running, true)) return;
    owner = getpid();
    sem_init(&drainer->wakes, 0, 0);
    while (!atomic_compare_exchange_weak(&drainers, &drainer->next, drainer)) {}
    spool_start_thread(keep_draining, drainer);
    if (!spool_was_launched() || atomic_flag_test_and_set(&redirected)) return;
    abrupt_exit = (redirection){"_exit", exit_abruptly};
    spool_redirect(NULL, &abrupt_exit, 1);
}

void spool_compare_clocks(_Atomic int64_t *shift, int (*read)(uint64_t *), int64_t slack) {
    uint64_t theirs;
    int64_t before = spool_now();
    if (read(&theirs)) return;
    int64_t after = spool_now(), shifted = theirs + *shift;
    if (shifted < before - slack || shifted > after + slack)
        *shift = before + (after - before) / 2 - theirs;
}

static void forget_drainers(void) {
    for (; drainers; drainers = drainers->next) drainers->running = false;
}

__attribute__((constructor)) static void start(void) {
    pthread_atfork(NULL, NULL, forget_drainers);
}
