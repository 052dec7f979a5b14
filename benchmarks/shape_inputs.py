"""Training runs that are extreme in one respect. At ten times the size, so is the extreme."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

import accelscope
from accelscope.trace.metadata import Device, Metadata

_STEPS = 10
_LAUNCH_NS = 20_000
_ORIGIN_NS = 1_800_000_000 * 10**9


@dataclass(frozen=True)
class Shape:
    frames: int = 1
    names: int = 20
    streams: int = 2
    ranks: int = 1
    name_length: int = 60


def shapes(share: float) -> dict[str, Shape]:
    """With this share of each extreme."""

    def part(extreme: int) -> int:
        return max(round(extreme * share), 2)

    return {
        "stacks": Shape(frames=part(500)),
        "names": Shape(names=part(100_000)),
        "streams": Shape(streams=part(500)),
        "ranks": Shape(ranks=part(1024)),
        # Their number grows, and not their length, so that the bytes grow as the events do.
        "long_names": Shape(names=part(2000), name_length=4000),
    }


def write(path: Path, shape: Shape, events: int, seed: int = 0) -> None:
    """Each launch has an operator and a kernel; each step a marker, an all-reduce and a wait."""
    in_step = max(events // (4 * _STEPS * shape.ranks), 1)
    launches, step_ns = in_step * _STEPS, (in_step + 10) * _LAUNCH_NS
    number, rank = pl.col("number"), pl.col("rank")
    step = number // in_step
    began = _ORIGIN_NS + step * step_ns
    issued = began + (number % in_step + 1) * _LAUNCH_NS
    reduced = began + (in_step + 2) * _LAUNCH_NS
    late = (number * shape.ranks + rank).hash(seed).mod(12_000).cast(pl.Int64)

    def rows(kind: str, name: pl.Expr | str, start: pl.Expr, lasts, every=1, **columns):
        numbers = pl.LazyFrame().select(number=pl.int_range(0, launches, every))
        ranks = pl.LazyFrame().select(rank=pl.int_range(shape.ranks))
        columns |= {"kind": kind, "name": name, "start_ns": start, "duration_ns": lasts}
        columns |= {"host": pl.format("node{}", rank // 8), "pid": 100 + rank, "backend": "cuda"}
        values = {key: pl.lit(v) if isinstance(v, str) else v for key, v in columns.items()}
        return ranks.join(numbers, how="cross").with_columns(**values).drop("number")

    def host(*words, **columns) -> pl.LazyFrame:
        return rows(*words, tid=100 + rank, **columns)

    def device(*words, **columns) -> pl.LazyFrame:
        return rows(*words, device=rank % 8, **columns)

    padding = "cute::tuple<int, float>, " * (shape.name_length // 25)
    kernel = pl.format(f"void library::kernel_{{}}<{padding}128>(float*)", number % shape.names)
    operator = pl.format("aten::op_{}", number % min(shape.names, 200))
    # A stack of frames lasts for as many launches as it is deep.
    depth = min(shape.frames, in_step)
    level = number % in_step % depth
    under = pl.min_horizontal(depth, in_step - number % in_step + level)
    frame = pl.format("model.py({}): block_{}", level, level)
    opened = issued - level * _LAUNCH_NS - 1000 + level
    launch = {"correlation": number, "external_id": number}
    collective = {"collective": "all_reduce", "group": "world", "group_size": shape.ranks}
    collective |= {"sequence": step, "bytes": 1 << 20, "stream": 1000, "group_rank": rank}
    parts = [
        host("python", frame, opened, under * _LAUNCH_NS - 2 * level - 100),
        host("operator", operator, issued, 9000, external_id=number, shapes="[[64, 128]]"),
        host("api", "launch", issued + 1000, 5000, role="launch", **launch),
        device(
            "kernel", kernel, issued + 7000, late + 500, stream=number % shape.streams, **launch
        ),
        host("marker", "step", began, step_ns - 100, in_step, role="step", step=step),
        host("api", "wait", reduced, 6 * _LAUNCH_NS, in_step, role="wait"),
        device("collective", "allreduce", reduced + late, 90_000 - late, in_step, **collective),
    ]
    devices = [
        Device(each % 8, "GPU", host=f"node{each // 8}", rank=each) for each in range(shape.ranks)
    ]
    rows_of_all = pl.concat(parts, how="diagonal_relaxed").collect()
    trace = accelscope.Trace.from_events(rows_of_all, Metadata(devices=devices))
    trace.save(path, force=True)
