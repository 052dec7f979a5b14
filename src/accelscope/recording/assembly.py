"""The last pass: applies to parts what is known only at the end."""

import socket
from collections.abc import Mapping, Sequence

import polars as pl

from accelscope.recording.collected import Collected
from accelscope.recording.harvest import Harvester, Learned, decoder_of
from accelscope.recording.processes import DeviceNumbers, RecordedProcess, describe
from accelscope.trace.clocks import DeviceClock
from accelscope.trace.data import TraceData
from accelscope.trace.metadata import Metadata
from accelscope.trace.parts import joined
from accelscope.trace.schema import COLUMNS, LABEL


def recorded_processes(harvester: Harvester) -> list[RecordedProcess]:
    """In the order in which they started, with their devices numbered."""
    host = socket.gethostname()
    folders = harvester.folders()
    processes = [RecordedProcess(each, harvester.texts.facts(each), host) for each in folders]
    processes.sort(key=lambda process: process.started)
    numbers = DeviceNumbers()
    for process in processes:
        numbers.assign(process)
    return processes


def assemble(
    collected: Collected, processes: Sequence[RecordedProcess], metadata: Metadata
) -> TraceData:
    """The trace of these processes. `metadata` is filled in."""
    metadata.producer = "accelscope"
    frames = []
    by_name = {process.folder.name: process for process in processes}
    clocks = {name: device_clocks(collected.learned[name]) for name in by_name}
    for name, process in by_name.items():
        describe(process, metadata)
        metadata.health.update(collected.learned[name].health)
        for device, clock in clocks[name].items():
            metadata.clocks.append(clock.describe(f"process {process.pid}'s device {device}"))
    for (name, backend), parts in collected.frames().items():
        if name in by_name:
            events = joined(parts)
            if finish := getattr(decoder_of(backend), "finish", None):
                events = finish(events, metadata.health)
            frames.append(placed(events, backend, by_name[name], clocks[name]))
    return TraceData(joined(frames), metadata, keep_alive=collected)


def device_clocks(learned: Learned) -> dict[int, DeviceClock]:
    return {device: DeviceClock(it) for device, it in learned.clocks.items() if it.windows}


def placed(
    events: pl.LazyFrame, backend: str, process: RecordedProcess, clocks: Mapping[int, DeviceClock]
) -> pl.LazyFrame:
    """The events on the host's clock, with where they ran."""
    columns = events.collect_schema().names()
    if "on_device_clock" in columns and "start_ns" in columns and clocks:
        start = pl.col("start_ns")
        shifts = (
            pl.when(pl.col("on_device_clock") & (pl.col("device") == device)).then(it.shift(start))
            for device, it in clocks.items()
        )
        events = events.with_columns(start + pl.coalesce(*shifts, 0))
    if "backend" not in columns:
        events = events.with_columns(backend=pl.lit(backend, LABEL))
    for owner, numbers in process.device_numbers.items():
        if moved := {own: number for own, number in numbers.items() if own != number}:
            events = events.with_columns(
                pl.when(pl.col("backend") == owner)
                .then(pl.col(column).replace(moved))
                .otherwise(column)
                for column in ("device", "peer_device")
                if column in columns
            )
    if "adopted_by" in columns:
        events = events.with_columns(backend=pl.coalesce("adopted_by", "backend"))
    return events.drop(name for name in columns if name not in COLUMNS).with_columns(
        host=pl.lit(process.host, LABEL),
        rank=pl.lit(process.rank, pl.Int64),
        pid=pl.lit(process.pid, pl.Int64),
    )
