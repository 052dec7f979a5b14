"""The shape of the rules on one activity of the host that leaves the device idle."""

from collections.abc import Iterator

from accelscope.analysis.causes import Code
from accelscope.analysis.pace import pace
from accelscope.analysis.phases import longest_process
from accelscope.analysis.selectors import has_role
from accelscope.findings.focus import focus
from accelscope.findings.host_stalls import host_stalls
from accelscope.findings.naming import seen_within
from accelscope.findings.protocol import Finding
from accelscope.trace.data import TraceData
from accelscope.trace.kinds import Role
from accelscope.wording.units import counted, duration

_ROLES = {
    Code.LOADING: Role.DATA_LOADING,
    Code.COMPILATION: Role.COMPILE,
    Code.COLLECTION: Role.GARBAGE_COLLECTION,
}


def stalls(
    trace: TraceData, rule: str, code: Code, remedy: str, needs: tuple[Role, str] | None = None
) -> Iterator[Finding]:
    """`needs` is the role that shows the activity to be traced, and what to say without it."""
    if pace(trace) is None and (process := longest_process(trace)) is not None:
        yield from host_stalls(trace, process, rule, _ROLES[code], remedy)
        return
    run = focus(trace)
    stake = run.idle(code)
    if needs:
        run.require(has_role(needs[0]), needs[1])
    if run.matters(stake):
        evidence = (
            f"The device ran dry {counted(len(stake.rows), 'time')}, for up to "
            f"{duration(stake.parts_ns.max())}, while the host was in {run.chief_call(stake)}"
            f"{seen_within(run.line, stake.spans, stake.parts_ns)}"
        )
        yield run.finding(rule, stake, remedy, evidence)
