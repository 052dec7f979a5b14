"""PyTorch's flight-recorder dumps, one for each rank, as pickles or JSON."""

import re
from codecs import BOM_UTF8
from collections.abc import Hashable, Iterator, Sequence
from pathlib import Path

from accelscope.readers.protocol import Wanted
from accelscope.readers.source import Source
from accelscope.trace.data import TraceData

PICKLE = b"\x80"
# A table costs more to set up than a dump does to read.
_RANKS_AT_ONCE = 32
_KEYS = (b"pg_status", b"pg_config", b"profiling_name")
_JSON_KEYS = re.compile(rb'"(?:pg_status|pg_config)"\s*:\s*\{|"profiling_name"\s*:')
_RANK = re.compile(r"rank[-_ ]?(\d{1,7})(?!\d)", re.IGNORECASE)
_LAST_NUMBER = re.compile(r"(?<!\d)(\d{1,7})\D*$")


def recognises(source: Source) -> bool:
    head = source.head
    if head.startswith(PICKLE):
        return any(key in head for key in _KEYS)
    is_object = head.removeprefix(BOM_UTF8).lstrip().startswith(b"{")
    is_timeline = b'"traceEvents"' in head or b'"distributedInfo"' in head
    return is_object and not is_timeline and _JSON_KEYS.search(head) is not None


def rank_in_name(path: Path) -> int | None:
    """PyTorch puts the rank last."""
    found = _RANK.search(path.name) or _RANK.fullmatch(path.absolute().parent.name)
    found = found or _LAST_NUMBER.search(path.name)
    return int(found[1]) if found else None


def run_of(source: Source) -> Hashable:
    rank = rank_in_name(source.path)
    return source if rank is None else (source.path.parent, rank // _RANKS_AT_ONCE)


def read(sources: Sequence[Source], wanted: Wanted) -> Iterator[TraceData]:
    from accelscope.readers.flight_recorder.entries import trace_of
    from accelscope.readers.flight_recorder.loading import load_dump

    dumps = [dump for source in sources if (dump := load_dump(source, wanted))]
    ranks = {dump.rank for dump in dumps}
    if dumps and len(ranks) == len(dumps) and None not in ranks:
        yield trace_of(dumps)
    else:
        yield from (trace_of([dump]) for dump in dumps)
