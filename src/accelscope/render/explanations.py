"""The report's sections on why: findings, steps, idle time, attribution and efficiency."""

import polars as pl

from accelscope.analysis.attribution import NO_LAUNCH, NO_OPERATOR, operators
from accelscope.analysis.causes import Cause
from accelscope.analysis.critical_path import critical_path
from accelscope.analysis.device_time import device_time
from accelscope.analysis.efficiency import efficiency
from accelscope.analysis.idle import idle
from accelscope.analysis.pace import pace
from accelscope.analysis.places import PROCESS
from accelscope.analysis.queues import queues
from accelscope.analysis.selectors import IS_OPERATOR
from accelscope.analysis.stepping import PARTIAL, SLOW, WARM_UP
from accelscope.analysis.steps import step_summary, steps
from accelscope.analysis.timeline import timeline
from accelscope.analysis.totals import largest_first, share
from accelscope.findings.protocol import Finding
from accelscope.findings.ranking import verdict
from accelscope.findings.remarks import remarks
from accelscope.render.parts import COUNT, listing, split, with_places
from accelscope.render.text import INDENT, Column, label, laid_out, paragraph
from accelscope.trace.data import TraceData
from accelscope.wording.names import quoted, short_name, short_shapes, short_span
from accelscope.wording.units import bandwidth, counted, duration, flop_rate, percent

_DEVICE_TIME = Column("device", "device_ns", duration)
_INPUTS = label("inputs", "shapes", short_shapes)
_ODD_STEPS = 3


def finding_section(trace: TraceData, top: int) -> list[str]:
    found, has_work = verdict(trace).findings, pace(trace) is not None
    if not (found or has_work):
        return []
    lines = _finding_title(trace)
    if not found:
        lines += paragraph("None: no rule sees 2% of the run to save.")
    for number, finding in enumerate(found[:top], 1):
        lines += finding_lines(number, finding)
    if len(found) > top:
        lines.append(f"{INDENT}and {len(found) - top} more")
    for remark in remarks(trace, bool(found)) if has_work else []:
        lines += paragraph(remark)
    return lines


def finding_lines(number: int, finding: Finding, whole: bool = True) -> list[str]:
    lines = paragraph(f"{finding.summary}  [{finding.rule}]", f"{INDENT}{number}. ")
    place = [f"In {finding.where}"] if finding.where else []
    for text in [finding.evidence, *place, finding.advice] if whole else []:
        lines += paragraph(text, f"{INDENT}   ")
    return laid_out(finding, lines)


def _finding_title(trace: TraceData) -> list[str]:
    leader, devices = pace(trace), with_places(device_time(trace))
    if leader is None or len(devices) == 1:
        return ["Findings"]
    numbers = [device for device, _ in timeline(trace).busy_devices()]
    place = devices["place"][numbers.index(leader.device)]
    return paragraph(f"Findings on {place}, which sets the pace", "", INDENT)


def silence_section(trace: TraceData, top: int) -> list[str]:
    rules: dict[str, list[str]] = {}
    for rule, lack in verdict(trace).silent.items():
        rules.setdefault(lack, []).append(rule)
    lines = [
        line
        for lack, names in rules.items()
        for line in paragraph(f"{', '.join(names)}: {lack}", rest=INDENT * 2)
    ]
    return ["Not checked", *lines] if lines and pace(trace) else []


