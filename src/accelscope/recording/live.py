"""Follows a spool while it is written, for those who want events now."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import polars as pl

from accelscope.recording.assembly import device_clocks, placed, recorded_processes
from accelscope.recording.harvest import Batch, Harvester, Learned, backend_of, merge_learned
from accelscope.recording.log import Log
from accelscope.recording.log_level import LogLevel
from accelscope.recording.processes import RecordedProcess
from accelscope.trace.schema import conform

# Live events use the clocks' recent bounds alone, so that a long run does not slow down.
RECENT_WINDOWS = 100


class Live:
    def __init__(
        self, harvester: Harvester, level: LogLevel | None, backends: Sequence[str]
    ) -> None:
        self.harvester = harvester
        self._backends = backends
        self._learned: defaultdict[str, Learned] = defaultdict(Learned)
        self._log = Log(level, harvester.texts) if level else None
        if self._log:
            self._log.say_once(f"backends on: {', '.join(backends)}")

    def poll(self, *, want_events: bool = False) -> Iterator[tuple[Batch, list[pl.DataFrame]]]:
        """Each new batch, logged, and its events with every column if they are wanted."""
        for batch in self.harvester.batches():
            events = []
            if want_events or self._log:
                processes = recorded_processes(self.harvester)
                events = self._events(batch, processes)
                if self._log:
                    self._log.show_found(processes, self._backends)
                    self._log.show(batch, events)
            yield batch, events

    def _events(self, batch: Batch, processes: Sequence[RecordedProcess]) -> list[pl.DataFrame]:
        merge_learned(self._learned, batch.learned)
        for name in batch.learned:
            for bounds in self._learned[name].clocks.values():
                bounds.windows = dict(list(bounds.windows.items())[-RECENT_WINDOWS:])
        by_name = {each.folder.name: each for each in processes}
        frames = []
        for part in batch.parts:
            clocks = device_clocks(self._learned[part.process])
            backend = backend_of(part.stream)
            events = placed(part.events.lazy(), backend, by_name[part.process], clocks)
            frames.append(conform(events).collect(engine="in-memory"))
        return frames
