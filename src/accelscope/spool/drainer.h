/* For probes of vendors that keep records in buffers of their own. */
#include "spool.h"

#include <semaphore.h>

typedef struct spool_drainer {
    void (*drain)(bool last); /* the last is for _exit, by which forked workers leave */
    _Atomic bool running, has_left;
    sem_t wakes;              /* sem_post has it drain now */
    struct spool_drainer *next;
} spool_drainer;

/* Has a thread drain more than twice a second, unless one does. None does after a fork. */
EXPORT void spool_start_drainer(spool_drainer *drainer);
/* Changes what is added to a vendor's times, if that has come to be off by more than `slack`. */
EXPORT void spool_compare_clocks(_Atomic int64_t *shift, int (*read)(uint64_t *), int64_t slack);
