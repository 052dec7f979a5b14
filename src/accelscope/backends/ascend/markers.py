"""mstx markers, whose starts and ends are separate records, on the host and on a device."""

from collections import Counter

import numpy as np
import polars as pl

from accelscope.backends.ascend.columns import (
    earliest,
    held_back,
    made_from,
    texts,
)
from accelscope.backends.ascend.table import Activity
from accelscope.backends.kit.activity import Records
from accelscope.backends.kit.decoding import Process, known
from accelscope.trace.health import Health
from accelscope.trace.kinds import Kind
from accelscope.trace.schema import KIND

# Each flag has a second form for markers with a stream.
INSTANT, START, END = 1 | 8, 2 | 16, 4 | 32


def decode_markers(records: Records, process: Process) -> pl.DataFrame:
    """A row that is whole already is for live streams: `finish` pairs them all anew."""
    flag, on_device, began = records["flag"], records["sourceKind"] != 0, records["began"].copy()
    is_end = flag & END != 0
    lane = np.where(is_end & (began > 0), records["first_lane"], records["lane"])
    has_time = records["timestamp"] >= earliest(process)
    rows = pl.DataFrame(
        {
            "name": texts(records["name"], process),
            "domain": texts(records["domain"], process),
            "start_ns": known(began, has_time & (began > 0)).cast(pl.Int64),
            "duration_ns": known(records["timestamp"] - began, has_time & (began > 0)).cast(
                pl.Int64
            ),
            "tid": known(lane, ~on_device).cast(pl.Int64),
            "device": known(records["place"], on_device).cast(pl.Int64),
            "stream": known(lane, on_device).cast(pl.Int64),
            "marker_process": known(records["place"], ~on_device).cast(pl.Int64),
            "marker_id": records["id"].copy(),
            "marker_flag": flag.copy(),
            "marker_time": known(records["timestamp"], has_time).cast(pl.Int64),
        }
    ).with_columns(made_from(Activity.MARKER), kind=pl.lit(Kind.MARKER.value, KIND))
    is_half = (pl.col("marker_flag") & START != 0) | pl.col("start_ns").is_null()
    return held_back(rows, is_half)


def paired(halves: pl.DataFrame, health: Counter[str]) -> pl.DataFrame:
    """Only the host's start has the name. An end whose start came before the recording goes."""
    halves = halves.with_columns(on_device=pl.col("tid").is_null())
    flag, key = pl.col("marker_flag"), ["marker_id", "on_device"]
    openings = halves.filter(flag & END == 0)
    ends = halves.filter(flag & END != 0).select(*key, end="marker_time", has_end=True)
    names = openings.filter(~pl.col("on_device")).select("marker_id", "name", "domain")
    start = pl.col("marker_time")
    took = pl.when(flag & START == 0).then(0).otherwise(pl.col("end") - start)
    source = pl.when("on_device").then(pl.lit("DEVICE")).otherwise(pl.lit("HOST"))
    # A replayed graph passes the same marker again, so the nth start has the nth end.
    turn = pl.int_range(pl.len()).over(key).alias("turn")
    markers = (
        openings.drop("name", "domain")
        .sort("marker_time")
        .with_columns(turn)
        .join(ends.sort("end").with_columns(turn), [*key, "turn"], "left")
        .join(names.unique("marker_id"), "marker_id", "left")
    )
    never_ended = (flag & START != 0) & pl.col("has_end").is_null()
    health[Health.UNFINISHED] += len(markers.filter(never_ended))
    health[Health.UNTIMED] += len(markers.filter(start.is_null()))
    health[Health.REPAIRED] += len(markers.filter(took < 0))
    stated = pl.struct(id="marker_id", flag=flag, sourceKind=source, processId="marker_process")
    return markers.select(
        "domain",
        "tid",
        "device",
        "stream",
        name=pl.col("name").fill_null("unnamed marker"),
        kind=pl.lit(Kind.MARKER.value, KIND),
        start_ns=start,
        duration_ns=pl.when(start.is_not_null()).then(took.clip(0)),
        args=stated.struct.json_encode(),
    )
