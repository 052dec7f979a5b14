"""With no device work, a phase that holds up the host's steps is a finding itself."""

from collections.abc import Iterator

import polars as pl

from accelscope.analysis.phases import marked_steps, phase_spans
from accelscope.analysis.timeline import timeline
from accelscope.backends.meanings.advice import advice
from accelscope.findings.naming import chief_line, chief_name, seen_within
from accelscope.findings.protocol import Finding
from accelscope.trace.data import TraceData
from accelscope.trace.kinds import Role
from accelscope.wording.names import quoted
from accelscope.wording.units import counted, duration, percent

# The cores that would take the work over are the ones that compute, so a little is not worth it.
_LEAST_SHARE = 0.05


def host_stalls(
    trace: TraceData, process: int, rule: str, role: Role, remedy: str
) -> Iterator[Finding]:
    line = timeline(trace)
    judged = pl.col("is_settled") & (pl.col("process") == process)
    run_ns = int(marked_steps(trace).filter(judged)["host_ns"].sum())
    stalls = phase_spans(trace).filter(judged, role=role.value)
    spans, parts = stalls["span"].to_numpy(), stalls["own_ns"].to_numpy()
    at_stake = int(parts.sum())
    if not at_stake or at_stake < _LEAST_SHARE * run_ns:
        return
    share = percent(at_stake / run_ns, 0)
    name = chief_name(line, line.host.site[spans], parts, 0)
    evidence = (
        f"The host stopped {counted(len(spans), 'time')}, for up to {duration(parts.max())}, in "
        f"{quoted(name or 'it')}{seen_within(line, spans, parts)}"
    )
    longest = spans[parts.argmax()]
    yield Finding(
        rule,
        at_stake,
        f"{remedy} could save about {duration(at_stake)} ({share} of the steps after warm-up)",
        evidence,
        advice(rule, None, "pytorch"),
        chief_line(line, spans, parts),
        int(line.host.start[longest]),
        int(line.host.end[longest]),
    )
