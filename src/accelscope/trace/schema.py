"""The columns of a trace. docs/trace.md says what each one means."""

from collections.abc import Mapping
from functools import cache

import polars as pl

from accelscope.trace.kinds import Kind, Memory, Role

KIND = pl.Enum([kind.value for kind in Kind])
ROLE = pl.Enum([role.value for role in Role])
MEMORY = pl.Enum([memory.value for memory in Memory])
# Text that repeats is held as codes while analysing, and is plain text wherever users see it.
LABEL = pl.Categorical()

# Every file has these.
CORE: dict[str, pl.DataType] = {
    "kind": KIND,
    "name": LABEL,
    "start_ns": pl.Int64(),
    "duration_ns": pl.Int64(),
    "host": LABEL,
    "rank": pl.Int64(),
    "pid": pl.Int64(),
    "tid": pl.Int64(),
    "device": pl.Int64(),
    "stream": pl.Int64(),
    "correlation": pl.UInt64(),
    "backend": LABEL,
    "domain": LABEL,
    "bytes": pl.Int64(),
    "args": pl.String(),
}

# A file has those of these that its source could fill.
FURTHER: dict[str, pl.DataType] = {
    "role": ROLE,
    "result": pl.Int64(),
    "error": LABEL,
    "grid_x": pl.Int64(),
    "grid_y": pl.Int64(),
    "grid_z": pl.Int64(),
    "block_x": pl.Int64(),
    "block_y": pl.Int64(),
    "block_z": pl.Int64(),
    "threads_x": pl.Int64(),
    "threads_y": pl.Int64(),
    "threads_z": pl.Int64(),
    "registers": pl.Int64(),
    "shared_bytes": pl.Int64(),
    "graph": pl.Int64(),
    "graph_node": pl.UInt64(),
    "source_memory": MEMORY,
    "destination_memory": MEMORY,
    "peer_device": pl.Int64(),
    "memory": MEMORY,
    "address": pl.UInt64(),
    "event": pl.Int64(),
    "awaited_stream": pl.Int64(),
    "awaited_correlation": pl.UInt64(),
    "user_id": pl.UInt64(),
    "task": pl.Int64(),
    "parent_task": pl.Int64(),
    "image_format": LABEL,
    "source_place": LABEL,
    "value": pl.Float64(),
    "layer_type": LABEL,
    "engine": LABEL,
    "status": LABEL,
    "fused_into": LABEL,
    "dpu_ns": pl.Int64(),
    "sw_ns": pl.Int64(),
    "dma_ns": pl.Int64(),
    "active_cycles": pl.Int64(),
    "stall_cycles": pl.Int64(),
    "step": pl.Int64(),
    "frame": LABEL,
    "external_id": pl.Int64(),
    "sequence": pl.Int64(),
    "forward_thread": pl.Int64(),
    "shapes": LABEL,
    "dtypes": LABEL,
    "scalars": LABEL,
    "collective": LABEL,
    "group": LABEL,
    "group_size": pl.Int64(),
    "group_ranks": LABEL,
    "elements": pl.Int64(),
    "element_type": LABEL,
    "group_rank": pl.Int64(),
    "root": pl.Int64(),
    "peer_rank": pl.Int64(),
    "tag": pl.Int64(),
    "reduction": LABEL,
    "request": pl.UInt64(),
    "send_address": pl.UInt64(),
    "send_bytes": pl.Int64(),
    "send_sizes": LABEL,
    "send_offsets": LABEL,
    "receive_address": pl.UInt64(),
    "receive_bytes": pl.Int64(),
    "receive_sizes": LABEL,
    "receive_offsets": LABEL,
    "in_place": pl.Boolean(),
}

COLUMNS = CORE | FURTHER


def conform(frame: pl.LazyFrame, columns: Mapping[str, pl.DataType] = COLUMNS) -> pl.LazyFrame:
    """Exactly these columns, in their types; those the frame lacks are null."""
    present = frame.collect_schema()
    return frame.with_columns(
        pl.col(name).cast(dtype) if name in present else _nulls(name, dtype)
        for name, dtype in columns.items()
        if present.get(name) != dtype
    ).select(list(columns))


@cache
def _nulls(name: str, dtype: pl.DataType) -> pl.Expr:
    """Making some seventy of these would be most of the time of a small query."""
    return pl.lit(None, dtype).alias(name)


def as_text(frame: pl.LazyFrame) -> pl.LazyFrame:
    """The frame with its coded columns as plain text."""
    return frame.with_columns((pl.selectors.categorical() | pl.selectors.enum()).cast(pl.String))
