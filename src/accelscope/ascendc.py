"""The records that AscendC's HCCL calls hand to a sanitizer, and the checks on their buffers."""

import struct
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

import polars as pl

from accelscope.checks.allocations import ALLOCATIONS
from accelscope.checks.buffers import CALLS, misuses, told
from accelscope.checks.footprints import Buffer, Footprint, footprint, side_table, sides_of
from accelscope.checks.problems import Problem, in_order
from accelscope.readers.ascendc.ids import HcclOperation as HcclOperation
from accelscope.trace.errors import TraceError
from accelscope.trace.kinds import Operation

# By HcclDataType.
ELEMENT_SIZES = (1, 2, 4, 2, 4, 8, 8, 1, 2, 4, 8, 2, 16)
# The only block that reports collectives.
WORKING_BLOCK = 0

# Takes a device address and a number of bytes.
ReadMemory = Callable[[int, int], bytes]

_LAYOUT = struct.Struct("<10QIii4x")
_MOST_RANKS = 32
_MOST_VECTOR_RANKS = 1 << 20
_BY_FLAG = dict(
    enumerate(
        [Operation.ALL_REDUCE, Operation.ALL_GATHER, Operation.REDUCE_SCATTER, Operation.ALL_TO_ALL]
    )
)


class ReportType(IntEnum):
    COLLECTIVE = 2
    ALL_TO_ALL_V = 3
    ENTER_SCOPE = 1000
    LEAVE_SCOPE = 1001


@dataclass(frozen=True)
class CollectiveRecord:
    """Type 2. Counts and strides are in elements."""

    src: int
    dst: int
    src_count: int
    dst_count: int
    src_stride: int
    dst_stride: int
    src_repeat_stride: int
    dst_repeat_stride: int
    src_element_size: int
    dst_element_size: int
    repeat: int
    rank_dim: int
    flag_id: int

    @property
    def operation(self) -> str | None:
        return _BY_FLAG.get(self.flag_id)

    @property
    def ranks(self) -> int:
        """`rank_dim`, as the sanitizer bounds it."""
        return self.rank_dim if 0 <= self.rank_dim <= _MOST_RANKS else _MOST_RANKS

    def buffers(self) -> tuple[Buffer, Buffer]:
        send = self.src, self.src_count, self.src_element_size, self.src_stride
        receive = self.dst, self.dst_count, self.dst_element_size, self.dst_stride
        return (
            Buffer(*send, repeat_stride=self.src_repeat_stride),
            Buffer(*receive, repeat_stride=self.dst_repeat_stride),
        )

    def footprint(self) -> Footprint:
        """Empty if `flag_id` is not known."""
        return _footprint(self)


@dataclass(frozen=True)
class VectorRecord:
    """Type 3. It points at four arrays on the device, which are None unless they were read."""

    src: int
    dst: int
    src_counts_address: int
    dst_counts_address: int
    src_offsets_address: int
    dst_offsets_address: int
    src_repeat_stride: int
    dst_repeat_stride: int
    src_element_size: int
    dst_element_size: int
    repeat: int
    rank_dim: int
    flag_id: int
    src_counts: Sequence[int] | None = None
    dst_counts: Sequence[int] | None = None
    src_offsets: Sequence[int] | None = None
    dst_offsets: Sequence[int] | None = None

    @property
    def operation(self) -> str | None:
        return Operation.ALL_TO_ALL_V

    @property
    def ranks(self) -> int:
        return max(self.rank_dim, 0)

    def buffers(self) -> tuple[Buffer, Buffer]:
        if self.src_counts is None or self.dst_counts is None:
            raise TraceError(
                "An AlltoAllV record only points at its counts and offsets. Decode it with "
                "`memory`, a function that reads the device's bytes."
            )
        return (
            Buffer(self.src, self.src_counts, self.src_element_size, offsets=self.src_offsets),
            Buffer(self.dst, self.dst_counts, self.dst_element_size, offsets=self.dst_offsets),
        )

    def footprint(self) -> Footprint:
        return _footprint(self)


Record = CollectiveRecord | VectorRecord


