/* What the parts of the Cambricon probe share. */
#define _GNU_SOURCE
#include "probe.h"

#include <errno.h>

typedef struct { uint32_t x, y, z; } dim3;
/* cnrtInvokeKernel's arguments. mlu-ops's event has the first four. */
typedef struct {
    void *kernel;
    dim3 dim;
    int32_t ktype;
    void *args;
    size_t reserved;
    void *queue;
} launch;
typedef struct { work_record work; launch launch; void *before, *_Atomic after; } launch_record;

int current_device(void);
void before_reset(void);
bool is_capturing(void *queue);
void *place_notifier(void *queue, bool is_first);
void finish_launch(launch_record *record, bool has_run);
