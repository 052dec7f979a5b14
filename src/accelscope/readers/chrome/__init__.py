"""Chrome's trace-event JSON, from the PyTorch profiler or any other producer.

For a further dialect, see `scanning.scan` and `assembling.assemble`.
"""

import re
from collections.abc import Iterator, Sequence

from accelscope.readers.protocol import Wanted, own_run
from accelscope.readers.source import Source
from accelscope.trace.data import TraceData

PHASE = re.compile(rb'"ph"\s*:\s*"')
STARTS_AS_LIST = re.compile(rb"(?:\xef\xbb\xbf)?\s*\[")
# A few lines of a log may come before the JSON.
_JSON = re.compile(rb"(?:\xef\xbb\xbf)?(?:[^\n]*\n){0,50}?\s*(?:\[[\s,]*)?\{")
_SIGNS = re.compile(
    PHASE.pattern + rb'|traceEvents"\s*:\s*\['
    rb'|"(?:displayTimeUnit|deviceProperties|distributedInfo|viztracer_metadata|stackFrames)"\s*:'
)

run_of = own_run


def recognises(source: Source) -> bool:
    return _SIGNS.search(source.head) is not None and starts_as_json(source)


def starts_as_json(source: Source) -> bool:
    return _JSON.match(source.head) is not None


def read(sources: Sequence[Source], wanted: Wanted) -> Iterator[TraceData]:
    from accelscope.readers.chrome import generic, pytorch
    from accelscope.readers.chrome.scanning import scan

    for source in sources:
        scanned = None
        if not pytorch.recognises(source.head):
            scanned = scan(source, generic.FIELDS, wanted)
        is_pytorch = scanned is None or pytorch.shows_in(scanned)
        if scanned is None or is_pytorch:
            scanned = scan(source, pytorch.FIELDS, wanted)
        if scanned.has_events:
            yield pytorch.read(scanned) if is_pytorch else generic.read(scanned)
        elif scanned.metadata.health:
            source.reject("is cut off or damaged, and no event in it is whole")
        else:
            source.reject("holds no events")
