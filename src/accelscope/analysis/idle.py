"""Every gap in a device's work, and its one cause."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from accelscope.analysis.arrays import Array, at, sum_by
from accelscope.analysis.attribution import FRAME, frame_sites
from accelscope.analysis.caching import once_per_trace
from accelscope.analysis.causes import CAUSE_OF, UNTRACED, Code
from accelscope.analysis.loops.idling import HostWalk
from accelscope.analysis.loops.nesting import nearest
from accelscope.analysis.sampling import sampled
from accelscope.analysis.selectors import (
    IS_BLOCKING,
    IS_CALL,
    IS_COPY,
    IS_MARKER,
    IS_OPERATOR,
    IS_PAGEABLE_COPY,
    IS_SAMPLE,
    has_role,
)
from accelscope.analysis.stream_waits import stream_waits
from accelscope.analysis.timeline import Timeline, timeline
from accelscope.analysis.windows import breaks
from accelscope.backends.meanings.frameworks import as_place
from accelscope.trace.data import TraceData
from accelscope.trace.kinds import Role

# What encloses an event gives it its cause, unless the event's own comes later in this list.
_ACTIVITIES = [
    (Code.LAUNCH, IS_CALL & has_role(Role.GRAPH_LAUNCH)),
    (Code.SYNC, IS_BLOCKING),
    (Code.ALLOCATION, has_role(Role.ALLOCATE, Role.FREE)),
    (Code.LOADING, has_role(Role.DATA_LOADING)),
    (Code.COMPILATION, has_role(Role.COMPILE)),
    (Code.COLLECTION, has_role(Role.GARBAGE_COLLECTION)),
]


@dataclass
class Gaps:
    """For each piece of work, the gap that it ended. Most have none, of length 0."""

    length: Array
    code: Array
    # The host span that best names the cause, or -1.
    culprit: Array
    host_waited: Array

    def part(self, rows: slice) -> "Gaps":
        return Gaps(self.length[rows], self.code[rows], self.culprit[rows], self.host_waited[rows])

    def causes(self, rows: slice | Array) -> tuple[Array, Array, Array]:
        return self.length[rows], self.code[rows], self.culprit[rows]


@dataclass
class Links:
    launch: Array
    origin: Array
    family_of: Array
    queue_of: Array


def staging_calls(line: Timeline, rows: slice | Array = slice(None)) -> Array:
    """The calls behind copies of pageable memory, which block whatever their names promise."""
    calls: Array = line.launch[rows][line.flags(IS_PAGEABLE_COPY)[line.work.site[rows]]]
    return calls[calls >= 0]


def host_walk(line: Timeline) -> HostWalk:
    priority_of = np.zeros(len(line.sites), np.uint8)
    code_of = np.full(len(line.sites), Code.SYNC, np.int32)
    for priority, (code, condition) in enumerate(_ACTIVITIES, 1):
        members = line.flags(condition)
        priority_of[members], code_of[members] = priority, code
    governor = nearest(line.parent, line.host.site, priority_of)
    staging = staging_calls(line)
    staging = staging[governor[staging] < 0]
    governor[staging] = staging
    return HostWalk(line.host, line.parent, governor, code_of)


@once_per_trace
def explained_gaps(trace: TraceData) -> Gaps:
    line = timeline(trace)
    count = len(line.work)
    found = Gaps(
        length=np.zeros(count, np.int64),
        code=np.full(count, Code.UNKNOWN, np.uint8),
        culprit=np.full(count, -1, np.int32),
        host_waited=np.zeros(count, np.uint8),
    )
    walk = host_walk(line)
    families, queues = line.numbers("family").copy(), line.numbers("queue").copy()
    is_copy = line.flags(IS_COPY)
    for device, rows in line.busy_devices():
        links = Links(line.launch[rows], line.origin[rows], families, queues)
        walk.explain(line.work.part(rows), found.part(rows), links)
        if device in breaks(trace):
            resumed, _ = breaks(trace)[device]
            found.length[resumed], found.code[resumed], found.culprit[resumed] = 0, Code.UNKNOWN, -1
        walk.spread_waits(line.work.site[rows], is_copy, found.part(rows))
    # A stream may also have waited for one on another device.
    waiter, awaited = stream_waits(trace)
    length = found.length[waiter]
    held = (length > 0) & (line.work.end[awaited] > line.work.start[waiter] - length)
    found.code[waiter[held & (found.code[waiter] > Code.OTHER)]] = Code.STREAM
    if line.flags(IS_SAMPLE).any():
        other = np.flatnonzero(found.code == Code.OTHER)
        samples = _samples_in_gaps(line, found, other)
        found.culprit[other] = better_named(line, found.culprit[other], samples)
    return found


def better_named(line: Timeline, culprit: Array, samples: Array) -> Array:
    """A sampled line says more than a phase or a call does, and less than the user's own range."""
    is_telling = line.flags(IS_OPERATOR | (IS_MARKER & pl.col("role").is_null()))
    stays = at(is_telling, at(line.host.site, culprit), False) | (samples < 0)
    return np.where(stays, culprit, samples)


