/* A CUDA driver and runtime with two GPUs that only keep time. A kernel is its name, its one
   argument is how many nanoseconds it takes, and streams and events are small numbers. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "tool.h"

#define NUMBER(handle) ((uint32_t)(uintptr_t)(handle))
#define STREAM(handle) ((handle) ? NUMBER(handle) : 7)
#define CONTEXT ((CUcontext)(uintptr_t)(current + 1))
#define REPORT(type, ...) (attached_tool ? attached_tool->report(&(type){__VA_ARGS__}, sizeof(type)) : (void)0)
#define RUNTIME(name, ...) &(call){CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_RUNTIME_TRACE_CBID_##name, &(name##_params){__VA_ARGS__}}
#define DRIVER(name, ...) &(call){CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_##name, &(name##_params){__VA_ARGS__}}

typedef struct {
    CUpti_CallbackDomain domain;
    CUpti_CallbackId id;
    const void *arguments;
    uint64_t start, data;
    uint32_t correlation;
} call;

const tool *attached_tool;
_Atomic uint32_t last_correlation;
static bool started, has_context[2];
static _Atomic uint64_t busy_until;
static __thread int current, depth;
static __thread uint32_t correlation;

static uint64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    return attached_tool ? attached_tool->now() : time.tv_sec * 1000000000ull + time.tv_nsec;
}

static void call_back(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data) {
    if (attached_tool) attached_tool->call_back(domain, id, data);
}

CUresult cuInit(unsigned flags) {
    static bool injected;
    const char *path = getenv("CUDA_INJECTION64_PATH");
    void *library = path && !injected ? dlopen(path, RTLD_NOW) : NULL;
    injected = true;
    if (library) ((int (*)(void))dlsym(library, "InitializeInjection"))();
    started = true;
    return CUDA_SUCCESS;
}

static void tell(call *own, CUpti_ApiCallbackSite site, const char *kernel, int *result) {
    call_back(own->domain, own->id,
              &(CUpti_CallbackData){site, "", own->arguments, result, kernel, CONTEXT, current + 1,
                                    &own->data, own->correlation});
}

/* A driver call under a runtime call shares its correlation. It has callbacks, and no record. */
static call *enter(call *own, const char *kernel) {
    cuInit(0);
    if (!has_context[current]) {
        has_context[current] = true;
        call_back(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_CREATED,
                  &(CUpti_ResourceData){CONTEXT});
    }
    while (!(own->correlation = depth ? correlation : ++last_correlation)) {}
    tell(own, CUPTI_API_ENTER, kernel, NULL);
    correlation = own->correlation;
    depth++;
    own->start = now();
    return own;
}

static int leave(call *own, const char *kernel, int result) {
    bool runtime = own->domain == CUPTI_CB_DOMAIN_RUNTIME_API;
    if (!--depth)
        REPORT(CUpti_ActivityAPI, runtime ? CUPTI_ACTIVITY_KIND_RUNTIME : CUPTI_ACTIVITY_KIND_DRIVER,
               own->id, own->start, now(), getpid(), attached_tool->thread_id(), own->correlation, result);
    tell(own, CUPTI_API_EXIT, kernel, &result);
    return result;
}

static uint64_t occupy(uint64_t duration) {
    uint64_t start = now(), end = busy_until;
    while (!__atomic_compare_exchange_n((uint64_t *)&busy_until, &end, (end > start ? end : start) + duration, 0, 5, 5)) {}
    return end > start ? end : start;
}

/* A node starts with its id, whose upper half is its graph's. Only kernels are captured. */
typedef struct { uint64_t id; kernel_record kernel; } node;
typedef struct { uint32_t id, count; node nodes[64]; } graph;
static graph *capturing;

static graph *new_graph(void) {
    static uint32_t last;
    graph *made = calloc(1, sizeof *made);
    made->id = ++last;
    return made;
}

