"""What a reader should know beside the findings: large times that no rule claims."""

from collections.abc import Iterator

import polars as pl

from accelscope.analysis.causes import UNTRACED, Cause
from accelscope.analysis.idle import by_cause, explained_gaps
from accelscope.findings.focus import focus
from accelscope.trace.data import TraceData
from accelscope.wording.names import quoted, short_span
from accelscope.wording.units import duration, percent

_LARGE_SHARE = 0.25
_WITHOUT_RULE = [Cause.OTHER_HOST_WORK, Cause.OTHER_STREAM, Cause.UNKNOWN]


def remarks(trace: TraceData, any_found: bool) -> Iterator[str]:
    run = focus(trace)
    judged = run.gaps_where(run.gaps.length > 0)
    idle = judged.parts_ns, run.gaps.code[judged.rows], judged.spans
    causes = _causes(by_cause(run.line, idle))
    if any_found:
        causes = causes.filter(pl.col("cause").is_in(_WITHOUT_RULE))
    if len(causes) and (idle_ns := causes["idle_ns"][0]) > _LARGE_SHARE * run.duration_ns:
        opening = "The device is also" if any_found else "Yet the device is"
        share = percent(idle_ns / run.duration_ns, 0)
        yield f"{opening} idle for {duration(idle_ns)} ({share}){_reason(causes)}"
    if run.start_up_ns > run.duration_ns:
        text = f"Start-up and warm-up took {duration(run.start_up_ns)}, and are left out."
        gaps = explained_gaps(trace).part(run.start_up_rows)
        causes = _causes(by_cause(run.line, gaps.causes(slice(None))))
        if len(causes) and 2 * causes["idle_ns"][0] > run.start_up_ns:
            text += f" The device was idle for most of it{_reason(causes)}"
        yield text


def _causes(named: pl.DataFrame) -> pl.DataFrame:
    """The causes, largest first, each with its chief name."""
    return (
        named.group_by("cause")
        .agg(pl.col("idle_ns").sum(), pl.col("name").first())
        .sort("idle_ns", "cause", descending=True)
    )


def _reason(causes: pl.DataFrame) -> str:
    cause, name = causes.select("cause", "name").row(0)
    if cause == Cause.UNKNOWN:
        return ", and the trace does not show why."
    if name == UNTRACED:
        return ", while the host runs code that was not traced. Markers would show which."
    return f", because of {cause}" + (f", chiefly {quoted(short_span(name))}." if name else ".")
