"""The members of CUPTI's activity records that the probe copies. The build uses this.

CUPTI 12 and 13 only ever add members at a record's end, so one set of offsets serves them all.
"""

from dataclasses import dataclass

# Each type's width in CUPTI's record and in ours, and the C function that takes it across.
TYPES = {
    "u1": ("u1", "u1", ""),
    "u2": ("u2", "u2", ""),
    "u4": ("u4", "u4", ""),
    "i4": ("i4", "i4", ""),
    "u8": ("u8", "u8", ""),
    "i8": ("i8", "i8", ""),
    "small": ("u4", "u2", ""),
    "time": ("i8", "i8", "on_our_clock"),
    "text": ("u8", "u8", "text_id"),
    "correlation": ("u4", "u8", "widened"),
    "device": ("u4", "u2", "used_device"),
}
# What the program's Python code had open during the call.
SCOPE = {"user_id": "u8", "task": "u4", "has_user_id": "u1"}


@dataclass(frozen=True)
class Record:
    stream: str
    # The CUpti_ActivityKind values that have this layout.
    kinds: tuple[int, ...]
    # Such as "time start 16, ...": a type, CUPTI's name for the member, and its offset.
    declared: str
    has_scope: bool = False

    @property
    def members(self) -> dict[str, tuple[str, int]]:
        words = (part.split() for part in self.declared.split(","))
        return {name: (type_, int(offset)) for type_, name, offset in words}

    @property
    def fields(self) -> dict[str, str]:
        """The record in the spool, widest first so that it has no holes."""
        fields = {name: TYPES[type_][1] for name, (type_, _) in self.members.items()}
        if fields.pop("cbid", None):
            fields |= {"name": "u8", "frame": "u2"}
        if "deviceId" in fields:
            del fields["contextId"]
        fields |= SCOPE if self.has_scope else {}
        return dict(sorted(fields.items(), key=lambda field: -int(field[1][1])))


_TRANSFER = (
    "i8 bytes 8, time start 16, time end 24, device deviceId 32, u4 contextId 36, u4 streamId 40"
)
_ROUTE = "u1 copyKind 4, u1 srcKind 5, u1 dstKind 6"
_ORIGIN = "correlation correlationId 44, u8 graphNodeId 64, u4 graphId 72"

RECORDS = [
    Record(
        "kernel",
        (10,),
        "u2 registersPerThread 6, time start 16, time end 24, device deviceId 40, "
        "u4 contextId 44, u4 streamId 48, i4 gridX 52, small gridY 56, small gridZ 60, "
        "small blockX 64, small blockY 68, small blockZ 72, i4 staticSharedMemory 76, "
        "i4 dynamicSharedMemory 80, correlation correlationId 92, text name 104, "
        "u8 graphNodeId 144, u4 graphId 156",
        has_scope=True,
    ),
    Record("copy", (1,), f"{_ROUTE}, {_TRANSFER}, {_ORIGIN}", has_scope=True),
    Record(
        "peer",
        (22,),
        f"{_ROUTE}, {_TRANSFER}, device srcDeviceId 44, device dstDeviceId 52, "
        "correlation correlationId 60, u8 graphNodeId 72, u4 graphId 80",
        has_scope=True,
    ),
    Record("fill", (2,), f"{_TRANSFER}, {_ORIGIN}, u2 memoryKind 50", has_scope=True),
    Record(
        "call",
        (4, 5),
        "small kind 0, u4 cbid 4, time start 8, time end 16, u4 threadId 28, "
        "correlation correlationId 32, u4 returnValue 36",
        has_scope=True,
    ),
    Record(
        "memory",
        (49,),
        "u4 memoryOperationType 4, u4 memoryKind 8, correlation correlationId 12, u8 address 16, "
        "i8 bytes 24, time timestamp 32, device deviceId 52, u4 contextId 56",
    ),
    Record(
        "sync",
        (38,),
        "u4 type 4, time start 8, time end 16, correlation correlationId 24, u4 contextId 28, "
        "u4 streamId 32, u4 cudaEventId 36",
    ),
    Record("event", (36,), "correlation correlationId 4, u4 streamId 12, u4 eventId 16"),
    Record(
        "overhead",
        (17,),
        "u4 overheadKind 4, u4 objectKind 8, u4 threadId 16, time start 24, time end 32",
    ),
]
