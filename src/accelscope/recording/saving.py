"""Turns a finished launch's spool into saved traces."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import polars as pl

from accelscope.recording.launcher import Launch
from accelscope.recording.leftover import collect, spool_trace
from accelscope.recording.naming import OutputName
from accelscope.recording.no_work import explain_no_work
from accelscope.recording.processes import RecordedProcess
from accelscope.trace import file
from accelscope.trace.data import TraceData
from accelscope.trace.errors import AccelscopeError
from accelscope.trace.health import Health
from accelscope.trace.kinds import WORK, Role
from accelscope.trace.metadata import Metadata

# Polars holds many pieces at once. Pieces of this size are as fast as its usual, larger ones.
ROWS_IN_FLIGHT = 1 << 14
# Communication counts, since a job of ranks needs no device.
_IS_WORK = pl.col("kind").is_in(WORK) | (pl.col("role") == Role.COMMUNICATE.value)
_IS_FORWARD = pl.col("role") == Role.FORWARD.value


def save(launch: Launch, output: OutputName) -> list[Path]:
    """Removes the spool once everything in it is saved."""
    try:
        paths = write_traces(launch, output, is_over=True)
    except (AccelscopeError, OSError) as error:
        rescue = f"accelscope convert {launch.spool.path} -o FILE"
        raise AccelscopeError(f"{error} The recording is kept. Save it with: {rescue}") from error
    launch.spool.remove()
    return paths


def write_traces(launch: Launch, output: OutputName, *, is_over: bool) -> list[Path]:
    collected, processes = collect(launch.spool)
    endings: dict[int, Health | None] = dict.fromkeys(launch.left_running, Health.LEFT_RUNNING)
    was_killed = (launch.program.status or 0) < 0
    endings[launch.program.pid] = Health.ENDED_EARLY if was_killed else None
    paths = []
    for rank, group in _files(processes, output.per_rank):
        metadata = Metadata(program=launch.name, notes=list(launch.notes))
        others = {each.pid for each in processes} - {each.pid for each in group}
        own_endings = {pid: ending for pid, ending in endings.items() if pid not in others}
        trace = spool_trace(launch.spool, collected, group, metadata, own_endings)
        if not is_over:
            del metadata.health[Health.LEFT_RUNNING]
        is_whole = not metadata.health[Health.DROPPED] and not metadata.windows
        if is_whole and not _has_any(trace, _IS_WORK):
            status, ran = launch.program.status, _has_any(trace, _IS_FORWARD)
            metadata.note(explain_no_work(group, launch.backends, status, ran_a_model=ran))
        with pl.Config(streaming_chunk_size=ROWS_IN_FLIGHT):
            paths.append(output.write(rank, partial(file.write, trace)))
    return paths


def _has_any(trace: TraceData, condition: pl.Expr) -> bool:
    return not trace.scan().filter(condition).select("kind").head(1).collect().is_empty()


def _files(
    processes: Sequence[RecordedProcess], per_rank: bool
) -> list[tuple[int | None, Sequence[RecordedProcess]]]:
    """Processes with no rank, such as the ranks' launcher, go with the lowest."""
    ranks = sorted({process.rank for process in processes if process.rank is not None})
    if not per_rank or not ranks:
        return [(None, processes)]
    groups: dict[int | None, list[RecordedProcess]] = {rank: [] for rank in ranks}
    for process in processes:
        groups[ranks[0] if process.rank is None else process.rank].append(process)
    return list(groups.items())
