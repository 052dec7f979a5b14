// rocprofiler-sdk. STANDIN_OLD gives the layouts of version 0.6, and STANDIN_REFUSE a refusal.
#include "sdk.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include <atomic>

#define API extern "C" __attribute__((visibility("default")))
#define OK ROCPROFILER_STATUS_SUCCESS

struct old_record { uint64_t context, thread, internal, external; int kind, operation, phase; void *payload; };
static struct { rocprofiler_callback_tracing_cb_t function; void *data; uint64_t context; bool operations[1024]; } callbacks[32];
static uint64_t contexts, buffered_in[64], dropped;
static std::atomic<bool> active[8];
static int state;
static bool is_old = getenv("STANDIN_OLD");
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct { char *bytes; size_t used, watermark, count; rocprofiler_record_header_t *headers; rocprofiler_buffer_tracing_cb_t callback; } buffer;
static rocprofiler_tool_configure_result_t *tool;

API int rocprofiler_get_timestamp(uint64_t *time) {
    timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return *time = now.tv_sec * 1000000000ull + now.tv_nsec, 0;
}
API int rocprofiler_get_version(uint32_t *major, uint32_t *minor, uint32_t *patch) { return *major = 1, *minor = 2, *patch = 1, 0; }
API int rocprofiler_create_context(uint64_t *context) { return state != -1 ? 16 : *context ? 13 : (*context = ++contexts, 0); }
API int rocprofiler_start_context(uint64_t context) { return active[context] = true, 0; }
API int rocprofiler_stop_context(uint64_t context) { return active[context] = false; }
rocprofiler_status_t rocprofiler_is_initialized(int *status) { return *status = state, OK; }

rocprofiler_status_t rocprofiler_create_buffer(rocprofiler_context_id_t, size_t size, size_t watermark, rocprofiler_buffer_policy_t, rocprofiler_buffer_tracing_cb_t callback, void *, rocprofiler_buffer_id_t *id) {
    if (getenv("STANDIN_REFUSE")) return ROCPROFILER_STATUS_ERROR_OUT_OF_RESOURCES;
    buffer = {(char *)malloc(size), 0, watermark, 0, (rocprofiler_record_header_t *)malloc(size), callback};
    return id->handle = 9, OK;
}

rocprofiler_status_t rocprofiler_configure_buffer_tracing_service(rocprofiler_context_id_t context, rocprofiler_buffer_tracing_kind_t kind, const rocprofiler_tracing_operation_t *, size_t, rocprofiler_buffer_id_t) {
    return buffered_in[kind] = context.handle, OK;
}

rocprofiler_status_t rocprofiler_configure_callback_tracing_service(rocprofiler_context_id_t context, rocprofiler_callback_tracing_kind_t kind, const rocprofiler_tracing_operation_t *operations, size_t count, rocprofiler_callback_tracing_cb_t function, void *data) {
    callbacks[kind] = {function, data, context.handle};
    memset(callbacks[kind].operations, !count, 1024);
    while (count--) callbacks[kind].operations[operations[count]] = true;
    return OK;
}

rocprofiler_status_t rocprofiler_query_available_agents(rocprofiler_agent_version_t version, rocprofiler_query_available_agents_cb_t callback, size_t size, void *data) {
    if (size > (is_old ? offsetof(rocprofiler_agent_t, uuid) : sizeof(rocprofiler_agent_t))) return ROCPROFILER_STATUS_ERROR_INCOMPATIBLE_ABI;
    static rocprofiler_agent_t agents[3];
    for (int at = 0; at < 3; at++) {
        auto &agent = agents[at];
        agent.size = sizeof agent, agent.id.handle = CPU_AGENT + at, agent.logical_node_type_id = at ? at - 1 : 0;
        agent.type = at ? ROCPROFILER_AGENT_TYPE_GPU : ROCPROFILER_AGENT_TYPE_CPU;
        agent.name = "gfx942", agent.product_name = at ? "AMD Instinct MI300X" : "EPYC";
        agent.cu_count = 304, agent.max_engine_clk_fcompute = 2100, agent.location_id = at << 8;
    }
    const void *list[] = {agents, agents + 1, agents + 2};
    return callback(version, list, 3, data);
}

// The callback runs on a thread of the SDK's, and hears of all losses so far each time.
static void *deliver(void *) {
    auto list = new rocprofiler_record_header_t *[buffer.count];
    for (size_t at = 0; at < buffer.count; at++) list[at] = &buffer.headers[at];
    buffer.callback({2}, {9}, list, buffer.count, nullptr, dropped);
    buffer.count = buffer.used = 0;
    delete[] list;
    return nullptr;
}

static void flush() {
    pthread_t thread;
    if (buffer.count && !pthread_create(&thread, nullptr, deliver, nullptr)) pthread_join(thread, nullptr);
}

rocprofiler_status_t rocprofiler_flush_buffer(rocprofiler_buffer_id_t) {
    if (state == 2) abort();
    pthread_mutex_lock(&lock), flush(), pthread_mutex_unlock(&lock);
    return OK;
}

static void add_record(uint32_t kind, const void *record, size_t size) {
    if (!active[buffered_in[kind < 64 ? kind : ROCPROFILER_BUFFER_TRACING_KERNEL_DISPATCH]]) return;
    pthread_mutex_lock(&lock);
    auto &header = buffer.headers[buffer.count++];
    header.category = ROCPROFILER_BUFFER_CATEGORY_TRACING, header.kind = kind;
    header.payload = memcpy(buffer.bytes + buffer.used, record, size);
    if ((buffer.used += size) >= buffer.watermark) flush();
    pthread_mutex_unlock(&lock);
}

static void call_back(int kind, int operation, int phase, uint64_t correlation, void *payload) {
    auto &it = callbacks[kind];
    rocprofiler_user_data_t own{};
    if (!active[it.context] || !it.operations[operation]) return;
    if (is_old) return ((void (*)(old_record, void *, void *))it.function)({1, 0, correlation, 0, kind, operation, phase, payload}, &own, it.data);
    it.function({{1}, 0, {correlation}, (rocprofiler_callback_tracing_kind_t)kind, operation, (rocprofiler_callback_phase_t)phase, payload}, &own, it.data);
}

API void standin_drop(int count) { dropped += count; }

API tracer *rocprofiler_set_api_table() {
    static tracer own = {call_back, add_record};
    char *first = strtok(strdup(getenv("ROCP_TOOL_LIBRARIES")), ":");
    auto configure = (rocprofiler_configure_func_t)dlsym(dlopen(first, RTLD_LAZY | RTLD_LOCAL), "rocprofiler_configure");
    rocprofiler_client_id_t client{sizeof client, nullptr, 0};
    state = -1;
    atexit([] {
        for (auto &each : active) each = false;
        if (tool) tool->finalize(tool->tool_data);
        state = 2;
    });
    if ((tool = configure(is_old ? 600 : 10201, is_old ? "0.6.0" : "1.2.1", 0, &client))) tool->initialize(nullptr, tool->tool_data);
    pthread_atfork(nullptr, nullptr, [] { lock = PTHREAD_MUTEX_INITIALIZER; });
    return state = 1, &own;
}
