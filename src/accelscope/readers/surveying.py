"""Which reader takes each file, and which files must be read together."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections import defaultdict
from collections.abc import Hashable, Sequence
from pathlib import Path

from accelscope.readers.finding import Found
from accelscope.readers.inflating import MAGICS
from accelscope.readers.protocol import CoveringReader, Reader, SeparatingReader
from accelscope.readers.registry import readers
from accelscope.readers.source import Source
from accelscope.trace.errors import TraceError
from accelscope.trace.health import Health
from accelscope.trace.metadata import Metadata

SKIPPED_NOTE = "Passed over"
_NAMES_SHOWN = 20
# Zip, xz and bzip2, and tar, whose members' text could pass for one damaged trace.
_ARCHIVE = re.compile(rb"PK\x03\x04|\xfd7zXZ|BZh\d1AY|.{257}ustar(?:\0|  \0)", re.DOTALL)

Claims = list[tuple[Reader, list[Source]]]


class Survey:
    def __init__(self, found: Found) -> None:
        self.found = found
        claims, strays = _recognise(found.sources)
        self._covered = _remove_covered(claims, strays)
        for source in strays:
            source.reject(_why_unknown(source))
        # Each can be read with no regard to the others.
        self.runs: Claims = [
            (reader, run) for reader, sources in claims for run in _runs(reader, sources)
        ]

    def note_unread(self, metadata: Metadata) -> None:
        if skipped := self._skipped():
            metadata.health[Health.SKIPPED_FILES] += len(skipped)
            metadata.note(f"{SKIPPED_NOTE} {_listed(skipped)}.")
        if self._covered:
            names = list(dict.fromkeys(source.path.name for source in self._covered))
            metadata.note(f"The run is counted once. These files repeat it: {_listed(names)}.")

    def no_trace(self, paths: Sequence[Path]) -> TraceError:
        skipped = self._skipped()
        detail = f" Passed over: {_listed(skipped, 3)}." if skipped else ""
        return TraceError(f"{_listed([str(path) for path in paths], 3)} holds no trace.{detail}")

    def _skipped(self) -> list[str]:
        # Notes are saved with the trace, so they name files without their folders.
        found = self.found
        reasons = [(source.path, source.rejection) for source in found.sources if source.rejection]
        reasons += [(path, "cannot be read") for path in found.unreadable]
        return [f"{path.name} ({reason})" for path, reason in reasons]


def pass_over(sources: Sequence[Source], error: str) -> None:
    """Rejects the files for this error, whose paths must not get into a note."""
    for source in sources:
        error = error.removeprefix(f"{source.path} ").replace(str(source.path), source.path.name)
    for source in sources:
        source.reject(error.rstrip("."))


def _runs(reader: Reader, sources: list[Source]) -> list[list[Source]]:
    runs: dict[Hashable, list[Source]] = defaultdict(list)
    separates = len(sources) > 1 and isinstance(reader, SeparatingReader)
    for source in sources:
        runs[reader.run_of(source) if separates else None].append(source)  # type: ignore[attr-defined]
    return [sources] if None in runs else list(runs.values())


def _recognise(sources: Sequence[Source]) -> tuple[Claims, list[Source]]:
    """Each reader's files, and the rest. Readers after the last one needed are never imported."""
    claims: Claims = []
    strays = list(sources)
    for reader in readers() if strays else ():
        if taken := [source for source in strays if _recognises(reader, source)]:
            claims.append((reader, taken))
            strays = _without(strays, taken)
        if not strays:
            break
    return claims, strays


def _recognises(reader: Reader, source: Source) -> bool:
    try:
        if source.rejection or not source.head or _ARCHIVE.match(source.head):
            return False
        return reader.recognises(source)
    except TraceError as error:
        if not source.in_folder:
            raise
        pass_over([source], str(error))
        return False


def _why_unknown(source: Source) -> str:
    if source.rejection:
        return source.rejection
    if not source.head.strip():
        return "is cut off before any content" if source.cut_off else "is empty"
    if source.head.strip() in (b"[]", b"{}"):
        return "holds no events"
    if source.head.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        return "is UTF-16 text; if it is a trace, save it as UTF-8"
    if _ARCHIVE.match(source.head) or source.head.startswith(MAGICS):
        return "is an archive; unpack it first"
    if b"rocpd_info_agent" in source.head:
        return "is a rocpd database; make CSV of it with: rocpd convert -f csv -i FILE"
    if source.head.startswith(b"SQLite format 3"):
        return "is an SQLite database, but its schema is none that accelscope reads"
    if source.path.suffix.lower() == ".onnx":
        return "is a model; make a trace of it with: accelscope layers MODEL -o FILE.parquet"
    return "is not a trace in any format that accelscope reads"


def _remove_covered(claims: Claims, strays: list[Source]) -> list[Source]:
    """Takes out, and returns, the files whose run another file holds."""
    groups = [*(sources for _, sources in claims), strays]
    covered: list[Source] = []
    for reader, sources in claims:
        if sources and isinstance(reader, CoveringReader):
            repeats = list(reader.covers(sources, [source for group in groups for source in group]))
            covered += repeats
            for group in groups:
                group[:] = _without(group, repeats)
    for source in covered:
        source.rejection = None
    return covered


def _without(sources: Sequence[Source], unwanted: Sequence[Source]) -> list[Source]:
    excluded = set(unwanted)
    return [source for source in sources if source not in excluded]


def _listed(names: Sequence[str], most: int = _NAMES_SHOWN) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
