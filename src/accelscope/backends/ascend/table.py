"""MSPTI's records, callbacks and result codes. The build uses this."""

from dataclasses import dataclass
from enum import IntEnum

from accelscope.backends.kit.copiers import Record
from accelscope.backends.kit.wrappers import Entry
from accelscope.backends.meanings.classify import call_role
from accelscope.trace.kinds import Role


class Activity(IntEnum):
    """MSPTI's kinds of record."""

    MARKER = 1
    KERNEL = 2
    API = 3
    HCCL = 4
    MEMORY = 5
    MEMSET = 6
    MEMCPY = 7
    EXTERNAL_CORRELATION = 8
    COMMUNICATION = 9
    ACL_API = 10
    NODE_API = 11
    RUNTIME_API = 12


# NODE_API describes the same calls as API, which older libraries have too.
ENABLED = [kind for kind in Activity if kind is not Activity.NODE_API]

RESULTS = {
    0: "MSPTI_SUCCESS",
    1: "MSPTI_ERROR_INVALID_PARAMETER",
    2: "MSPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED",
    3: "MSPTI_ERROR_MAX_LIMIT_REACHED",
    4: "MSPTI_ERROR_DEVICE_OFFLINE",
    5: "MSPTI_ERROR_QUEUE_EMPTY",
    6: "MSPTI_ERROR_WITHOUT_LD_PRELOAD",
    999: "MSPTI_ERROR_INNER",
}
UNKNOWN_RESULT = "an unknown result"

_USED = ("used_device(deviceId);",)
_ON_STREAM = "time start 4, time end 12, u4 deviceId 20, u4 streamId 24"
_TRANSFER = (
    "i8 bytes 8, time start 16, time end 24, u4 deviceId 32, u4 streamId 36, "
    "u8 correlationId 40, u1 isAsync 48"
)
RECORDS = [
    Record(
        "marker",
        (Activity.MARKER,),
        # The object is a process and thread on the host, and else a device and stream.
        "u4 flag 4, u4 sourceKind 8, time timestamp 12, u8 id 20, u4 place 28, u4 lane 32, "
        "text name 36, text domain 44",
        56,
        then=(
            "if (sourceKind) used_device(place);",
            "opening own = {id, timestamp, name, domain, lane};",
            "opening first = opening_of(own, flag, sourceKind);",
            "__auto_type began = first.time;",
            "__auto_type first_lane = first.lane;",
            "name = first.name, domain = first.domain;",
        ),
        further={"began": "i8", "first_lane": "u4"},
    ),
    Record(
        "kernel",
        (Activity.KERNEL,),
        f"{_ON_STREAM}, u8 correlationId 28, text type 36, text name 44",
        56,
        _USED,
    ),
    Record(
        "api",
        (Activity.API, Activity.ACL_API, Activity.NODE_API, Activity.RUNTIME_API),
        "u4 kind 0, time start 4, time end 12, u4 processId 20, u4 threadId 24, "
        "u8 correlationId 28, text name 36",
        48,
        ("if (threadId == own_wait.tid && end >= own_wait.since) return;",),
    ),
    Record(
        "hccl",
        (Activity.HCCL,),
        f"{_ON_STREAM}, f8 bandWidth 28, text name 36, text commName 44",
        56,
        _USED,
    ),
    Record(
        "memory",
        (Activity.MEMORY,),
        "u4 memoryOperationType 4, u4 memoryKind 8, u8 correlationId 12, time start 20, "
        "time end 28, u8 address 36, i8 bytes 44, u4 processId 52, u4 deviceId 56, u4 streamId 60",
        64,
        _USED,
    ),
    Record("fill", (Activity.MEMSET,), f"u4 value 4, {_TRANSFER}", 56, _USED),
    Record("copy", (Activity.MEMCPY,), f"u4 copyKind 4, {_TRANSFER}", 56, _USED),
    Record(
        "external",
        (Activity.EXTERNAL_CORRELATION,),
        "u4 externalKind 4, u8 externalId 8, u8 correlationId 16",
        24,
    ),
    Record(
        "communication",
        (Activity.COMMUNICATION,),
        "u4 dataType 4, i8 count 8, u4 deviceId 16, u4 streamId 20, time start 24, time end 32, "
        "text algType 40, text name 48, text commName 56, u8 correlationId 64",
        72,
        _USED,
    ),
]

RUNTIME, HCCL = 1, 2
# By callback id. An id that serves several functions lists them all. MSPTI hooks none for the ids
# whose names begin with "rt".
_RUNTIME_CALLS = """
    aclrtSetDevice aclrtResetDevice rtSetDeviceEx rtCtxCreateEx aclrtCreateContext
    aclrtDestroyContext aclrtCreateStream aclrtDestroyStream aclrtSynchronizeStream
    aclrtLaunchKernel,aclrtLaunchKernelV2,aclrtLaunchKernelWithConfig,aclrtLaunchKernelWithHostArgs
    rtCpuKernelLaunch rtAicpuKernelLaunch rtVectorCoreKernelLaunch rtFftsPlusTaskLaunch
    aclrtMalloc,aclrtMallocCached,aclrtMallocWithCfg,aclrtMallocForTaskScheduler aclrtFree
    aclrtMallocHost aclrtFreeHost rtMallocCached aclrtMemFlush aclrtMemInvalidate
    aclrtMemcpy rtMemcpyHostTask aclrtMemcpyAsync aclrtMemcpy2d aclrtMemcpy2dAsync
    aclrtMemset aclrtMemsetAsync aclrtGetMemInfo aclrtReserveMemAddress aclrtReleaseMemAddress
    aclrtMallocPhysical aclrtFreePhysical aclrtMemExportToShareableHandle
    aclrtMemImportFromShareableHandle aclrtMemSetPidToShareableHandle
"""
_HCCL_CALLS = """
    HcclAllReduce HcclBroadcast HcclAllGather HcclReduceScatter HcclReduce HcclAlltoAll
    HcclAlltoAllV HcclBarrier HcclScatter HcclSend HcclRecv HcclBatchSendRecv
"""
_LAUNCH_IDS = range(10, 15)


@dataclass(frozen=True)
class Callback(Entry):
    domain: int = RUNTIME
    id: int = 0


def _callback(name: str, domain: int, id_: int) -> Callback:
    role = Role.LAUNCH if id_ in _LAUNCH_IDS else call_role(name)
    # MSPTI passes on none of the call's own arguments.
    signature = "u32 domain, u32 cbid, str functionName"
    return Callback(
        name, signature, Role.COMMUNICATE if domain == HCCL else role, domain=domain, id=id_
    )


FUNCTIONS = [
    _callback(name, domain, id_)
    for domain, calls in ((RUNTIME, _RUNTIME_CALLS), (HCCL, _HCCL_CALLS))
    for id_, names in enumerate(calls.split(), 1)
    for name in names.split(",")
]
