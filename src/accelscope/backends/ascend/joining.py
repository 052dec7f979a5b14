"""What joins one batch of a process's events to another."""

from collections import Counter

import polars as pl

from accelscope.backends.ascend import gaps, markers, words
from accelscope.backends.ascend.collectives import collectives
from accelscope.backends.ascend.columns import CALLBACK, GAP, SCOPE, TRANSFERS
from accelscope.backends.ascend.host import NODE_LEVEL
from accelscope.backends.ascend.table import Activity
from accelscope.trace.health import Health
from accelscope.trace.kinds import WORK, Kind, Role
from accelscope.trace.parts import joined, typed
from accelscope.trace.schema import COLUMNS, KIND, ROLE

_RECORD, _ROLE = pl.col("record"), pl.col("role")
_START = pl.col("start_ns")
_END = _START + pl.col("duration_ns")
_LEVELS = [*NODE_LEVEL, Activity.ACL_API, Activity.RUNTIME_API]
_MOVES = [Activity.MEMCPY, Activity.MEMSET]
_CALLS = [*_LEVELS, *_MOVES, CALLBACK]
_NEEDED = "name start_ns duration_ns tid device correlation role args user_id bytes group"


def finish(events: pl.LazyFrame, health: Counter[str]) -> pl.LazyFrame:
    present = events.collect_schema()
    needed = {name: COLUMNS[name] for name in _NEEDED.split()} | {"record": pl.UInt8()}
    events = events.with_columns(
        pl.lit(None, dtype).alias(name) for name, dtype in needed.items() if name not in present
    )
    seen = set(events.select(_RECORD.unique()).collect()["record"])
    merged = [Activity.MARKER, Activity.HCCL, Activity.COMMUNICATION, SCOPE, GAP, *_CALLS]
    parts = [events.filter(_RECORD.is_null() | ~_RECORD.is_in(merged))]
    if Activity.MARKER in seen:
        parts.append(markers.paired(_of(events, Activity.MARKER).collect(), health).lazy())
    if seen & {Activity.HCCL, Activity.COMMUNICATION}:
        parts.append(_operations(_of(events, Activity.HCCL, Activity.COMMUNICATION).collect()))
    work = joined(parts).filter(pl.col("kind").is_in(WORK)).select("correlation", "kind").collect()
    calls = _calls(events, seen)
    owners = _owners(calls, work)
    health[Health.UNLINKED] += len(work.join(owners, "correlation", "anti"))
    if GAP in seen:
        is_result = pl.col("kind").is_in([*WORK, Kind.MEMORY])
        reported = joined(parts).filter(is_result).select("correlation")
        parts.append(gaps.unreported(_of(events, GAP).collect(), calls, owners, reported, health))
    calls = _with_own_ids(calls, owners)
    if SCOPE in seen:
        calls = _in_scopes(calls, _of(events, SCOPE))
    whole = joined([*parts, calls])
    if seen & {SCOPE, Activity.EXTERNAL_CORRELATION}:
        external = _of(events, Activity.EXTERNAL_CORRELATION)
        whole = _with_user_ids(whole, [calls, external])
    return whole


def _of(events: pl.LazyFrame, *records: int) -> pl.LazyFrame:
    return events.filter(_RECORD.is_in(records))


