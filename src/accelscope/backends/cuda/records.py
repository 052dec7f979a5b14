"""The members of CUPTI's activity records that the probe copies. The build uses this.

CUPTI 12 and 13 only ever add members at a record's end, so one set of offsets serves them all.
"""

from accelscope.backends.kit.copiers import Record

# What the program's Python code had open during the call.
SCOPE = {"user_id": "u8", "task": "u4", "has_user_id": "u1"}


def _record(stream: str, kinds: tuple[int, ...], declared: str, has_scope: bool = False) -> Record:
    members = Record(stream, kinds, declared).members
    then, left_out = [], []
    further: dict[str, str] = {}
    if "threadId" in members:
        then.append("if (is_our_thread(threadId)) return;")
    if "cbid" in members:
        then += ["uint64_t name = text_id(recorded_name(kind, cbid));", "if (!name) return;"]
        then.append("uint16_t frame = frame_of(correlationId);")
        further |= {"name": "u8", "frame": "u2"}
        left_out.append("cbid")
    if "deviceId" in members:
        then.append("found_context(contextId, deviceId);")
        left_out.append("contextId")
    if has_scope:
        then.append("spool_scope scope = scope_of(correlationId);")
        then += [f"uint64_t {name} = scope.{name};" for name in SCOPE]
        further |= SCOPE
    return Record(stream, kinds, declared, 0, tuple(then), further, tuple(left_out))


_TRANSFER = (
    "i8 bytes 8, time start 16, time end 24, device deviceId 32, u4 contextId 36, u4 streamId 40"
)
_ROUTE = "u1 copyKind 4, u1 srcKind 5, u1 dstKind 6"
_ORIGIN = "correlation correlationId 44, u8 graphNodeId 64, u4 graphId 72"

RECORDS = [
    _record(
        "kernel",
        (10,),
        "u2 registersPerThread 6, time start 16, time end 24, device deviceId 40, "
        "u4 contextId 44, u4 streamId 48, i4 gridX 52, small gridY 56, small gridZ 60, "
        "small blockX 64, small blockY 68, small blockZ 72, i4 staticSharedMemory 76, "
        "i4 dynamicSharedMemory 80, correlation correlationId 92, text name 104, "
        "u8 graphNodeId 144, u4 graphId 156",
        has_scope=True,
    ),
    _record("copy", (1,), f"{_ROUTE}, {_TRANSFER}, {_ORIGIN}", has_scope=True),
    _record(
        "peer",
        (22,),
        f"{_ROUTE}, {_TRANSFER}, device srcDeviceId 44, device dstDeviceId 52, "
        "correlation correlationId 60, u8 graphNodeId 72, u4 graphId 80",
        has_scope=True,
    ),
    _record("fill", (2,), f"{_TRANSFER}, {_ORIGIN}, u2 memoryKind 50", has_scope=True),
    _record(
        "call",
        (4, 5),
        "small kind 0, u4 cbid 4, time start 8, time end 16, u4 threadId 28, "
        "correlation correlationId 32, u4 returnValue 36",
        has_scope=True,
    ),
    _record(
        "memory",
        (49,),
        "u4 memoryOperationType 4, u4 memoryKind 8, correlation correlationId 12, u8 address 16, "
        "i8 bytes 24, time timestamp 32, device deviceId 52, u4 contextId 56",
    ),
    _record(
        "sync",
        (38,),
        "u4 type 4, time start 8, time end 16, correlation correlationId 24, u4 contextId 28, "
        "u4 streamId 32, u4 cudaEventId 36",
    ),
    _record("event", (36,), "correlation correlationId 4, u4 streamId 12, u4 eventId 16"),
    _record(
        "overhead",
        (17,),
        "u4 overheadKind 4, u4 objectKind 8, u4 threadId 16, time start 24, time end 32",
    ),
]
