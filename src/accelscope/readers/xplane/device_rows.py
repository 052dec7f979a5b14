"""The events of a GPU's or TPU's plane."""

import polars as pl

from accelscope.readers.collecting import Collector, copy_columns, kernel_columns
from accelscope.readers.columns import first_of
from accelscope.readers.xla import launch_columns, transfer_columns
from accelscope.readers.xla_kinds import GPU_STATS, gpu_kind
from accelscope.readers.xplane.plane import Plane
from accelscope.trace.kinds import Kind, Role

_KEYS = [*GPU_STATS, "correlation_id", "cuda_graph_id", "cuda_graph_node_id", "step_num"]
_HLO_COLLECTIVE = r"^%?(?:ragged-)?(?:all-(?:reduce|gather|to-all)|reduce-scatter|collective-)"

_LAUNCH = launch_columns(pl.col("details"))
_NAME, _LINE = pl.col("name"), pl.col("line_name")


def add_device_rows(events: Collector, plane: Plane, device: int) -> None:
    where = {"start_ns": pl.col("start"), "duration_ns": pl.col("duration"), "device": device}
    batches = plane.events(_KEYS, events.wanted.args)
    if plane.name.startswith("/device:GPU"):
        for batch in batches:
            _add_gpu_batch(events, batch, where)
    elif whole := list(batches):
        _add_tpu_plane(events, pl.concat(whole), where)


def _add_gpu_batch(events: Collector, batch: pl.DataFrame, where: dict[str, object]) -> None:
    named = kernel_columns(batch["name"])
    kind = gpu_kind(_LINE, pl.lit(named["kind"].cast(pl.String)))
    batch = batch.with_columns(kind=kind, name=named["name"])
    batch = batch.hstack(_launch_columns(batch["kernel_details"]))
    is_copy = pl.col("kind") == Kind.MEMCPY
    sides = copy_columns(pl.when(is_copy).then(_NAME))
    transfer = transfer_columns(pl.coalesce("memcpy_details", "memset_details"))
    events.add(
        batch,
        **{column: pl.col(column) for column in ("kind", "name", "args", *_LAUNCH)},
        **{column: named[column] for column in named.keys() & {"collective"}},
        **where,
        **_steps(),
        stream=pl.when(_LINE.str.starts_with("Stream")).then("line"),
        correlation=pl.col("correlation_id").cast(pl.UInt64, strict=False),
        **transfer | {side: transfer[side].fill_null(implied) for side, implied in sides.items()},
        graph=pl.col("cuda_graph_id").cast(pl.Int64, strict=False),
        graph_node=pl.col("cuda_graph_node_id").cast(pl.UInt64, strict=False),
    )


def _add_tpu_plane(events: Collector, plane: pl.DataFrame, where: dict[str, object]) -> None:
    """The innermost XLA operations are the work. Loops, calls and other lines are markers."""
    plane = plane.sort("line", "start", "duration", descending=[False, False, True])
    end = pl.col("start") + pl.col("duration")
    encloses = ((pl.col("start") < end.shift(1)) & (end <= end.shift(1))).shift(-1).over("line")
    is_work = (_LINE == "XLA Ops") & ~encloses.fill_null(False)
    name = pl.when(pl.col("display_name") != "").then("display_name").otherwise(_NAME)
    kind = first_of(
        (~is_work, Kind.MARKER),
        (name.str.contains(_HLO_COLLECTIVE), Kind.COLLECTIVE),
        (pl.lit(True), Kind.KERNEL),
    )
    stream = pl.col("line")
    events.add(plane, kind=kind, name=name, **where, **_steps(), stream=stream, args=pl.col("args"))


def _steps() -> dict[str, pl.Expr]:
    number = pl.coalesce("step_num", _NAME.cast(pl.String)).cast(pl.Int64, strict=False)
    is_step = _LINE == "Steps"
    return {"role": pl.when(is_step).then(pl.lit(Role.STEP)), "step": pl.when(is_step).then(number)}


def _launch_columns(details: pl.Series) -> pl.DataFrame:
    each = details.to_frame("details")
    distinct = each.unique().with_columns(**_LAUNCH)
    return each.join(distinct, on="details", how="left", maintain_order="left")
