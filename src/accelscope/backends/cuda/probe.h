/* What the parts of the CUDA probe share. */
#define _GNU_SOURCE
#include "drainer.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "vendor.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define AT(type, base, offset) (*(const type *)((const char *)(base) + (offset)))

/* libraries.c */
extern cupti_functions cupti;
extern uint32_t cupti_version;
void *driver_function(const char *name); /* NULL unless the program has loaded the driver */
bool open_cupti(void);
const char *cupti_result_name(int result);

/* session.c */
extern _Atomic bool collecting;
uint64_t flush_session(bool forced);
void end_session(void);
void on_callback(void *unused, uint32_t domain, uint32_t id, const void *data);

/* drainer.c */
void start_drainer(void);
void wake_drainer(void);
bool is_our_thread(uint32_t tid);

/* buffers.c */
void lend_buffer(uint8_t **buffer, size_t *size, size_t *most_records);
void take_buffer(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t used);
uint64_t drain(uint32_t flags); /* returns how many buffers CUPTI kept */
uint64_t widened(uint32_t correlation);

/* calls.c */
void list_calls(void);
void record_calls(bool on);
uintptr_t recorded_name(uint32_t kind, uint32_t id);
void watch(uint32_t function, bool watched);
bool anything_watched(void);
void choose_callbacks(void *subscriber, bool on, bool collecting, bool correlating);
void on_call(uint32_t domain, uint32_t id, const callback_data *data);

/* scopes.c */
void remember_scope(uint32_t correlation);
uint16_t frame_of(uint32_t correlation);
spool_scope scope_of(uint64_t correlation);

/* devices.c */
uint32_t used_device(uint32_t device);
void found_context(uint32_t context, uint32_t device);
void describe_devices(void);
void on_resource(uint32_t id, const resource_data *data);

/* redirect.c */
void before_other_profiler(void *library, void (*step_aside)(void));
