"""A dump's entries as events."""

import json
import re
from math import prod
from pathlib import Path
from typing import Any

import polars as pl

from accelscope.backends.classify import OPERATION_NAMES
from accelscope.readers.chrome.naming import matching, number
from accelscope.readers.chrome.pytorch.collectives import SCALAR_BYTES
from accelscope.readers.protocol import Wanted
from accelscope.trace.data import TraceData
from accelscope.trace.health import Health
from accelscope.trace.kinds import Kind, Operation, Progress, Role
from accelscope.trace.metadata import Metadata
from accelscope.trace.parts import typed

Json = dict[str, Any]

_DEFAULT_GROUP = "0"
_BATCH = "coalesced"
_LAST_NUMBER = re.compile(r"(\d{1,7})\D*$")
_RANK_FOLDER = re.compile(r"rank[-_ ]?(\d{1,7})$", re.IGNORECASE)
_SEND_OR_RECV = r"^(?:send|recv) \d+(?:->|<-)(\d+)$"
_FIELDS = pl.Schema(
    {
        "name": pl.String,
        "group": pl.String,
        "number": pl.Int64,
        "is_p2p": pl.Boolean,
        "start_ns": pl.Int64,
        "duration_ms": pl.Float64,
        "completed": pl.Boolean,
        "retired": pl.Boolean,
        "last_completed": pl.Int64,
        "elements_in": pl.Int64,
        "elements_out": pl.Int64,
        "element_type": pl.String,
        "args": pl.String,
    }
)


def trace_of(dump: Json, path: Path, wanted: Wanted) -> TraceData:
    entries, statuses = dump.get("entries", []), dump.get("pg_status", {})
    members = _members(dump.get("pg_config", {}))
    rank = _rank(path, members)
    rows = [_row(entry, statuses, wanted) for entry in entries]
    calls = pl.DataFrame(rows, schema=_FIELDS, orient="row")
    calls = _described(_with_status(calls), _groups(members, rank))
    events = pl.concat([calls, _positions(entries, statuses)], how="diagonal_relaxed")
    metadata = Metadata(producer="PyTorch flight recorder")
    is_pending = calls["status"] == Progress.PENDING.value
    metadata.health[Health.UNFINISHED] = int(is_pending.sum())
    metadata.health[Health.UNTIMED] = int((~is_pending & calls["duration_ns"].is_null()).sum())
    metadata.note(
        "A flight recorder holds each rank's last collectives and no other work. "
        "`accelscope check` finds hangs and mismatches in it."
    )
    return TraceData(typed(events.with_columns(rank=pl.lit(rank, pl.Int64))).lazy(), metadata)


def _members(configs: Json) -> dict[str, list[int]]:
    """Each group's ranks. Gloo does not name its groups here."""
    listed = {name: re.findall(r"\d+", str(config["ranks"])) for name, config in configs.items()}
    return {name: list(map(int, ranks)) for name, ranks in listed.items() if name and ranks}


def _rank(path: Path, members: dict[str, list[int]]) -> int | None:
    """A dump does not state its rank, but lists only groups that it is in."""
    possible = set.intersection(*map(set, members.values())) if members else None
    if possible and len(possible) == 1:
        return possible.pop()
    named = _RANK_FOLDER.search(path.absolute().parent.name) if path.parent.name else None
    found = _LAST_NUMBER.search(path.name) or named
    return int(found[1]) if found and (not possible or int(found[1]) in possible) else None


def _row(entry: Json, statuses: Json, wanted: Wanted) -> tuple[object, ...]:
    is_p2p = entry.get("is_p2p", False)
    status = statuses.get(str(entry.get("pg_id")), {})
    types = entry.get("input_dtypes") or entry.get("output_dtypes") or [None]
    return (
        entry["profiling_name"],
        str(entry["process_group"][0] if "process_group" in entry else entry["pg_id"]),
        entry.get("p2p_seq_id" if is_p2p else "collective_seq_id", entry.get("seq_id")),
        is_p2p,
        entry.get("time_created_ns"),
        entry.get("duration_ms"),
        entry["state"] == "completed",
        entry.get("retired", False),
        int(status.get("last_completed_collective", -1)),
        _elements(entry.get("input_sizes", [])),
        _elements(entry.get("output_sizes", [])),
        types[0],
        json.dumps(entry) if wanted.args else None,
    )


