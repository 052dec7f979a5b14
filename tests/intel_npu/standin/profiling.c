/* The profiling extension, with the compiler's habits: see each row. */
#include "standin.h"

#include <stdio.h>

typedef struct {
    char name[256], layer_type[50];
    uint32_t status;
    uint64_t start_time_ns, duration_ns;
    uint32_t layer_id;
    uint64_t fused_layer_id, dpu_ns, sw_ns, dma_ns;
} layer_info;
typedef struct {
    char name[256], layer_type[50];
    uint32_t exec_type;
    uint64_t start_time_ns, duration_ns;
    uint32_t active_cycles, stall_cycles, task_id, parent_layer_id;
} task_info;
typedef struct { graph *graph; uint32_t count; query **queries; counters *data; } pool;

enum { DPU = 1, SW, DMA, M2I, EXECUTED_FROM_ZERO = 2 };
#define NO_IDS -1, -1
#define X16 "xxxxxxxxxxxxxxxx"
#define X64 X16 X16 X16 X16

static const task_info TASKS[] = {
    {"conv?t_Convolution", "Convolution", DMA, 0, 2000, 0, 0, NO_IDS},
    /* Clusters run side by side, and variants lie inside their cluster's row. */
    {"conv?t_Convolution/cluster_0", "Convolution", DPU, 2000, 10000, 0, 0, NO_IDS},
    {"conv?t_Convolution/cluster_0/variant_0", "Convolution", DPU, 2000, 4000, 0, 0, NO_IDS},
    {"conv?t_Convolution/cluster_0/variant_1", "Convolution", DPU, 6000, 6000, 0, 0, NO_IDS},
    {"conv?t_Convolution/cluster_1", "Convolution", DPU, 2000, 9000, 0, 0, NO_IDS},
    {"why?not?t_Interpolate", "Interpolate", M2I, 12000, 1000, 0, 0, NO_IDS},
    {X64 X64 X64 X16 X16 X16 "xxxxxxxxxxxxxxx", "Copy", DMA, 13000, 500, 0, 0, NO_IDS},
    {"softmax?t_Softmax/tile_0/cluster_0", "Softmax", SW, 14000, 6000, 7000, 3000, 11, 12},
};
static const layer_info LAYERS[] = {
    {"conv", "Convolution", EXECUTED_FROM_ZERO, 0, 12000, NO_IDS, 19000, 0, 2000},
    {"why?not", "Interpolate", EXECUTED_FROM_ZERO, 12000, 1000, NO_IDS, 0, 0, 0},
    {"softmax", "Softmax", EXECUTED_FROM_ZERO, 14000, 6000, 12, 13, 0, 6000, 0},
};
static __thread char last_error[128];

uint64_t span_ns(const graph *it) { return it->blob.model == NETWORK ? 20200 : 100; }

static ze_result_t pool_create(graph *owner, uint32_t count, pool **handle) {
    if (!owner->blob.has_profiling) return ZE_RESULT_ERROR_NOT_AVAILABLE;
    if (!count) return ZE_RESULT_ERROR_INVALID_SIZE;
    *handle = malloc(sizeof(pool));
    **handle = (pool){owner, count, calloc(count, sizeof(query *)), calloc(count, sizeof(counters))};
    return 0;
}

static ze_result_t pool_destroy(pool *it) {
    for (uint32_t at = 0; at < it->count; at++)
        if (it->queries[at]) return ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE;
    return free(it->queries), free(it->data), free(it), 0;
}

static ze_result_t query_create(pool *owner, uint32_t index, query **handle) {
    if (index >= owner->count) return ZE_RESULT_ERROR_INVALID_ARGUMENT;
    if (owner->queries[index]) return ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE;
    *handle = owner->queries[index] = malloc(sizeof(query));
    **handle = (query){owner->graph, &owner->data[index], &owner->queries[index]};
    return 0;
}

/* Spoiling it makes a use after this crash. */
static ze_result_t query_destroy(query *it) { return *it->place = NULL, explicit_bzero(it, sizeof *it), free(it), 0; }

/* A short buffer is cut off with no error. */
static ze_result_t give(const void *all, uint32_t whole, uint32_t *size, void *data) {
    if (!*size || *size > whole) *size = whole;
    if (data) memcpy(data, all, *size);
    return 0;
}

static ze_result_t get_data(query *it, uint32_t level, uint32_t *size, void *data) {
    if (!size) return ZE_RESULT_ERROR_INVALID_NULL_POINTER;
    if (level == 4) return give(it->data, sizeof *it->data, size, data);
    if (level != 1 && level != 2) return ZE_RESULT_ERROR_INVALID_ARGUMENT;
    model kind = it->graph->blob.model;
    if (kind == UNDECODABLE || !it->data->run) {
        snprintf(last_error, sizeof last_error, "[NPU_DRV] The counters cannot be decoded\n");
        return ZE_RESULT_ERROR_UNKNOWN;
    }
    if (kind != NETWORK) {
        task_info task = {"add?t_Add", "Add", kind == ODD_TASK ? 9 : DPU, 0, 100, 0, 0, NO_IDS};
        layer_info layer = {"add", "Add", EXECUTED_FROM_ZERO, 0, 100, NO_IDS, 100};
        return level == 1 ? give(&layer, sizeof layer, size, data) : give(&task, sizeof task, size, data);
    }
    task_info tasks[8];
    layer_info layers[3];
    memcpy(tasks, TASKS, sizeof TASKS), memcpy(layers, LAYERS, sizeof LAYERS);
    uint64_t stretch = it->data->stretch_ns;
    tasks[7].duration_ns += stretch, layers[2].duration_ns += stretch, layers[2].sw_ns += stretch;
    return level == 1 ? give(layers, sizeof layers, size, data) : give(tasks, sizeof tasks, size, data);
}

static ze_result_t get_properties(void *device, struct { uint32_t stype; void *next; uint32_t version; } *found) {
    return found->version = ZE_MAKE_VERSION(1, 0), 0;
}

/* The log is the thread's, and its size includes the terminator. */
static ze_result_t get_log(query *it, uint32_t *size, char *text) {
    return give(last_error, strlen(last_error) + 1, size, *size ? text : NULL);
}

void fill_profiling_table(void **table) {
    void *functions[] = {pool_create, pool_destroy, query_create, query_destroy, get_data, get_properties, get_log};
    memcpy(table, functions, sizeof functions);
}
