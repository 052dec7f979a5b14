"""Nsight Systems: its SQLite export, and its own report by way of `nsys export`."""

from collections.abc import Iterator, Sequence

from accelscope.readers.nsys.report_file import exported, is_report, is_stale
from accelscope.readers.protocol import Wanted, own_run
from accelscope.readers.source import Source
from accelscope.readers.sqlite import tables_of
from accelscope.trace.data import TraceData

_SIGNS = ("CUPTI_ACTIVITY_KIND_", "NVTX_EVENTS", "TARGET_INFO_", "OSRT_API", "MPI_")

run_of = own_run


def recognises(source: Source) -> bool:
    tables = tables_of(source)
    is_export = "StringIds" in tables and any(table.startswith(_SIGNS) for table in tables)
    return is_export or is_report(source)


def covers(sources: Sequence[Source], everything: Sequence[Source]) -> list[Source]:
    """A report that lies beside its export. Or the export, if it is of an earlier run."""
    exports = {source.path.with_suffix(""): source for source in sources if not is_report(source)}
    repeats = []
    for report in filter(is_report, sources):
        if export := exports.get(report.path.with_suffix("")):
            repeats.append(export if is_stale(export, report) else report)
    return repeats


def read(sources: Sequence[Source], wanted: Wanted) -> Iterator[TraceData]:
    from accelscope.readers.nsys.export import read_export

    for source in sources:
        yield read_export(exported(source) if is_report(source) else source, wanted, source)
