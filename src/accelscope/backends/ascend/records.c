/* Copies MSPTI's buffers, and its callbacks, to the spool. */
#include "ascend.h"

#include <errno.h>
#include <time.h>

enum { BUFFER_SIZE = 4 << 20, LONGEST_RECORD = 72, CLOCK_SLACK_NS = 20000 };
enum { START = 2 | 16, END = 4 | 32, REMEMBERED = 1 << 12, DEEPEST = 8 };

pthread_mutex_t copying = PTHREAD_MUTEX_INITIALIZER;
static _Atomic int64_t clock_shift;

static int read_wall_clock(uint64_t *time) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    *time = now.tv_sec * 1000000000ull + now.tv_nsec;
    return 0;
}

static int64_t on_our_clock(int64_t time) { return time ? time + clock_shift : 0; }
static uint64_t text_id(uint64_t address) { return spool_string((const char *)address); }

static void used_device(uint32_t device) {
    if (device < 64 && !(used_devices >> device & 1)) used_devices |= 1ull << device;
}

/* A marker's start and name, if they have come. Live streams cannot wait for the final pairing. */
typedef struct { uint64_t id, time, name, domain, lane; } opening;
static opening opening_of(opening own, uint32_t flag, bool on_device) {
    static opening openings[2][REMEMBERED];
    opening *host = &openings[0][own.id % REMEMBERED],
            *kept = &openings[on_device][own.id % REMEMBERED];
    if (on_device && host->id == own.id) own.name = host->name, own.domain = host->domain;
    if (!(flag & END)) return *kept = own;
    return kept->id == own.id ? *kept : (opening){0};
}

#define FOR_RECORDS
#include "ascend_generated.h"

/* A buffer ends with its lender's pid, since a forked child may be handed its parent's. */
void lend_buffer(uint8_t **buffer, size_t *size, size_t *most_records) {
    note_use();
    *most_records = 0;
    *size = (*buffer = malloc(BUFFER_SIZE + sizeof(pid_t))) ? BUFFER_SIZE : 0;
    if (*buffer) *(pid_t *)(*buffer + BUFFER_SIZE) = getpid();
}

/* GetNextRecord is not used: after an unknown kind it would spoil this thread's next buffer. */
void take_buffer(const char *buffer, size_t size, size_t used) {
    size_t at = buffer && *(pid_t *)(buffer + BUFFER_SIZE) != getpid() ? used : 0;
    pthread_mutex_lock(&copying);
    spool_compare_clocks(&clock_shift, read_wall_clock, CLOCK_SLACK_NS);
    for (uint32_t kind; buffer && at < used; at += copiers[kind].size) {
        kind = *(uint32_t *)(buffer + at);
        if (kind >= COUNT(copiers) || !copiers[kind].copy || at + copiers[kind].size > used) {
            spool_fact("note", 0, "ascend-unknown", "An MSPTI record of kind %u could not be read, "
                       "and hid those after it in its buffer.", kind);
            break;
        }
        copiers[kind].copy(buffer + at);
    }
    pthread_mutex_unlock(&copying);
    spool_count_dropped(buffer ? (used - at + LONGEST_RECORD - 1) / LONGEST_RECORD : 1);
    free((void *)buffer);
}

/* MSPTI fills in only the site and the name. The rest of its data must not be read. */
void on_call(void *unused, uint32_t domain, uint32_t id, const void *data) {
    static __thread struct { probe_call call; uint64_t arguments[2]; } open[DEEPEST];
    static __thread uint32_t depth;
    const struct { uint32_t is_exit; const char *name; } *site = data;
    int programs_errno = errno, number = -1;
    for (int at = COUNT(functions); at--;)
        if (functions[at].domain == domain && functions[at].id == id)
            if (number < 0 || strcmp(functions[number].name, site->name ?: "")) number = at;
    if (number < 0 || (site->is_exit && !depth)) return;
    uint32_t level = site->is_exit ? --depth : depth++;
    probe_call *call = &open[level % DEEPEST].call;
    if (level < DEEPEST && site->is_exit) {
        probe_stamp(call, 0);
        call->seen.result = SPOOL_NO_RESULT;
        probe_end(call);
    } else if (level < DEEPEST) {
        note_use();
        probe_prepare(call, number);
        call->seen.text = site->name;
        call->seen.correlation = spool_correlation() | 1ull << 62; /* apart from MSPTI's own */
        open[level].arguments[0] = domain | (uint64_t)id << 32;
        probe_begin(call, open[level].arguments, sizeof open[level].arguments);
    }
    errno = programs_errno;
}

/* MSPTI's own stack of ids is shared by all threads, so ours are matched to calls by time. */
EXPORT void accelscope_note_scope(void) {
    spool_scope scope = spool_current_scope();
    uint64_t change[] = {spool_now(), spool_tid(), scope.user_id, scope.has_user_id};
    static spool_stream changes = {"ascend-scope", sizeof change};
    if (spool_recording()) spool_write(&changes, change);
}
