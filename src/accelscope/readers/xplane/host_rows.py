"""The events of the host's planes: calls, Python frames, allocations, steps and other ranges."""

import polars as pl

from accelscope.backends.meanings.classify import call_role
from accelscope.readers.collecting import Collector
from accelscope.readers.columns import first_of, per_name
from accelscope.readers.xla import frame_name
from accelscope.readers.xla_kinds import HOST_STATS, host_kind, host_role
from accelscope.readers.xplane.plane import Plane
from accelscope.trace.kinds import Kind, Memory, Role

_KEYS = [*HOST_STATS, "allocator_name", "allocation_bytes", "bytes_allocated", "addr"]

_NAME, _KIND = pl.col("name"), pl.col("kind")


def add_host_rows(events: Collector, plane: Plane) -> None:
    frame = frame_name(pl.when(_KIND == Kind.PYTHON).then(_NAME))
    for batch in plane.events(_KEYS, events.wanted.args):
        batch = batch.with_columns(kind=host_kind()).with_columns(name=frame.fill_null(_NAME))
        as_call = pl.lit(per_name(batch["name"], call_role, pl.String()))
        batch = batch.with_columns(role=host_role(as_call))
        is_memory = _KIND == Kind.MEMORY
        allocator = pl.when(is_memory).then("allocator_name")
        device = allocator.str.extract(r"(?i)^GPU_(\d+)").cast(pl.Int64, strict=False)
        events.add(
            batch,
            **{column: pl.col(column) for column in ("kind", "name", "role", "args")},
            start_ns=pl.col("start"),
            duration_ns=pl.col("duration"),
            tid=pl.col("line"),
            correlation=pl.col("correlation_id").cast(pl.UInt64, strict=False),
            step=_number("step_num", pl.col("role") == Role.STEP),
            device=device,
            memory=first_of((device.is_not_null(), Memory.DEVICE), (is_memory, Memory.HOST)),
            bytes=_number("allocation_bytes", is_memory),
            value=_number("bytes_allocated", is_memory),
            address=pl.when(is_memory).then("addr").cast(pl.UInt64, strict=False),
            hlo_op=pl.when(_KIND == Kind.API).then("hlo_op"),
        )


def _number(key: str, condition: pl.Expr) -> pl.Expr:
    return pl.when(condition).then(key).cast(pl.Int64, strict=False)
