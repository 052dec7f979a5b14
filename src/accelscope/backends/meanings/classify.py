"""What vendors' names mean. Backends and readers call these once per distinct name."""

import re

from accelscope.trace.kinds import Kind, Operation, Role

# The CUDA runtime and driver, and the runtimes that copy their naming. The first match counts.
_CALL_ROLES = [
    (re.compile(f"(?:cuda|cu|hip|cnrt|cn|aclrt|xpu|mtia)_?(?:{pattern})"), role)
    for pattern, role in [
        (r"GraphLaunch", Role.GRAPH_LAUNCH),
        (r"(?:Ext|Hcc)?(?:Module)?Launch(?!HostFunc)|InvokeKernel", Role.LAUNCH),
        (r"Memcpy.*Async|MemPrefetch", Role.COPY),
        (r"Memcpy", Role.BLOCKING_COPY),
        (r"Memset", Role.FILL),
        (r"Malloc|(?:Mem)?Host(?:Alloc|Malloc|Register)|Mem(?:Alloc|Create)", Role.ALLOCATE),
        (r"Free|MemFree|HostFree|(?:Mem)?HostUnregister|MemRelease", Role.FREE),
        (r"(?:Stream|Queue)Wait(?:Event|Notifier)", Role.STREAM_WAIT),
        (r"EventRecord|RecordEvent|PlaceNotifier", Role.EVENT_RECORD),
        (r"\w*Synchronize|QueueSync|SyncDevice|WaitNotifier", Role.WAIT),
        (r"(?:Module|Library)Load|LinkComplete|GraphInstantiate", Role.COMPILE),
    ]
]
# SYCL's Unified Runtime, the plugin interface before it, and Level Zero.
_CALL_ROLES += [
    (re.compile(f"(?:ur|piext|pi|ze)(?:{pattern})"), role)
    for pattern, role in [
        (r"CommandBufferEnqueue|EnqueueCommandBuffer", Role.GRAPH_LAUNCH),
        (r"Enqueue\w*KernelLaunch|CommandListAppendLaunch", Role.LAUNCH),
        (r"USMEnqueueMemcpy|EnqueueUSMMemcpy|EnqueueMemBuffer(?:Read|Write|Copy)", Role.COPY),
        (r"CommandListAppendMemoryCopy", Role.COPY),
        (r"USMEnqueueMemset|Enqueue(?:USM|MemBuffer)Fill|CommandListAppendMemoryFill", Role.FILL),
        (r"USM\w+Alloc$|MemAlloc(?:Device|Host|Shared)|MemBufferCreate", Role.ALLOCATE),
        (r"USMFree|MemFree", Role.FREE),
        (r"EnqueueEventsWait|CommandListAppendWaitOnEvents", Role.STREAM_WAIT),
        (r"Events?Wait|QueueFinish|\w+Synchronize", Role.WAIT),
        (r"Program(?:Build|Compile|Link)|ModuleCreate", Role.COMPILE),
    ]
]
# MTIA's runtime.
_CALL_ROLES += [
    (re.compile(pattern), role)
    for pattern, role in [
        (r"runFunction", Role.LAUNCH),
        (r"enqueueCommand memcpy", Role.COPY),
        (r"enqueueCommand waitOnEvent", Role.STREAM_WAIT),
        (r"recordEvent$", Role.EVENT_RECORD),
        (r"synchronize(?:Stream)?$", Role.WAIT),
    ]
]

# A kernel communicates if its library is for that, or if its own name says so.
_COMMUNICATION = re.compile(
    r"(?:^|::| )(?:[nr]ccl|cncl|hccl|hcom_|msccl|(?:one|x)ccl|ccl::|(?:nv|roc)shmem)"
    r"|\b(?:deep_ep|pplx_kernels|mori|quickreduce)::(?!layout)"
    r"|all_?reduce|all_?gather|reduce_?scatter|all_?to_?all|cross_device_reduce"
    r"|moe_?a2a_?(?:dispatch|combine)|moe_?distribute_?(?:dispatch|combine)",
    re.IGNORECASE,
)
# Template and function arguments, which may name anything.
_ARGUMENTS = re.compile(r"<.*|\((?!anonymous namespace\)).*", re.DOTALL)
# In kernels' names and in frameworks' words, such as _allgather_base. The first match counts.
OPERATION_NAMES = {
    "(?i)barrier": Operation.BARRIER,
    "(?i)all_?reduce|cross_device_reduce": Operation.ALL_REDUCE,
    "(?i)all_?gather": Operation.ALL_GATHER,
    "(?i)reduce_?scatter": Operation.REDUCE_SCATTER,
    "(?i)all_?to_?allv": Operation.ALL_TO_ALL_V,
    "(?i)all_?to_?all": Operation.ALL_TO_ALL,
    "(?i)broadcast": Operation.BROADCAST,
    "(?i)send_?recv": Operation.SEND_RECV,
    "^_?reduce|Kernel_Reduce_": Operation.REDUCE,
    "^gather": Operation.GATHER,
    "^scatter": Operation.SCATTER,
    "^send": Operation.SEND,
    "^recv": Operation.RECV,
}
# The range that torch.distributed opens around an operation, as in nccl:all_reduce.
_TORCH_RANGE = re.compile(r"(?:[nrhx]ccl|cncl|gloo|mpi|ucc):(\w+)")


def operation_named(name: str) -> Operation | None:
    return next((each for words, each in OPERATION_NAMES.items() if re.search(words, name)), None)


def kernel_operation(name: str) -> Operation | None:
    """Of a kernel that communicates."""
    return operation_named(_ARGUMENTS.sub("", name, count=1))


def range_operation(name: str) -> Operation | None:
    match = _TORCH_RANGE.match(name)
    return operation_named(match[1]) if match else None


def call_role(name: str) -> Role | None:
    return next((role for pattern, role in _CALL_ROLES if pattern.match(name)), None)


def kernel_kind(name: str) -> Kind:
    communicates = _COMMUNICATION.search(_ARGUMENTS.sub("", name, count=1))
    # Inductor names a fused kernel after all of its operators, a neighbouring collective too.
    return Kind.COLLECTIVE if communicates and not name.startswith("triton_") else Kind.KERNEL
