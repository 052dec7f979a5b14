"""Decodes a spool's records into parts."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import cast

import polars as pl

from accelscope.backends.kit.decoding import Decoder, Process
from accelscope.backends.registry import package_of
from accelscope.spool.cursor import Cursor, Records, open_records
from accelscope.spool.root import Spool
from accelscope.spool.texts import Texts
from accelscope.trace.clocks import ClockBounds
from accelscope.trace.errors import TraceError
from accelscope.trace.health import Health
from accelscope.trace.parts import typed

LOG_STREAM = "log-call"
# A program with no launcher keeps its segments in a folder whose name starts so.
SEGMENTS = "segments"


@dataclass(frozen=True)
class Part:
    """Events as a decoder gave them. `process` is the name of the process's folder."""

    process: str
    stream: str
    events: pl.DataFrame


@dataclass
class Learned:
    """What decoding has found out about one process, besides its events."""

    health: Counter[str] = field(default_factory=Counter)
    clocks: dict[int, ClockBounds] = field(default_factory=dict)


@dataclass
class Batch:
    parts: list[Part] = field(default_factory=list)
    learned: defaultdict[str, Learned] = field(default_factory=lambda: defaultdict(Learned))
    logged_calls: list[Records] = field(default_factory=list)


def merge_learned(into: defaultdict[str, Learned], news: Mapping[str, Learned]) -> None:
    for process, learned in news.items():
        into[process].health.update(learned.health)
        for device, bounds in learned.clocks.items():
            for window, pair in bounds.windows.items():
                into[process].clocks.setdefault(device, ClockBounds()).tighten(window, *pair)


def backend_of(stream: str) -> str:
    return stream.rpartition("-")[0]


def decoder_of(backend: str) -> Decoder:
    try:
        return cast(Decoder, import_module(f"{package_of(backend)}.decoder"))
    except ModuleNotFoundError as error:
        raise TraceError(f"The spool holds records of an unknown backend, {backend!r}.") from error


class Harvester:
    def __init__(self, spool: Spool, mirrors: Mapping[Path, Path] | None = None) -> None:
        """With `mirrors`, it reads only those processes, and their segments from those folders."""
        self.spool = spool
        self.cursor = Cursor()
        self.texts = Texts()
        self._mirrors = mirrors

    def folders(self) -> Mapping[Path, Path]:
        """The folder of each process's segments."""
        return self._mirrors or {
            folder: next(folder.glob(f"{SEGMENTS}*"), folder)
            for folder in self.spool.process_folders()
        }

    def batches(self, at_least_bytes: int = 0) -> Iterator[Batch]:
        """Everything finished that has not been read."""
        for count, records in enumerate(self.cursor.batches(self.folders(), at_least_bytes)):
            if count == 0:
                self.read_texts()
            yield self._decode(records)

    def unfinished(self, since: int = 1) -> Batch:
        """What began at this time or later, or at no known time, and has not ended.

        A start of 0 is in a record that a kill left before it was filled in: its call never began.
        """
        records = [each for folders in self.folders().items() for each in open_records(*folders)]
        self.read_texts()
        batch = Batch()
        for part in self._decode(records).parts:
            events = part.events
            if "start_ns" in events.columns:
                events = events.filter(pl.col("start_ns").fill_null(since) >= since)
            batch.parts.append(Part(part.process, part.stream, events))
            batch.learned[part.process].health[Health.UNFINISHED] += len(events)
        return batch

    def read_texts(self) -> None:
        for folder in self.folders():
            self.texts.catch_up(folder)
        # A forked process uses texts that only an ancestor has written.
        if any("forked" in self.texts.facts(each)["process"][0] for each in self._mirrors or ()):
            for folder in self.spool.process_folders():
                self.texts.catch_up(folder)

    def _decode(self, all_records: Iterable[Records]) -> Batch:
        batch = Batch()
        for records in all_records:
            if records.stream == LOG_STREAM:
                batch.logged_calls.append(records)
                continue
            folder = records.process_folder
            learned = batch.learned[folder.name]
            process = Process(self.texts, self.texts.facts(folder), learned.health, learned.clocks)
            backend, _, stream = records.stream.rpartition("-")
            events = decoder_of(backend).decode(stream, records.rows, process)
            if len(events):
                batch.parts.append(Part(folder.name, records.stream, typed(events)))
        return batch
