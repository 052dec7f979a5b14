/* The wrappers, and the requests that they follow. */
#include "mpi_probe.h"

#define IN_PLACE ((void *)(intptr_t)abi.in_place)
#define STATUS_IGNORE ((void *)(intptr_t)abi.ignore)
#define is_internal(caller) ((uintptr_t)(caller) - library_start < library_size)
enum { RESTARTED = 1 << 8, HAS_STATUS = 1 << 9, ABI_SHIFT = 10, CANCELLED = -1 };
enum { MOST_HELD = 4, LARGEST_HELD = 64 << 10 };

static spool_stream operations = {"mpi-operation", sizeof(operation)};
static spool_stream messages = {"mpi-message", offsetof(operation, receive), sizeof(side)};
static spool_stream completions = {"mpi-completion", sizeof(completion)};

/* Collectives are counted between recordings too, so that their numbers agree on every rank. */
static operation *begin(probe_call *call, spool_stream *stream, int function, void *arguments,
                        size_t size, operation *spare) {
    probe_prepare(call, function);
    call->stream = stream, call->flags = abi_number << ABI_SHIFT;
    probe_begin(call, arguments, size);
    if (!call->record) *spare = (operation){.call = {.function = function, .flags = call->flags}};
    return call->record ? (operation *)call->record : spare;
}

static entry *join(operation *it, uintptr_t communicator, bool is_collective) {
    entry *group = known(COMMUNICATOR, communicator);
    it->communicator = group->text, it->rank = group->rank;
    if (is_collective && group->text) it->sequence = group->count++;
    return group;
}

static void discard(probe_call *call) {
    if (call->record) spool_release(call->record);
    call->record = NULL;
}

static uint64_t types_as_text(const void *types, int count) {
    uint64_t *texts = types ? malloc(count * sizeof *texts) : NULL;
    for (int at = 0; texts && at < count; at++) texts[at] = known(TYPE, handle_at(types, at))->text;
    uint64_t text = as_text(texts, count * sizeof *texts);
    free(texts);
    return text;
}

static void read_status(const char *status, envelope *from, int64_t *received) {
    memcpy(from, status + abi.source_at, sizeof *from);
    ASK(Get_elements_x, status, handles[MPI_BYTE], received);
}

/* `group` is given for a receive. */
static void follow(operation *it, const void *request, const entry *group, bool is_persistent) {
    entry *own = known(REQUEST, it->request = handle_at(request, 0));
    own->text = group ? HAS_STATUS : 1;
    own->first_size = group && group->rank < group->first_size ? group->first_size : 0;
    if (is_persistent && (own->persistent = malloc(sizeof *it))) *own->persistent = *it;
}

static void forget_persistent(const void *request) {
    entry *own = known(REQUEST, request ? handle_at(request, 0) : 0);
    if (own->persistent) free(own->persistent), own->persistent = NULL;
}

static void restart(probe_call *call, int count, const void *requests) {
    for (int at = 0; at < count; at++) {
        operation *prepared = known(REQUEST, handle_at(requests, at))->persistent;
        if (prepared && call->record) {
            operation started = *prepared;
            started.call = *call->record, started.call.function = prepared->call.function;
            started.call.flags |= abi_number << ABI_SHIFT | RESTARTED;
            spool_write(&operations, &started);
        }
        if (prepared) prepared->sequence++;
    }
}

/* Each request gets an open record, so that a wait that hangs shows what it waits for. */
static void open_completions(probe_call *call, completion **parts, int count, void *requests,
                             void **statuses) {
    if (parts && *statuses == STATUS_IGNORE) *statuses = parts + count;
    for (int at = 0; parts && at < count; at++) {
        const entry *own = known(REQUEST, handle_at(requests, at));
        if (!(parts[at] = own->text ? spool_open(&completions) : NULL)) continue;
        *parts[at] = (completion){*call->record, handle_at(requests, at), {own->first_size}};
        parts[at]->call.flags |= own->text & HAS_STATUS;
    }
}

static void close_completions(probe_call *call, completion **parts, int count, const void *requests,
                              int done, const int *which, const char *statuses) {
    for (int at = 0, cancelled; parts && at < done; at++) {
        completion *part = parts[which ? which[at] : at];
        if (part) part->call.end = call->record->end;
        if (part && !statuses) part->call.flags &= ~HAS_STATUS;
        if (!part || !(part->call.flags & HAS_STATUS)) continue;
        const char *status = statuses + at * abi.status_size;
        int others_start = part->from.peer; /* in an intercommunicator */
        read_status(status, &part->from, &part->received);
        if (part->from.peer >= 0) part->from.peer += others_start;
        if (!ASK(Test_cancelled, status, &cancelled) && cancelled) part->received = CANCELLED;
    }
    for (int at = 0; parts && at < count; at++) {
        if (!parts[at]) continue;
        /* A call that fails has still completed the requests that it has freed. */
        if (call->seen.result && handle_at(requests, at) != parts[at]->request)
            parts[at]->call = *call->record;
        if (parts[at]->call.end) spool_publish(&completions, parts[at]);
        spool_release(parts[at]);
    }
}

static void note_block(void *block, int64_t size, bool is_plain, uint64_t correlation) {
    known(BLOCK, (uintptr_t)block)->text = is_plain && size > 0 && size <= LARGEST_HELD;
    if (spool_recording()) probe_memory(ID_MPI_Alloc_mem, correlation, -1, block, size);
}

/* Once MPI has a block back, malloc may hand it out unseen, and a use after its release could not
   be told from a correct one. So a few small, plain ones wait here, as in malloc's own cache. */
static int free_later(void *block, bool may_wait) {
    static void *_Atomic held[MOST_HELD];
    static _Atomic unsigned turn;
    if (may_wait || !block) block = atomic_exchange(&held[turn++ % MOST_HELD], block);
    if (block) note_block(block, UNKNOWN_SIZE, false, 0);
    return block ? ((int (*)(void *))redirections[ID_MPI_Free_mem].real)(block) : 0;
}

#define WITH_WRAPPERS
#include "mpi_generated.h"
