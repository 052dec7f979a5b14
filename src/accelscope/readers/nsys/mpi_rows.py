"""MPI's calls, with their communicators, peers and sizes."""

import polars as pl

from accelscope.readers.columns import per_name
from accelscope.readers.nsys.session import THREAD, Session
from accelscope.trace.kinds import Kind, Operation
from accelscope.trace.schema import LABEL, ROLE

_FAMILIES = ("P2P", "COLLECTIVES", "START_WAIT", "OTHER")
_COLUMNS = (
    "start end globalTid textId size recvSize tag remoteRank rootRank requestHandle"
    " commHandle commUid"
)
_CALL = ["start", "end", "globalTid", "textId"]
_OPERATION = pl.col("collective").cast(pl.String)


def add_mpi_rows(session: Session) -> None:
    tables = [f"MPI_{family}_EVENTS" for family in _FAMILIES]
    if not any(table in session.database.tables for table in tables):
        return
    groups = _communicators(session)
    for table in tables:
        for batch, rest in session.batches(table, _COLUMNS):
            _add(session, _with_groups(batch, groups), rest)


def _add(session: Session, batch: pl.DataFrame, rest: list[str]) -> None:
    from accelscope.backends.mpi.table import FUNCTIONS  # slow to make, and seldom needed

    names = session.text(batch["textId"])
    batch = batch.with_columns(
        name=names,
        collective=per_name(names, {call.name: call.operation for call in FUNCTIONS}.get, LABEL),
        role=per_name(names, {call.name: call.role for call in FUNCTIONS}.get, ROLE),
        # MPI_Waitall has a row for each request, and MPI_Sendrecv for each direction.
        is_part=~pl.struct(_CALL).is_first_distinct(),
    )
    is_exchange = pl.col("name").cast(pl.String).str.contains("(?i)sendrecv")
    receives = pl.when(is_exchange, "is_part").then(pl.lit(Operation.RECV.value, LABEL))
    is_persistent = pl.col("name").cast(pl.String).str.contains("_init$|^MPI_Start")
    operation = pl.when(~is_persistent).then(receives.otherwise("collective"))
    request = pl.when(~is_persistent, pl.col("requestHandle") != 0).then("requestHandle")
    session.events.add(
        batch,
        rest,
        **session.times,
        **THREAD,
        **{name: pl.col(name) for name in ["name", "role", "group", "group_size", "group_rank"]},
        kind=pl.when("is_part").then(pl.lit(Kind.SYNC.value)).otherwise(pl.lit(Kind.API.value)),
        backend="mpi",
        collective=operation,
        request=request.reinterpret(signed=False),
        bytes=_whole_array(),
        **{
            name: pl.when(pl.col(stated) >= 0).then(stated)
            for name, stated in [("peer_rank", "remoteRank"), ("root", "rootRank"), ("tag", "tag")]
        },
    )


def _whole_array() -> pl.Expr:
    """Nsight counts a collective's buffer once for each rank that it goes to or comes from."""
    sent, received, members = pl.col("size"), pl.col("recvSize"), pl.col("group_size")
    in_place = received // (members - 1)
    sizes = {
        Operation.ALL_REDUCE: sent // members,
        Operation.BROADCAST: received,
        Operation.REDUCE: pl.when(sent > 0).then(sent).otherwise(in_place),
        Operation.GATHER: pl.max_horizontal(sent * members, received),
        Operation.SCATTER: pl.max_horizontal(sent, received * members),
        **dict.fromkeys([Operation.SCAN, Operation.EXCLUSIVE_SCAN], pl.lit(None)),
    }
    whole = pl.max_horizontal(sent, received)
    for operation, size in sizes.items():
        whole = pl.when(operation.value == _OPERATION).then(size).otherwise(whole)
    return whole


def _communicators(session: Session) -> pl.DataFrame:
    """Each process's. A handle is its own, but the root and the root's number for it are shared."""
    columns = "rank timestamp commHandle commUid localRank size groupRoot groupRootUid"
    batches = [batch for batch, _ in session.batches("MPI_COMMUNICATORS", columns)]
    known = pl.concat(batches or [pl.DataFrame(schema=dict.fromkeys(columns.split(), pl.Int64))])
    ranks = session.whole("MPI_RANKS", "globalTid rank").cast(pl.Int64)
    by_root = pl.format("{}.{}", "groupRoot", "groupRootUid")
    return known.join(ranks.select("rank", pid=THREAD["pid"]).unique(), on="rank").select(
        *("pid", "commHandle", "commUid"),
        made=pl.col("timestamp").fill_null(0),
        group=pl.coalesce(pl.col("commUid").cast(pl.String), by_root),
        group_size="size",
        group_rank="localRank",
    )


def _with_groups(batch: pl.DataFrame, groups: pl.DataFrame) -> pl.DataFrame:
    """A handle is used again once its communicator is freed."""
    key = "commUid" if batch["commUid"].count() else "commHandle"
    groups = groups.select("pid", key, "made", "group", "group_size", "group_rank").sort("made")
    rows = batch.with_columns(pid=THREAD["pid"]).sort("start", maintain_order=True)
    rows = rows.join_asof(
        groups, left_on="start", right_on="made", by=["pid", key], check_sortedness=False
    )
    return rows.with_columns(pl.col("group").fill_null(pl.col("commUid").cast(pl.String)))
