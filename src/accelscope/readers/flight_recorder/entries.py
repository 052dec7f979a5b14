"""Dumps' entries as events. Many ranks are done at once, since each dump is small."""

from collections.abc import Sequence

import polars as pl

from accelscope.backends.meanings.classify import OPERATION_NAMES
from accelscope.readers.chrome.naming import matching, number
from accelscope.readers.chrome.pytorch.collectives import SCALAR_BYTES
from accelscope.readers.columns import first_of
from accelscope.readers.flight_recorder.dumps import Dump
from accelscope.trace.data import TraceData
from accelscope.trace.health import Health
from accelscope.trace.kinds import Kind, Operation, Progress, Role
from accelscope.trace.metadata import Metadata
from accelscope.trace.parts import typed
from accelscope.trace.schema import COLUMNS, LABEL

_SEND_OR_RECV = r"^(?:send|recv) \d+(?:->|<-)(\d+)$"
_GROUPS = ["rank", "group", "group_size", "group_rank", "group_ranks"]


def trace_of(dumps: Sequence[Dump]) -> TraceData:
    """Their ranks differ."""
    calls = pl.concat(dump.calls for dump in dumps)
    ranks = pl.DataFrame(
        {"rank": [dump.rank for dump in dumps], "count": [len(dump.calls) for dump in dumps]},
        {"rank": pl.Int64, "count": pl.Int64},
    )
    each = ranks.filter(pl.col("count") > 0).select(pl.col("rank").repeat_by("count").explode())
    groups = _table([(dump.rank, *it) for dump in dumps for it in dump.groups], _GROUPS)
    calls = _named(calls.with_columns(each)).join(
        groups, on=["rank", "group"], how="left", nulls_equal=True, maintain_order="left"
    )
    events = typed(_described(calls))
    reached = [(dump.rank, *it) for dump in dumps for it in dump.positions]
    positions = _table(reached, ["rank", "group", "sequence"]).with_columns(
        kind=pl.lit(Kind.OTHER.value),
        name=pl.lit("process group"),
        status=pl.lit(Progress.DUMPED.value),
    )
    metadata = Metadata(producer="PyTorch flight recorder")
    is_pending = events["status"] == Progress.PENDING.value
    metadata.health[Health.UNFINISHED] = int(is_pending.sum())
    metadata.health[Health.UNTIMED] = int((~is_pending & events["duration_ns"].is_null()).sum())
    metadata.note(
        "A flight recorder holds each rank's last collectives and no other work: it is for "
        "`accelscope check`."
    )
    return TraceData(pl.concat([events, typed(positions)], how="diagonal").lazy(), metadata)


def _table(rows: Sequence[tuple[object, ...]], names: list[str]) -> pl.DataFrame:
    return pl.DataFrame(rows, {name: COLUMNS[name] for name in names}, orient="row")


def _named(calls: pl.DataFrame) -> pl.DataFrame:
    """Adds what a name such as "nccl:send 0->3", and a type, say."""
    backend, title = (pl.col("name").str.extract(r"^(?:(\w+):)?(.*)", n) for n in (1, 2))
    forms = calls.select("name", "element_type").unique()
    forms = forms.with_columns(
        backend=backend.cast(LABEL),
        closes=title == "coalesced",
        operation=matching(title, OPERATION_NAMES).fill_null(title).cast(LABEL),
        peer_rank=number(title.str.extract(_SEND_OR_RECV)),
        element_size=number(matching(pl.col("element_type"), SCALAR_BYTES)),
    )
    keys = ["name", "element_type"]
    named = calls.join(forms, on=keys, how="left", nulls_equal=True, maintain_order="left")
    return named.cast({"group": LABEL})


def _described(calls: pl.DataFrame) -> pl.DataFrame:
    """The parts of a batch share a number, and only the entry that closes it has a state."""
    closes, is_p2p, operation = pl.col("closes"), pl.col("is_p2p"), pl.col("operation")
    batch = ("rank", "group", is_p2p, pl.col("number").fill_null(-1 - pl.int_range(pl.len())))
    calls = calls.with_columns(batch=pl.struct(batch).hash()).with_columns(
        pl.col("completed").any().over("batch"),
        is_closed=closes.any().over("batch"),
        is_shared=pl.col("batch").is_duplicated(),
        is_first=pl.col("batch").is_first_distinct(),
    )
    # A dump of only the active entries leaves out a closing entry that has completed.
    is_left_out = pl.col("is_shared") & ~pl.col("is_closed")
    is_left_out &= pl.col("number") <= pl.col("last_completed")
    status = first_of(
        (pl.col("completed") | is_left_out, Progress.COMPLETED),
        # Gloo has no states, and retires an operation whether it succeeded or timed out.
        ((pl.col("backend") == "gloo") & pl.col("retired"), Progress.ENDED),
        (pl.lit(True), Progress.PENDING),
    )
    collective = first_of(
        (is_p2p & closes & pl.col("is_first"), Operation.SEND_RECV),
        (pl.col("is_first") | (is_p2p & ~closes), operation.cast(pl.String)),
    )
    given, taken = pl.col("elements_in"), pl.col("elements_out")
    elements = (
        pl.when(operation == Operation.GATHER.value).then(given * pl.col("group_size"))
        .when(operation == Operation.SCATTER.value).then(taken * pl.col("group_size"))
        .when(~closes, operation != Operation.BARRIER.value).then(pl.max_horizontal(given, taken))
    )  # fmt: skip
    return calls.select(
        *("name", "start_ns", "backend", "element_type", "peer_rank", "args", *_GROUPS),
        kind=pl.lit(Kind.API.value),
        role=pl.lit(Role.COMMUNICATE.value),
        status=status,
        collective=collective,
        duration_ns=(pl.col("duration_ms") * 1e6).round().cast(pl.Int64, strict=False),
        sequence=pl.when(~is_p2p).then("number"),
        elements=elements,
        bytes=elements * pl.col("element_size"),
    )
