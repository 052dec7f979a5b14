/* A stand-in for Intel's Linux NPU driver, which the real Level Zero loader loads. */
#define _GNU_SOURCE
#include <level_zero/ze_ddi.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* A source that begins with "one" or "odd" compiles to a single task, which for "odd" has an
   engine that no version knows. "bad" cannot be decoded. Any other is the small test network. */
typedef enum { NETWORK, ONE_TASK, ODD_TASK, UNDECODABLE } model;
typedef struct { char magic[4]; uint32_t model, has_profiling; } blob;

typedef struct { blob blob; float *arguments[2]; int runs; } graph;
/* What the device writes to a slot. */
typedef struct { uint64_t run, stretch_ns; } counters;
typedef struct query { graph *graph; counters *data; struct query **place; } query;

typedef struct { bool signalled; struct list *list; } event;
typedef struct { graph *graph; query *query; float *arguments[2]; event *signal; } command;
typedef struct list { command commands[16]; int count; struct queue *immediate, *running_on; } list;

ze_result_t append_command(void *list, command);
uint64_t span_ns(const graph *);
void finish_command(command *);
ze_result_t extension_address(ze_driver_handle_t, const char *name, void **address);
