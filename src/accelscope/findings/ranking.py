"""Runs every rule, and ranks what they find."""

from dataclasses import asdict, dataclass, replace

import polars as pl

from accelscope.analysis.caching import once_per_trace
from accelscope.analysis.job.digest import Job, job_of, ranks_of
from accelscope.analysis.pace import pace
from accelscope.findings.focus import LEAST_SHARE
from accelscope.findings.protocol import Finding, MissingEvidence, Rule
from accelscope.findings.rules import BUILT_IN, straggler
from accelscope.plugins import load_plugins, skip_plugin
from accelscope.trace.data import TraceData

_SCHEMA = {"rule": str, "at_stake_ns": int} | dict.fromkeys(
    ["summary", "evidence", "advice", "where"], str
)
_SCHEMA |= {"example_start_ns": int, "example_end_ns": int}


@dataclass
class Verdict:
    findings: list[Finding]
    # For each rule that could not tell, what the trace lacks.
    silent: dict[str, str]


@once_per_trace
def verdict(trace: TraceData) -> Verdict:
    result = Verdict([], {})
    for rule in BUILT_IN:
        _apply(rule, trace, result)
    for name, rule in load_plugins("rules", Rule).items():
        try:
            _apply(rule, trace, result)
        except Exception as error:
            skip_plugin(name, error)
    if leader := pace(trace):
        run_ns = leader.duration_ns
        result.findings = [
            replace(finding, at_stake_ns=min(finding.at_stake_ns, run_ns))
            for finding in result.findings
            if finding.at_stake_ns >= LEAST_SHARE * run_ns
        ]
    result.findings.sort(key=lambda finding: -finding.at_stake_ns)
    return with_stragglers(result, job_of(trace)) if len(ranks_of(trace)) > 1 else result


def with_stragglers(of_some: Verdict, job: Job) -> Verdict:
    """The verdict on some of a job's ranks, with that on all of them together."""
    silent = {rule: lack for rule, lack in of_some.silent.items() if rule != straggler.name}
    found: list[Finding] = []
    try:
        found += straggler.find(job)
    except MissingEvidence as lack:
        silent[straggler.name] = str(lack)
    found += [finding for finding in of_some.findings if finding.rule != straggler.name]
    return Verdict(sorted(found, key=lambda finding: -finding.at_stake_ns), silent)


def _apply(rule: Rule, trace: TraceData, result: Verdict) -> None:
    try:
        found = list(rule.find(trace))
    except MissingEvidence as lack:
        result.silent[rule.name] = str(lack)
        return
    if found:
        # Through the table's types, so that a plugin's mistake shows here, under its name.
        result.findings += [
            Finding(**row) for row in finding_table(found).drop_nulls("at_stake_ns").to_dicts()
        ]


def finding_table(found: list[Finding]) -> pl.DataFrame:
    return pl.DataFrame([asdict(finding) for finding in found], _SCHEMA)


def findings(trace: TraceData) -> pl.DataFrame:
    """What to change, largest time at stake first."""
    return finding_table(verdict(trace).findings)