class Decoder:
    """Follows one block's reports. Inside a scope they are dropped, as the sanitizer drops them."""

    def __init__(self, memory: ReadMemory | None = None) -> None:
        self.depth = 0
        self.dropped = 0
        self._memory = memory

    def feed(self, report_type: int, payload: bytes = b"") -> Record | None:
        """Nothing for a scope, a report inside one, or one of another type."""
        if report_type == ReportType.ENTER_SCOPE:
            self.depth += 1
        elif report_type == ReportType.LEAVE_SCOPE:
            self.depth = max(self.depth - 1, 0)
        elif self.depth:
            self.dropped += 1
        elif report_type in (ReportType.COLLECTIVE, ReportType.ALL_TO_ALL_V):
            return self._record(report_type, payload)
        return None

    def _record(self, report_type: int, payload: bytes) -> Record:
        if len(payload) != _LAYOUT.size:
            raise TraceError(
                f"A report of type {report_type} has {_LAYOUT.size} bytes, not {len(payload)}."
            )
        fields = _LAYOUT.unpack(payload)
        if report_type == ReportType.COLLECTIVE:
            return CollectiveRecord(*fields)
        record = VectorRecord(*fields)
        if self._memory is None:
            return record
        return VectorRecord(
            *fields, *(_array(self._memory, at, record.ranks) for at in fields[2:6])
        )


def decode(reports: Iterable[tuple[int, bytes]], memory: ReadMemory | None = None) -> list[Record]:
    """The collectives among one block's reports, each of which is a type and a payload."""
    decoder = Decoder(memory)
    return [record for report in reports if (record := decoder.feed(*report))]


def check(
    records: Iterable[Record],
    allocations: Iterable[tuple[int, int]] = (),
    freed: Iterable[tuple[int, int]] = (),
    rank: int = 0,
) -> list[Problem]:
    """What is wrong with each record's buffers. Allocations are pairs of address and size."""
    known = [record for record in records if record.operation]
    sides = side_table(
        side | {"call": number} for number, record in enumerate(known) for side in _sides(record)
    )
    calls = [
        {"rank": rank, "process": 0, "name": record.operation, "issued_ns": 2}
        | {"is_in_place": _is_in_place(record), "has_default_stride": _has_default_stride(record)}
        for record in known
    ]
    # In time: what was freed, then what is live, then the calls.
    held: list[tuple[int | None, ...]] = [
        (0, base, base + size, 0, 1, True, None) for base, size in freed
    ]
    held += [(0, base, base + size, 1, None, True, None) for base, size in allocations]
    found = misuses(
        pl.DataFrame(calls, CALLS), sides, pl.DataFrame(held, ALLOCATIONS, orient="row")
    )
    return in_order(told(found)[0])


def _array(memory: ReadMemory, address: int, count: int) -> tuple[int, ...]:
    if count > _MOST_VECTOR_RANKS:
        raise TraceError(
            f"An AlltoAllV record has {count:,} ranks; the limit is {_MOST_VECTOR_RANKS:,}."
        )
    data = memory(address, 8 * count)
    if len(data) != 8 * count:
        raise TraceError(f"`memory` gave {len(data)} bytes at {address:#x}, not {8 * count}.")
    return struct.unpack(f"<{count}Q", data)


def _footprint(record: Record) -> Footprint:
    if record.operation is None:
        return Footprint([], [])
    return footprint(record.operation, *record.buffers(), ranks=record.ranks, repeat=record.repeat)


def _sides(record: Record) -> Iterator[dict[str, object]]:
    yield from sides_of(str(record.operation), *record.buffers(), record.ranks, record.repeat)


def _has_default_stride(record: Record) -> bool:
    """It ignores repeats, so neighbouring ranks' blocks seem to overlap."""
    if not isinstance(record, CollectiveRecord):
        return False
    return record.dst_stride in (0, record.dst_count)


def _is_in_place(record: Record) -> bool:
    """Whether the small buffer is one rank's block of the large one."""
    if not isinstance(record, CollectiveRecord) or record.operation == Operation.ALL_TO_ALL:
        return False
    if record.operation == Operation.ALL_REDUCE:
        return record.src == record.dst
    if record.operation == Operation.ALL_GATHER:
        distance, count, stride = record.src - record.dst, record.dst_count, record.dst_stride
        size = record.dst_element_size
    else:
        distance, count, stride = record.dst - record.src, record.src_count, record.src_stride
        size = record.src_element_size
    strides = [count, count * record.repeat] if stride in (0, count) else [stride]
    return any(distance == place * it * size for it in strides for place in range(record.ranks))