def _elements(shapes: list[list[int]]) -> int:
    if any(len(shape) > 64 for shape in shapes):
        raise ValueError("a tensor has more than 64 dimensions")
    return sum(prod(map(int, shape)) for shape in shapes)


def _with_status(calls: pl.DataFrame) -> pl.DataFrame:
    """The parts of a batch share a number, and only the entry that closes it has a state."""
    batch = ("group", "is_p2p", "number")
    backend, _, title = (pl.col("name").str.extract(r"^(\w+)(:)(.*)", n) for n in (1, 2, 3))
    closes = title == _BATCH
    # A dump of only the active entries leaves out a closing entry that has completed.
    left_out = (pl.len() > 1) & ~closes.any() & (pl.col("number") <= pl.col("last_completed"))
    completed = (pl.col("completed").any() | left_out).over(batch)
    # Gloo has no states, and retires an operation whether it succeeded or timed out.
    ended = (backend == "gloo") & pl.col("retired")
    status = pl.when(completed).then(pl.lit(Progress.COMPLETED.value))
    status = status.when(ended).then(pl.lit(Progress.ENDED.value))
    has_parts = (~closes).any().over(batch)
    is_first = pl.int_range(pl.len()).over(batch) == 0
    counts = (pl.col("is_p2p") & ~(closes & has_parts)) | is_first | pl.col("number").is_null()
    return calls.with_columns(
        backend=backend,
        title=pl.when(counts).then(title.fill_null(pl.col("name"))),
        status=status.otherwise(pl.lit(Progress.PENDING.value)),
    )


def _groups(members: dict[str, list[int]], rank: int | None) -> pl.DataFrame:
    places = {name: ranks.index(rank) for name, ranks in members.items() if rank in ranks}
    rows = [
        (name, len(ranks), places.get(name), json.dumps(ranks, separators=(",", ":")))
        for name, ranks in members.items()
    ]
    types = {"group_size": pl.Int64, "group_rank": pl.Int64, "group_ranks": pl.Categorical}
    return pl.DataFrame(rows, {"group": pl.String, **types}, orient="row")


def _described(calls: pl.DataFrame, groups: pl.DataFrame) -> pl.DataFrame:
    title, operation = pl.col("title"), pl.col("collective")
    is_batch = pl.col("is_p2p") & (title == _BATCH)
    named = pl.when(is_batch).then(pl.lit(Operation.SEND_RECV.value))
    named = named.otherwise(matching(title, OPERATION_NAMES).fill_null(title))
    given, taken = pl.col("elements_in"), pl.col("elements_out")
    elements = (
        pl.when(operation == Operation.GATHER.value).then(given * pl.col("group_size"))
        .when(operation == Operation.SCATTER.value).then(taken * pl.col("group_size"))
        .when(title != _BATCH, operation != Operation.BARRIER.value)
        .then(pl.max_horizontal(given, taken))
    )  # fmt: skip
    calls = calls.join(groups, on="group", how="left", maintain_order="left")
    return calls.with_columns(collective=named).select(
        *("name", "start_ns", "backend", "status", "collective", "element_type", "args"),
        *groups.columns,
        kind=pl.lit(Kind.API.value),
        role=pl.lit(Role.COMMUNICATE.value),
        duration_ns=(pl.col("duration_ms") * 1e6).round().cast(pl.Int64),
        sequence=pl.when(~pl.col("is_p2p")).then("number"),
        peer_rank=number(title.str.extract(_SEND_OR_RECV)),
        elements=elements,
        bytes=elements * number(matching(pl.col("element_type"), SCALAR_BYTES)),
    )


def _positions(entries: list[Json], statuses: Json) -> pl.DataFrame:
    """How far the rank had come in groups with no entry, which a dump knows by a local id alone.

    Every rank is in the default group, so even an idle rank's trace has a row.
    """
    seen = {str(entry.get("pg_id")) for entry in entries}
    unnamed = [status for local_id, status in statuses.items() if local_id not in seen]
    rows = [(None, int(status["last_enqueued_collective"])) for status in unnamed]
    schema = {"group": pl.String, "sequence": pl.Int64}
    return pl.DataFrame([(_DEFAULT_GROUP, None), *rows], schema, orient="row").with_columns(
        kind=pl.lit(Kind.OTHER.value),
        name=pl.lit("process group"),
        status=pl.lit(Progress.DUMPED.value),
    )
