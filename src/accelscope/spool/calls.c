/* What every probe does around a call: subscribers, the log, scopes, domains and loaded images. */
#include "spool.h"

#include <errno.h>
#include <string.h>

uint16_t (*_Atomic spool_frame)(void);
static spool_scope (*_Atomic scope_hook)(void);
static void (*_Atomic call_hook)(spool_call *, bool);
static _Atomic uint32_t threads_in_call_hook;

enum { MOST_DOMAINS_OFF = 1024 };
static _Atomic uint64_t domains_off[MOST_DOMAINS_OFF];
static _Atomic uint32_t domains_off_count;

void spool_set_scope_hook(spool_scope (*hook)(void)) { scope_hook = hook; }
void spool_set_call_hook(void (*hook)(spool_call *, bool)) { call_hook = hook; }

spool_scope spool_current_scope(void) {
    spool_scope (*hook)(void) = scope_hook;
    return hook ? hook() : (spool_scope){0};
}

spool_outer *spool_outer_call(void) {
    static __thread spool_outer outer;
    return &outer;
}

static void log_call(const spool_call *call) {
    struct {
        int64_t start, end, result;
        uint64_t backend, kernel_name, text, shape[9];
        uint32_t tid, function;
        char arguments[144];
    } line = {call->start, spool_now(), call->result, spool_string(call->backend),
              spool_string(call->kernel_name), spool_string(call->text), {0}, spool_tid(),
              call->function};
    if (call->kernel_name) memcpy(line.shape, (char *)call + offsetof(spool_call, grid), sizeof line.shape);
    static spool_stream lines = {"log-call", sizeof line};
    size_t size = call->arguments_size;
    if (size) memcpy(line.arguments, call->arguments, size < 144 ? size : 144);
    spool_write(&lines, &line);
}

uint32_t spool_threads_in_call_hook(void) { return threads_in_call_hook; }

/* Counted first, so that whoever removes the hook and then sees no one in it is right. */
static void notify(spool_call *call, bool entering) {
    int programs_errno = errno;
    threads_in_call_hook++;
    void (*hook)(spool_call *, bool) = call_hook;
    if (hook) hook(call, entering);
    threads_in_call_hook--;
    errno = programs_errno;
}

void spool_enter(spool_call *call) {
    call->subscribers_data = NULL;
    if (call_hook) notify(call, true);
    if (spool_logging()) call->start = spool_now();
}

void spool_exit(spool_call *call) {
    if (spool_logging()) log_call(call);
    if (call->subscribers_data) notify(call, false);
}

bool spool_domain_is_on(uint64_t domain) {
    for (uint32_t i = 0; i < domains_off_count; i++)
        if (domains_off[i] == ~domain) return false;
    return true;
}

/* One thread at a time. Ids are kept inverted, so that 0 is a free place and not the default domain. */
bool spool_switch_domain(uint64_t domain, bool on) {
    uint32_t place = 0;
    if (spool_domain_is_on(domain) == on) return true;
    while (place < MOST_DOMAINS_OFF && domains_off[place] != (on ? ~domain : 0)) place++;
    if (place == MOST_DOMAINS_OFF) return false;
    domains_off[place] = on ? 0 : ~domain;
    if (place == domains_off_count) domains_off_count++;
    return true;
}

void spool_image(spool_stream *stream, uint64_t correlation, const void *data, size_t size) {
    struct {
        int64_t time;
        uint64_t correlation, size;
        uint32_t tid;
        char head[SPOOL_IMAGE_SIZE - 28];
    } image = {spool_now(), correlation, size, spool_tid()};
    memcpy(image.head, data, size < sizeof image.head ? size : sizeof image.head);
    spool_write(stream, &image);
}
