"""Recording a region of the program, from inside it."""

import os
import sys
import time
from collections import Counter
from pathlib import Path
from typing import Self

import polars as pl

from accelscope.api import Trace
from accelscope.backends.registry import probe_backends
from accelscope.library.hooks import ensure_init, hooks
from accelscope.library.markers import end_steps
from accelscope.library.native import records
from accelscope.library.pump import pump
from accelscope.recording.assembly import assemble, recorded_processes
from accelscope.recording.collected import Collected
from accelscope.recording.harvest import Batch
from accelscope.recording.leftover import count_losses
from accelscope.recording.naming import OutputName
from accelscope.trace.data import TraceData
from accelscope.trace.errors import AccelscopeError
from accelscope.trace.health import Health
from accelscope.trace.kinds import Kind
from accelscope.trace.metadata import Metadata, Window

WAIT_SECONDS = 5.0


class Recording:
    """A context manager, or call `start` and `stop`. Each start makes a new trace."""

    is_live = False

    def __init__(self, path: str | os.PathLike[str] | None = None, *, force: bool = False) -> None:
        self._output = (
            None
            if path is None
            else OutputName(str(Path(path).expanduser().absolute()), "", force=force)
        )
        self._collected: Collected | None = None
        self._trace: Trace | None = None

    @property
    def trace(self) -> Trace:
        if self._trace is None:
            raise AccelscopeError("The recording has no trace until it has been stopped.")
        return self._trace

    def start(self) -> Self:
        if self._collected:
            raise AccelscopeError("The recording has already started.")
        if self._output:
            self._output.check()
        ensure_init()
        with hooks.lock:
            pump.join(self)
            self._collected, self._trace, self._pid = Collected(), None, os.getpid()
            self._dropped_before = pump.harvester.spool.losses().dropped
            self._started, self._began_ns = records.now(), time.time_ns()
            hooks.closers[self] = self.stop if self._output else self._discard
        return self

    def stop(self, wait: float = WAIT_SECONDS) -> Trace:
        """Device work that has been launched gets up to `wait` seconds to finish."""
        if not self._collected or self._pid != os.getpid():
            raise AccelscopeError("The recording has not been started in this process.")
        end_steps(self._began_ns)
        stopped = records.now()
        deadline = time.monotonic() + wait
        while hooks.flush(stopped) and time.monotonic() < deadline:
            time.sleep(0.002)
        with hooks.lock:
            try:
                if hooks.flush(stopped):
                    for backend in probe_backends():
                        backend.flush_unfinished()
                pump.flush()
                trace = _until(self._assembled(self._collected), stopped)
                trace.metadata.windows = [_window_around(trace, self._started, stopped)]
                self._trace = Trace.of(trace)
            finally:
                self._discard()
        if self._output:
            self._output.write(None, self._trace.save)
        return self._trace

    def take(self, batch: Batch, events: list[pl.DataFrame]) -> None:
        if self._collected:
            self._collected.add(batch)

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *exception: object) -> None:
        if self._collected and self._pid == os.getpid():
            self.stop()

    def _assembled(self, collected: Collected) -> TraceData:
        harvester = pump.harvester
        # What began earlier, such as a range around this recording, is no loss of ours.
        collected.add(harvester.unfinished(since=self._started))
        metadata = Metadata(program=Path(sys.executable).name, notes=list(hooks.notes.values()))
        count_losses(harvester.spool.losses(), metadata, self._dropped_before)
        return assemble(collected, recorded_processes(harvester), metadata)

    def _discard(self) -> None:
        with hooks.lock:
            hooks.closers.pop(self, None)
            self._collected = None
            pump.leave(self)


def _until(trace: TraceData, stopped: int) -> TraceData:
    """Leaves out what other threads began while we waited, and the work that they launched."""
    on_host = pl.col("kind").is_in([Kind.API, Kind.MARKER, Kind.COUNTER, Kind.MEMORY])
    is_late = (on_host & (pl.col("start_ns") > stopped)).fill_null(False)
    # A runtime numbers its calls in order.
    number = pl.col("correlation")
    calls = trace.of_kind(Kind.API).group_by("backend")
    edges = calls.agg(late=number.filter(is_late).min(), kept=number.filter(~is_late).max())
    # Work can be read before its call is. Where every call is written at once, that work is late.
    prompt = [backend.name for backend in probe_backends() if not backend.holds_records_back]
    for backend, first_late, last_kept in edges.collect().rows():
        if backend in prompt and last_kept is not None:
            first_late = last_kept + 1
        if first_late is not None:
            is_late |= ((pl.col("backend") == backend) & (number >= first_late)).fill_null(False)
    unended = trace.scan().filter(is_late, pl.col("duration_ns").is_null()).select(pl.len())
    trace.metadata.health -= Counter({Health.UNFINISHED: unended.collect().item()})
    kept = trace.scan().filter(~is_late).select(trace.source.collect_schema().names())
    return TraceData(kept, trace.metadata, trace.keep_alive)


def _window_around(trace: TraceData, started: int, stopped: int) -> Window:
    """The program went on after this. An edge among the events would hide time between them."""
    start = pl.col("start_ns")
    extent = trace.scan().select(
        first=pl.min_horizontal(start.min(), started),
        last=pl.max_horizontal((start + pl.col("duration_ns").fill_null(0)).max(), stopped) + 1,
        host=pl.col("host").first(),
        rank=pl.col("rank").first(),
    )
    return Window(*extent.collect().row(0))


def record(path: str | os.PathLike[str] | None = None, *, force: bool = False) -> Recording:
    """A recording of this process, to start or to enter. With a path, it is saved when it stops."""
    ensure_init()
    return Recording(path, force=force)
