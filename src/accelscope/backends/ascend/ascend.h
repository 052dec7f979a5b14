/* What the parts of the Ascend probe share. */
#define _GNU_SOURCE
#include "drainer.h"
#include "probe.h"

#include <unistd.h>

extern struct own_wait { _Atomic int64_t tid, since; } own_wait; /* ours, and no call to record */
extern _Atomic uint64_t used_devices;
extern pthread_mutex_t copying;
void note_use(void);
void lend_buffer(uint8_t **buffer, size_t *size, size_t *most_records);
void take_buffer(const char *buffer, size_t size, size_t used);
void on_call(void *unused, uint32_t domain, uint32_t id, const void *data);