def step_section(trace: TraceData, top: int) -> list[str]:
    leader = pace(trace)
    if leader is None or leader.steps.is_empty():
        return []
    process = timeline(trace).describe(pl.Series([leader.process]), *PROCESS)
    own = pl.all_horizontal(pl.col(name).eq_missing(process[name].item()) for name in PROCESS)
    summary = step_summary(trace).filter(own).row(0, named=True)
    source = "markers" if summary["repetitions"] is None else "the repetition of kernels"
    if (summary["repetitions"] or 1) > 1:
        source += f", {summary['repetitions']:,} to a step"
    lines = paragraph(f"Steps: {summary['steps']:,}, from {source}", "")
    spread = f"from {duration(summary['min_ns'])} to {duration(summary['max_ns'])}"
    text = f"A step takes {duration(summary['median_ns'])}"
    text += f" (median; {spread})" if summary["min_ns"] != summary["max_ns"] else ""
    text += f", after {counted(summary['warm_up'], 'warm-up step')}" if summary["warm_up"] else ""
    text += f". {summary['slow']:,} slow." if summary["slow"] else "."
    partial = leader.steps["phase"] == PARTIAL
    if partial.any():
        text += (
            f" {partial.sum():,} cut short." if partial[:-1].any() else " The last was cut short."
        )
    lines += paragraph("No step lies wholly within a window." if partial.all() else text)
    if summary["warm_up"] or summary["slow"]:
        odd = steps(trace).filter(own).filter(pl.col("phase").is_in([WARM_UP, SLOW]))
        for step in largest_first(
            odd.top_k(_ODD_STEPS, by="duration_ns"), "duration_ns"
        ).to_dicts():
            text = f"Step {step['step']} ({step['phase']}) took {duration(step['duration_ns'])}"
            if step["difference"]:
                more = duration(step["difference_ns"])
                text += f", with {more} more of {quoted(short_name(step['difference']))}"
            lines += paragraph(f"{text}.", rest=INDENT * 2)
    return lines


def idle_section(trace: TraceData, top: int) -> list[str]:
    table = idle(trace)
    if (table["cause"] == Cause.UNKNOWN.value).all():
        return []
    named = table.group_by("cause", "name").agg(total_ns=pl.col("idle_ns").sum())
    causes = named.group_by("cause").agg(
        pl.col("total_ns").sum(), pl.col("name").sort_by("total_ns", "name").last()
    )
    chiefly = pl.when(pl.col("cause") == Cause.OTHER_HOST_WORK.value).then("name")
    rows = largest_first(causes.with_columns(chiefly, share=share("total_ns"))).to_dicts()
    scope = ", all devices together" if len(list(timeline(trace).busy_devices())) > 1 else ""
    return [f"Idle time by cause{scope}", *split(rows, "cause", label("", "name", _brief))]


def path_section(trace: TraceData, top: int) -> list[str]:
    table = critical_path(trace)
    if table.is_empty():
        return []
    number = table["step"][0]
    title = "the run" if number is None else f"typical step {number}"
    rows = table.filter(pl.col("share") >= 0.001).to_dicts()
    return [f"Critical path of {title}", *split(rows, "cause", label("", "largest", _brief))]


def _brief(name: str | None) -> str:
    return short_span(short_name(name)) if name else ""


def operator_section(trace: TraceData, top: int) -> list[str]:
    if not timeline(trace).flags(IS_OPERATOR).any():
        return []
    table = operators(trace)
    if table["name"].is_in([NO_LAUNCH, NO_OPERATOR]).all():
        return []
    columns = [COUNT, _DEVICE_TIME, Column("share", "share", percent), label("name", "name")]
    if table["shapes"].is_not_null().any():
        columns.append(_INPUTS)
    return listing("Operators", columns, table, top)


def efficiency_section(trace: TraceData, top: int) -> list[str]:
    table = efficiency(trace)
    rates = [
        flop_rate(flops) if flops else bandwidth(moved)
        for flops, moved in table.head(top).select("flops_per_s", "bytes_per_s").iter_rows()
    ]
    rate = pl.Series(rates, dtype=pl.String).extend_constant(None, len(table) - len(rates))
    columns = [_DEVICE_TIME, Column("rate", "rate", str)]
    columns += [Column("of peak", "peak_share", lambda share: percent(share, 0))]
    columns += [label("name", "name"), _INPUTS]
    return listing("Efficiency", columns, table.with_columns(rate=rate), top)


def queue_section(trace: TraceData, top: int) -> list[str]:
    stream = pl.concat_str(
        "place", pl.format("stream {}", "stream"), separator=" ", ignore_nulls=True
    )
    columns = [
        label("", "place"),
        Column("launched", "launched"),
        Column("median wait", "median_latency_ns", duration),
        Column("p99", "p99_latency_ns", duration),
        Column("mean depth", "mean_depth", "{:,.1f}".format),
        Column("max", "max_depth"),
    ]
    table = with_places(queues(trace)).with_columns(place=stream)
    return listing("From launch to start", columns, table, (top + 1) // 2)
