"""What each rank spent its time on while it was not waiting, to compare it with its peers."""

import numpy as np
import polars as pl

from accelscope.analysis.arrays import Array, at, sum_by
from accelscope.analysis.loops import nesting
from accelscope.analysis.selectors import IS_COMMUNICATION, IS_HOST, IS_WORK, has_role
from accelscope.analysis.spans import Spans
from accelscope.analysis.timeline import Timeline
from accelscope.trace.kinds import Role

_MOST_NAMES = 400
_BLOCKS = IS_HOST & has_role(Role.COMMUNICATE, Role.WAIT, Role.BLOCKING_COPY)
_COUNTS = (IS_HOST | IS_WORK) & ~IS_COMMUNICATION & ~_BLOCKS & ~has_role(Role.STEP)
_KEY = ["rank", "lead_in", "on_device", "kind", "role", "name"]
_SCHEMA = dict(zip(_KEY, [int, bool, bool, str, str, str], strict=True))
_SCHEMA |= {"count": int, "total_ns": int}


def activities(line: Timeline, operations: pl.DataFrame) -> pl.DataFrame:
    """Time by rank and name, up to the end of the first operation (`lead_in`), and from there
    to the end of the last. A host span's time has all under it but the calls that wait.
    """
    ends = operations.group_by("rank").agg(
        first=pl.col("end_ns").min(), last=pl.col("end_ns").max()
    )
    if ends.is_empty():
        return pl.DataFrame(schema=_SCHEMA)
    bounds = line.sites.select("rank").join(ends, on="rank", how="left", maintain_order="left")
    first, last = (bounds[name].fill_null(0).to_numpy() for name in ["first", "last"])
    sites = line.sites.lazy().select(
        "rank",
        pl.col("kind", "role").cast(pl.String),
        # An object's address differs from rank to rank.
        name=pl.col("name").cast(pl.String).str.replace(r" at 0x[0-9a-fA-F]+", ""),
        on_device=IS_WORK,
        counts=_COUNTS,
    )
    blocks = line.flags(_BLOCKS)[line.host.site]
    is_outer_block = blocks & ~at(blocks, line.parent, False)
    # A function that calls itself counts once.
    is_counted = at(line.host.site, line.parent) != line.host.site
    phases = [
        sites.with_columns(
            lead_in=lead_in, **_totals(line, since, until, is_outer_block, is_counted)
        )
        for lead_in, since, until in [(True, None, first), (False, first, last)]
    ]
    place = pl.col("total_ns").rank("min", descending=True).over("rank", "lead_in", "on_device")
    return (
        pl.concat(phases)
        .filter("counts", pl.col("total_ns") > 0)
        .group_by(_KEY)
        .agg(pl.col("count", "total_ns").sum())
        .filter(place <= _MOST_NAMES)
        .collect()
    )


def _totals(
    line: Timeline, since: Array | None, until: Array, is_outer_block: Array, is_counted: Array
) -> dict[str, pl.Series]:
    def lengths(spans: Spans) -> Array:
        start = spans.start if since is None else np.maximum(spans.start, since.take(spans.site))
        return np.asarray(np.maximum(np.minimum(spans.end, until.take(spans.site)) - start, 0))

    host, work = lengths(line.host), lengths(line.work)
    site = line.host.site
    blocked = host * is_outer_block
    nesting.add_up(line.parent, blocked)
    host = np.maximum(host - blocked, 0) * is_counted

    def summed(of_host: Array, of_work: Array) -> pl.Series:
        sites = len(line.sites)
        return pl.Series(sum_by(site, of_host, sites) + sum_by(line.work.site, of_work, sites))

    return {"count": summed(np.sign(host), np.sign(work)), "total_ns": summed(host, work)}
