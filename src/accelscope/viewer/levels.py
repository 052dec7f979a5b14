"""The tracks that are graphs: counters, and the memory in use."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from accelscope.analysis.arrays import Array
from accelscope.analysis.memory import memory_over_time
from accelscope.drawing.tracks import Part, track_numbers
from accelscope.trace.data import TraceData
from accelscope.trace.kinds import Kind
from accelscope.viewer.scene import Scene

Pool = tuple[str | None, int | None, int | None, str | None]


@dataclass
class Level:
    """Readings in order of time. Each holds until the next."""

    times: Array
    values: Array
    unit: str = ""

    @property
    def extent(self) -> tuple[float, float]:
        return float(np.min(self.values, initial=0)), float(np.max(self.values, initial=0))


def counters(scene: Scene) -> dict[int, Level]:
    """By track."""
    if not any(track.part is Part.COUNTER for track in scene.placed.tracks):
        return {}
    columns = ["kind", "role", "domain", "name", "host", "rank", "pid", "tid", "device", "stream"]
    readings = (
        scene.trace.of_kind(Kind.COUNTER)
        .filter(pl.col("value").is_finite(), pl.col("start_ns").is_not_null())
        .select(*columns, "start_ns", "value")
        .sort("start_ns", maintain_order=True)
        .collect()
    )
    readings = readings.select(
        "start_ns", "value", track=track_numbers(readings, scene.placed.keys)
    )
    return {
        track: Level(part["start_ns"].to_numpy(), part["value"].to_numpy())
        for (track,), part in readings.partition_by("track", as_dict=True).items()
    }


def pools(trace: TraceData) -> dict[Pool, Level]:
    """By host, rank, device and kind of memory."""
    parts = memory_over_time(trace).partition_by("host", "rank", "device", "memory", as_dict=True)
    return {
        (host, rank, device, memory): Level(
            part["time_ns"].to_numpy(), part["used_bytes"].cast(pl.Float64).to_numpy(), "bytes"
        )
        for (host, rank, device, memory), part in parts.items()
    }
