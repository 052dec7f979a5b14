"""rocprofv3: its JSON, or the CSV files of one process together."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from accelscope.readers.protocol import Wanted
from accelscope.readers.rocprof.csv_files import CsvRun, layout_of
from accelscope.readers.source import Source
from accelscope.trace.data import TraceData

_JSON = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{\s*"rocprofiler-sdk-tool"')
_DOMAINS = (
    "kernel|memory_copy|memory_allocation|scratch_memory|domain|hip_runtime|[a-z]+_api|hip|hsa"
)
_FILE_NAME = re.compile(rf"(.*?)_?(?:(?:{_DOMAINS})_(?:trace|stats)|agent_info|results)(?:\..*)?")
_SUMMARY = re.compile(r"_stats\.csv|results\.(?:db|pftrace|otf2|def)")


def recognises(source: Source) -> bool:
    return _is_json(source) or layout_of(source) is not None


def covers(sources: Sequence[Source], everything: Sequence[Source]) -> list[Source]:
    """A run's statistics and other formats, and its CSV files if its JSON is there."""
    runs = {_run_of(source) for source in sources}
    json_runs = {_run_of(source) for source in sources if _is_json(source)}
    tables = [s for s in sources if not _is_json(s) and _run_of(s) in json_runs and _is_named(s)]
    summaries = [s for s in everything if _SUMMARY.search(s.path.name) and _run_of(s) in runs]
    return [*tables, *(source for source in summaries if source not in sources)]


def run_of(source: Source) -> Source | tuple[Path, str]:
    return source if _is_json(source) else _run_of(source)


def read(sources: Sequence[Source], wanted: Wanted) -> Iterator[TraceData]:
    runs: dict[object, list[Source]] = defaultdict(list)
    for source in sources:
        runs[run_of(source)].append(source)
    for first, *others in runs.values():
        if _is_json(first):
            from accelscope.readers.rocprof.json_file import read_json

            yield from read_json(first, wanted)
        else:
            yield from CsvRun([first, *others], _run_of(first)[1], wanted).read()


def _is_json(source: Source) -> bool:
    return _JSON.match(source.head) is not None


def _is_named(source: Source) -> bool:
    return _FILE_NAME.fullmatch(source.path.name) is not None


def _run_of(source: Source) -> tuple[Path, str]:
    """The folder, and the prefix that a process's files share: by default, its id."""
    match = _FILE_NAME.fullmatch(source.path.name)
    return source.path.absolute().parent, match[1] if match else source.path.name
