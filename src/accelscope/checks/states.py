"""Where each rank stood when its trace ended."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

import polars as pl

from accelscope.analysis.job.operations import IS_MESSAGE
from accelscope.readers.cuts import CUT_NOTE
from accelscope.trace.data import TraceData
from accelscope.trace.health import Health
from accelscope.trace.kinds import Kind, Operation, Progress, Role
from accelscope.trace.metadata import Metadata
from accelscope.wording.names import quoted

# More than a device can have queued, and few enough to send from each of thousands of ranks.
_MOST_PENDING = 4096
_HOST_WORK = (Kind.API, Kind.OPERATOR, Kind.MARKER, Kind.PYTHON)


class Group(NamedTuple):
    name: str
    # As the trace lists them.
    ranks: str | None

    def __str__(self) -> str:
        return f"group {quoted(self.name)}"

    @property
    def members(self) -> Sequence[int] | None:
        return _members(self.ranks)

    def rank_at(self, place: int | None) -> int | None:
        members = self.members or ()
        return members[place] if place is not None and 0 <= place < len(members) else None


@lru_cache(4096)
def _members(text: str | None) -> tuple[int, ...] | None:
    try:
        return tuple(map(int, json.loads(text or ""))) or None
    except (ValueError, TypeError, RecursionError):
        return None


class Pending(NamedTuple):
    """An operation that had not finished."""

    group: Group | None
    sequence: int | None
    operation: str | None = None
    name: str | None = None
    # A place in the group.
    peer: int | None = None
    tag: int | None = None
    bytes: int | None = None
    # Whether the rank waits for it, and whether it has begun, as opposed to being queued.
    blocks: bool = True
    has_begun: bool = True
    # Its device work was not seen, which a kill may also explain.
    is_inferred: bool = False
    # A probe, which waits as a receive does but takes nothing.
    only_looks: bool = False


class Position(NamedTuple):
    """The numbers of a rank's first and last collectives in a group."""

    first: int | None = None
    issued: int | None = None
    # Whether the last may only seem to have finished.
    is_doubtful: bool = False
    place: int | None = None
    size: int | None = None


@dataclass
class State:
    # Whether the trace ends where the rank did, and whether it also has no gap before that.
    is_final: bool = False
    is_whole: bool = False
    ended_early: bool = False
    is_dump: bool = False
    has_joined: bool = False
    # The call with which it ended its communication.
    left_by: str | None = None
    # The innermost host event that never ended.
    inside: str | None = None
    pending: list[Pending] = field(default_factory=list)
    positions: dict[Group, Position] = field(default_factory=dict)
    # The positions in groups that a dump does not name.
    unnamed: list[int] = field(default_factory=list)

    @property
    def has_all_messages(self) -> bool:
        return self.is_whole and self.has_joined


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
    cut_short = [rank for rank, it in states.items() if it.ended_early and not it.has_joined]
    returns_early = ~on_device & pl.col("rank").is_in(cut_short)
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
        .select(*columns, "peer_rank", "tag", is_open=is_open)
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
    state.has_joined |= row["role"] == Role.JOIN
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
