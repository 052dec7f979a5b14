"""The report on a job whose ranks are in files of their own."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import polars as pl

from accelscope.analysis.job.digest import Job, job_of
from accelscope.analysis.job.tables import TABLES as JOB_TABLES
from accelscope.analysis.pace import pacing_row
from accelscope.analysis.timeline import timeline
from accelscope.analysis.totals import WORK_TABLES, work_durations
from accelscope.analysis.view import View
from accelscope.api import Trace
from accelscope.findings.ranking import Verdict, finding_table, verdict, with_stragglers
from accelscope.findings.summary import Summary
from accelscope.findings.tables import TABLES
from accelscope.reduction.combining import BY_NAME, BY_PLACE, combined, with_quantiles
from accelscope.reduction.pools import Failed, Pool
from accelscope.reduction.reducing import RankFiles, Reduction
from accelscope.reduction.tasks import open_task, perform
from accelscope.render.job import TEXT_TABLES
from accelscope.render.report import Report, SummaryReport
from accelscope.trace.data import TraceData
from accelscope.trace.errors import AccelscopeError, TraceError

COMBINED = [*BY_PLACE, *BY_NAME]
# Every summary has these.
ALWAYS = [*JOB_TABLES, "findings", "critical_path", "device_time"]
# Makes something small of a rank's events, given its trace and number.
Look = Callable[[TraceData, int], object]
# Quantiles need every duration. Each rank may send its share of this many.
_MOST_DURATIONS = 16_000_000


@dataclass
class _Reduced:
    job: Job
    tables: dict[str, pl.DataFrame]
    # None if there are too many.
    durations: dict[str, pl.DataFrame] | None


def report_on(
    paths: Sequence[Path], view: View, scheduler: str | None, top: int | None, format: str
) -> Report:
    """Of each rank, it keeps only what this format shows."""
    tables, look = TEXT_TABLES if format == "text" else COMBINED, None
    if format == "html":
        from accelscope.render.html.report import PAGE_TABLES, closer_look

        tables, look = PAGE_TABLES, partial(closer_look, top)
    source = _summarised(paths, view, tables, scheduler, look, quantiles=tables is COMBINED)
    if isinstance(source, Summary):
        return SummaryReport(source, ALWAYS + COMBINED, top)
    return Report(Trace.of(source), top)


def table_of(
    paths: Sequence[Path], view: View, scheduler: str | None, name: str
) -> tuple[pl.DataFrame, TraceData]:
    """One table, and what has its health. Those that need all events open them together."""
    if name in ALWAYS + BY_PLACE or (scheduler and name in BY_NAME):
        source = _summarised(paths, view, [name] if name in COMBINED else [], scheduler)
    elif scheduler:
        choices = ", ".join(ALWAYS + COMBINED)
        raise AccelscopeError(
            f"With --scheduler there is no table {name!r}. Choose from {choices}."
        )
    else:
        source = view.of(RankFiles(paths).as_one(progress=True))
    if isinstance(source, Summary):
        return source.table(name), TraceData(pl.LazyFrame(), source.metadata)
    return Trace.of(source).table(name), source


def _summarised(
    paths: Sequence[Path],
    view: View,
    tables: Sequence[str],
    scheduler: str | None,
    look: Look | None = None,
    quantiles: bool = True,
) -> Summary | TraceData:
    """The ranks' summary with these of the `COMBINED` tables; or the trace, if it is all one."""
    files = RankFiles(paths)
    if view.cut.time_ns is not None and scheduler is not None:
        raise AccelscopeError(
            "--time counts from the first event of all ranks, so it cannot go with --scheduler. "
            "Cut by --step."
        )
    if files.are_many and view.cut.time_ns is None:
        with files.pool(scheduler, progress=True, spawn=True) as pool:
            names = list(dict.fromkeys(["device_time", *tables]))
            room = _MOST_DURATIONS // len(files) if quantiles else 0
            if reduction := files.reduce(partial(_reduced, view, names, room), pool):
                return _combined(reduction, view, pool, look)
    return view.of(files.as_one(progress=True))


def _reduced(view: View, names: list[str], room: int, whole: TraceData) -> _Reduced | None:
    trace = view.of_part(whole)
    if trace is None:
        return None
    tables = {name: TABLES[name](trace) for name in names}
    spread = [name for name in names if room and name in WORK_TABLES and len(tables[name])]
    if spread and len(timeline(trace).work) > room:
        return _Reduced(job_of(trace).portable(), tables, None)
    durations = {name: work_durations(trace, name) for name in spread}
    return _Reduced(job_of(trace).portable(), tables, durations)


def _combined(
    reduction: Reduction[_Reduced | None], view: View, pool: Pool, look: Look | None
) -> Summary | TraceData:
    metadata = view.noted(reduction.metadata, reduction.ranks)
    kept = zip(reduction.tasks, reduction.results, strict=True)
    parts = {task: part for task, part in kept if part is not None}
    if not parts:
        raise AccelscopeError("No rank's trace has anything in that cut.")
    job = Job.combined([part.job for part in parts.values()], metadata.world_size)
    if len(job.ranks) < 2:
        trace = view.of_part(open_task(next(iter(parts)))[0])
        assert trace is not None
        metadata.tracks = trace.metadata.tracks
        return TraceData(trace.source, metadata, trace)

    durations = [part.durations for part in parts.values()]
    if None in durations:
        durations = []
        metadata.notes.append(
            "There are too many kernels to collect for their medians and percentiles. "
            "`--table kernels` has them."
        )

    @cache
    def of_all(name: str) -> pl.DataFrame:
        if name in JOB_TABLES:
            return JOB_TABLES[name](job)
        table = combined(name, [part.tables[name] for part in parts.values()])
        listed = [each[name] for each in durations if each and name in each]
        return with_quantiles(table, listed) if listed else table

    devices = of_all("device_time")
    judged_rank = devices["rank"][pacing_row(devices)] if len(devices) else None
    chosen = of_all("ranks")["rank"][0] if judged_rank is None else judged_rank
    task = next(task for task, part in parts.items() if chosen in part.job.ranks)
    (outcome,) = pool.map(partial(perform, partial(_judged, view, chosen, look)), [task])
    if isinstance(outcome, Failed):
        raise TraceError(f"The trace of rank {chosen} could not be read again: {outcome.reason}")
    found, path, seen = outcome.result
    found = with_stragglers(found, job)
    own = {"findings": finding_table(found.findings), "critical_path": path}
    return Summary(
        job,
        metadata,
        lambda name: own[name] if name in own else of_all(name),
        found,
        judged_rank,
        seen,
    )


def _judged(
    view: View, rank: int, look: Look | None, whole: TraceData
) -> tuple[Verdict, pl.DataFrame, object]:
    trace = view.of_part(whole)
    assert trace is not None
    trace = Trace.of(trace)
    return verdict(trace), TABLES["critical_path"](trace), look(trace, rank) if look else None
