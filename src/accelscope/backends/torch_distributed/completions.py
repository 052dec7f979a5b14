"""Joins each operation to its end and to the wait for it, by the address of its Work."""

from collections import Counter

import polars as pl

from accelscope.backends.context.inside.collectives import BLOCKS, FOLLOWED, IN_BACKWARD, UNSEEN
from accelscope.trace.health import Health
from accelscope.trace.kinds import Kind
from accelscope.trace.schema import COLUMNS, KIND, LABEL, conform

_START = pl.col("start_ns")
_END = _START + pl.col("duration_ns")
_NEEDED = {
    **{name: COLUMNS[name] for name in ("name", "duration_ns", "collective", "error", "peer_rank")},
    **{name: COLUMNS[name] for name in ("correlation", "tid", "role")},
    **{"work": pl.UInt64(), "source": pl.Int64(), "flags": pl.UInt16(), "failed": pl.Boolean()},
}


def completed(events: pl.LazyFrame, health: Counter[str]) -> pl.LazyFrame:
    """A call that blocks comes to last until its end. Any other gets a row for its completion."""
    events = conform(events, dict(events.collect_schema()) | _NEEDED)
    rows = events.select("kind", "start_ns", *_NEEDED).sort(_START).collect()
    fates = _fates(rows)
    is_open = pl.col("ended_ns").is_null() & pl.col("wait").is_null()
    health[Health.UNFINISHED] += fates.select(is_open.sum()).item()

    blocks = _has(BLOCKS)
    changes = fates.select("correlation", "ended_ns", "failure", "found_source", blocks=blocks)
    merged_waits = fates.filter(blocks, pl.col("wait").is_not_null())["wait"]
    calls = (
        events.filter(
            pl.col("kind").is_not_null(), ~pl.col("correlation").is_in(merged_waits.implode())
        )
        .join(changes.lazy(), on="correlation", how="left", maintain_order="left")
        .with_columns(
            duration_ns=pl.when("blocks")
            .then(pl.col("ended_ns") - _START)
            .otherwise("duration_ns"),
            request=pl.when(~pl.col("blocks")).then("correlation"),
            peer_rank=pl.when("blocks")
            .then(pl.coalesce("found_source", "peer_rank"))
            .otherwise("peer_rank"),
            error=pl.coalesce("error", "failure"),
        )
    )
    since = pl.min_horizontal("blocked_ns", "ended_ns")
    completions = fates.filter(~blocks, since.is_not_null()).select(
        "name",
        "tid",
        "role",
        kind=pl.lit(Kind.SYNC.value, KIND),
        start_ns=since,
        duration_ns=pl.col("ended_ns") - since,
        request="correlation",
        peer_rank="found_source",
    )
    return pl.concat([calls, completions.lazy()], how="diagonal")


def _has(flag: int) -> pl.Expr:
    return pl.col("flags") & flag != 0


def _fates(rows: pl.DataFrame) -> pl.DataFrame:
    """The operations whose ends could be seen, with `blocked_ns` and `ended_ns`."""
    is_operation = (pl.col("kind") == Kind.API.value) & pl.col("collective").is_not_null()
    calls = rows.filter(is_operation, pl.col("work").is_not_null())
    ends = rows.filter(pl.col("kind").is_null()).select("work", done_ns=_START, has_failed="failed")
    of_wait = {
        "wait": pl.col("correlation"),
        "waited_ns": _START,
        "returned_ns": _END,
        "raised": pl.col("error"),
    }
    waits = (
        rows.filter(pl.col("name") == "Work.wait")
        .join_asof(
            calls.select("work", "start_ns", call="correlation"),
            on="start_ns",
            by="work",
            check_sortedness=False,
        )
        .select("call", found_source="source", **of_wait)
        .unique("call", keep="first")
    )
    reducers = rows.filter(pl.col("name") == "Reducer.wait").select(**of_wait)
    forward = {"left_on": "start_ns", "strategy": "forward", "check_sortedness": False}
    fates = calls.join_asof(ends, right_on="done_ns", by="work", **forward)  # type: ignore[arg-type]
    fates = pl.concat(
        [
            fates.filter(~_has(IN_BACKWARD)).join(
                waits, left_on="correlation", right_on="call", how="left"
            ),
            fates.filter(_has(IN_BACKWARD)).join_asof(reducers, right_on="waited_ns", **forward),  # type: ignore[arg-type]
        ],
        how="diagonal",
    )
    done = pl.when(_has(FOLLOWED)).then("done_ns")
    has_failed = (_has(FOLLOWED) & pl.col("has_failed")) | (
        done.is_null() & pl.col("raised").is_not_null()
    )
    # A wait that has timed out leaves its operation running.
    returned = pl.when(pl.col("raised").is_null() | done.is_null()).then("returned_ns")
    return fates.filter(_has(FOLLOWED) | pl.col("wait").is_not_null()).with_columns(
        ended_ns=pl.min_horizontal(done, returned),
        blocked_ns=pl.coalesce("waited_ns", pl.when(_has(UNSEEN)).then(_START)),
        failure=pl.when(has_failed).then(pl.lit("exception", LABEL)),
    )
