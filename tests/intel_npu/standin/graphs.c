/* The graph extension. Every graph has the arguments of the small test network. */
#include "standin.h"

#include <stdio.h>

typedef struct { uint32_t stype; void *next; uint32_t format; size_t size; const char *input, *options; uint32_t flags; } description;
typedef struct {
    uint32_t stype; void *next; char name[256];
    uint32_t type, dims[5], network_precision, network_layout, device_precision, device_layout;
    float scale; uint8_t zero_point;
    uint32_t dims_count; char friendly_name[256], tensor_names[32][256]; uint32_t tensor_names_count;
} argument;
typedef struct {
    uint32_t stype; void *next; uint32_t type; char friendly_name[256]; uint32_t data_type;
    uint64_t shape[8]; uint32_t rank; char tensor_names[32][256]; uint32_t tensor_names_count; char input_name[256];
} argument_metadata;
typedef struct { uint32_t stype; void *next; uint32_t values[4]; } properties;
typedef struct { uint32_t stype; void *next; const char *name; uint32_t version; void **address; } request;

static const struct { const char *name; uint32_t rank, dims[5], layout; } ARGUMENTS[] = {
    {"image", 4, {1, 3, 32, 32, 1}, 0x01}, {"scores", 2, {1, 10, 1, 1, 1}, 0xC1},
};
void fill_profiling_table(void **table);

static ze_result_t create2(void *context, void *device, description *asked, graph **handle) {
    if (!asked || !handle || !asked->input) return ZE_RESULT_ERROR_INVALID_NULL_POINTER;
    blob compiled = {"\177ELF"};
    if (asked->format == 1) {
        if (asked->size < sizeof compiled || memcmp(asked->input, compiled.magic, 4)) return ZE_RESULT_ERROR_INVALID_NATIVE_BINARY;
        memcpy(&compiled, asked->input, sizeof compiled);
    } else {
        const char *starts[] = {[ONE_TASK] = "one", [ODD_TASK] = "odd", [UNDECODABLE] = "bad"};
        for (int each = ONE_TASK; each <= UNDECODABLE; each++)
            if (!strncmp(asked->input, starts[each], 3)) compiled.model = each;
        compiled.has_profiling = asked->flags & 2 || (asked->options && strstr(asked->options, "PERF_COUNT=\"YES\""));
    }
    *handle = calloc(1, sizeof(graph));
    (*handle)->blob = compiled;
    return 0;
}

static ze_result_t create(void *context, void *device, description *asked, graph **handle) {
    description whole = {0};
    return create2(context, device, memcpy(&whole, asked, offsetof(description, flags)), handle);
}

static ze_result_t create3(void *context, void *device, description *asked, graph **handle, void **log) {
    if (log) *log = malloc(1);
    return create2(context, device, asked, handle);
}

static ze_result_t succeed(void) { return 0; }
static ze_result_t destroy(void *handle) { return free(handle), 0; }
static ze_result_t no_text(void *owner, uint32_t *size, char *text) { return text ? *text = 0 : 0, *size = 1, 0; }
static ze_result_t no_options(void *device, int type, size_t *size, char *text) { return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE; }
static ze_result_t graph_properties(graph *it, properties *found) { return found->values[0] = 2, 0; }
static ze_result_t graph_properties2(graph *it, properties *found) { return found->values[1] = 2, graph_properties(it, found); }

static ze_result_t device_properties(void *device, properties *found) {
    uint32_t compiler_7_21 = 21 << 16 | 7, values[] = {ZE_MAKE_VERSION(1, 12), compiler_7_21, 2, 15};
    return memcpy(found->values, values, sizeof values), 0;
}

static ze_result_t argument_properties(graph *it, uint32_t index, argument *found) {
    if (index > 1) return ZE_RESULT_ERROR_INVALID_ARGUMENT;
    *found = (argument){found->stype, found->next, .type = index, .dims_count = ARGUMENTS[index].rank, .tensor_names_count = 1};
    found->network_precision = found->device_precision = 1;
    found->network_layout = found->device_layout = ARGUMENTS[index].layout;
    memcpy(found->dims, ARGUMENTS[index].dims, sizeof found->dims);
    strcpy(found->name, strcpy(found->friendly_name, strcpy(found->tensor_names[0], ARGUMENTS[index].name)));
    return 0;
}

static ze_result_t metadata(graph *it, uint32_t index, argument_metadata *found) {
    *found = (argument_metadata){found->stype, found->next, index, .data_type = 5, .rank = ARGUMENTS[index].rank, .tensor_names_count = 1};
    for (uint32_t axis = 0; axis < found->rank; axis++) found->shape[axis] = ARGUMENTS[index].dims[axis];
    strcpy(found->input_name, strcpy(found->friendly_name, strcpy(found->tensor_names[0], ARGUMENTS[index].name)));
    return 0;
}

static ze_result_t set_argument(graph *it, uint32_t index, float *value) { return it->arguments[index] = value, 0; }

static ze_result_t append_execute(void *commands, graph *it, query *slot, event *signal) {
    if (!it || (it->blob.has_profiling && !slot)) return ZE_RESULT_ERROR_INVALID_NULL_HANDLE;
    command run = {it, it->blob.has_profiling ? slot : NULL, {it->arguments[0], it->arguments[1]}, signal};
    return append_command(commands, run);
}

/* The scores are twice the image's first ten values. */
void finish_command(command *it) {
    if (it->signal) it->signal->signalled = true;
    if (!it->graph) return;
    for (int at = 0; it->arguments[0] && it->arguments[1] && at < 10; at++) it->arguments[1][at] = 2 * it->arguments[0][at];
    it->graph->runs++;
    if (it->query) *it->query->data = (counters){it->graph->runs, it->graph->runs % 3 * 100};
}

static ze_result_t native_binary(graph *it, size_t *size, void *data) {
    if (!*size || *size > sizeof it->blob) *size = sizeof it->blob;
    if (data) memcpy(data, &it->blob, *size);
    return 0;
}
static ze_result_t native_binary2(graph *it, size_t *size, void **data) { return *size = sizeof it->blob, *data = &it->blob, 0; }
static ze_result_t from_a_later_version(void) { return 1234; }
static ze_result_t get_extension(ze_driver_handle_t driver, request *asked) { return extension_address(driver, asked->name, asked->address); }

/* The tables are static, and refilled at each look-up. */
ze_result_t extension_address(ze_driver_handle_t driver, const char *name, void **address) {
    static void *profiling[7], *graphs[34], *getter[] = {get_extension};
    void *functions[34] = {
        create, destroy, graph_properties, [4] = set_argument, succeed, append_execute, native_binary,
        device_properties, metadata, [11] = argument_properties, [15] = no_text, create2, [18] = succeed,
        device_properties, native_binary2, graph_properties2, succeed, no_options, succeed, create3,
        graph_properties2, no_text, destroy, [33] = from_a_later_version,
    };
    if (!strcmp(name, "ZE_extension_profiling_data")) fill_profiling_table(*address = profiling);
    else if (strstr(name, "ZE_extension_graph")) *address = memcpy(graphs, functions, sizeof graphs);
    else if (!strcmp(name, "ZE_extension_driver_npu") && getenv("STANDIN_DRIVER_EXTENSION")) *address = getter;
    else return ZE_RESULT_ERROR_INVALID_ARGUMENT;
    return 0;
}
