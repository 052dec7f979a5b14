"""From a spool to a trace, whether its launcher is here or was killed."""

import errno
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl

from accelscope.recording.assembly import assemble, recorded_processes
from accelscope.recording.collected import Collected
from accelscope.recording.harvest import Harvester
from accelscope.recording.processes import RecordedProcess, endings
from accelscope.recording.store import Store, locked
from accelscope.recording.windows import with_windows
from accelscope.spool.root import Losses, Spool
from accelscope.trace.data import TraceData
from accelscope.trace.errors import TraceError
from accelscope.trace.file import read_through
from accelscope.trace.health import Health
from accelscope.trace.metadata import Metadata

_SIGNS_OF_DAMAGE = (
    *(ValueError, LookupError, TypeError, AttributeError, OverflowError),
    *(pl.exceptions.PolarsError, pl.exceptions.PanicException),
)


def open_spool(path: Path) -> TraceData:
    """The spool as a trace. It is left as it is."""
    spool = Spool(path)
    try:
        with locked(spool):
            collected, processes = collect(spool)
        trace = spool_trace(spool, collected, processes, Metadata())
    except _SIGNS_OF_DAMAGE as error:
        reason = str(error).partition("\n")[0]
        raise TraceError(f"The spool {path} is damaged: {reason}") from error
    read_through(trace, path)
    return trace


def collect(spool: Spool) -> tuple[Collected, list[RecordedProcess]]:
    """What the background decoder has stored, and all that it has not."""
    harvester, collected = Harvester(spool), Collected()
    Store(harvester).resume(collected)
    for batch in harvester.batches():
        collected.add(batch)
    collected.add(harvester.unfinished())
    return collected, recorded_processes(harvester)


def spool_trace(
    spool: Spool,
    collected: Collected,
    processes: Sequence[RecordedProcess],
    metadata: Metadata,
    known_endings: Mapping[int, Health | None] | None = None,
) -> TraceData:
    """`known_endings` are what the launcher saw, with None for an ordinary exit."""
    losses = spool.losses()
    count_losses(losses, metadata)
    known = dict(known_endings or {})
    exited = {pid for pid, ending in known.items() if ending is None}
    had_open = {name for name, it in collected.learned.items() if it.health[Health.UNFINISHED]}
    # Once the recording has stopped, a process cannot say that it has exited.
    unusual = {} if losses.stopped_by else endings(processes, had_open, exited)
    metadata.health.update((unusual | {pid: it for pid, it in known.items() if it}).values())
    if not metadata.program and processes:
        metadata.program = processes[0].facts["process"][0].get("name")
    return with_windows(assemble(collected, processes, metadata), spool, processes)


def count_losses(losses: Losses, metadata: Metadata, dropped_before: int = 0) -> None:
    metadata.health[Health.DROPPED] += losses.dropped - dropped_before
    if losses.stopped_by:
        advice = " Set TMPDIR to a local folder with more room." * (
            losses.stopped_by == errno.ENOSPC
        )
        metadata.note(
            "The recording stopped early, because a process could not write to the spool: "
            f"{os.strerror(losses.stopped_by)}.{advice}"
        )
