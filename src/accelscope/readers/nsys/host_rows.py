"""What happened on the host: CUDA, library and MPI calls, NVTX, and the profiler's own time."""

import re

import polars as pl

from accelscope.backends.cuda.results import driver_result_name, result_name
from accelscope.readers.collecting import call_columns
from accelscope.readers.columns import per_name
from accelscope.readers.nsys.mpi_rows import add_mpi_rows
from accelscope.readers.nsys.session import THREAD, Session
from accelscope.readers.ranges import range_columns
from accelscope.trace.kinds import Kind
from accelscope.trace.metadata import Track
from accelscope.trace.schema import LABEL

_PLAIN_TABLES = {
    "CUBLAS_EVENTS": (Kind.API, "cublas"),
    "CUDNN_EVENTS": (Kind.API, "cudnn"),
    "OSRT_API": (Kind.OTHER, "os"),
    "PROFILER_OVERHEAD": (Kind.OVERHEAD, None),
    "CUPTI_ACTIVITY_KIND_OVERHEAD": (Kind.OVERHEAD, "cuda"),
}
# Success, and the answer of a query whose work is still running.
_NO_FAILURES = [0, 600]
_DRIVER_CLASS = 1

# Nsight's event types. Each of the first two has a twin for events imported from text.
_MARKS = [34, 65]
_RANGES = [59, 60, 70, 71]
_THREAD_NAME = 39
_DOMAIN_NAME = 75


def add_host_rows(session: Session) -> None:
    for add in (_cuda_calls, _plain_calls, add_mpi_rows, _nvtx):
        add(session)


def _cuda_calls(session: Session) -> None:
    columns = "start end globalTid correlationId nameId returnValue eventClass"
    for batch, rest in session.batches("CUPTI_ACTIVITY_KIND_RUNTIME", columns):
        session.events.add(
            batch,
            rest,
            **call_columns(per_name(session.text(batch["nameId"]), _without_version, LABEL)),
            **session.times,
            **THREAD,
            backend="cuda",
            correlation=pl.when(pl.col("correlationId") > 0).then("correlationId"),
            result=pl.col("returnValue"),
            error=_errors(batch["returnValue"], batch["eventClass"]),
        )


def _errors(results: pl.Series, classes: pl.Series) -> pl.Series:
    failures = results.set(results.is_in(_NO_FAILURES), None)
    of_driver = per_name(failures, driver_result_name, LABEL)
    return of_driver.zip_with(
        classes.eq_missing(_DRIVER_CLASS), per_name(failures, result_name, LABEL)
    )


def _without_version(name: str) -> str:
    return re.sub(r"_v\d{4,}$", "", name)


def _plain_calls(session: Session) -> None:
    for table, (kind, backend) in _PLAIN_TABLES.items():
        for batch, rest in session.batches(table, "start end globalTid nameId"):
            what = {"kind": kind, "name": session.text(batch["nameId"]), "backend": backend}
            session.events.add(batch, rest, **what, **session.times, **THREAD)


def _nvtx(session: Session) -> None:
    columns = "start end eventType text textId globalTid domainId"
    domains = _domains(session)
    kind = pl.col("eventType")
    for batch, rest in session.batches("NVTX_EVENTS", columns):
        registered = session.text(batch["textId"]).cast(pl.String)
        batch = batch.with_columns(pl.col("text").fill_null(registered), **THREAD)
        names = batch.filter(kind == _THREAD_NAME).select("tid", "text", "pid").drop_nulls()
        session.events.metadata.tracks += [Track("tid", t, n, pid=p) for t, n, p in names.rows()]
        batch = batch.filter(kind.is_in(_MARKS + _RANGES))
        batch = batch.join(domains, on=["pid", "domainId"], how="left")
        batch = batch.with_columns(end=pl.when(kind.is_in(_MARKS)).then("start").otherwise("end"))
        ranges = range_columns(batch["text"])
        if session.events.wanted.args:
            shortened = pl.col("text") != ranges["name"].cast(pl.String)
            batch = batch.with_columns(text=pl.when(shortened).then("text"))
        session.events.add(
            _with_open_ranges_mended(session, batch),
            [*rest, "text"],
            **ranges,
            **session.times,
            **THREAD,
            backend="nvtx",
            domain=pl.col("domain"),
        )


def _domains(session: Session) -> pl.DataFrame:
    schema = {"globalTid": pl.Int64, "domainId": pl.Int64, "text": pl.String}
    names = pl.DataFrame(schema=schema)
    if {*schema, "eventType"} <= set(session.database.tables.get("NVTX_EVENTS", [])):
        sql = f"SELECT globalTid, domainId, text FROM NVTX_EVENTS WHERE eventType = {_DOMAIN_NAME}"
        names = session.database.query(sql).cast({"text": pl.String})
    return names.select("domainId", pid=THREAD["pid"], domain=pl.col("text").cast(LABEL)).unique(
        ["pid", "domainId"]
    )


def _with_open_ranges_mended(session: Session, batch: pl.DataFrame) -> pl.DataFrame:
    """Nsight gives a range that is still open at exit no length, and a time on the system clock."""
    for clock_ns, length_ns in session.whole("ANALYSIS_DETAILS", "startTime duration").rows()[:1]:
        clock_ns -= session.shift_ns
        since_start = pl.col("start") - session.shift_ns
        is_open = (
            (pl.col("start") == pl.col("end"))
            & (since_start > length_ns)
            & (since_start - clock_ns).is_between(0, length_ns)
        )
        batch = batch.with_columns(
            start=pl.when(is_open).then(pl.col("start") - clock_ns).otherwise("start"),
            end=pl.when(is_open).then(None).otherwise("end"),
        )
    return batch
