/* The devices, contexts, modules and graph nodes that the program uses. */
#include "probe.h"

enum { MOST_DEVICES = 256, REMEMBERED_CONTEXTS = 256 };
enum { UNUSED, USED, DESCRIBED };

static _Atomic char devices[MOST_DEVICES];

uint32_t used_device(uint32_t device) {
    if (device < MOST_DEVICES && devices[device] == UNUSED) {
        devices[device] = USED;
        wake_drainer();
    }
    return device;
}

/* A wait's record names only its context. */
void found_context(uint32_t context, uint32_t device) {
    static _Atomic uint32_t known[REMEMBERED_CONTEXTS];
    _Atomic uint32_t *slot = &known[context % REMEMBERED_CONTEXTS];
    if (*slot == context || !context || context == UINT32_MAX || device >= MOST_DEVICES) return;
    spool_fact("cuda-context", context, "device", "%u", device);
    *slot = context;
}

/* Records number devices as the program does, after CUDA_VISIBLE_DEVICES. So does the driver. */
static bool describe(uint32_t number) {
    int (*get)(int *, int) = driver_function("cuDeviceGet");
    int (*get_name)(char *, int, int) = driver_function("cuDeviceGetName");
    int (*get_uuid)(uint8_t *, int) = driver_function("cuDeviceGetUuid_v2");
    int (*get_memory)(size_t *, int) = driver_function("cuDeviceTotalMem_v2");
    int (*get_attribute)(int *, int, int) = driver_function("cuDeviceGetAttribute");
    int device, value, minor;
    char text[256];
    uint8_t uuid[16];
    size_t memory;
    if (!get || !get_name || !get_uuid || !get_memory || !get_attribute || get(&device, number))
        return false;
    if (!get_uuid(uuid, device)) {
        for (int at = 0, length = 0; at < 16; at++) {
            const char *dash = at >= 4 && at <= 10 && at % 2 == 0 ? "-" : "";
            length += sprintf(text + length, "%s%02x", dash, uuid[at]);
        }
        spool_fact("cuda-device", number, "uuid", "%s", text);
    }
    if (!get_name(text, sizeof text, device)) spool_fact("cuda-device", number, "name", "%s", text);
    if (!get_memory(&memory, device))
        spool_fact("cuda-device", number, "memory_bytes", "%zu", memory);
    if (!get_attribute(&value, MULTIPROCESSORS, device))
        spool_fact("cuda-device", number, "multiprocessors", "%d", value);
    if (!get_attribute(&value, CLOCK_KHZ, device))
        spool_fact("cuda-device", number, "clock_khz", "%d", value);
    if (!get_attribute(&value, CAPABILITY_MAJOR, device) &&
        !get_attribute(&minor, CAPABILITY_MINOR, device))
        spool_fact("cuda-device", number, "compute_capability", "%d.%d", value, minor);
    return true;
}

/* It calls the driver, so it must not run inside one of CUPTI's callbacks. */
void describe_devices(void) {
    for (uint32_t number = 0; number < MOST_DEVICES; number++)
        if (devices[number] == USED && describe(number)) devices[number] = DESCRIBED;
}

static void note_node(const graph_data *data, bool is_clone) {
    struct { int64_t time; uint64_t node, original, tid; } made = {spool_now(), .tid = spool_tid()};
    static spool_stream nodes = {"cuda-node", sizeof made};
    if (!cupti.GetGraphNodeId) return;
    if (is_clone) cupti.GetGraphNodeId(data->original_node, &made.original);
    if (!cupti.GetGraphNodeId(data->node, &made.node)) spool_write(&nodes, &made);
}

void on_resource(uint32_t id, const resource_data *data) {
    static spool_stream images = {"cuda-image", SPOOL_IMAGE_SIZE};
    uint32_t context, device;
    if (id == MODULE_LOADED && collecting && data->module && data->module->image)
        spool_image(&images, 0, data->module->image, data->module->size);
    if ((id == NODE_CREATED || id == NODE_CLONED) && collecting) note_node(data->graph, id == NODE_CLONED);
    if (id == CONTEXT_CREATED && !cupti.GetDeviceId(data->context, &device)) {
        used_device(device);
        if (!cupti.GetContextId(data->context, &context)) found_context(context, device);
    }
}
