"""The functions of CNRT that the probe stands in front of, and its codes. The build uses this."""

from accelscope.backends.kit.wrappers import Entry
from accelscope.trace.kinds import Kind, Memory, Role

# The probe's own C has these three. The last two stand for mlu-ops's events.
LAUNCH = Entry(
    "cnrtInvokeKernel",
    "kernel, dim3 dim, i32 ktype, args, size reserved, queue",
    Role.LAUNCH,
    work=Kind.KERNEL,
)
LAUNCH_EVENT = Entry(
    "MLUOP_EVENT_CNRT_INVOKE_KERNEL",
    "kernel, dim3 dim, i32 ktype, args",
    Role.LAUNCH,
    work=Kind.KERNEL,
)
API_EVENT = Entry("MLUOP_EVENT_MLUOP_API", "i32 index")

_NOTE = "if (call.record) probe_memory(call.seen.function, call.seen.correlation, {}, {}, {})"


def _allocation(name: str, memory: Memory, device: str) -> Entry:
    after = _NOTE.format(device, "*(void **)pPtr", "bytes")
    return Entry(name, "pPtr, size bytes", Role.ALLOCATE, memory=memory, after=after)


def _release(name: str, memory: Memory, device: str) -> Entry:
    after = _NOTE.format(device, "ptr", "UNKNOWN_SIZE")
    return Entry(name, "ptr", Role.FREE, memory=memory, after=after)


WRAPPED = [
    Entry("cnrtQueueSync", "queue", Role.WAIT),
    Entry("cnrtSyncDevice", "", Role.WAIT),
    Entry("cnrtWaitNotifier", "notifier", Role.WAIT),
    Entry("cnrtQueueWaitNotifier", "notifier, queue, u32 flag", Role.STREAM_WAIT),
    Entry("cnrtMemcpy", "dst, src, size bytes, i32 dir", Role.BLOCKING_COPY),
    Entry("cnrtMemcpyAsync", "dst, src, size bytes, queue, i32 dir", Role.COPY),
    Entry("cnrtMemset", "ptr, i32 value, size bytes", Role.FILL),
    Entry("cnrtMemsetAsync", "ptr, i32 value, size bytes, queue", Role.FILL),
    _allocation("cnrtMalloc", Memory.DEVICE, "current_device()"),
    _allocation("cnrtHostMalloc", Memory.PINNED, "-1"),
    _release("cnrtFree", Memory.DEVICE, "current_device()"),
    _release("cnrtFreeHost", Memory.PINNED, "-1"),
    Entry("cnrtDeviceReset", before="before_reset()"),
]
FUNCTIONS = [LAUNCH, *WRAPPED, LAUNCH_EVENT, API_EVENT]

FUNCTION_TYPES = {1: "Block", 2: "Block1", -1: "Mutable"} | {
    4 * clusters: f"Union{clusters}" for clusters in (1, 2, 4, 8, 16)
}
_ERRORS = """
    1:NotReady 100002:Init 100004:NoDevice 100005:DeviceInvalid 100006:ArgsInvalid 100007:Sys
    100010:SysNoMem 100014:InvalidResourceHandle 100015:IllegalState 100050:NotSupport
    100051:OpsNotPermitted 100060:Queue 100100:NoMem 100128:Assert 100132:KernelTrap
    100133:KernelUserTrap 100301:NotFound 100302:InvalidKernel 100303:UnsupportedKernelVersion
    101312:NoKernel 101315:NoModule 100360:QueueCaptureUnsupported 100361:QueueCaptureInvalidated
    632006:Device 632013:MemcpyDirectionInvalid 632014:Busy 632015:CndrvFuncCall
    632017:CndevFuncCall 632019:NoCnrtContext 632020:CndrvFuncNotFound 632100:InvalidSymbol
    999991:Unknown
"""
RESULTS = {0: "cnrtSuccess"} | {
    int(code): f"cnrtError{name}" for code, name in (each.split(":") for each in _ERRORS.split())
}
_STATUSES = """
    SUCCESS NOT_INITIALIZED ALLOC_FAILED BAD_PARAM INTERNAL_ERROR ARCH_MISMATCH EXECUTION_FAILED
    NOT_SUPPORTED NUMERICAL_OVERFLOW
"""
STATUSES = {code: f"MLUOP_STATUS_{name}" for code, name in enumerate(_STATUSES.split())}


def result_name(result: int) -> str:
    return RESULTS.get(result, f"cnrtError{result}")
