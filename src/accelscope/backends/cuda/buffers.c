/* Lends CUPTI buffers, and copies the records in those that come back to the spool. */
#include "probe.h"

enum { SMALLEST = 8 << 10, LARGEST = 256 << 10, MOST_LENT = 2048, DRAIN_EVERY = 4 << 20 };
enum { FILL_NS = 125000000, CLOCK_SLACK_NS = 20000, REMEMBERED_TEXTS = 256 };

static pthread_mutex_t loans_lock = PTHREAD_MUTEX_INITIALIZER;
static struct loan {
    uint8_t *buffer;
    uint64_t round; /* of draining */
    int64_t *overdue; /* an open record, which a kill leaves as unfinished */
} loans[MOST_LENT];
static size_t loan_count, lent_this_round;
static uint64_t round_now;
static _Atomic int64_t clock_shift;

/* Within one buffer, an address names one text. */
static __thread struct remembered_text {
    uint64_t address, id;
} *texts;

/* CUPTI keeps a buffer while work in it is unfinished, which on a busy device is until it is full.
   So its size follows the thread's pace, and a kill finds little in it. */
static size_t next_size(void) {
    static __thread int64_t last_time, last_size;
    int64_t now = spool_now(), size = last_size * FILL_NS / (now - last_time + 1);
    last_time = now;
    return last_size = size < SMALLEST ? SMALLEST : size > LARGEST ? LARGEST : size & -SMALLEST;
}

void lend_buffer(uint8_t **buffer, size_t *size, size_t *most_records) {
    *most_records = 0;
    *size = next_size();
    pthread_mutex_lock(&loans_lock);
    if ((*buffer = loan_count < MOST_LENT ? malloc(*size) : NULL))
        loans[loan_count++] = (struct loan){*buffer, round_now};
    bool due = (lent_this_round += *size) >= DRAIN_EVERY;
    if (due) lent_this_round = 0;
    pthread_mutex_unlock(&loans_lock);
    if (!*buffer) *size = 0;
    if (due) wake_drainer();
}

static void end_loan(uint8_t *buffer) {
    pthread_mutex_lock(&loans_lock);
    for (size_t at = 0; at < loan_count; at++)
        if (loans[at].buffer == buffer) {
            if (loans[at].overdue) spool_release(loans[at].overdue);
            loans[at] = loans[--loan_count];
            free(buffer);
            break;
        }
    pthread_mutex_unlock(&loans_lock);
}

static int64_t on_our_clock(int64_t time) { return time ? time + clock_shift : 0; }

static uint64_t text_id(uint64_t address) {
    struct remembered_text *known = &texts[address / 8 % (REMEMBERED_TEXTS - 5)];
    if (!address) return 0;
    if (known->address != address)
        *known = (struct remembered_text){address, spool_string((const char *)address)};
    return known->id;
}

/* CUPTI's ids have 32 bits, which a long run uses up. 0 means none. */
uint64_t widened(uint32_t correlation) {
    static _Atomic int64_t recent;
    int64_t near = atomic_load_explicit(&recent, memory_order_relaxed);
    int64_t wide = near + (int32_t)(correlation - (uint32_t)near);
    if (!correlation) return 0;
    if (wide < 0) wide = correlation;
    if (wide - near > 1 << 20) recent = wide;
    return wide;
}

#define WITH_COPIERS
#include "cuda_generated.h"

void take_buffer(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t used) {
    struct remembered_text remembered[REMEMBERED_TEXTS] = {0};
    const char *record = NULL;
    int result = NO_MORE_RECORDS;
    texts = remembered;
    /* CUPTI reads the wall clock, which agrees with ours until someone sets it. Giving CUPTI our
       clock would spoil the times of a profiler that later gives it another. */
    spool_compare_clocks(&clock_shift, cupti.GetTimestamp, CLOCK_SLACK_NS);
    while (used && !(result = cupti.ActivityGetNextRecord(buffer, used, &record))) {
        uint32_t kind = AT(uint32_t, record, 0);
        if (kind < COUNT(copiers) && copiers[kind].copy) copiers[kind].copy(record);
    }
    /* A record that was cut short hides those after it. How many is not known. */
    if (result != NO_MORE_RECORDS) spool_count_dropped(1);
    texts = NULL;
    end_loan(buffer);
}

/* A buffer that CUPTI kept holds unfinished work, unless even a forced flush left it. */
static bool is_kept(struct loan *loan, bool forced) {
    static spool_stream overdue = {"cuda-overdue", sizeof(int64_t)};
    if (loan->round >= round_now) return false;
    if (forced && loan->overdue) spool_release(loan->overdue);
    if (forced) *loan = (struct loan){loan->buffer, UINT64_MAX};
    else if (!loan->overdue && (loan->overdue = spool_open(&overdue))) *loan->overdue = spool_now();
    return !forced;
}

uint64_t drain(uint32_t flags) {
    size_t dropped = 0, kept = 0;
    pthread_mutex_lock(&loans_lock);
    round_now++;
    lent_this_round = 0;
    pthread_mutex_unlock(&loans_lock);
    cupti.ActivityFlushAll(flags);
    if (!cupti.ActivityGetNumDroppedRecords(NULL, 0, &dropped)) spool_count_dropped(dropped);
    pthread_mutex_lock(&loans_lock);
    for (size_t at = 0; at < loan_count; at++) kept += is_kept(&loans[at], flags == FORCED);
    pthread_mutex_unlock(&loans_lock);
    return kept;
}
