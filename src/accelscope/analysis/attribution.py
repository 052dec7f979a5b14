"""Which launch, operator, module, marker and line of code each piece of device work is for."""

import numpy as np
import polars as pl

from accelscope.analysis.arrays import Array, at, distinct, sum_by
from accelscope.analysis.caching import once_per_trace
from accelscope.analysis.places import PROCESS
from accelscope.analysis.selectors import (
    IS_FRAME,
    IS_MARKER,
    IS_OPERATOR,
    IS_SAMPLE,
    has_role,
    name_if,
)
from accelscope.analysis.timeline import Timeline, timeline, timeline_with_ids
from accelscope.analysis.totals import largest_first, share
from accelscope.backends.meanings.frameworks import is_implementation, is_user_frame
from accelscope.trace.data import TraceData
from accelscope.trace.kinds import Role

NO_LAUNCH = "(no known launch)"
NO_OPERATOR = "(no operator)"

IS_MODULE = has_role(Role.MODULE)
IS_USER_FRAME = is_user_frame(name_if(IS_FRAME & ~IS_MODULE))
IS_NAMED_RANGE = IS_MARKER & ~has_role(Role.STEP, Role.MODULE)
# The place in the user's code that a site came from, or is.
FRAME = pl.coalesce(pl.col("frame").cast(pl.String), name_if(IS_USER_FRAME | IS_SAMPLE))


def frame_sites(line: Timeline, span: Array) -> Array:
    """For each span, the site whose FRAME says where in the user's code it ran, or -1."""
    return at(line.host.site, line.enclosing(span, FRAME.is_not_null()))


def operator_of(line: Timeline, span: Array) -> Array:
    """The innermost operator, passing over those that only name one vendor's way to do another."""
    portable = line.enclosing(span, IS_OPERATOR & ~is_implementation(name_if(IS_OPERATOR)))
    return np.where(portable >= 0, portable, line.enclosing(span, IS_OPERATOR))


def forward_of(line: Timeline, span: Array) -> Array:
    """For spans in a backward pass, the forward operator that they are the gradient of."""
    in_backward = has_role(Role.BACKWARD) | (pl.col("forward_thread") > 0).fill_null(False)
    backward = line.enclosing(span, IS_OPERATOR & in_backward)
    found = np.full(len(line.host), -1, np.int32)
    if line.sequence is None or not (backward >= 0).any():
        return np.full(len(span), -1, np.int32)
    sequence = line.sequence.view(np.int64)

    def numbered(spans: Array, *columns: str) -> pl.DataFrame:
        table = line.describe(line.host.site[spans], "process", *columns)
        table = table.with_columns(
            span=spans, sequence=sequence[spans], time=line.host.start[spans]
        )
        return table.filter(pl.col("sequence") >= 0).sort("time", maintain_order=True)

    is_forward = line.flags(IS_OPERATOR & ~in_backward)[line.host.site] & (sequence >= 0)
    forwards = numbered(np.flatnonzero(is_forward), "thread")
    backwards = numbered(distinct(backward[backward >= 0]), "forward_thread").fill_null(0)
    # Each thread counts for itself, and `forward_thread` is no thread id: the best match is meant.
    threads = (
        backwards.unique(["process", "forward_thread", "sequence"])
        .join(forwards.select("process", "thread", "sequence").unique(), on=["process", "sequence"])
        .group_by("process", "forward_thread")
        .agg(pl.col("thread").mode().min())
    )
    # Operators that record no gradient share their number with the next that does.
    pairs = backwards.join(
        threads, on=["process", "forward_thread"], maintain_order="left"
    ).join_asof(
        forwards.select("thread", "sequence", "time", forward="span"),
        on="time",
        by=["thread", "sequence"],
        check_sortedness=False,
    )
    found[pairs["span"].to_numpy()] = pairs["forward"].fill_null(-1).to_numpy()
    return at(found, backward)


@once_per_trace
def attribution(trace: TraceData) -> pl.DataFrame:
    """Every timed piece of device work, and what it ran for. Null is unknown."""
    line = timeline_with_ids(trace)
    operator, forward = operator_of(line, line.author), forward_of(line, line.author)
    # A gradient belongs to the module and the line that its forward operator came from.
    source = np.where(forward >= 0, forward, line.author)
    return (
        line.describe(line.work.site, *PROCESS, "device", "stream", "kind", "name")
        .with_columns(
            start_ns=line.work.start,
            duration_ns=line.work.durations(),
            correlation=line.correlations(slice(None)),
            launch=line.names(line.launch),
            operator=line.names(operator),
            shapes=line.describe(at(line.host.site, operator), "shapes")["shapes"],
            forward_operator=line.names(forward),
            module=line.names(line.enclosing(source, IS_MODULE)),
            marker=line.names(line.enclosing(line.author, IS_NAMED_RANGE)),
            frame=line.describe(frame_sites(line, source), FRAME).to_series(),
        )
        .sort("start_ns", maintain_order=True)
    )


def by_operator(line: Timeline, rows: slice | Array) -> pl.DataFrame:
    """The device time of this work by operator and input, and of what has none."""
    origin, durations = line.author[rows], line.work.durations(rows)
    operator = operator_of(line, origin)
    site = at(line.host.site, operator)
    used = np.zeros(len(line.host) + 1, bool)
    used[operator] = True
    groups = len(line.sites)
    keys = ["name", "shapes", "dtypes"]
    sums = ["count", "launched", "device_ns"]
    table = (
        line.sites.select(keys)
        .with_columns(
            count=sum_by(line.host.site[used[:-1]], 1, groups),
            launched=sum_by(site, 1, groups),
            device_ns=sum_by(site, durations, groups),
        )
        .filter(pl.col("launched") > 0)
        .group_by(pl.col(keys).cast(pl.String))
        .agg(pl.col(sums).sum())
    )
    rest = [
        {"name": name, "launched": int(chosen.sum()), "device_ns": int(durations.sum(where=chosen))}
        for name, chosen in [(NO_LAUNCH, origin < 0), (NO_OPERATOR, (origin >= 0) & (site < 0))]
        if chosen.any()
    ]
    return table.vstack(pl.DataFrame(rest, table.schema))


@once_per_trace
def operators(trace: TraceData) -> pl.DataFrame:
    """Device time by operator and the shapes of its inputs, largest first."""
    table = by_operator(timeline(trace), slice(None))
    return largest_first(table.with_columns(share=share("device_ns")), "device_ns")
