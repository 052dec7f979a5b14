"""What becomes of a spool's records while the program runs."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress

import polars as pl

from accelscope.recording.background import Background
from accelscope.recording.harvest import Batch, Harvester, Part, merge_learned
from accelscope.recording.launcher import Launch
from accelscope.recording.live import Live
from accelscope.recording.pruning import Pruner
from accelscope.recording.store import Store

# Gets each new batch's events, and at least an empty list at each tick.
Watcher = Callable[[Sequence[pl.DataFrame]], None]

# A shorter run is decoded faster than the background decoder can start.
_DECODE_AFTER_SECONDS = 0.5
_PRUNE_EVERY_SECONDS = 0.5
# Signals wait for a tick, and a program can write faster than we read.
_LONGEST_TICK_SECONDS = 1.0
_WORTH_STORING_BYTES = 8 << 20


class Follower:
    """They are decoded in the background, or here if someone watches, or left to grow old."""

    def __init__(self, launch: Launch, watcher: Watcher | None) -> None:
        self._launch, self._watcher = launch, watcher
        self._live = self._pruner = self._keeper = None
        self._background = Background(launch.spool, launch.program.helpers)
        self._due = time.monotonic() + _DECODE_AFTER_SECONDS
        if launch.log or watcher:
            self._live = Live(Harvester(launch.spool), launch.log, launch.backends)
        if launch.plan.last_ns:
            self._pruner = Pruner(launch.spool)
        elif self._live:
            self._keeper = _Keeper(self._live.harvester)

    def tick(self, *, may_delete: bool) -> None:
        if self._live:
            self._watch(self._live, may_delete, time.monotonic() + _LONGEST_TICK_SECONDS)
        if not may_delete or time.monotonic() < self._due:
            return
        if self._pruner:
            self._due = time.monotonic() + _PRUNE_EVERY_SECONDS
            deleted = self._pruner.prune()
            if self._live:
                self._live.harvester.cursor.forget(deleted)
        elif not self._live:
            self._background.attend()

    def catch_up(self) -> None:
        """Prints the rest of the log."""
        if self._live and self._launch.log:
            self._watch(self._live, False, math.inf)

    def stop(self) -> None:
        self._background.stop()

    def _watch(self, live: Live, may_delete: bool, deadline: float) -> None:
        for batch, events in live.poll(want_events=bool(self._watcher)):
            if self._watcher:
                self._watcher(events)
            if self._keeper:
                self._keeper.add(batch, may_delete)
            if time.monotonic() > deadline:
                break
        if self._watcher:
            self._watcher([])


class _Keeper:
    """Stores batches that were decoded anyway, several at a time."""

    def __init__(self, harvester: Harvester) -> None:
        self._store = Store(harvester)
        self._pending, self._bytes = Batch(), 0

    def add(self, batch: Batch, may_delete: bool) -> None:
        self._pending.parts += batch.parts
        merge_learned(self._pending.learned, batch.learned)
        self._bytes += sum(int(part.events.estimated_size()) for part in batch.parts)
        if self._bytes < _WORTH_STORING_BYTES or not may_delete:
            return
        alike = defaultdict(list)
        for part in self._pending.parts:
            alike[part.process, part.stream].append(part.events)
        parts = [Part(*key, pl.concat(frames, how="diagonal")) for key, frames in alike.items()]
        # On a full disk the records stay where they are, and the last pass meets them.
        with suppress(OSError, pl.exceptions.PolarsError):
            self._store.keep(Batch(parts, self._pending.learned))
            self._pending, self._bytes = Batch(), 0
