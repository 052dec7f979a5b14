"""msMonitor's JSONL: an MSPTI activity record on each line."""

import io
from collections.abc import Sequence

import polars as pl

from accelscope.backends.ascend.collectives import collectives
from accelscope.readers.ahead import map_ahead
from accelscope.readers.ascend import rows
from accelscope.readers.ascend.run import Run
from accelscope.readers.columns import args_json
from accelscope.readers.lines import blocks_of_lines, lines_of
from accelscope.readers.protocol import Wanted
from accelscope.readers.source import Source
from accelscope.trace.health import Health
from accelscope.trace.kinds import Kind
from accelscope.trace.metadata import Metadata

_TEXTS = ["kind", "name", "type", "domain", "dataType", "commName", "algType"]
_NUMBERS = ["startNs", "endNs", "deviceId", "streamId", "processId", "threadId", "count", "rank"]
_RECORD = pl.Schema(
    dict.fromkeys(_TEXTS, pl.String())
    | dict.fromkeys(_NUMBERS, pl.Int64())
    | dict.fromkeys(["correlationId", "id"], pl.UInt64())
)
_RECORD_KIND = pl.col("record")
_KINDS_NAMED = 5
# Both kinds describe the same calls.
_NODE_CALLS = ["api", "nodeapi"]


def read(sources: Sequence[Source], wanted: Wanted) -> Run:
    run = Run(Metadata(producer="msMonitor"))
    calls = []
    for source in sources:
        for records, unread in map_ahead(_records, blocks_of_lines(source, b"}")):
            run.metadata.health[Health.DROPPED] += unread
            if len(ranks := records.filter(pl.col("rank") >= 0)["rank"]):
                run.rank = ranks[0]
            run.pid = run.pid or rows.first_known(records["processId"])
            events = _events(records, wanted)
            _add_work_and_markers(run, events)
            calls.append(events.filter(_RECORD_KIND.str.ends_with("api")))
    if calls:
        run.add(_calls(pl.concat(calls)))
    return run


def _records(block: bytes) -> tuple[pl.DataFrame, int]:
    """Also says how many lines were no record."""
    try:
        records = pl.read_ndjson(io.BytesIO(block), schema=_RECORD)
    except pl.exceptions.PolarsError:
        # Something in the block is damaged, so each line is tried on its own.
        fields = (
            pl.first().str.json_path_match(f"$.{name}").cast(dtype, strict=False).alias(name)
            for name, dtype in _RECORD.items()
        )
        lines = lines_of(block).str.replace(r",\s*(\})$|(\}),$", "$1$2")
        records = lines.filter(lines.str.contains('[{"]')).to_frame().select(fields)
    return records.drop_nulls("kind"), records["kind"].null_count()


def _events(records: pl.DataFrame, wanted: Wanted) -> pl.DataFrame:
    start = pl.when(pl.col("startNs") > 0).then("startNs")
    return records.select(
        "name",
        "domain",
        rows.duration(start, pl.col("endNs")),
        args_json(["id", "count", "algType"] if wanted.args else []),
        record=pl.col("kind").str.strip_chars().str.to_lowercase(),
        stated="kind",
        start_ns=start,
        tid="threadId",
        device="deviceId",
        stream=rows.known_id(pl.col("streamId")),
        correlation="correlationId",
        engine="type",
        group="commName",
        elements="count",
        element_type="dataType",
    )


def _add_work_and_markers(run: Run, events: pl.DataFrame) -> None:
    run.add(rows.tasks(events.filter(_RECORD_KIND == "kernel")))
    run.add(collectives(events.filter(_RECORD_KIND == "communication")))
    run.add(events.filter(_RECORD_KIND == "marker").with_columns(rows.word(Kind.MARKER)))
    is_known = _RECORD_KIND.str.contains("^(kernel|communication|marker)$|api$")
    others = events.filter(~is_known).drop_nulls("start_ns")
    for kind in others["stated"].unique().sort().head(_KINDS_NAMED):
        run.metadata.note(f"Records of the unknown kind {kind[:40]!r} do not count as work.")
    run.add(others.with_columns(rows.word(Kind.OTHER), name=pl.coalesce("name", "stated")))


def _calls(calls: pl.DataFrame) -> pl.DataFrame:
    """A call carries its thread's latest correlation id. Of those that share one, one keeps it."""
    if set(_NODE_CALLS) <= set(calls["record"].unique()):
        is_first = pl.struct("tid", "start_ns", "name").is_first_distinct()
        calls = calls.filter(~_RECORD_KIND.is_in(_NODE_CALLS) | is_first)
    calls = calls.sort(~_RECORD_KIND.is_in(_NODE_CALLS), "start_ns")
    correlation = pl.col("correlation")
    return rows.calls(
        calls.with_columns(pl.when(correlation.is_first_distinct()).then(correlation))
    )
