#define _GNU_SOURCE
#include "probe.h"

enum { MOST_SLOTS = 64 }; /* the graph table has 31, and grows with each version */
extern void *graph_table[MOST_SLOTS], *profiling_table[MOST_SLOTS];
extern pthread_mutex_t lock;

#include "intel_npu_generated.h"

int append(void *list, void *graph, void *query, void *signal, uint32_t wait_count, void *waits);
void begin_submission(void *queue, uint32_t count, void **lists, void *fence);
void end_submission(int result), describe_device(void), explain_untimed(void);
void mark_immediate(void *list), signal_follows(void *list, void *event);
/* The handle has been waited for, is about to be emptied or destroyed, or no longer exists. */
enum { WAITED, ENDING, GONE };
void retire(void *handle, int why);
