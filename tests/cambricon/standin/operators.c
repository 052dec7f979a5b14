/* mlu-ops. As publicly built it exports no events. With EXPORTED it takes subscribers, with
   PUBLISHES it calls them, and with ALONE it reaches the device without CNRT's symbols. */
#define _GNU_SOURCE
#include "events.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

int cnrtInvokeKernel(const void *, cnrtDim3_t, cnrtFunctionType_t, void **, size_t, void *);
void __bangRegisterFunction(void **, const char *, char *, const char *, int, void *, void *, int *);

static const char add_kernel[1];
static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
static struct { uint32_t event; void (*handler)(const void *, void *); void *user; } *subscribers;

#ifdef EXPORTED
int mluOpInternalSubscribe(uint32_t event, void *handler, void *user, mluOpSubscriber_t *subscriber) {
    size_t at = 1;
    if (!subscriber || getenv("STANDIN_REFUSE")) return 3;
    pthread_rwlock_wrlock(&lock);
    while (subscribers[at].handler) at++;
    subscribers[at] = (typeof(*subscribers)){event, handler, user};
    *(size_t *)subscriber->idx = at, subscriber->event_type = event;
    return pthread_rwlock_unlock(&lock);
}

int mluOpInternalUnsubscribe(mluOpSubscriber_t subscriber) {
    if (subscribers[subscriber.idx[0]].event == subscriber.event_type) subscribers[subscriber.idx[0]].handler = NULL;
    return 0;
}

int mluOpInternalGetKernelName(const void *kernel, const char **name, int *unused) {
    return *name = kernel == add_kernel ? "void MLUUnion1Add<float>(float*)" : "", 0;
}
const char *mluOpInternalGetCommitId(void) { return "73adc65d"; }
const char *mluOpInternalGetBranchInfo(void) { return "r1.11"; }
#endif

static void publish(uint32_t event, const void *parameter) {
#ifdef PUBLISHES
    pthread_rwlock_rdlock(&lock);
    for (int at = 1; at < 8; at++)
        if (subscribers[at].handler && subscribers[at].event == event) subscribers[at].handler(parameter, subscribers[at].user);
    pthread_rwlock_unlock(&lock);
#endif
}

int mluOpAdd(void *queue, uint32_t x, int type, long count) {
    int result = 0;
    while (count--) {
        struct mluOpEventParamCnrtInvokeKernel launch = {add_kernel, {x, 2, 3}, type, (void **)0x1230};
        publish(0x2, &launch);
#ifndef ALONE
        result = cnrtInvokeKernel(launch.kernel, launch.dim, launch.ktype, launch.args, 0, queue);
#endif
    }
    return result;
}

void standin_publish_api(int index) { publish(0x1000, &index); }
const void *standin_kernel(void) { return add_kernel; }

/* Nothing may subscribe before this has run. */
__attribute__((constructor)) static void start(void) {
#ifndef ALONE
    __bangRegisterFunction(NULL, add_kernel, NULL, "_Z12MLUUnion1AddIfEvPT_", -1, NULL, NULL, NULL);
#endif
    subscribers = calloc(8, sizeof *subscribers);
}

__attribute__((destructor)) static void stop(void) {
    for (int at = 1; at < 8; at++)
        if (subscribers[at].handler) fputs("forgot unsubscribe\n", stderr);
}
