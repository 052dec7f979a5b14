"""What can be said of a run's events only once all of them are there."""

import polars as pl

from accelscope.backends.ascend.collectives import with_absent
from accelscope.backends.ascend.words import BACKEND
from accelscope.readers.ascend.absorbing import with_details
from accelscope.readers.ascend.rows import word
from accelscope.readers.ascend.run import Run, joined_near
from accelscope.readers.columns import count_gaps
from accelscope.trace.data import TraceData
from accelscope.trace.kinds import Kind, Role
from accelscope.trace.metadata import Device
from accelscope.trace.parts import Parts
from accelscope.trace.schema import LABEL, ROLE

_KIND = pl.col("kind")
_START = pl.col("start_ns")
_END = _START + pl.col("duration_ns")
_IS_WHOLE = pl.col("collective").is_not_null()
_LAUNCHERS = {
    Kind.KERNEL.value: Role.LAUNCH.value,
    Kind.COLLECTIVE.value: Role.LAUNCH.value,
    Kind.MEMCPY.value: Role.COPY.value,
    Kind.MEMSET.value: Role.FILL.value,
}
_TASK = ["device", "stream", "start_ns", "name"]


def settle(run: Run) -> TraceData:
    devices = run.devices()
    parts = _mended(run)
    settled = _placed(parts.scan(), run)
    run.metadata.devices = [
        Device(number, run.device_names.get(number, "Ascend NPU"), run.host, run.rank, BACKEND)
        for number in devices
    ]
    for track in run.metadata.tracks:
        track.host, track.rank = run.host, run.rank
    count_gaps(settled, run.metadata)
    return TraceData(settled, run.metadata, parts)


def _mended(run: Run) -> Parts:
    events = run.scan()
    streams = _streams_of_collectives(events)
    carriers = _carriers(run, streams)
    launchers = _launchers(events)
    allocators = _allocators(events)
    if not (run.details or any(map(len, [streams, carriers, launchers, allocators]))):
        # Parts that are on disk would be read and written again for nothing.
        return run.parts
    parts = Parts()
    for part in run.parts.drain():
        kinds = set(part["kind"].unique())
        if kinds & _LAUNCHERS.keys():
            part = with_details(part, run.details)
        if Kind.COLLECTIVE in kinds:
            part = _with_streams(part, streams)
        if kinds & {Kind.COLLECTIVE, Kind.MEMCPY} and len(carriers):
            part = _without_carriers(part, carriers)
        if Kind.API in kinds:
            part = _with_launch_roles(part, launchers)
        if Kind.MEMORY in kinds and "tid" not in part.columns:
            part = joined_near(with_absent(part, "name"), allocators, ["name", "start_ns"])
        parts.add(part)
    return parts


def _placed(events: pl.LazyFrame, run: Run) -> pl.LazyFrame:
    return events.with_columns(
        host=pl.lit(run.host, LABEL),
        rank=pl.lit(run.rank, pl.Int64),
        pid=pl.lit(run.pid, pl.Int64),
        backend=pl.lit(BACKEND, LABEL),
    )


def _streams_of_collectives(events: pl.LazyFrame) -> pl.DataFrame:
    """A collective has no stream of its own, but the tasks that its call launched have."""
    keys = ["device", "correlation"]
    tasks = events.filter(pl.col("stream") >= 0).select(*keys, "stream")
    launched = tasks.join(events.filter(_IS_WHOLE).select(keys), on=keys, how="semi")
    return launched.group_by(keys).agg(carrier=pl.min("stream")).collect()


def _with_streams(part: pl.DataFrame, streams: pl.DataFrame) -> pl.DataFrame:
    part = with_absent(part, "correlation", "stream", "collective", "device")
    part = part.join(streams, on=["device", "correlation"], how="left")
    found = pl.when(_IS_WHOLE, pl.col("stream").fill_null(-1) < 0).then("carrier")
    return part.with_columns(stream=pl.coalesce(found, "stream")).drop("carrier")


def _carriers(run: Run, streams: pl.DataFrame) -> pl.DataFrame:
    """The copies and kernels that carry out a collective, whose own row has their time."""
    events = run.scan().filter(_START.is_not_null())
    known = run.collective_streams | set(streams.select("device", "carrier").unique().rows())
    places = pl.LazyFrame(list(known), {"device": pl.Int64, "stream": pl.Int64}, orient="row")
    copies = events.filter(_KIND == Kind.MEMCPY).join(places, on=["device", "stream"], how="semi")
    kernels = events.filter(_KIND == Kind.COLLECTIVE, ~_IS_WHOLE)
    tasks = pl.concat([copies, kernels]).select(*_TASK, end=_END).sort("end")
    wholes = (
        events.filter(_IS_WHOLE)
        .select("device", began=_START, until=_END)
        .sort("began")
        .with_columns(pl.col("until").cum_max().over("device"))
    )
    during = tasks.join_asof(
        wholes, left_on="end", right_on="began", by="device", check_sortedness=False
    ).filter(pl.col("until") >= _START)
    return during.select(_TASK).unique().with_columns(carries=True).collect()


def _without_carriers(part: pl.DataFrame, carriers: pl.DataFrame) -> pl.DataFrame:
    part = joined_near(with_absent(part, *_TASK, "collective"), carriers, _TASK)
    carries = pl.col("carries") & ~_IS_WHOLE
    return part.with_columns(pl.when(carries).then(word(Kind.OTHER)).otherwise(_KIND)).drop(
        "carries"
    )


def _launchers(events: pl.LazyFrame) -> pl.DataFrame:
    """Hundreds of differently named calls start work, so their role follows from that work."""
    work = events.filter(_KIND.is_in(list(_LAUNCHERS))).drop_nulls("correlation")
    first = work.group_by("correlation").agg(_KIND.min())
    role = _KIND.replace_strict(_LAUNCHERS, default=None, return_dtype=ROLE)
    return first.select("correlation", launches=role).collect()


def _with_launch_roles(part: pl.DataFrame, launchers: pl.DataFrame) -> pl.DataFrame:
    part = with_absent(part, "correlation", "role")
    lowest, highest = (part["correlation"].min() or 0), (part["correlation"].max() or 0)
    near = launchers.filter(pl.col("correlation").is_between(pl.lit(lowest), pl.lit(highest)))
    part = part.join(near, on="correlation", how="left")
    found = pl.when(_KIND == Kind.API).then("launches")
    return part.with_columns(role=pl.coalesce("role", found)).drop("launches")


def _allocators(events: pl.LazyFrame) -> pl.DataFrame:
    """An allocation names its operator but no thread, so it gets that operator's."""
    keys = ["name", "start_ns"]
    allocations = events.filter(_KIND == Kind.MEMORY, pl.col("role") == Role.ALLOCATE).select(keys)
    allocated = allocations.drop_nulls().unique().sort("start_ns").collect()
    named = pl.col("name").is_in(allocated["name"].unique().implode())
    operators = events.filter(_KIND == Kind.OPERATOR, named).select(*keys, "tid").drop_nulls()
    operators = operators.sort("start_ns") if len(allocated) else operators.clear()
    return allocated.join_asof(
        operators.collect(), on="start_ns", by="name", check_sortedness=False
    )
