"""PyTorch's flight-recorder dumps, one for each rank, as pickles or JSON."""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

import polars as pl

from accelscope.readers.flight_recorder.dumps import Dump, dump_of, rank_in_name
from accelscope.readers.flight_recorder.entries import trace_of
from accelscope.readers.flight_recorder.pickles import MAX_CONTAINERS, Refused, load_plain
from accelscope.readers.protocol import Wanted
from accelscope.readers.source import Source
from accelscope.trace.data import TraceData

MAX_BYTES = 128 << 20
# Each table costs more to set up than a dump does to read.
_RANKS_AT_ONCE = 32
_PICKLE = b"\x80"
_KEYS = re.compile(rb"pg_status|pg_config|profiling_name")
_JSON_KEYS = re.compile(rb'"(?:pg_status|pg_config)"\s*:\s*\{|"profiling_name"\s*:')


def recognises(source: Source) -> bool:
    if source.head.startswith(_PICKLE):
        return _KEYS.search(source.head) is not None
    is_object = source.head.removeprefix(BOM_UTF8).lstrip().startswith(b"{")
    return is_object and _JSON_KEYS.search(source.head) is not None


def run_of(source: Source) -> Hashable:
    rank = rank_in_name(source.path)
    return source if rank is None else (source.path.parent, rank // _RANKS_AT_ONCE)


def read(sources: Sequence[Source], wanted: Wanted) -> Iterator[TraceData]:
    dumps = [dump for source in sources if (dump := _dump(source, wanted))]
    ranks = {dump.rank for dump in dumps}
    if dumps and len(ranks) == len(dumps) and None not in ranks:
        yield trace_of(dumps)
    else:
        yield from (trace_of([dump]) for dump in dumps)


def _dump(source: Source, wanted: Wanted) -> Dump | None:
    try:
        return dump_of(_content(source), source.path, wanted)
    except Refused as refusal:
        source.reject(str(refusal))
    except (AttributeError, LookupError, OverflowError, TypeError, ValueError) as error:
        source.reject(f"is not laid out as a flight-recorder dump is ({_cause(error)})")
    except pl.exceptions.PolarsError as error:
        source.reject(f"has a field of the wrong type ({_cause(error)})")
    return None


def _content(source: Source) -> Any:
    with source.open() as stream:
        data = stream.read(MAX_BYTES + 1 if source.compressed else min(source.size, MAX_BYTES) + 1)
    if len(data) > MAX_BYTES:
        raise Refused(f"is larger than the limit of {MAX_BYTES >> 20} MiB for a dump")
    if data.startswith(_PICKLE):
        return load_plain(data)
    if data.count(b"[") + data.count(b"{") > MAX_CONTAINERS:
        raise Refused(f"holds more lists and objects than the limit of {MAX_CONTAINERS:,}")
    try:
        return json.loads(data.decode("utf-8-sig", errors="replace"), strict=False)
    except RecursionError as error:
        raise Refused("is nested far deeper than a dump is") from error
    except json.JSONDecodeError as error:
        raise Refused(f"is cut off, or is not valid JSON: {error}") from error


def _cause(error: Exception) -> str:
    text = f"no {error}" if isinstance(error, KeyError) else str(error)
    return text.partition("\n")[0][:120]
