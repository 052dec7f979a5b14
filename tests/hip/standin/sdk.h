// The SDK's own declarations, and what the stand-in runtime asks of the stand-in SDK.
#include <rocprofiler-sdk/agent.h>
#include <rocprofiler-sdk/buffer.h>
#include <rocprofiler-sdk/hip/api_args.h>
#include <rocprofiler-sdk/marker/api_args.h>
extern "C" {
#include <rocprofiler-sdk/buffer_tracing.h>
#include <rocprofiler-sdk/callback_tracing.h>
}
#include <rocprofiler-sdk/hip/runtime_api_id.h>
#include <rocprofiler-sdk/marker/api_id.h>
#include <rocprofiler-sdk/registration.h>

// These headers leave this one out.
struct memory_copy_record {
    uint64_t size;
    rocprofiler_buffer_tracing_kind_t kind;
    rocprofiler_memory_copy_operation_t operation;
    rocprofiler_async_correlation_id_t correlation_id;
    rocprofiler_thread_id_t thread_id;
    rocprofiler_timestamp_t start_timestamp, end_timestamp;
    rocprofiler_agent_id_t dst_agent_id, src_agent_id;
    uint64_t bytes;
};

struct tracer {
    void (*call_back)(int kind, int operation, int phase, uint64_t correlation, void *payload);
    void (*add_record)(uint32_t kind, const void *record, size_t size);
};
enum { CPU_AGENT = 5000, FIRST_GPU_AGENT };
