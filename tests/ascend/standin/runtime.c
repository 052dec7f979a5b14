/* AscendCL, HCCL and mstx in one library. A stream's handle is its id. */
#include "mspti.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { NODE = 3, ACL = 10, NODE_AGAIN = 11, RUNTIME = 12, INVALID_PARAMETER = 100000, NO_CONTEXT = 107002 };
#define TELL(what, ...) (prof_reporter ? prof_reporter->what(__VA_ARGS__) : 0)
#define REPORTED(result) (TELL(api, ACL, __func__, prof_now()), result)

static __thread u32 device, has_context;

int aclInit(void *config) { return 0; }
int aclrtSetDevice(int number) { return number > 1 ? INVALID_PARAMETER : (device = number, 0); }
int aclrtGetDeviceCount(u32 *count) { return *count = 2, 0; }
const char *aclrtGetSocName(void) { return "Ascend910B3"; }
int aclrtMalloc(void **memory, size_t size, int policy) { return REPORTED(!(*memory = malloc(size))); }
int aclrtFree(void *memory) { return free(memory), REPORTED(0); }
int aclrtMemset(void *to, size_t room, int value, size_t size) { return REPORTED(0); }
int aclrtMemsetAsync(void *to, size_t room, int value, size_t size, u64 stream) { return REPORTED(0); }
int aclrtMemcpy(void *to, size_t room, void *from, size_t size, int way) { return REPORTED(0); }
int aclrtMemcpyAsync(void *to, size_t room, void *from, size_t size, int way, u64 stream) { return REPORTED(0); }
/* A thread that has not used a device has no context. */
int aclrtSynchronizeDeviceWithTimeout(int timeout) {
    return has_context ? (TELL(synchronized), REPORTED(0)) : NO_CONTEXT;
}
int aclrtSynchronizeStream(u64 stream) { return TELL(synchronized), REPORTED(0); }

static void run_kernel(const char *name, u64 stream, u64 took) {
    u64 start = prof_now();
    has_context = 1;
    msptiActivityKernel kernel = {2, start + 500, start + 500 + took, {device, stream}, TELL(new_id, 2), "KERNEL_AIVEC", name};
    TELL(from_device, &kernel, sizeof kernel);
}

int aclrtLaunchKernel(const char *name, u32 blocks, void *args, size_t size, u64 stream) {
    u64 start = prof_now();
    if (name) run_kernel(name, stream, 1000);
    TELL(api, ACL, __func__, start);
    return name ? 0 : INVALID_PARAMETER;
}

/* An operator: three nested calls, each of which ends with the kernel's id. */
void aclnnOperator(const char *name, u64 stream, u64 took) {
    u64 outer = prof_now(), node = prof_now(), inner = prof_now();
    run_kernel(name, stream, took);
    TELL(api, RUNTIME, "KernelLaunch", inner);
    TELL(api, NODE, name, node);
    TELL(api, NODE_AGAIN, name, node);
    TELL(api, ACL, "aclnnOperator", outer);
}

void standin_nodes(u64 count) {
    for (u64 start; count--; TELL(api, NODE, "Add", start)) start = prof_now(), run_kernel("Add", 1, 10);
}

static int communicate(const char *name, u64 count, u32 type, const char *group, u64 stream) {
    u64 start = prof_now();
    has_context = 1;
    if (!count) pause(); /* a member never came */
    msptiActivityCommunication done = {9, type, count, {device, stream}, start + 1000, start + 21000, "MESH-RING", name, group, TELL(new_id, 9)};
    TELL(from_device, &done, sizeof done);
    TELL(api, NODE, name, start);
    usleep(30);
    return 0;
}

int HcclAllReduce(void *from, void *to, u64 count, u32 type, u32 op, const char *group, u64 stream) {
    return communicate("hcom_allReduce__586_0_1", count, type, group, stream);
}
int HcclAllGather(void *from, void *to, u64 count, u32 type, const char *group, u64 stream) {
    return communicate("hcom_allGather__586_1_1", count, type, group, stream);
}

void mstxDomainMarkA(const char *domain, const char *name, u64 stream) { TELL(mark, 1, 0, name, domain, stream); }
u64 mstxDomainRangeStartA(const char *domain, const char *name, u64 stream) { return TELL(mark, 2, 0, name, domain, stream); }
void mstxRangeEnd(u64 id) { if (id) TELL(mark, 4, id, "", "", 0); }
