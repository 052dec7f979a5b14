"""From a file to a dump, or to the reason why it is none."""

import json
from typing import Any

import polars as pl

from accelscope.readers.flight_recorder import PICKLE
from accelscope.readers.flight_recorder.dumps import Dump, dump_of
from accelscope.readers.flight_recorder.pickles import MAX_CONTAINERS, Refused, load_plain
from accelscope.readers.protocol import Wanted
from accelscope.readers.source import Source

MAX_BYTES = 128 << 20


def load_dump(source: Source, wanted: Wanted) -> Dump | None:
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
    if data.startswith(PICKLE):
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
