"""From the paths that a user gives to one trace."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path

import polars as pl

from accelscope.readers.finding import Found, find
from accelscope.readers.merging import merge
from accelscope.readers.piece import Piece
from accelscope.readers.progress import reading_bar
from accelscope.readers.protocol import Reader, Wanted
from accelscope.readers.source import Source
from accelscope.readers.surveying import Survey, pass_over
from accelscope.trace.data import TraceData
from accelscope.trace.errors import TraceError
from accelscope.trace.health import Health


def open_traces(paths: Sequence[Path], wanted: Wanted, *, progress: bool = False) -> TraceData:
    if not paths:
        raise TraceError("Name a trace: a file, or a folder of them.")
    found = find(paths)
    with found.naming_pipes():
        return open_surveyed(paths, Survey(found), wanted, progress)


def open_surveyed(
    paths: Sequence[Path], survey: Survey, wanted: Wanted, progress: bool
) -> TraceData:
    claimed = [source for _, sources in survey.runs for source in sources]
    with reading_bar(claimed) if progress else nullcontext():
        pieces = read_pieces(survey, wanted)
    if not pieces:
        raise survey.no_trace(paths)
    trace = merge(pieces)
    survey.note_unread(trace.metadata)
    owners = (trace.keep_alive, survey.found)
    return TraceData(trace.source, trace.metadata, owners, trace.keeps_order)


def read_pieces(survey: Survey, wanted: Wanted) -> list[Piece]:
    """In the order of their files. A damaged run among others in a folder is passed over."""
    pieces: list[Piece] = []
    for reader, sources in survey.runs:
        try:
            pieces += _read(reader, sources, wanted)
        except TraceError as error:
            if len(survey.runs) == 1 or not all(source.in_folder for source in sources):
                raise
            pass_over(sources, str(error))
    pieces += map(_read_spool, survey.found.spools)
    return _in_given_order(pieces, survey.found)


def _read(reader: Reader, sources: list[Source], wanted: Wanted) -> Iterator[Piece]:
    traces: list[TraceData] = []
    try:
        traces.extend(reader.read(sources, wanted) if sources else ())
    except pl.exceptions.PolarsError as error:
        # A column that is missing, or holds another type than the format's.
        path = sources[min(len(traces), len(sources) - 1)].path
        cause = str(error).partition("\n")[0][:200]
        raise TraceError(f"{path} is damaged, or has an unknown schema: {cause}") from error
    for source in sources:
        source.fraction_read = 1.0
    # A reader may have counted a cut-off file already, from its content.
    counted = sum(trace.metadata.health[Health.CUT_OFF] for trace in traces)
    sources = [source for source in sources if not source.rejection]
    if traces and (uncounted := sum(source.cut_off for source in sources) - counted) > 0:
        traces[0].metadata.health[Health.CUT_OFF] += uncounted
    sources = [source for source in sources if not source.absorbed]
    file_each = len(traces) == len(sources)
    for index, trace in enumerate(traces):
        yield Piece(trace, sources[index].path if file_each else None)


def _read_spool(path: Path) -> Piece:
    from accelscope.recording.leftover import open_spool

    return Piece(open_spool(path), path)


def _in_given_order(pieces: list[Piece], found: Found) -> list[Piece]:
    order: dict[Path | None, int] = {source.path: n for n, source in enumerate(found.sources)}
    return sorted(pieces, key=lambda piece: order.get(piece.path, len(order)))
