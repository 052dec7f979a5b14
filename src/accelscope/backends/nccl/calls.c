/* Stands in front of NCCL once it loads. decoder.py holds the same record. */
#define _GNU_SOURCE
#include "probe.h"
#include "handles.h"
#include "symbols.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/uio.h>
#include <unistd.h>

enum { DEFERRED = 1 << 8, PART = 1 << 9, ID_BYTES = 128, MOST_PENDING = 16 };
typedef struct { char bytes[ID_BYTES]; } unique_id;
typedef struct { uint64_t id; int size, rank; uint32_t collectives, children; } communicator;
typedef struct operation {
    call_record call;
    uint64_t group, count;
    const void *send, *receive;
    int32_t size, rank, place, type, reduction;
    uint32_t sequence;
    struct operation *earlier; /* in its group; it is not written out */
} operation;

static spool_stream operations = {"nccl-operation", offsetof(operation, earlier), sizeof(void *)};
static int (*count_members)(void *, int *), (*own_rank)(void *, int *);
static struct { void *place; uint64_t id; } pending[MOST_PENDING];
static __thread operation *deferred;
static __thread int group_depth;
static __thread bool is_inside;

static communicator *about(void *handle) {
    static communicator spare;
    return find_handle(handle, sizeof spare) ?: &spare;
}

static uint64_t fingerprint(const void *data, size_t size) {
    uint64_t hash = 0xcbf29ce484222325;
    while (size--) hash = (hash ^ ((const uint8_t *)data)[size]) * 0x100000001b3;
    return hash;
}

/* In a group, or without blocking, a child's handle is stored only later. */
static void name_communicator(void **place, uint64_t id) {
    static _Atomic unsigned turn;
    if (*place) *about(*place) = (communicator){id};
    else pending[turn++ % MOST_PENDING] = (typeof(*pending)){place, id};
}

static void name_child(void *place, void *parent, int color) {
    uint64_t origin[] = {about(parent)->id, about(parent)->children++, color};
    if (color >= 0) name_communicator(place, *origin ? fingerprint(origin, sizeof origin) : 0);
}

/* The place may be gone by now, so the kernel reads it. */
static void meet(void *handle, communicator *own) {
    for (int at = MOST_PENDING; !own->id && at--;) {
        void *stored = NULL;
        struct iovec from = {pending[at].place, sizeof stored}, to = {&stored, sizeof stored};
        if (pending[at].place) process_vm_readv(getpid(), &to, 1, &from, 1, 0);
        if (stored == handle) own->id = pending[at].id, pending[at].place = NULL;
    }
    if (count_members(handle, &own->size) || own_rank(handle, &own->rank)) own->size = 0;
}

static void describe(probe_call *call, operation it, void *handle, bool is_collective) {
    communicator *own = about(handle);
    if (handle && !own->size) meet(handle, own);
    it.group = own->id, it.size = own->size, it.rank = own->rank;
    if (is_collective) it.sequence = own->collectives++;
    if (call->record) it.call = *call->record, *(operation *)call->record = it;
}

/* What a group holds is launched by the call that ends it, and takes that call's times. */
static void defer(probe_call *call) {
    operation *part = spool_open(&operations);
    if (!part) return;
    *part = *(operation *)call->record;
    part->call.flags ^= DEFERRED | PART, part->call.end = 0;
    part->earlier = deferred, deferred = part;
}

static operation *end_group(probe_call *call) {
    if (!group_depth || --group_depth) return NULL;
    operation *launched = deferred;
    for (; deferred; deferred = deferred->earlier) {
        deferred->call.start = call->record ? call->record->start : spool_now();
    }
    return launched;
}

static void close_parts(operation *part, probe_call *call, bool were_launched) {
    for (operation *earlier; part; part = earlier) {
        earlier = part->earlier;
        part->call.end = call->record ? call->record->end : spool_now();
        part->call.result = call->seen.result;
        were_launched ? spool_close(&operations, part) : spool_release(part);
    }
}

#include "nccl_generated.h"

static void hook(void *library, const struct link_map *map) {
    count_members = dlsym(library, "ncclCommCount"), own_rank = dlsym(library, "ncclCommUserRank");
    spool_fact("nccl", 0, "library", "%s", map->l_name);
    if (!count_members || !own_rank || !spool_redirect(library, redirections, FUNCTION_COUNT))
        spool_fact("note", 0, "nccl", "NCCL's calls could not be followed.");
}

__attribute__((constructor)) static void start(void) {
    static awaited library = {"ccl", "ncclAllReduce", hook};
    spool_await_library(&library);
}
