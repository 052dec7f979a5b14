"""Reads each rank's last state from its trace."""

from typing import Any

import polars as pl

from accelscope.analysis.job.operations import IS_MESSAGE
from accelscope.checks.states import Group, Pending, Position, State
from accelscope.readers.cuts import CUT_NOTE
from accelscope.trace.data import TraceData
from accelscope.trace.health import Health
from accelscope.trace.kinds import Kind, Operation, Progress, Role
from accelscope.trace.metadata import Metadata

# More than a device can have queued, and few enough to send from each of thousands of ranks.
_MOST_PENDING = 4096
_HOST_WORK = (Kind.API, Kind.OPERATOR, Kind.MARKER, Kind.PYTHON)


def states_of(trace: TraceData, operations: pl.DataFrame, groups: list[Group]) -> dict[int, State]:
    """`operations` have a `group_index` into `groups`."""
    states = _outlines(trace)
    rows = _judged(operations, states)
    sequence = pl.col("sequence")
    positions = (
        rows.drop_nulls("group_index")
        .group_by("rank", "group_index")
        .agg(
            first=sequence.min(),
            issued=sequence.max(),
            is_doubtful=pl.col("is_doubtful")
            .filter(sequence.is_not_null())
            .last()
            .fill_null(False),
            place=pl.col("group_rank").max(),
            size=pl.col("group_size").max(),
        )
    )
    for rank, index, *position in positions.sort("rank", "group_index").iter_rows():
        states[rank].positions[groups[index]] = Position(*position)
    pending = rows.filter("is_pending").filter(pl.int_range(pl.len()).over("rank") < _MOST_PENDING)
    for rank, index, *fields in _ordered(pending).iter_rows():
        states[rank].pending.append(Pending(None if index is None else groups[index], *fields))
    return states


def _judged(operations: pl.DataFrame, states: dict[int, State]) -> pl.DataFrame:
    """A library that has no call to join by only queues its work, or may give up on it."""
    status, on_device = pl.col("status"), pl.col("on_device")
    cut_short = [rank for rank, it in states.items() if it.ended_early]
    joined = pl.Series(list({it.joined for it in states.values()}), dtype=pl.String)
    is_joined = pl.col("backend").cast(pl.String).fill_null("").is_in(joined.implode())
    returns_early = ~on_device & pl.col("rank").is_in(cut_short) & ~is_joined
    is_inferred = pl.lit(False)
    if cut_short:
        # A kernel that never ends leaves no record, so its call is all that there is of it.
        last_run = pl.col("issued_ns").filter(on_device).max().over("rank", "group_index")
        has_kernel = (pl.col("bytes") > 0) & (pl.col("group_size") > 1)
        is_inferred = returns_early & has_kernel & (pl.col("issued_ns") > last_run)
    is_open = (status == Progress.PENDING.value).fill_null(pl.col("end_ns").is_null())
    is_open &= pl.col("issued_ns").is_not_null()
    is_doubtful = (status == Progress.ENDED.value).fill_null(returns_early)
    return operations.with_columns(is_inferred=is_inferred.fill_null(False)).with_columns(
        is_pending=is_open | pl.col("is_inferred"),
        is_doubtful=(is_doubtful | pl.col("error").is_not_null()) & ~is_open,
    )


def _ordered(pending: pl.DataFrame) -> pl.DataFrame:
    """Queued work runs in order, though sends and receives may have streams of their own."""
    is_queued = pl.col("status").eq_missing(Progress.PENDING.value)
    is_queued |= pl.col("on_device") | pl.col("is_inferred")
    collectives = (is_queued & ~IS_MESSAGE).cast(pl.Int64)
    is_at_front = (collectives.cum_sum() - collectives).over("rank") == 0
    return pending.filter(pl.col("collective").is_not_null() | ~is_queued).select(
        *("rank", "group_index", "sequence", "collective", "name", "peer_rank", "tag", "bytes"),
        blocks=pl.when(is_queued).then(is_at_front).otherwise(pl.col("blocked_ns").is_not_null()),
        has_begun=~is_queued | (is_queued.cum_sum().over("rank") == 1),
        is_inferred="is_inferred",
    )


def has_gaps(metadata: Metadata) -> bool:
    """Whether events may be missing from the middle of a run, or from its start."""
    is_cut = any(note.startswith(CUT_NOTE) for note in metadata.notes)
    has_lost = any(metadata.health[it] for it in (Health.DROPPED, Health.CUT_OFF))
    return bool(metadata.windows) or is_cut or has_lost


def _outlines(trace: TraceData) -> dict[int, State]:
    role, status = pl.col("role"), pl.col("status")
    events = trace.scan().with_columns(pl.col("rank").fill_null(0))
    is_open = pl.col("duration_ns").is_null() & pl.col("start_ns").is_not_null() & status.is_null()
    is_open &= pl.col("kind").is_in([kind.value for kind in _HOST_WORK])
    is_telling = is_open | role.is_in([Role.JOIN.value, Role.LEAVE.value])
    is_telling |= status == Progress.DUMPED.value
    columns = ["rank", "name", "role", "status", "collective", "group", "group_ranks", "sequence"]
    rows = (
        events.filter(is_telling)
        .sort("start_ns")
        .select(*columns, "backend", "peer_rank", "tag", is_open=is_open)
    )
    ranks, telling = pl.collect_all([events.select(pl.col("rank").unique()), rows])
    health = trace.metadata.health
    is_recorded = trace.metadata.producer == "accelscope" and not has_gaps(trace.metadata)
    is_whole = is_recorded and not health[Health.LEFT_RUNNING]
    ended_early = health[Health.ENDED_EARLY] > 0
    states = {
        rank: State(is_recorded or ended_early, is_whole, ended_early) for rank in ranks["rank"]
    }
    for row in telling.iter_rows(named=True):
        _learn(states[row["rank"]], row)
    return states


def _learn(state: State, row: dict[str, Any]) -> None:
    group = None if row["group"] is None else Group(row["group"], row["group_ranks"])
    state.joined = (row["backend"] or "") if row["role"] == Role.JOIN else state.joined
    state.left_by = row["name"] if row["role"] == Role.LEAVE else state.left_by
    state.inside = row["name"] if row["is_open"] else state.inside
    if row["is_open"] and group and row["collective"] is None:
        envelope = row["name"], row["peer_rank"], row["tag"]
        state.pending.append(Pending(group, None, Operation.RECV.value, *envelope, only_looks=True))
    if row["status"] == Progress.DUMPED:
        state.is_dump = state.is_final = state.is_whole = True
        if group:
            state.positions[group] = Position()
        elif row["sequence"] is not None:
            state.unnamed.append(row["sequence"])
