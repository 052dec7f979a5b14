"""The host cannot issue short kernels as fast as the device runs them."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from accelscope.analysis.arrays import at, lower_median
from accelscope.analysis.causes import Code
from accelscope.analysis.selectors import has_role
from accelscope.findings.focus import focus
from accelscope.findings.naming import line_in_bursts
from accelscope.findings.protocol import Finding
from accelscope.trace.data import TraceData
from accelscope.trace.kinds import Role
from accelscope.wording.units import duration

name = "launch-bound"

_LEAST_GAPS = 10
_LEAST_COSTLY_GAPS = 3
_MOST_OF_THE_RUN = 0.5
# Even a healthy step starts with a few late launches. They are a fault only if they cost this much.
_FEW_LAUNCHES = 0.25
_SHARE_OF_FEW = 0.1


def find(trace: TraceData) -> Iterator[Finding]:
    run = focus(trace)
    stake = run.idle(Code.LAUNCH)
    least = _LEAST_COSTLY_GAPS if run.matters(stake, _MOST_OF_THE_RUN) else _LEAST_GAPS
    if len(stake.rows) < least or not run.matters(stake):
        return
    if len(stake.rows) < _FEW_LAUNCHES * len(run.work) and not run.matters(stake, _SHARE_OF_FEW):
        return
    line = run.line
    is_replay = line.flags(has_role(Role.GRAPH_LAUNCH))
    replayed = at(is_replay, at(line.host.site, run.origin), False)
    replayed |= line.flags(pl.col("replayed"))[run.work.site]
    uses_graphs = 2 * stake.parts_ns.sum(where=replayed[stake.rows]) > stake.total_ns
    evidence = (
        f"The device waited for {len(stake.rows):,} of {len(run.work):,} launches, typically "
        f"{duration(lower_median(stake.parts_ns))} for work of "
        f"{duration(lower_median(run.work.durations(stake.rows)))}"
    )
    advice = run.advice("launch-bound-replayed" if uses_graphs else name)
    # The place to look at is where the late work was asked for.
    stake.spans = run.origin[stake.rows]
    finding = run.finding(name, stake, "Launching less", evidence, advice)
    if finding.where is None:
        ends = run.work.start[stake.rows]
        where = line_in_bursts(line, stake.spans, ends - stake.parts_ns, ends)
        finding = replace(finding, where=where)
    yield finding
