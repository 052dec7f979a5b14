"""The one pass over a trace's events that all analyses share.

Most of an event's columns repeat: its kind, name, thread, shapes and so on. Each distinct
combination of them is a *site*, kept once, so an event needs only its times and a site number.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from accelscope.analysis.arrays import Array
from accelscope.analysis.loops.interning import Interner, mix
from accelscope.analysis.loops.nesting import NO_KEY
from accelscope.analysis.selectors import IS_HOST, IS_WORK, has_role, of_kind
from accelscope.trace.data import TraceData
from accelscope.trace.kinds import Kind, Role
from accelscope.trace.schema import COLUMNS, conform

_NULL_AS: dict[pl.DataType, int] = {pl.Int64(): -(2**63), pl.UInt32(): 2**32 - 1, pl.UInt8(): 255}

_SITE = [
    *("kind", "role", "name", "domain", "error"),
    *("host", "rank", "pid", "tid", "device", "stream", "backend"),
    *("shapes", "dtypes", "scalars", "source_memory", "destination_memory", "memory"),
    *("forward_thread", "engine", "layer_type", "group", "task", "parent_task", "frame"),
]
_START = pl.col("start_ns")
_DURATION = pl.col("duration_ns")
_TIMED = (_START.is_not_null() & (_DURATION >= 0)).fill_null(False)

# The rarer events keep their own columns, in frames.
_SIDE_TABLES: dict[str, tuple[pl.Expr, list[str]]] = {
    "memory": (of_kind(Kind.MEMORY), ["bytes", "address", "value"]),
    "syncs": (of_kind(Kind.SYNC), ["correlation", "awaited_stream", "awaited_correlation"]),
    "steps": (has_role(Role.STEP), ["step"]),
    "captures": (has_role(Role.CAPTURE), ["graph_node"]),
    "layers": (of_kind(Kind.LAYER), []),
}


@dataclass
class Gathered:
    sites: pl.DataFrame
    host: dict[str, Array]
    work: dict[str, Array]
    side: dict[str, pl.DataFrame]


class _Columns:
    """Arrays with room for every event. The system gives memory only to the part that is filled."""

    def __init__(self, room: int, ids: list[str]) -> None:
        dtypes = {"start": np.int64, "end": np.int64, "site": np.int32} | dict.fromkeys(
            ids, np.uint64
        )
        self._arrays = {name: np.empty(room, dtype) for name, dtype in dtypes.items()}
        self._filled = 0

    def extend(self, columns: dict[str, Array], chosen: Array) -> None:
        rows = np.flatnonzero(chosen)
        begin, self._filled = self._filled, self._filled + len(rows)
        for name, array in self._arrays.items():
            columns[name].take(rows, out=array[begin : self._filled], mode="clip")

    def arrays(self) -> dict[str, Array]:
        return {name: array[: self._filled] for name, array in self._arrays.items()}


def gather(trace: TraceData, sequences: bool) -> Gathered:
    present = set(trace.source.collect_schema()) - (set() if sequences else {"sequence"})
    ids = ["correlation", *(name for name in ["external_id", "sequence"] if name in present)]
    room = trace.source.select(pl.len()).collect().item()
    host = _Columns(room, ids)
    ids = [*ids, *present & {"graph_node"}]
    work = _Columns(room, [name for name in ids if name != "sequence"])
    site_columns = _site_columns(present)
    query = _query(trace, present, site_columns, ids)
    empty = pl.DataFrame(schema=query.collect_schema()).with_columns(site=pl.lit(0, pl.Int32))
    site_parts = [empty.select(*site_columns)]
    side_parts = {name: [_side_rows(empty, name)] for name in _SIDE_TABLES}
    of_neither = [np.empty(0, np.int32)]
    interner = Interner()
    # Batches of Polars' own choosing are each one piece of memory, which NumPy views in place.
    for batch in query.collect_batches():
        repeating = batch[list(site_columns)]
        site, new = interner.numbers(fingerprints(repeating))
        if len(new):
            site_parts.append(repeating[new])
        columns = {"site": site, "start": batch["start"].to_numpy(), "end": batch["end"].to_numpy()}
        columns |= {name: batch[f"{name}_key"].to_numpy() for name in ids}
        on_host, on_device = batch["on_host"].to_numpy(), batch["on_device"].to_numpy()
        host.extend(columns, on_host)
        work.extend(columns, on_device)
        of_neither.append(site[~(on_host | on_device)])
        if batch["rare"].any():
            rare = batch.with_columns(site=site).filter("rare")
            for name, parts in side_parts.items():
                parts.append(_side_rows(rare, name))
    spans, pieces = host.arrays(), work.arrays()
    counts = np.zeros(interner.count, np.int64)
    for site in [spans["site"], pieces["site"], *of_neither]:
        np.add.at(counts, site, 1)
    sites = _complete(pl.concat(site_parts, rechunk=True)).with_columns(count=counts)
    side = {name: pl.concat(parts) for name, parts in side_parts.items()}
    return Gathered(sites, spans, pieces, side)


def fingerprints(frame: pl.DataFrame) -> Array:
    """A 64-bit hash of each row. A null adds nothing, so the many empty columns cost nothing."""
    hashes = np.zeros(len(frame), np.uint64)
    for index, column in enumerate(frame):
        nulls = column.null_count()
        if nulls < len(frame):
            values = column if column.dtype.is_integer() else column.to_physical()
            null = _NULL_AS[values.dtype]
            mix(hashes, (values.fill_null(null) if nulls else values).to_numpy(), null, index)
    return hashes


def _site_columns(present: set[str]) -> dict[str, pl.Expr]:
    columns = {name: pl.col(name) for name in _SITE if name in present or name == "kind"}
    columns["unfinished"] = _DURATION.is_null().cast(pl.UInt8)
    columns["timed"] = _TIMED.cast(pl.UInt8)
    if "bytes" in present:
        columns["size"] = pl.when(IS_WORK).then("bytes")
    if "grid_x" in present:
        columns["blocks"] = pl.col("grid_x") * pl.col("grid_y").fill_null(1)
        columns["blocks"] *= pl.col("grid_z").fill_null(1)
    if "graph" in present:
        columns["replayed"] = pl.col("graph").is_not_null().cast(pl.UInt8)
    return columns


def _query(
    trace: TraceData, present: set[str], site_columns: dict[str, pl.Expr], ids: list[str]
) -> pl.LazyFrame:
    side_columns = {name for _, names in _SIDE_TABLES.values() for name in names} & present
    is_rare = pl.any_horizontal(chosen for chosen, _ in _SIDE_TABLES.values()).fill_null(False)
    began = _START.is_not_null() & (_DURATION.fill_null(0) >= 0)
    return trace.scan().select(
        *sorted(side_columns | {"start_ns", "duration_ns"}),
        *(
            pl.col(name).cast(pl.UInt64, strict=False).fill_null(NO_KEY).alias(f"{name}_key")
            for name in ids
        ),
        **site_columns,
        start=_START.fill_null(0),
        end=_START.fill_null(0) + _DURATION.fill_null(0),
        on_host=(IS_HOST & began).fill_null(False),
        on_device=(IS_WORK & _TIMED).fill_null(False),
        rare=is_rare,
    )


def _side_rows(batch: pl.DataFrame, table: str) -> pl.DataFrame:
    chosen, names = _SIDE_TABLES[table]
    missing = [name for name in ["role", *names] if name not in batch.columns]
    whole = batch.with_columns(pl.lit(None, COLUMNS[name]).alias(name) for name in missing)
    return whole.filter(chosen).select("site", "start_ns", "duration_ns", *names)


def _complete(sites: pl.DataFrame) -> pl.DataFrame:
    columns = {name: COLUMNS.get(name, pl.Categorical()) for name in _SITE}
    columns |= {"size": pl.Int64(), "blocks": pl.Int64()}
    columns |= {name: pl.Boolean() for name in ["unfinished", "timed", "replayed"]}
    numbered = conform(sites.lazy(), columns).with_columns(
        site=pl.int_range(pl.len(), dtype=pl.Int32)
    )
    return numbered.rename({"size": "bytes"}).collect()
