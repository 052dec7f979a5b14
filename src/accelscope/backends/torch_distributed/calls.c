/* What context/inside/distributed.py records with. decoder.py holds the same records. */
#include "probe.h"
#include "symbols.h"

#include <stdlib.h>

typedef struct { uint64_t send, receive, bytes, description, sequence, work, peer; } details;
typedef struct { call_record call; details said; } operation;
typedef struct { probe_call call; details said; } open_call;

static spool_stream operations = {"torch-distributed-call", sizeof(operation)};

EXPORT open_call *accelscope_begin(uint32_t function, uint16_t flags, const details *said) {
    open_call *own = malloc(sizeof *own);
    if (!own) return NULL;
    probe_prepare(&own->call, function);
    own->call.stream = &operations, own->call.flags = flags, own->said = *said;
    probe_begin(&own->call, &own->said, sizeof *said);
    if (own->call.record) ((operation *)own->call.record)->said = *said;
    return own;
}

EXPORT void accelscope_end(open_call *own, int32_t result, uint64_t work, int64_t peer) {
    if (!own) return;
    own->said.work = work, own->said.peer = peer;
    if (own->call.record) ((operation *)own->call.record)->said = own->said;
    probe_stamp(&own->call, result);
    probe_end(&own->call);
    free(own);
}

/* c10d::Work's two ways to end. Any thread may call them, so no Python can. */
static redirection endings[2];

static void note_end(int which, void *work, void **exception) {
    struct { int64_t time; void *work, *exception; } record = {spool_now(), work, *exception};
    static spool_stream ends = {"torch-distributed-end", sizeof record};
    if (probe_enabled() && spool_recording()) spool_write(&ends, &record);
    ((void (*)(void *, void *))endings[which].real)(work, exception);
}

static void finish(void *work, void **exception) { note_end(0, work, exception); }
static void finish_and_throw(void *work, void **exception) { note_end(1, work, exception); }

static redirection endings[] = {
    {"_ZN4c10d4Work6finishENSt15__exception_ptr13exception_ptrE", finish, .importer = "/libtorch"},
    {"_ZN4c10d4Work14finishAndThrowENSt15__exception_ptr13exception_ptrE", finish_and_throw,
     .importer = "/libtorch"},
};

EXPORT bool accelscope_follow_work(void *torch) {
    return !endings->real && spool_redirect(torch, endings, 2) && endings->real;
}
