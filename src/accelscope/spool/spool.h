/* What probes write with. layout.py holds the same structures for the decoders. */
#ifndef ACCELSCOPE_SPOOL_H
#define ACCELSCOPE_SPOOL_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define EXPORT __attribute__((visibility("default")))

/* A series of records of one size, such as "opencl-call": a backend's name, a dash and a word. */
typedef struct {
    const char *name;
    uint32_t record_size;
    uint32_t private_size;      /* kept after an open record, and never written out */
    _Atomic uint32_t index;
    void *_Atomic slot_pages;
} spool_stream;

/* Whether to begin recording something now. What has begun can be written at any time. */
EXPORT bool spool_recording(void);
EXPORT bool spool_was_launched(void); /* by `accelscope record` */
EXPORT int64_t spool_now(void); /* nanoseconds since the Unix epoch; never steps */
EXPORT uint32_t spool_tid(void);
EXPORT uint64_t spool_correlation(void);
EXPORT void spool_count_dropped(uint64_t records);

/* For a vendor that collects by itself: `tell` is called, on any thread, when a window of the run
   opens or closes. Ask again after a fork. */
EXPORT void spool_follow_windows(void (*tell)(bool recording), bool recording_now);
EXPORT void spool_step(int64_t number); /* at each step's start; it may open or close a window */
EXPORT void spool_inferred_step(int64_t number); /* the same, unless the program marks its own */
EXPORT void spool_start_thread(void *(*run)(void *), void *with); /* it takes no signals */

/* Appends a finished record. One that cannot be stored is counted as dropped. */
EXPORT void spool_write(spool_stream *stream, const void *record);

/* An open record lies in the spool from its start, so a kill leaves it there as unfinished.
   Any thread may end it. spool_open returns zeroed memory, or NULL after counting the loss. */
EXPORT void *spool_open(spool_stream *stream);
EXPORT bool spool_is_open(const void *record);
EXPORT void spool_publish(spool_stream *stream, void *record); /* writes it, if it is open */
EXPORT void spool_release(void *record);
EXPORT void spool_close(spool_stream *stream, void *record);   /* both */
EXPORT void spool_each_open(spool_stream *stream, void (*visit)(void *record, void *), void *with);

/* The id that records name a text by; 0 for NULL. Equal texts have equal ids in every process. */
EXPORT uint64_t spool_text(const char *text, size_t length);
EXPORT uint64_t spool_string(const char *text);
/* Something rare that every reader needs, such as ("opencl-device", 0, "name", "%s", name). */
EXPORT void spool_fact(const char *topic, int64_t subject, const char *key, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* A range, an instant or a counter's reading. */
enum { SPOOL_RANGE, SPOOL_STEP, SPOOL_COUNTER };
typedef struct {
    int64_t start, end;
    uint64_t name, domain;
    double value;
    uint32_t tid, task;
    uint32_t parent_task;
    uint16_t flavour, has_value;
} spool_marker;
EXPORT bool spool_domain_is_on(uint64_t domain);

/* The start of a device image that the program loads, from which its format is told. */
EXPORT void spool_image(spool_stream *stream, uint64_t correlation, const void *data, size_t size);
enum { SPOOL_IMAGE_SIZE = 1024 };

/* What the program's Python code has open on the calling thread. */
typedef struct {
    uint64_t user_id;
    uint32_t task;
    bool has_user_id;
} spool_scope;
EXPORT spool_scope spool_current_scope(void);

/* The SYCL call that this thread is in, or zeros. Work that is queued beneath it is that call's. */
typedef struct { uint64_t correlation, source_place; } spool_outer;
EXPORT spool_outer *spool_outer_call(void);
/* In a Python program, the number of the user's line that the calling thread is at, or 0. */
EXPORT extern uint16_t (*_Atomic spool_frame)(void);

/* A call on its way in or out, for subscribers and the log. The probe fills it in before
   spool_enter, and keeps it in place until spool_exit. Unknown sizes are 0. */
typedef struct {
    const char *backend;
    uint32_t function;          /* its place in the backend's table of functions */
    uint32_t arguments_size;
    const void *arguments;      /* a struct of them, in order */
    const char *text;           /* what its one string argument points to */
    const char *kernel_name;
    uint64_t correlation, grid[3], block[3], threads[3];
    int64_t result;
    int64_t start;              /* these two are not the probe's */
    void *subscribers_data;
} spool_call;
#define SPOOL_NO_RESULT INT64_MIN /* the vendor does not say how the call ended */
EXPORT bool spool_logging(void); /* if so, every call goes through these two */
EXPORT void spool_enter(spool_call *call);
EXPORT void spool_exit(spool_call *call);

/* Each probe defines these, for accelscope's Python side inside the program. */
EXPORT void accelscope_enable(bool enabled);
EXPORT void accelscope_watch(uint32_t function, bool watched);
/* Writes all finished work, and returns how much that was launched before then is not finished. */
EXPORT uint64_t accelscope_flush(int64_t launched_before);

/* For accelscope's Python side, inside the program. */
EXPORT bool spool_use(const char *root, bool launched);
EXPORT const char *spool_home(void);
EXPORT void spool_mirror(const char *folder);
EXPORT bool spool_switch_domain(uint64_t domain, bool on); /* false if too many are off */
EXPORT void spool_set_scope_hook(spool_scope (*hook)(void));
EXPORT void spool_set_call_hook(void (*hook)(spool_call *call, bool entering));
EXPORT uint32_t spool_threads_in_call_hook(void);

#endif
