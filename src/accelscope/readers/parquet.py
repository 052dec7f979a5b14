"""accelscope's own trace file."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from accelscope.readers.protocol import Wanted, own_run
from accelscope.readers.source import Source
from accelscope.trace import file
from accelscope.trace.data import TraceData
from accelscope.trace.errors import TraceError

run_of = own_run


def recognises(source: Source) -> bool:
    return source.head.startswith(b"PAR1")


def is_plain(path: Path) -> bool:
    """Whether other libraries can open this path as it is."""
    source = Source(path)
    return (
        path.is_file() and file.has_text_name(path) and not source.compressed and recognises(source)
    )


def read(sources: Sequence[Source], wanted: Wanted) -> Iterator[TraceData]:
    for source in sources:
        try:
            yield file.read(source.plain_path)
        except TraceError as error:
            reason = str(error).removeprefix(f"{source.plain_path} ").removesuffix(".")
            if "did not write it" not in reason:
                raise TraceError(f"{source.path} {reason}.") from error
            source.reject(reason)
