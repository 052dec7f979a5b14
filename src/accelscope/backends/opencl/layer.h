/* What the generated wrappers are made of. */
#include "probe.h"

#include "opencl_generated.h"

enum {
    CL_COMPLETE = 0,
    CL_MEM_OBJECT_ALLOCATION_FAILURE = -4,
    CL_PROFILING_INFO_NOT_AVAILABLE = -7,
    CL_INVALID_VALUE = -30,
    CL_EVENT_COMMAND_QUEUE = 0x11D0,
};

typedef struct {
    probe_call common;
    const loader *loader;
    void *own_event;
    char short_name[256];
} cl_call;

typedef struct {
    int32_t device;
    uint32_t number;
    bool profiling_hidden;
} queue_info;

/* queues.c */
int32_t device_number(const loader *next, void *device);
queue_info find_queue(void *queue);
void *create_queue(const loader *, clCreateCommandQueue_function, void *, void *, uint64_t, void *);
void *create_queue_from_list(const loader *, clCreateCommandQueueWithProperties_function, void *,
                             void *, void *, void *);
int32_t get_queue_info(const loader *, clGetCommandQueueInfo_function, void *, uint32_t, size_t,
                       void *, void *);
int32_t get_event_times(const loader *, clGetEventProfilingInfo_function, void *, uint32_t, size_t,
                        void *, void *);

/* commands.c */
void describe_launch(cl_call *, void *kernel, uint32_t dimensions, const size_t *, const size_t *);
int64_t volume(const size_t *region);
int64_t image_bytes(const loader *next, void *image, const size_t *region);
void follow(cl_call *call, void *queue, void *event, int64_t bytes);
void settle_latest(void);

/* resources.c */
void note_object(cl_call *call, void *context, void *object);
void note_allocation(cl_call *call, void *context, void *device, void *address, size_t size);
void note_frees(cl_call *call, uint32_t count, void *const *addresses);
void note_images(cl_call *call, uint32_t count, void *const *images, const size_t *sizes);
void note_source(cl_call *call, uint32_t count, const char **strings, const size_t *lengths);

/* Vendors' answers to a query of a fixed size. A failed one leaves `value` alone. */
#define ASK(next, function, object, name, value) \
    ((next)->function(object, name, sizeof(value), &(value), NULL) == 0)
