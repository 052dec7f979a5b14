"""One row for each rank and operation, whichever rows of the trace describe it."""

import polars as pl

from accelscope.analysis.caching import once_per_trace
from accelscope.analysis.job.folding import fold
from accelscope.analysis.places import PROCESS
from accelscope.analysis.selectors import IS_COMMUNICATION
from accelscope.trace.data import TraceData
from accelscope.trace.kinds import Operation
from accelscope.trace.schema import COLUMNS, conform

IS_MESSAGE = pl.col("collective").is_in([Operation.SEND.value, Operation.RECV.value])
IS_MESSAGE = IS_MESSAGE.fill_null(False)

_PLACING = [*PROCESS, "tid", "device", "stream", "backend", "correlation", "kind", "name"]
_DESCRIBING = [
    *("collective", "group", "group_size", "group_rank", "group_ranks", "sequence", "root"),
    *("peer_rank", "tag", "reduction", "elements", "element_type", "bytes", "request", "in_place"),
    *("send_address", "send_bytes", "send_sizes", "send_offsets", "status", "error"),
    *("receive_address", "receive_bytes", "receive_sizes", "receive_offsets"),
]
_LEARNT_AT_COMPLETION = ["peer_rank", "tag", "bytes", "status"]
_TIMES = ["issued_ns", "start_ns", "blocked_ns", "end_ns"]


@once_per_trace
def operations(trace: TraceData) -> pl.DataFrame:
    """With the trace's columns for communication, in each rank's order of issue, and these:

    `issued_ns`: when the host asked for it. `start_ns`, `end_ns`: when it ran, on the device if
    `on_device`. `blocked_ns`: since when the rank did nothing else, which for a non-blocking
    operation is the start of the call that waits for it. `turn`: its number among the rank's
    collectives in that group. So one that never finished has no end, and if the rank only posted
    it, no `blocked_ns` either.
    """
    columns = {name: COLUMNS[name] for name in [*_PLACING, *_DESCRIBING]}
    columns |= dict.fromkeys(_TIMES, pl.Int64()) | {"on_device": pl.Boolean()}
    turn = pl.int_range(pl.len()).over("rank", "group", "group_ranks", IS_MESSAGE)
    whole = conform(stated_operations(trace).lazy(), columns)
    return whole.with_columns(turn=pl.when(~IS_MESSAGE).then(turn)).collect()


@once_per_trace
def stated_operations(trace: TraceData) -> pl.DataFrame:
    """The same without `turn`, and without the columns that the trace does not have."""
    present = trace.source.collect_schema()
    always = {"collective", "group", "sequence", "request"}
    described = [name for name in _DESCRIBING if name in present or name in always]
    is_described = IS_COMMUNICATION | pl.col("collective").is_not_null()
    start = pl.col("start_ns")
    rows = (
        trace.scan()
        .filter(is_described | pl.col("request").is_not_null())
        .select(*_PLACING, *described, start, end_ns=start + pl.col("duration_ns"))
        .collect()
    )
    folded = fold(trace, rows.filter(is_described), described)
    done = _completed(folded, rows.filter(~is_described))
    return done.sort("rank", "issued_ns", "sequence", "start_ns", "kind", maintain_order=True)


def _completed(rows: pl.DataFrame, completions: pl.DataFrame) -> pl.DataFrame:
    """A non-blocking operation lasts until the next completion of its request."""
    is_posted = pl.col("request").is_not_null() & ~pl.col("on_device")
    blocking = rows.filter(~is_posted).with_columns(blocked_ns="start_ns")
    if len(blocking) == len(rows):
        return blocking
    learnt = [name for name in _LEARNT_AT_COMPLETION if name in rows.columns]
    completions = completions.select(
        *learnt, "end_ns", key=_request_key(), blocked_ns="start_ns"
    ).sort("blocked_ns")
    posted = rows.filter(is_posted).with_columns(key=_request_key()).sort("start_ns")
    posted = posted.join_asof(
        completions.drop_nulls("blocked_ns"),
        left_on="start_ns",
        right_on="blocked_ns",
        by="key",
        strategy="forward",
        check_sortedness=False,
    )
    # A call that itself never returned was not posted: the rank is still in it.
    stuck_since = pl.when(pl.col("end_ns").is_null()).then("start_ns")
    posted = posted.with_columns(
        *(pl.coalesce(f"{name}_right", name).alias(name) for name in learnt),
        blocked_ns=pl.coalesce("blocked_ns", stuck_since),
        end_ns="end_ns_right",
    )
    return pl.concat([blocking, posted.select(blocking.columns)])


def _request_key() -> pl.Expr:
    """An as-of join takes nulls for unequal, and hosts and ranks may be null."""
    return pl.struct(*PROCESS, "backend", "request").hash()
