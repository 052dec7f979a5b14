"""What Ascend's profilers write: msprof, the PyTorch and MindSpore profilers, and msMonitor."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from accelscope.readers.ascend import paths
from accelscope.readers.ascend.formats import Format, format_of
from accelscope.readers.protocol import Wanted
from accelscope.readers.source import Source
from accelscope.trace.data import TraceData


def recognises(source: Source) -> bool:
    return format_of(source) is not None


def covers(sources: Sequence[Source], everything: Sequence[Source]) -> Iterable[Source]:
    """What is known to repeat a run without reading it. `read` finds the rest by their content."""
    formats = {source: format_of(source) for source in sources}
    with_work = [source for source in sources if formats[source] is not Format.MEMORY_TABLE]
    repeats = set(paths.repeats(with_work, everything))
    timelines = {
        paths.place_of(source.path)
        for source in sources
        if formats[source] is Format.TIMELINE and _is_whole_trace_view(source)
    }
    repeats.update(
        source
        for source in sources
        if formats[source] is Format.DATABASE and paths.place_of(source.path) in timelines - {None}
    )
    return [source for source in everything if source in repeats]


def run_of(source: Source) -> Path | None:
    """Only the folder that the framework makes for a rank is sure to hold all of that rank."""
    folder = paths.run_folder(source.path)
    described = (place for place in (folder, folder.parent) if paths.describes_one_rank(place))
    return next(described, None)


def read(sources: Sequence[Source], wanted: Wanted) -> Iterator[TraceData]:
    from accelscope.readers.ascend.gathering import runs_in
    from accelscope.readers.ascend.settling import settle

    return map(settle, runs_in(sources, wanted))


def _is_whole_trace_view(source: Source) -> bool:
    if source.path.name != "trace_view.json" or source.compressed:
        return False
    with source.open() as stream:
        stream.seek(max(0, source.size - 64))
        return stream.read().rstrip().endswith(b"]")