def _samples_in_gaps(line: Timeline, found: Gaps, rows: Array) -> Array:
    begin = line.work.start[rows] - found.length[rows]
    finish = np.minimum(line.work.start[rows], line.issued(rows))
    return sampled(line, line.origin[rows], begin, finish)


def responsible(trace: TraceData, rows: Array) -> Array:
    """For the gap before each of these pieces of work, the site of the user's line, or -1."""
    line, found = timeline(trace), explained_gaps(trace)
    code = found.code[rows]
    spans = np.where(code == Code.LAUNCH, line.origin[rows], found.culprit[rows])
    is_hosts = code <= Code.OTHER
    sites = frame_sites(line, np.where(is_hosts, spans, -1))
    unsure = np.flatnonzero((code == Code.OTHER) | (is_hosts & (sites < 0)))
    samples = _samples_in_gaps(line, found, rows[unsure])
    sites[unsure[samples >= 0]] = line.host.site[samples[samples >= 0]]
    return sites


def cause_names(code: Array | pl.Series) -> pl.Series:
    return pl.Series("cause", [CAUSE_OF[code].value for code in Code]).gather(code)


def by_cause(line: Timeline, *parts: tuple[Array, Array, Array]) -> pl.DataFrame:
    """Sums each `part`'s gaps by cause, and those of other host work by its name too.

    A part is their lengths, codes and culprits.
    """
    counts, sums = np.empty((2, len(parts), len(Code)), np.int64)
    sites, lengths = [], []
    for part, (length, code, culprit) in enumerate(parts):
        counts[part] = sum_by(code[length > 0], 1, len(Code))
        sums[part] = sum_by(code, length, len(Code))
        other = np.flatnonzero(code == Code.OTHER)
        sites.append(at(line.host.site, culprit[other]))
        lengths.append(length[other])
    owners, codes = np.indices(sums.shape, np.int32).reshape(2, -1)
    unnamed = pl.DataFrame(
        {"part": owners, "cause": cause_names(codes), "count": counts.ravel()}
    ).with_columns(idle_ns=sums.ravel())
    owners = np.repeat(np.arange(len(parts), dtype=np.int32), list(map(len, sites)))
    named = (
        pl.DataFrame({"part": owners, "site": np.concatenate(sites)})
        .with_columns(idle_ns=np.concatenate(lengths))
        .group_by("part", "site")
        .agg(pl.col("idle_ns").sum(), count=pl.len().cast(pl.Int64))
    )
    named = named.with_columns(
        cause=pl.lit(CAUSE_OF[Code.OTHER].value), name=culprit_names(line, named["site"])
    )
    return (
        pl.concat([unnamed.filter(codes != Code.OTHER), named], how="diagonal")
        .group_by("part", "cause", "name")
        .agg(pl.col("count", "idle_ns").sum())
        .filter(pl.col("idle_ns") > 0)
        .sort("part", "idle_ns", "cause", "name", descending=[False, True, False, False])
    )


def culprit_names(line: Timeline, site: Array | pl.Series) -> pl.Series:
    # A step says nothing of what the host did in it.
    name = pl.when(~has_role(Role.STEP)).then(pl.col("name").cast(pl.String))
    return (
        line.describe(site, pl.when(IS_SAMPLE).then(as_place(name)).otherwise(name))
        .to_series()
        .fill_null(UNTRACED)
    )


@once_per_trace
def idle(trace: TraceData) -> pl.DataFrame:
    """Each device's idle time by cause. The parts add up to it exactly."""
    line, found = timeline(trace), explained_gaps(trace)
    devices = [line.work.rows(device) for device in range(len(line.devices))]
    table = by_cause(line, *map(found.causes, devices or [slice(0)]))
    return line.with_device_columns(table.rename({"part": "device_row"}))


@once_per_trace
def gaps(trace: TraceData) -> pl.DataFrame:
    """Every gap, with its cause, the host span and line behind that, and the work that ended it."""
    line, found = timeline(trace), explained_gaps(trace)
    rows = np.flatnonzero(found.length)
    table = line.describe(line.work.site[rows], "device_row").with_columns(
        start_ns=line.work.start[rows] - found.length[rows],
        duration_ns=found.length[rows],
        cause=cause_names(found.code[rows]),
        name=line.names(found.culprit[rows]),
        frame=line.describe(responsible(trace, rows), FRAME).to_series(),
        ended_by=line.describe(line.work.site[rows], "name")["name"],
    )
    return line.with_device_columns(table)
