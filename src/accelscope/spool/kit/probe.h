/* What most probes do alike. add_probe(NAME KIT) compiles a copy into each, with PROBE_NAME
   defined. backends/kit/records.py decodes the records. */
#ifndef ACCELSCOPE_PROBE_H
#define ACCELSCOPE_PROBE_H
#include "spool.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
/* Runs the next statement with the mutex `lock` held. */
#define LOCKED for (int once = !pthread_mutex_lock(&lock); once; once = pthread_mutex_unlock(&lock))
#define UNKNOWN_SIZE (-1)
enum { BLOCKING = 1, HAS_USER_ID = 2, ADOPTED = 4 /* by spool_outer_call */, NO_LINE = 8 };

typedef struct {
    int64_t start, end;
    uint64_t correlation, user_id;
    uint32_t tid, task;
    int32_t result;
    uint16_t function, flags, frame;
} call_record;

/* Between probe_prepare and probe_begin, a probe may set `flags`, `stream`, and in `seen` the
   kernel's name and shape, the text and a vendor's correlation. */
typedef struct {
    call_record *record;  /* NULL when not recording */
    spool_stream *stream; /* BACKEND-call, or one whose longer records start with a call_record */
    bool recording, watched;
    uint16_t flags;
    spool_call seen;
} probe_call;

bool probe_enabled(void);
bool probe_watches(uint32_t function); /* for a subscriber or the log */
void probe_prepare(probe_call *call, uint32_t function);
/* Sets the shape in `seen` from a range of work-items. Either array may be NULL. */
void probe_range(probe_call *call, uint32_t dimensions, const size_t *global, const size_t *local);
void probe_begin(probe_call *call, const void *arguments, size_t size);
void probe_stamp(probe_call *call, int32_t result); /* as soon as the real call has returned */
void probe_end(probe_call *call);

/* Device work. Its kind is that of the table's entry for `function`. */
typedef struct {
    uint64_t queued, start, end; /* on the device's clock; 0 if unknown */
    int64_t call_start, call_end;
    uint64_t correlation, user_id, name, source_place;
    int64_t bytes;
    uint64_t threads[3];
    uint32_t block[3], queue;
    int32_t device, status;
    uint16_t function, flags;
    uint8_t from, to; /* MEMORY_..., or 0 for the entry's route */
} work_record;
/* What a stamped call that has a record knows of the work it queued. */
work_record probe_work(const probe_call *call, int32_t device, uint32_t queue, int64_t bytes);

/* An allocation or a release, by the role of `function`. An unknown device is -1. */
void probe_memory(uint32_t function, uint64_t correlation, int32_t device, const void *address,
                  int64_t bytes);

/* The vendor's function of this name in any loaded library, RTLD_LOCAL ones too; or NULL. */
void *probe_real(const char *name);

#endif
