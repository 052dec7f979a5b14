"""One of the traces that are being merged: what it holds, and the changes it needs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from accelscope.readers.cuts import CUT_NOTE
from accelscope.trace.data import TraceData
from accelscope.trace.schema import COLUMNS, conform

DeviceKey = tuple[str | None, int | None, int]

NUMBERED_NOTE = "Processes that communicate but state no rank were numbered in order of their ids."

# Columns that hold another column's ids.
_FOLLOWERS = {"device": ["peer_device"], "stream": ["awaited_stream"]}


@dataclass
class Process:
    host: str | None
    rank: int | None
    pid: int | None
    devices: list[int]
    events: int
    first_ns: int | None
    last_ns: int | None
    total_ns: int

    @property
    def fingerprint(self) -> tuple[object, ...]:
        pid = self.pid if self.pid and self.pid > 0 else None
        return (self.host, pid, *self.devices, self.events, self.first_ns, self.total_ns)

    def lies_within(self, other: "Process") -> bool:
        same_place = self.fingerprint[:2] == other.fingerprint[:2] and other.rank in (
            self.rank,
            None,
        )
        first, last = self.first_ns or 0, self.last_ns or 0
        return same_place and (other.first_ns or 0) <= first and last <= (other.last_ns or 0)


class Piece:
    def __init__(self, trace: TraceData, path: Path | None) -> None:
        self.trace = trace
        self.path = path
        self.name = path.name if path else "a trace"
        self._rank: int | None = None
        self._moves: list[tuple[str, Mapping[int, int]]] = []

    @cached_property
    def processes(self) -> list[Process]:
        summary = self.trace.scan().group_by("host", "rank", "pid")
        rows = summary.agg(
            devices=pl.col("device").drop_nulls().unique().sort(),
            events=pl.len(),
            first_ns=pl.col("start_ns").min(),
            last_ns=pl.col("start_ns").max(),
            total_ns=pl.col("duration_ns").sum(),
        )
        return [Process(**row) for row in rows.collect().iter_rows(named=True)]

    @property
    def ranks(self) -> set[int]:
        return {process.rank for process in self.processes if process.rank is not None}

    @property
    def devices(self) -> list[DeviceKey]:
        keys = {(p.host, p.rank, device) for p in self.processes for device in p.devices}
        return sorted(keys, key=lambda key: key[2])

    @property
    def is_cut(self) -> bool:
        return any(note.startswith(CUT_NOTE) for note in self.trace.metadata.notes)

    @property
    def is_numbered(self) -> bool:
        """Whether its ranks only count from 0 among its own processes."""
        return NUMBERED_NOTE in self.trace.metadata.notes

    def lies_within(self, others: Sequence["Piece"]) -> bool:
        theirs = [process for other in others for process in other.processes]
        return all(any(map(process.lies_within, theirs)) for process in self.processes)

    def belongs_with(self, other: "Piece") -> bool:
        """Whether both come from one process at different times, or from one physical device."""
        if any(self._same_uuid(key, other) for key in set(self.devices) & set(other.devices)):
            return True
        return self._same_process(other) and not self._overlaps(other)

    def shares(self, key: DeviceKey, other: "Piece") -> bool:
        """Whether a device number that both use in one rank means the same device."""
        if self._uuid(key) and other._uuid(key):
            return self._same_uuid(key, other)
        return self._same_process(other)

    def set_rank(self, rank: int) -> None:
        self._rank = rank
        metadata = self.trace.metadata
        for record in (*self.processes, *metadata.devices, *metadata.tracks, *metadata.windows):
            record.rank = rank  # type: ignore[attr-defined]

    def shift_ranks(self, by: int) -> None:
        self._moves.append(("rank", {rank: rank + by for rank in self.ranks}))
        metadata = self.trace.metadata
        records: list[Any] = [*self.processes, *metadata.devices, *metadata.tracks]
        for record in records:
            record.rank = None if record.rank is None else record.rank + by

    def renumber(self, column: str, moved: Mapping[int, int]) -> None:
        if not moved:
            return
        self._moves += [(name, moved) for name in (column, *_FOLLOWERS.get(column, ()))]
        for track in self.trace.metadata.tracks:
            if track.column == column:
                track.id = moved.get(track.id, track.id)
            if column == "pid" and track.pid is not None:
                track.pid = moved.get(track.pid, track.pid)
        for device in self.trace.devices if column == "device" else ():
            device.device = moved.get(device.device, device.device)

    def events(self) -> pl.LazyFrame:
        present = self.trace.source.collect_schema()
        columns = {name: dtype for name, dtype in COLUMNS.items() if name in present}
        events = conform(self.trace.source, columns)
        for column, moved in self._moves:
            if column in present:
                events = events.with_columns(pl.col(column).replace(moved))
        if self._rank is not None:
            events = events.with_columns(rank=pl.lit(self._rank, pl.Int64))
        return events

    def _uuid(self, key: DeviceKey) -> str | None:
        return next((d.uuid for d in self.trace.devices if (d.host, d.rank, d.device) == key), None)

    def _same_uuid(self, key: DeviceKey, other: "Piece") -> bool:
        return self._uuid(key) is not None and self._uuid(key) == other._uuid(key)

    def _same_process(self, other: "Piece") -> bool:
        return bool(self._busiest_process and self._busiest_process == other._busiest_process)

    @cached_property
    def _busiest_process(self) -> tuple[str | None, int] | None:
        known = [(p.events, p.pid, p.host) for p in self.processes if p.pid and p.pid > 0]
        _, pid, host = max(known, key=lambda entry: entry[:2], default=(0, 0, None))
        return (host, pid) if pid else None

    def _overlaps(self, other: "Piece") -> bool:
        return self._span[0] <= other._span[1] and other._span[0] <= self._span[1]

    @cached_property
    def _span(self) -> tuple[int, int]:
        times = [ns for p in self.processes for ns in (p.first_ns, p.last_ns) if ns is not None]
        return min(times, default=0), max(times, default=0)
