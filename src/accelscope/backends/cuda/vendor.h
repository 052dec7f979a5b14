/* What the probe needs of CUPTI's and the driver's interfaces. Tests hold it against theirs. */
#include <stddef.h>
#include <stdint.h>

enum { DRIVER = 1, RUNTIME = 2, RESOURCE = 3, STATE = 6 }; /* callback domains */
enum { CONTEXT_CREATED = 1, MODULE_LOADED = 6, NODE_CREATED = 13, NODE_CLONED = 20, FATAL_ERROR = 1 };
enum { KIND_COPY = 1, KIND_FILL = 2, KIND_DRIVER = 4, KIND_RUNTIME = 5, KIND_KERNEL = 10 };
enum { KIND_OVERHEAD = 17, KIND_PEER = 22, KIND_EVENT = 36, KIND_SYNC = 38, KIND_MEMORY = 49 };
enum { NO_MORE_RECORDS = 12, SUBSCRIBER_TAKEN = 39, FORCED = 1, SYSTEM_THREAD_IDS = 1 };
enum { RELAXED_CAPTURE = 2 };
enum { CUPTI_12_8 = 26, CUPTI_13_0 = 130000 };
enum { CLOCK_KHZ = 13, MULTIPROCESSORS = 16, CAPABILITY_MAJOR = 75, CAPABILITY_MINOR = 76 };
/* A launch's grid and block are six numbers: after its first argument, or at its config's start. */
enum { SHAPE_OFFSET = 8 };

typedef struct {
    uint32_t is_exit;
    const char *function_name;
    const void *arguments;
    const int *result;
    const char *kernel_name;
    void *context;
    uint32_t context_id;
    uint64_t *own_data;
    uint32_t correlation;
} callback_data;

typedef struct {
    uint32_t id;
    size_t size;
    const char *image;
} module_data;

typedef struct { void *graph, *original_graph, *node, *original_node; } graph_data;

typedef struct {
    void *context, *stream;
    union { const module_data *module; const graph_data *graph; };
} resource_data;

#define REQUIRED_FUNCTIONS(F)                                                                      \
    F(GetVersion, uint32_t *)                                                                      \
    F(GetResultString, int, const char **)                                                         \
    F(GetTimestamp, uint64_t *)                                                                    \
    F(GetCallbackName, uint32_t, uint32_t, const char **)                                          \
    F(GetContextId, void *, uint32_t *)                                                            \
    F(GetDeviceId, void *, uint32_t *)                                                             \
    F(SetThreadIdType, uint32_t)                                                                   \
    F(Subscribe, void **, void (*)(void *, uint32_t, uint32_t, const void *), void *)              \
    F(Unsubscribe, void *)                                                                         \
    F(EnableCallback, uint32_t, void *, uint32_t, uint32_t)                                        \
    F(ActivityRegisterCallbacks, void (*)(uint8_t **, size_t *, size_t *),                         \
      void (*)(void *, uint32_t, uint8_t *, size_t, size_t))                                       \
    F(ActivityEnable, uint32_t)                                                                    \
    F(ActivityDisable, uint32_t)                                                                   \
    F(ActivityFlushAll, uint32_t)                                                                  \
    F(ActivityGetNextRecord, uint8_t *, size_t, const char **)                                     \
    F(ActivityGetNumDroppedRecords, void *, uint32_t, size_t *)

/* Recording works without these. Two came with CUPTI 12.5, and the last with 12.8. */
#define OPTIONAL_FUNCTIONS(F)                                                                      \
    F(GetGraphNodeId, void *, uint64_t *)                                                          \
    F(ActivityEnableRuntimeApi, uint32_t, uint8_t)                                                 \
    F(ActivityEnableDriverApi, uint32_t, uint8_t)                                                  \
    F(ActivityEnableAllSyncRecords, uint8_t)

#define DECLARE(name, ...) int (*name)(__VA_ARGS__);
typedef struct {
    void *library;
    REQUIRED_FUNCTIONS(DECLARE)
    OPTIONAL_FUNCTIONS(DECLARE)
} cupti_functions;
