"""XPlane, the protobuf that the profiler of JAX, TensorFlow and XLA writes."""

import re
from collections.abc import Iterator, Sequence

from accelscope.readers.protocol import Wanted, own_run
from accelscope.readers.source import Source
from accelscope.trace.data import TraceData

_VARINT = rb"[\x80-\xff]{0,9}[\x00-\x7f]"
# The first plane's length, its id if that is not zero, and the start of its name.
_START = re.compile(
    rb"\x0a%b(?:\x08%b)?\x12[\x01-\x7f](?:/host:|/device:|/custom|Task Environment|Host )"
    % (_VARINT, _VARINT)
)
_DERIVED = (".trace.json", ".trace.json.gz", ".memory_profile.json.gz", ".pb", ".SSTABLE")

run_of = own_run


def recognises(source: Source) -> bool:
    return _START.match(source.head) is not None


def covers(sources: Sequence[Source], everything: Sequence[Source]) -> list[Source]:
    """The timeline and summaries that the profiler derives from HOST.xplane.pb, beside it."""
    hosts = [(s.path.absolute().parent, s.path.name.partition(".xplane")[0]) for s in sources]

    def is_derived(source: Source) -> bool:
        name = source.path.name
        return any(
            name == "perfetto_trace.json.gz"
            or (name.startswith(f"{host}.") and name.endswith(_DERIVED))
            for folder, host in hosts
            if folder == source.path.absolute().parent
        )

    return [source for source in everything if source not in sources and is_derived(source)]


def read(sources: Sequence[Source], wanted: Wanted) -> Iterator[TraceData]:
    from accelscope.readers.xplane.space import read_space

    return (read_space(source, wanted) for source in sources)