/* A clone is reported as created, and then as cloned. */
static void add_node(graph *to, kernel_record kernel, node *original) {
    node *made = &to->nodes[to->count];
    *made = (node){(uint64_t)to->id << 32 | to->count++, kernel};
    CUpti_GraphData data = {.graph = (CUgraph)to, .node = (CUgraphNode)made};
    CUpti_ResourceData resource = {CONTEXT, {}, &data};
    call_back(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, &resource);
    data.originalNode = (CUgraphNode)original;
    if (original) call_back(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED, &resource);
}

static void execute(kernel_record kernel) {
    kernel.start = occupy(kernel.end);
    kernel.end += kernel.start;
    kernel.correlationId = correlation;
    if (attached_tool) attached_tool->report(&kernel, sizeof kernel);
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, enum cudaStreamCaptureMode mode) {
    call *own = enter(RUNTIME(cudaStreamBeginCapture_v10000, stream, mode), NULL);
    capturing = new_graph();
    return leave(own, NULL, 0);
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *captured) {
    call *own = enter(RUNTIME(cudaStreamEndCapture_v10000, stream, captured), NULL);
    *captured = (cudaGraph_t)capturing;
    capturing = NULL;
    return leave(own, NULL, 0);
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *made, cudaGraph_t source, unsigned long long flags) {
    call *own = enter(RUNTIME(cudaGraphInstantiateWithFlags_v11040, made, source, flags), NULL);
    graph *from = (graph *)source, *to = new_graph();
    for (node *each = from->nodes; each < from->nodes + from->count; each++) add_node(to, each->kernel, each);
    *made = (cudaGraphExec_t)to;
    return leave(own, NULL, 0);
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t launched, cudaStream_t stream) {
    call *own = enter(RUNTIME(cudaGraphLaunch_v10000, launched, stream), NULL);
    graph *replayed = (graph *)launched;
    for (node *each = replayed->nodes; each < replayed->nodes + replayed->count; each++) {
        each->kernel.graphId = replayed->id;
        each->kernel.graphNodeId = each->id;
        execute(each->kernel);
    }
    return leave(own, NULL, 0);
}

static int run(const char *name, const unsigned shape[6], unsigned shared, void *stream, void **arguments) {
    if (shape[3] * shape[4] * shape[5] > 1024) return CUDA_ERROR_INVALID_VALUE;
    kernel_record kernel = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, .registersPerThread = 32,
           .end = arguments ? *(uint64_t *)*arguments : 1000, .deviceId = current, .contextId = current + 1, .streamId = STREAM(stream),
           .gridX = shape[0], shape[1], shape[2], shape[3], shape[4], shape[5], .staticSharedMemory = 16,
           .dynamicSharedMemory = shared, .name = name};
    capturing ? add_node(capturing, kernel, NULL) : execute(kernel);
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction f, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by,
                        unsigned bz, unsigned shared, CUstream stream, void **arguments, void **extra) {
    call *own = enter(DRIVER(cuLaunchKernel, f, gx, gy, gz, bx, by, bz, shared, stream, arguments, extra), (char *)f);
    return leave(own, (char *)f, run((char *)f, (unsigned[]){gx, gy, gz, bx, by, bz}, shared, stream, arguments));
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction f, void **arguments, void **extra) {
    call *own = enter(DRIVER(cuLaunchKernelEx, config, f, arguments, extra), (char *)f);
    return leave(own, (char *)f, run((char *)f, &config->gridDimX, config->sharedMemBytes, config->hStream, arguments));
}

cudaError_t cudaLaunchKernel(const void *f, dim3 grid, dim3 block, void **arguments, size_t shared, cudaStream_t stream) {
    call *own = enter(RUNTIME(cudaLaunchKernel_v7000, f, grid, block, arguments, shared, stream), f);
    return leave(own, f, cuLaunchKernel((CUfunction)f, grid.x, grid.y, grid.z, block.x, block.y, block.z, shared, stream, arguments, NULL));
}

