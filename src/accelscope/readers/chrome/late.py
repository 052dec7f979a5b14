"""Trace events after a long header. Finding them takes a search, so this is asked last."""

from accelscope.readers.chrome import PHASE, read, run_of, starts_as_json
from accelscope.readers.chrome.scanner import MAX_HEADER_BYTES
from accelscope.readers.source import Source

__all__ = ["read", "recognises", "run_of"]


def recognises(source: Source) -> bool:
    return starts_as_json(source) and source.holds(PHASE, within=MAX_HEADER_BYTES)