def _operations(rows: pl.DataFrame) -> pl.LazyFrame:
    """An HCCL record spans the Communication record of the same operation, and knows its size."""
    spans = rows.filter(_RECORD == Activity.HCCL).with_row_index("span")
    spans = spans.with_columns(kind=pl.lit(Kind.COLLECTIVE.value, KIND))
    operations = rows.filter(_RECORD == Activity.COMMUNICATION)
    if not len(spans) or not len(operations):
        return joined([spans.lazy(), operations.lazy()])
    around = spans.drop_nulls("start_ns").select(
        "span", "device", "group", since=_START, until=_END, moved="bytes", rate="args"
    )
    middle = (_START + pl.col("duration_ns") // 2).fill_null(0).alias("middle")
    operations = (
        operations.with_columns(middle)
        .sort("middle")
        .join_asof(
            around.sort("since"),
            left_on="middle",
            right_on="since",
            by=["device", "group"],
            check_sortedness=False,
        )
    )
    inside = pl.col("middle") <= pl.col("until")
    operations = operations.with_columns(pl.when(inside).then(pl.col("span", "moved", "rate")))
    both = pl.col("args").str.strip_suffix("}") + "," + pl.col("rate").str.strip_prefix("{")
    sized = collectives(
        operations.with_columns(elements="count", group_size=_group_size(operations))
    )
    sized = sized.with_columns(bytes=pl.coalesce("bytes", "moved"), args=pl.coalesce(both, "args"))
    return joined([typed(sized).lazy(), spans.join(operations, "span", "anti").lazy()])


def _group_size(operations: pl.DataFrame) -> pl.Expr:
    """Where the count is each member's, the bytes that moved tell how many members there are."""
    if "element_type" not in operations.columns:
        return pl.lit(None, pl.Int64)
    type_ = pl.col("element_type").cast(pl.String)
    each = pl.col("count") * type_.replace_strict(words.ELEMENT_BYTES, default=None)
    is_per_member = pl.col("collective").is_in(words.COUNTED_PER_RANK) & (each > 0)
    members = pl.when(is_per_member).then((pl.col("moved") / each).round())
    return members.max().over("group").cast(pl.Int64)


def _calls(events: pl.LazyFrame, seen: set[int | None]) -> pl.LazyFrame:
    """Each call once, though a callback, an API record and a copy's record may all describe it."""
    calls = _of(events, *_CALLS).with_columns(kind=pl.lit(Kind.API.value, KIND))
    if CALLBACK in seen:
        reported = _of(events, *_LEVELS).select(pl.col("name").unique()).collect()["name"]
        is_twin = (_RECORD == CALLBACK) & pl.col("name").is_in(reported.implode())
        calls = calls.filter(~is_twin | pl.col("duration_ns").is_null())
    if not seen & set(_MOVES):
        return calls
    moves_data = (_ROLE.is_in(TRANSFERS) & _END.is_not_null()).fill_null(False)
    moving = calls.filter(moves_data).sort("start_ns").with_row_index("twin").collect()
    twins = moving.filter(~_RECORD.is_in(_MOVES))
    offered = twins.select(
        "twin", "role", "start_ns", called="name", by="tid", since=_START, until=_END
    )
    moves = (
        moving.filter(_RECORD.is_in(_MOVES))
        .drop("twin")
        .join_asof(offered, on="start_ns", by="role", strategy="nearest", check_sortedness=False)
    )
    overlaps = (pl.col("since") <= _END) & (pl.col("until") >= _START)
    moves = moves.with_columns(pl.when(overlaps).then(pl.col("twin", "called", "by")))
    moves = moves.with_columns(name=pl.coalesce("called", "name"), tid="by")
    return joined(
        [calls.filter(~moves_data), moves.lazy(), twins.join(moves, "twin", "anti").lazy()]
    )


def _owners(calls: pl.LazyFrame, work: pl.DataFrame) -> pl.DataFrame:
    """The call that each id belongs to, and its role if it has work.

    A call carries its thread's latest id. So an id was made during the first call to end with it,
    which lies within others: of those, a copy or an operator's launch says the most.
    """
    rank = (
        pl.when(_RECORD.is_in(_MOVES)).then(0).when(_RECORD.is_in(NODE_LEVEL)).then(1).otherwise(2)
    )
    claims = calls.select("correlation", "start_ns", "record", end=_END).drop_nulls("correlation")
    owners = (
        claims.collect()
        .filter((pl.col("end").min().over("correlation") >= _START).fill_null(True))
        .sort(rank, "start_ns")
        .unique("correlation", keep="first")
    )
    communicates = pl.col("kind") == Kind.COLLECTIVE
    purpose = (
        pl.when(communicates).then(pl.lit("communicate", ROLE)).otherwise(pl.lit("launch", ROLE))
    )
    purposes = work.unique("correlation").select("correlation", purpose=purpose)
    return owners.select(
        "correlation", owner_start="start_ns", owner_end="end", owner="record"
    ).join(purposes, "correlation", "left")


def _with_own_ids(calls: pl.LazyFrame, owners: pl.DataFrame) -> pl.LazyFrame:
    """The other calls keep the id in `args`, and are not launches of their own."""
    owns = _START.eq_missing(pl.col("owner_start")) & (pl.col("owner") == _RECORD)
    borrows = ~owns.fill_null(True)
    is_node = _RECORD.is_in(NODE_LEVEL)
    repeats = (_ROLE == Role.LAUNCH) & borrows & (pl.col("purpose").is_not_null() | is_node)
    stated = pl.format(
        '{},"correlationId":{}}}', pl.col("args").str.strip_suffix("}"), "correlation"
    )
    return calls.join(owners.lazy(), "correlation", "left", maintain_order="left").with_columns(
        role=pl.when(repeats)
        .then(None)
        .when(owns & (is_node | _ROLE.is_null()))
        .then(pl.coalesce("purpose", "role"))
        .otherwise("role"),
        args=pl.when(borrows).then(stated).otherwise("args"),
        correlation=pl.when(owns).then("correlation"),
    )


def _in_scopes(calls: pl.LazyFrame, scopes: pl.LazyFrame) -> pl.LazyFrame:
    changes = scopes.select("tid", since=_START, scoped="user_id").sort("since").collect()
    tagged = (
        calls.with_columns(at=_START.fill_null(0))
        .sort("at")
        .collect()
        .join_asof(changes, left_on="at", right_on="since", by="tid", check_sortedness=False)
    )
    return tagged.with_columns(user_id=pl.coalesce("user_id", "scoped")).lazy()


def _with_user_ids(events: pl.LazyFrame, sources: list[pl.LazyFrame]) -> pl.LazyFrame:
    tags = (
        each.select("correlation", given_id="user_id").drop_nulls().collect() for each in sources
    )
    first = pl.concat(tags).unique("correlation", keep="first").lazy()
    tagged = events.join(first, "correlation", "left", maintain_order="left")
    return tagged.with_columns(user_id=pl.coalesce("user_id", "given_id"))