cudaError_t cudaMemcpyPeer(void *to, int to_device, const void *from, int from_device, size_t size) {
    call *own = enter(RUNTIME(cudaMemcpyPeer_v4000, to, to_device, from, from_device, size), NULL);
    uint64_t start = occupy(500);
    REPORT(CUpti_ActivityMemcpyPtoP4, CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_MEMCPY_KIND_PTOP,
           CUPTI_ACTIVITY_MEMORY_KIND_DEVICE, CUPTI_ACTIVITY_MEMORY_KIND_DEVICE, 0, size, start, start + 500,
           current, current + 1, 7, from_device, from_device + 1, to_device, to_device + 1, correlation);
    return leave(own, NULL, 0);
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    call *own = enter(RUNTIME(cudaEventRecord_v3020, event, stream), NULL);
    REPORT(CUpti_ActivityCudaEvent2, CUPTI_ACTIVITY_KIND_CUDA_EVENT, correlation, current + 1, STREAM(stream), NUMBER(event));
    return leave(own, NULL, 0);
}

static int waited(call *own, CUpti_ActivitySynchronizationType type, uint32_t stream, uint32_t event) {
    REPORT(CUpti_ActivitySynchronization2, CUPTI_ACTIVITY_KIND_SYNCHRONIZATION, type, own->start, now(),
           correlation, current + 1, stream, event);
    return leave(own, NULL, 0);
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
    call *own = enter(RUNTIME(cudaStreamWaitEvent_v3020, stream, event, flags), NULL);
    return waited(own, CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_STREAM_WAIT_EVENT, STREAM(stream), NUMBER(event));
}

cudaError_t cudaDeviceSynchronize(void) {
    call *own = enter(&(call){CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_RUNTIME_TRACE_CBID_cudaDeviceSynchronize_v3020}, NULL);
    while (now() < busy_until) usleep(100);
    return waited(own, CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_CONTEXT_SYNCHRONIZE, -1, -1);
}

cudaError_t cudaSetDevice(int device) {
    current = device;
    return leave(enter(RUNTIME(cudaSetDevice_v3020, device), NULL), NULL, 0);
}

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
    call *own = enter(DRIVER(cuModuleLoadData, module, image), NULL);
    CUpti_ModuleResourceData loaded = {1, 64, image};
    if (image) call_back(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED, &(CUpti_ResourceData){CONTEXT, {}, &loaded});
    return leave(own, NULL, image ? CUDA_SUCCESS : CUDA_ERROR_INVALID_IMAGE);
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
    return *function = (CUfunction)strdup(name), CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) { return *context = CONTEXT, CUDA_SUCCESS; }
CUresult cuCtxSetCurrent(CUcontext context) { return CUDA_SUCCESS; }
CUresult cuCtxSynchronize(void) { return (CUresult)cudaDeviceSynchronize(); }

CUresult cuDriverGetVersion(int *version) {
    *version = getenv("STANDIN_DRIVER") ? atoi(getenv("STANDIN_DRIVER")) : 13000;
    return CUDA_SUCCESS;
}

static const char *visible(void) { return getenv("CUDA_VISIBLE_DEVICES") ?: "0,1"; }

CUresult cuDeviceGetCount(int *count) {
    *count = (strlen(visible()) + 1) / 2;
    return started ? CUDA_SUCCESS : CUDA_ERROR_NOT_INITIALIZED;
}

CUresult cuDeviceGet(CUdevice *device, int number) {
    int count;
    *device = number;
    return cuDeviceGetCount(&count) ?: number < count ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device) { return strcpy(name, "NVIDIA H100 80GB HBM3"), 0; }
CUresult cuDeviceTotalMem_v2(size_t *size, CUdevice device) { return *size = 85017493504, 0; }

CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice device) {
    return memset(uuid, 0xa0 + visible()[2 * device] - '0', sizeof *uuid), 0;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
    switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return *value = 132, 0;
    case CU_DEVICE_ATTRIBUTE_CLOCK_RATE: return *value = 1980000, 0;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return *value = 9, 0;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return *value = 0, 0;
    default: return CUDA_ERROR_INVALID_VALUE;
    }
}
