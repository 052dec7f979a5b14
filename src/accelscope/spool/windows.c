/* The stretches of a launched run that are recorded. The launcher opens them, or a step does. */
#define _GNU_SOURCE
#include "internal.h"

#include <pthread.h>
#include <signal.h>
#include <unistd.h>

enum { MOST_FOLLOWERS = 16, LOOK_EVERY_US = 5000 };

static _Atomic enum { NO_STEPS_YET, OUTSIDE_STEPS, INSIDE_STEPS } own_steps;
static struct { void (*tell)(bool); bool told; } followers[MOST_FOLLOWERS];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int follower_count;

/* A process that takes no steps, such as a data loader's worker, follows those that do. */
bool window_is_open(void) {
    return !root->paused || (own_steps ? own_steps == INSIDE_STEPS : root->inside_steps);
}

static void tell_followers(void) {
    pthread_mutex_lock(&lock);
    for (int at = 0; at < follower_count; at++)
        if (followers[at].told != spool_recording()) followers[at].tell(followers[at].told ^= 1);
    pthread_mutex_unlock(&lock);
}

static void take_step(int64_t number) {
    if (!was_launched || root->first_step == root->end_step) return;
    bool inside = root->first_step <= number && number < root->end_step;
    if (inside == (atomic_exchange(&own_steps, OUTSIDE_STEPS + inside) == INSIDE_STEPS)) return;
    spool_fact("window", spool_now(), inside ? "opened" : "closed", "1");
    root->inside_steps += inside ? 1 : -1;
    if (!inside && !root->inside_steps) root->past_steps++;
    tell_followers();
}

static _Atomic bool has_marked_steps;
void spool_step(int64_t number) { has_marked_steps = true; take_step(number); }
void spool_inferred_step(int64_t number) { if (!has_marked_steps) take_step(number); }

static void *keep_looking(void *unused) {
    for (;; tell_followers()) usleep(LOOK_EVERY_US);
    return NULL;
}

void spool_follow_windows(void (*tell)(bool recording), bool recording_now) {
    if (!was_launched || !root->has_windows) return;
    pthread_mutex_lock(&lock);
    if (!follower_count) spool_start_thread(keep_looking, NULL);
    if (follower_count < MOST_FOLLOWERS) followers[follower_count++] = (typeof(*followers)){tell, recording_now};
    pthread_mutex_unlock(&lock);
}

void forget_windows(void) {
    pthread_mutex_init(&lock, NULL);
    own_steps = follower_count = 0;
}

void spool_start_thread(void *(*run)(void *), void *with) {
    pthread_t thread;
    sigset_t all, programs;
    sigfillset(&all); /* the program's signals are for its own threads */
    pthread_sigmask(SIG_SETMASK, &all, &programs);
    if (!pthread_create(&thread, NULL, run, with)) pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &programs, NULL);
}
