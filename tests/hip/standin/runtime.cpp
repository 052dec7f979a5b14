// HIP and ROCTx in one library. A kernel's handle is its name, and it takes 100 ns for each block.
#include "sdk.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include <atomic>
#include <thread>

#define API extern "C" __attribute__((visibility("default")))

static std::atomic<uint64_t> last_id, last_kernel, last_range;
static thread_local uint64_t current;
static thread_local int device, delay_ms;

// As HIP's registration library does, it aborts if a tool is asked for and there is no SDK.
static tracer *sdk() {
    static tracer none = {[](int, int, int, uint64_t, void *) {}, [](uint32_t, const void *, size_t) {}};
    static tracer *found = [] {
        if (!getenv("ROCP_TOOL_LIBRARIES")) return &none;
        void *library = dlopen(getenv("ROCPROFILER_REGISTER_LIBRARY") ?: "librocprofiler-sdk.so", RTLD_LAZY | RTLD_GLOBAL);
        if (!library) abort();
        return ((tracer *(*)())dlsym(library, "rocprofiler_set_api_table"))();
    }();
    return found;
}

static uint64_t now() {
    timespec time;
    clock_gettime(CLOCK_BOOTTIME, &time);
    return time.tv_sec * 1000000000ull + time.tv_nsec;
}

