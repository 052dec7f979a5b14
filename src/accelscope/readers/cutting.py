"""Applies a cut. Events are kept or left out whole, so no duration changes."""

from collections.abc import Callable
from copy import deepcopy

import polars as pl

from accelscope.readers.cuts import CUT_NOTE, Cut
from accelscope.trace.data import TraceData
from accelscope.trace.errors import AccelscopeError
from accelscope.trace.kinds import Kind, Role
from accelscope.trace.schema import COLUMNS, LABEL, conform
from accelscope.wording.units import spelled

_PLACE = ["host", "rank"]
_PROCESS = [*_PLACE, "pid"]
_LINK = ["host", "rank", "pid", "backend", "correlation"]
_NEEDED = {*_LINK, "kind", "start_ns", "duration_ns", "device", "role", "step"}
_LATEST_NS = 2**63 - 1

_START = pl.col("start_ns")
_END = _START + pl.col("duration_ns")
_ON_DEVICE = pl.col("device").is_not_null()
_IS_CALL = (pl.col("kind") == Kind.API) & pl.col("correlation").is_not_null()


def apply_cut(
    trace: TraceData, cut: Cut, step_windows: Callable[[TraceData], pl.DataFrame]
) -> TraceData:
    """`step_windows` is the analysis that says when each process issued each of its steps."""
    if cut == Cut():
        return trace
    present = trace.source.collect_schema()
    columns = {name: dtype for name, dtype in COLUMNS.items() if name in _NEEDED or name in present}
    whole = events = conform(trace.source, columns)
    metadata = deepcopy(trace.metadata)
    if cut.ranks is not None:
        ranks = _chosen(events, pl.col("rank").fill_null(0), cut.ranks, "rank")
        events = events.filter(pl.col("rank").fill_null(0).is_in(ranks))
        metadata.devices = [device for device in metadata.devices if (device.rank or 0) in ranks]
        metadata.tracks = [t for t in metadata.tracks if t.rank is None or t.rank in ranks]
        metadata.note(cut_note("rank", spelled(ranks)))
    if cut.steps is not None:
        windows = step_windows(TraceData(events, metadata))
        steps = _chosen(windows.lazy(), pl.col("step"), cut.steps, "step")
        events = _in_steps(events, windows, steps)
        metadata.note(cut_note("step", spelled(steps)))
    if cut.time_ns is not None:
        events = _in_stretch(events, whole, *cut.time_ns)
        start, end = cut.time_ns
        until = "the end" if end is None else f"{end:,} ns"
        metadata.note(f"{CUT_NOTE} the time from {start or 0:,} ns to {until}.")
    return TraceData(events.select(name for name in columns if name in present), metadata, trace)


def cut_note(noun: str, numbers: str) -> str:
    return f"{CUT_NOTE} {noun} {numbers}."


def _chosen(
    frame: pl.LazyFrame, number: pl.Expr, ranges: tuple[range, ...], noun: str
) -> list[int]:
    held: list[int] = frame.select(number.unique().sort()).collect().to_series().to_list()
    return chosen_among(held, ranges, noun)


def chosen_among(held: list[int], ranges: tuple[range, ...], noun: str) -> list[int]:
    if not held:
        raise AccelscopeError(f"The trace has no {noun}s. Cut it by time.")
    for asked in ranges:
        if not any(candidate in asked for candidate in held):
            missing = spelled(sorted({asked[0], asked[-1]})).replace(",", "-")
            raise AccelscopeError(f"The trace has no {noun} {missing}. It has {spelled(held)}.")
    return [candidate for candidate in held if any(candidate in asked for asked in ranges)]


def _in_steps(events: pl.LazyFrame, windows: pl.DataFrame, steps: list[int]) -> pl.LazyFrame:
    """Host events that start in these steps, and the device work that their calls launched."""
    windows = windows.cast({"host": LABEL}).with_columns(
        lane=pl.struct(_PROCESS).rank("dense").cast(pl.Int64)
    )
    lanes = windows.select(*_PROCESS, "lane", "on_device").unique("lane").sort("lane").lazy()
    # A process with no steps of its own, such as a loader's worker, goes by its rank's.
    shared = lanes.group_by(_PLACE).agg(rank_lane=pl.col("lane").first())
    placed = (
        events.join(lanes, on=_PROCESS, how="left", nulls_equal=True)
        .join(shared, on=_PLACE, how="left", nulls_equal=True)
        .with_columns(lane=pl.coalesce("lane", "rank_lane"))
        .with_columns(inside=_within(windows.filter(pl.col("step").is_in(steps))))
    )
    launches = placed.filter(_IS_CALL).group_by(_LINK).agg(launched_inside=pl.col("inside").any())
    linked = placed.join(launches, on=_LINK, how="left", nulls_equal=True)
    # A marker's copy on a device runs late, as the work under it does. A layer may have no start.
    says_step = (pl.col("role") == Role.STEP) | (pl.col("kind") == Kind.LAYER)
    own_step = pl.when(says_step).then(pl.col("step").is_in(steps))
    follows_call = pl.when(_ON_DEVICE, pl.col("on_device").ne_missing(True)).then("launched_inside")
    return linked.filter(pl.coalesce(own_step, follows_call, "inside")).select(
        events.collect_schema().names()
    )


def _within(windows: pl.DataFrame) -> pl.Expr:
    """Whether an event starts in one of its lane's windows: after more starts than ends."""

    def moment(time: str) -> pl.Expr:
        return pl.col("lane").cast(pl.Int128) * pl.lit(1 << 65, pl.Int128) + pl.col(time)

    def passed(edge: str) -> pl.Expr:
        edges = windows.select(moment(edge).sort()).to_series()
        return pl.lit(edges).search_sorted(moment("start_ns"), "right")

    return moment("start_ns").is_not_null() & (passed("step_start") > passed("step_end"))


def _in_stretch(
    events: pl.LazyFrame, whole: pl.LazyFrame, start: int | None, end: int | None
) -> pl.LazyFrame:
    """Events that start in the stretch, their calls, and host events that are already running."""
    first, last = whole.select(first=_START.min(), last=_END.max()).collect().row(0)
    if first is None:
        raise AccelscopeError("The trace has no times to cut by.")
    low = min(first + (start or 0), _LATEST_NS)
    high = _LATEST_NS if end is None else min(first + end, _LATEST_NS)
    inside = _START.is_between(low, high, closed="left")
    if events.filter(inside).select("start_ns").head(1).collect().is_empty():
        length = (last or first) - first
        raise AccelscopeError(f"No event starts in that time. The trace lasts {length:,} ns.")
    running = ~_ON_DEVICE & (low > _START) & (low < _END)
    work = events.filter(inside, _ON_DEVICE).select(_LINK).unique().with_columns(needed=True)
    linked = events.join(work, on=_LINK, how="left", nulls_equal=True)
    return linked.filter(inside | running | (_IS_CALL & pl.col("needed"))).drop("needed")
