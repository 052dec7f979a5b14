"""What the checks need of one rank's trace: little enough to gather from thousands."""

import io
from dataclasses import dataclass

import polars as pl

from accelscope.analysis.job.operations import IS_MESSAGE, operations
from accelscope.checks.allocations import process_key
from accelscope.checks.buffers import Misuse
from accelscope.checks.ending import states_of
from accelscope.checks.messages import message_runs
from accelscope.checks.states import Group, State
from accelscope.checks.traced_buffers import buffer_misuses
from accelscope.trace.data import TraceData
from accelscope.trace.kinds import Operation
from accelscope.trace.schema import as_text

SIGNATURE = ["operation", "root", "element_type", "bytes", "reduction"]
_SURE_SIZES = [
    *(Operation.ALL_REDUCE, Operation.BROADCAST, Operation.REDUCE),
    *(Operation.ALL_GATHER, Operation.REDUCE_SCATTER),
]
_PARTS = ["group_rank", "root", "send_bytes", "receive_bytes", "send_sizes", "receive_sizes"]


class Packed:
    """A table, compressed: a loop's calls repeat, and shrink to almost nothing."""

    def __init__(self, table: pl.DataFrame) -> None:
        self._content = b""
        if len(table):
            file = io.BytesIO()
            as_text(table.lazy()).collect().write_parquet(file, statistics=False)
            self._content = file.getvalue()

    def __bool__(self) -> bool:
        return bool(self._content)

    def table(self) -> pl.DataFrame:
        return pl.read_parquet(io.BytesIO(self._content))


@dataclass
class Digest:
    """In each table, `group_index` is a place in `groups`."""

    operation_count: int
    buffer_count: int
    groups: list[Group]
    states: dict[int, State]
    misuses: list[Misuse]
    # Rank, group index, variant and whether numbered. Ranks of one variant made the same calls.
    variants: list[tuple[int, int, int, bool]]
    # Each variant's `number` and `SIGNATURE`, once.
    calls: Packed
    # When the collectives that have no sequence number ran.
    times: Packed
    # The sizes in vector forms.
    parts: Packed
    messages: Packed


def digest(trace: TraceData) -> Digest:
    rows = operations(trace).with_columns(process_key(), pl.col("rank").fill_null(0))
    misuses = buffer_misuses(trace, rows)
    naming = ["group", "group_ranks"]
    known = rows.select(naming).drop_nulls("group").unique(maintain_order=True)
    groups = [Group(*row) for row in known.iter_rows()]
    rows = rows.join(
        known.with_row_index("group_index"), naming, "left", nulls_equal=True, maintain_order="left"
    )
    states = states_of(trace, rows, groups)
    collectives = _numbered(rows)
    variants, calls = _variants(collectives)
    placing = ["rank", "group_index", "number"]
    is_vector = pl.col("collective").cast(pl.String).str.ends_with("_v")
    has_address = pl.any_horizontal(pl.col("send_address", "receive_address").is_not_null())
    whole = [rank for rank, state in states.items() if state.has_all_messages]
    return Digest(
        len(rows),
        rows.select(has_address.sum()).item(),
        groups,
        states,
        misuses,
        variants.rows(),
        Packed(calls),
        Packed(collectives.filter(~pl.col("is_numbered")).select(*placing, "start_ns", "end_ns")),
        Packed(
            collectives.filter("is_numbered", is_vector).select(*placing, "collective", *_PARTS)
        ),
        Packed(message_runs(rows.filter(IS_MESSAGE, pl.col("rank").is_in(whole)))),
    )


def _numbered(rows: pl.DataFrame) -> pl.DataFrame:
    """The collectives that can be matched. The parts of a batch share a number, and cannot."""
    is_batch = pl.col("collective") == Operation.SEND_RECV.value
    rows = rows.drop_nulls(["group_index", "collective"]).filter(~IS_MESSAGE, ~is_batch)
    is_numbered = pl.col("sequence").is_not_null().any().over("rank", "group_index")
    number = pl.when("is_numbered").then("sequence").otherwise("turn")
    rows = rows.with_columns(is_numbered=is_numbered).with_columns(number=number)
    return rows.drop_nulls("number").filter(pl.struct("rank", "group_index", "number").is_unique())


def _variants(collectives: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    operation = pl.col("collective").cast(pl.String)
    # A library's call has the counts that it was given. A framework reports its tensors' sizes,
    # which may differ where parts are uneven, and tells vector forms by each rank's own arguments.
    is_exact = pl.any_horizontal(
        pl.col("in_place", "send_address", "receive_address").is_not_null()
    )
    is_strict = pl.col("in_place").is_not_null()
    has_size = (is_exact & ~operation.str.ends_with("_v")) | operation.is_in(_SURE_SIZES)
    # Where nothing is sent, any type will do.
    is_typed = (pl.col("bytes") != 0).fill_null(True) & (operation != Operation.BARRIER.value)
    calls = collectives.select(
        *("rank", "group_index", "is_numbered", "number", "root"),
        pl.when(is_typed).then(pl.col("element_type").cast(pl.String)),
        pl.col("reduction").cast(pl.String),
        pl.when(has_size).then(pl.col("bytes", "elements")),
        operation=pl.when(is_strict).then(operation).otherwise(operation.str.strip_suffix("_v")),
    )
    variant = pl.struct("number", *SIGNATURE).hash().sum().over("rank", "group_index")
    calls = calls.with_columns(variant=variant)
    variants = calls.select("rank", "group_index", "variant", "is_numbered").unique(
        maintain_order=True
    )
    firsts = variants.unique(["group_index", "variant"], keep="first")
    calls = calls.join(firsts, on=["rank", "group_index"], how="semi")
    return variants, calls.select("group_index", "variant", "number", "elements", *SIGNATURE)