#define TRACED(type, kind, ids, name, result_member, work, ...)                                    \
    type data{sizeof data};                                                                        \
    data.args.name = {__VA_ARGS__};                                                                \
    sdk()->call_back(kind, ids##name, 1, current = ++last_id, &data);                              \
    data.retval.result_member = (work);                                                            \
    sdk()->call_back(kind, ids##name, 2, current, &data);                                          \
    return data.retval.result_member
#define HIP(name, work, ...) TRACED(rocprofiler_callback_tracing_hip_api_data_t, ROCPROFILER_CALLBACK_TRACING_HIP_RUNTIME_API, ROCPROFILER_HIP_RUNTIME_API_ID_, name, hipError_t_retval, work, __VA_ARGS__)
#define ROCTX(name, work, ...) TRACED(rocprofiler_callback_tracing_marker_api_data_t, ROCPROFILER_CALLBACK_TRACING_MARKER_CORE_API, ROCPROFILER_MARKER_CORE_API_ID_, name, roctx_range_id_t_retval, work, __VA_ARGS__)

static hipError_t dispatch(const void *name, rocprofiler_dim3_t threads, rocprofiler_dim3_t block, size_t shared, hipStream_t stream) {
    static thread_local const void *loaded;
    static thread_local uint64_t id;
    if (!name) return hipErrorInvalidDeviceFunction;
    if (name != loaded) {
        char *symbol = strcat(strcpy((char *)alloca(256), (const char *)(loaded = name)), ".kd");
        rocprofiler_callback_tracing_code_object_kernel_symbol_register_data_t data{sizeof data, id = ++last_kernel, 1, symbol};
        data.arch_vgpr_count = 24;
        sdk()->call_back(ROCPROFILER_CALLBACK_TRACING_CODE_OBJECT, ROCPROFILER_CODE_OBJECT_DEVICE_KERNEL_SYMBOL_REGISTER, 1, 0, &data);
    }
    uint64_t start = now() + 1000;
    rocprofiler_buffer_tracing_kernel_dispatch_record_t done{sizeof done, ROCPROFILER_BUFFER_TRACING_KERNEL_DISPATCH, ROCPROFILER_KERNEL_DISPATCH_COMPLETE, {current}, 0, start, start + 100 * (threads.x / block.x),
        {128, {uint64_t(FIRST_GPU_AGENT + device)}, {(uint64_t)stream + 1}, id, current, 16, (uint32_t)shared, block, threads}};
    if (delay_ms) std::thread([done, delay = delay_ms] { usleep(delay * 1000), sdk()->add_record(done.kind, &done, sizeof done); }).detach();
    else sdk()->add_record(done.kind, &done, sizeof done);
    return hipSuccess;
}

static hipError_t copy(size_t bytes, hipMemcpyKind way) {
    uint64_t start = now() + 1000, gpu = FIRST_GPU_AGENT + device;
    uint64_t from = way <= hipMemcpyHostToDevice ? CPU_AGENT : gpu;
    uint64_t to = way == hipMemcpyHostToDevice ? gpu : way == hipMemcpyDeviceToDevice ? FIRST_GPU_AGENT + !device : CPU_AGENT;
    memory_copy_record done{sizeof done, ROCPROFILER_BUFFER_TRACING_MEMORY_COPY, rocprofiler_memory_copy_operation_t(way + 1), {current}, 0, start, start + 700, {to}, {from}, bytes};
    return sdk()->add_record(done.kind, &done, sizeof done), hipSuccess;
}

#pragma GCC visibility push(default)
hipError_t hipSetDevice(int number) { HIP(hipSetDevice, (device = number, hipSuccess), number); }
hipError_t hipGetDeviceCount(int *count) { return *count = 2, hipSuccess; }
hipError_t hipDeviceGetName(char *name, int, int) { return strcpy(name, "AMD Instinct MI300X"), hipSuccess; }
hipError_t hipDeviceSynchronize() { HIP(hipDeviceSynchronize, hipSuccess); }
hipError_t hipStreamSynchronize(hipStream_t stream) { HIP(hipStreamSynchronize, (stream && pause(), hipSuccess), stream); }
hipError_t hipMalloc(void **memory, size_t size) { HIP(hipMalloc, size >> 40 ? hipErrorOutOfMemory : (*memory = malloc(size), hipSuccess), memory, size); }
hipError_t hipFree(void *memory) { HIP(hipFree, (free(memory), hipSuccess), memory); }
hipError_t hipMemcpy(void *to, const void *from, size_t size, hipMemcpyKind way) { HIP(hipMemcpy, copy(size, way), to, from, size, way); }
hipError_t hipMemset(void *to, int value, size_t size) { HIP(hipMemset, dispatch("__amd_rocclr_fillBufferAligned", {256, 1, 1}, {256, 1, 1}, 0, 0), to, value, size); }
const char *hipKernelNameRefByPtr(const void *kernel, hipStream_t) { return (const char *)kernel; }
const char *hipKernelNameRef(const hipFunction_t kernel) { return (const char *)kernel; }

hipError_t hipLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **args, size_t shared, hipStream_t stream) {
    rocprofiler_dim3_t threads{grid.x * block.x, grid.y * block.y, grid.z * block.z}, each{block.x, block.y, block.z};
    HIP(hipLaunchKernel, dispatch(kernel, threads, each, shared, stream), kernel, {grid.x, grid.y, grid.z}, each, args, shared, stream);
}

API hipError_t standin_launch_in_threads(hipFunction_t kernel, uint32_t threads) { HIP(hipExtModuleLaunchKernel, dispatch(kernel, {threads, 1, 1}, {64, 1, 1}, 0, 0), kernel, threads, 1, 1, 64, 1, 1); }
API void standin_launches(long count) { while (count--) (void)hipLaunchKernel("step", {1, 1, 1}, {64, 1, 1}, nullptr, 0, 0); }
API void standin_delay(int milliseconds) { delay_ms = milliseconds; }
API void standin_unknown() { uint64_t record[] = {24, 99, ~0ull}; sdk()->add_record(99, record, sizeof record); }
API uint64_t roctxMarkA(const char *text) { ROCTX(roctxMarkA, 0, text); }
API uint64_t roctxRangePushA(const char *text) { ROCTX(roctxRangePushA, 0, text); }
API uint64_t roctxRangePop() { ROCTX(roctxRangePop, 0); }
API uint64_t roctxRangeStartA(const char *text) { ROCTX(roctxRangeStartA, last_range++, text); }
API uint64_t roctxRangeStop(uint64_t id) { ROCTX(roctxRangeStop, 0, id); }
API uint64_t roctxNameOsThread(const char *name) {
    TRACED(rocprofiler_callback_tracing_marker_api_data_t, ROCPROFILER_CALLBACK_TRACING_MARKER_NAME_API, ROCPROFILER_MARKER_NAME_API_ID_, roctxNameOsThread, int32_t_retval, 0, name);
}
