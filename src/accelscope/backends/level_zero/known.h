/* What the tracer knows of Level Zero's objects, and of the call that a thread is in. */
#include "probe.h"

#include "level_zero_generated.h"

#include <sys/queue.h>

typedef struct known known;
typedef struct command { work_record work; known *timer; struct command *next; } command;
struct known {
    void *_Atomic handle;
    known *context, *device;          /* of a list, a queue, or an event that is timing work */
    int32_t number;                   /* of a device (1 more, and -1 for an NPU), a queue or an own event */
    int64_t clock_read;               /* of a device */
    bool immediate, untimable, has_run;
    command *commands;                /* of a list that is not immediate, latest first */
    known *spare, *own;               /* a context's own events: those free, and all */
    char *name;                       /* of a kernel */
    uint32_t group[3];
    void *pool;                       /* of an own event */
    bool has_times;                   /* of the program's pools and events */
    bool busy, single_use, spoiled;   /* spoiled: it may yet be signalled by work we gave up on */
    uint64_t stale_end;
    work_record *work;
    TAILQ_ENTRY(known) link;
};
typedef struct { probe_call base; known *list, *timer; void *owed; uint8_t from, to; } ze_call;

extern ze_functions ze;
extern __thread bool is_our_own;
known *know(void *handle);
bool is_capturing(void *list);
void read_clock(known *device);

void *time_command(ze_call *call, void *list, void *event);
void follow_command(ze_call *call, int64_t bytes);
void make_ready(known *timer, int64_t since);
void prepare_lists(uint32_t count, void **lists);
void follow_lists(ze_call *call, void *queue, uint32_t count, void **lists);
void collect(void);
void forget_event(void *event), forget_list(void *list), forget_context(void *context);
