"""When each node of a graph was captured.

Instantiating a graph clones its nodes, and replayed work names the clones.
"""

import polars as pl

from accelscope.backends.kit.decoding import view
from accelscope.spool.files import Rows
from accelscope.spool.layout import record
from accelscope.trace.kinds import Kind, Role
from accelscope.trace.schema import KIND, LABEL, ROLE

NODE = record(made_at="i8", made_node="u8", made_from="u8", made_by="i8")
# Each round doubles the generations of clones that are followed.
_ROUNDS = 6


def decode_nodes(rows: Rows) -> pl.DataFrame:
    """Rows with no kind, for `with_captures`."""
    return pl.from_numpy(view(rows, NODE).copy()).with_columns(kind=pl.lit(None, KIND))


def with_captures(events: pl.LazyFrame) -> pl.LazyFrame:
    """Adds a row for each clone, at the time and on the thread of its first ancestor."""
    if "made_node" not in events.collect_schema():
        return events
    made = events.select(pl.selectors.starts_with("made_")).drop_nulls().collect()
    # A clone is reported as new too.
    nodes = made.sort("made_from").unique("made_node", keep="last")
    is_clone = pl.col("made_from") != 0
    clones = nodes.filter(is_clone).select(graph_node="made_node", origin="made_from")
    for _ in range(_ROUNDS):
        clones = clones.with_columns(
            pl.col("origin").replace(clones["graph_node"], clones["origin"])
        )
    captures = clones.join(nodes.filter(~is_clone), left_on="origin", right_on="made_node").select(
        "graph_node",
        kind=pl.lit(Kind.OTHER.value, KIND),
        role=pl.lit(Role.CAPTURE.value, ROLE),
        name=pl.lit("graph node", LABEL),
        start_ns="made_at",
        duration_ns=pl.lit(0, pl.Int64),
        tid="made_by",
    )
    return pl.concat([events, captures.lazy()], how="diagonal")
