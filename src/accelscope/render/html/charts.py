"""The small charts: the split of device time, steps, ranks and memory."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from accelscope.analysis.arrays import Array
from accelscope.analysis.memory import memory, memory_over_time
from accelscope.analysis.steps import IS_SETTLED
from accelscope.drawing.density import peaks, pixel_edges
from accelscope.render.html.limits import MOST_BARS
from accelscope.render.html.panels import Panel
from accelscope.render.parts import with_places
from accelscope.render.sections import DEVICE_PARTS, hidden_communication
from accelscope.render.text import Row
from accelscope.trace.data import TraceData
from accelscope.wording.units import counted, duration, size

_COLOURS = dict(zip(DEVICE_PARTS, ["compute", "communication", "copy", "idle"], strict=True))
_RANK_CHARTS = [
    ("Kept the others waiting", "delay_ns", "communication"),
    ("Waited for the others", "waiting_ns", "compute"),
]
_FEWEST_DEVICES = 16
_POOL = ["host", "rank", "device", "memory"]
_MOST_POOLS = 2
_AREA_COLUMNS = 600
# Warm-up may dwarf the other steps, so the scale ends at this many times their longest.
_HEADROOM = 2


@dataclass
class Split:
    """A bar for each device: its place, its span, and each part's colour, words, time and share."""

    devices: list[tuple[str, int, list[tuple[str, str, int, float]]]]


@dataclass
class Bars:
    caption: str
    # What a bar stands for, and each one's number, colour and time.
    noun: str
    bars: list[tuple[int, str, int]]
    # The time that the full height stands for.
    scale_ns: int
    ends: tuple[str, str]
    # The colours that have a meaning, which is their name.
    legend: list[str]


@dataclass
class Area:
    caption: str
    outline: str
    top: str
    ends: tuple[str, str]


def device_panels(devices: pl.DataFrame, top: int) -> list[Panel]:
    if devices.is_empty():
        return []
    table, most = with_places(devices), max(top, _FEWEST_DEVICES)
    names = ", ".join(table["name"].drop_nulls().unique(maintain_order=True))
    said = hidden_communication(table.row(0, named=True)) if len(table) == 1 else []
    if len(table) > most:
        said = [f"{most} of {len(table):,} devices, evenly from the least compute to the most."]
        chosen = np.linspace(0, len(table) - 1, most).round().astype(int)
        table = table.sort("compute_ns", maintain_order=True)[chosen]
    split = Split([(row["place"], row["span_ns"], _parts(row)) for row in table.to_dicts()])
    title = "Device time, from first work to last" + (f", on {names}" if names else "")
    return [Panel(title, [split, *said], is_wide=True)]


def _parts(device: Row) -> list[tuple[str, str, int, float]]:
    return [
        (_COLOURS[part], words, device[part], device[part] / (device["span_ns"] or 1))
        for part, words in DEVICE_PARTS.items()
    ]


def step_bars(steps: pl.DataFrame) -> Bars | None:
    if len(steps) < 2:
        return None
    longest = steps["duration_ns"].top_k(1).item()
    settled = steps.filter(IS_SETTLED).select(pl.max("duration_ns")).item()
    top = min(longest, _HEADROOM * (settled or longest)) or 1
    shown = _highest(steps, "duration_ns").select("step", "phase", "duration_ns")
    caption = "Time of each step" + _thinned(steps, "step")
    caption += f". The longest took {duration(longest)}" if longest > top else ""
    ends = f"step {steps['step'][0]}", f"step {steps['step'][-1]}"
    return Bars(caption, "Step", shown.rows(), top, ends, sorted(set(shown["phase"])))


def rank_panels(waits: pl.DataFrame) -> list[Panel]:
    waits, panels = waits.sort("rank"), []
    ends = f"rank {waits['rank'][0]}", f"rank {waits['rank'][-1]}"
    for title, column, colour in _RANK_CHARTS:
        if top := waits[column].top_k(1).item():
            rows = _highest(waits, column).select("rank", pl.lit(colour), column).rows()
            bars = Bars("By rank" + _thinned(waits, "rank"), "Rank", rows, top, ends, [])
            panels.append(Panel(title, [bars], is_wide=len(rows) > MOST_BARS // 2))
    return panels


def _highest(table: pl.DataFrame, column: str) -> pl.DataFrame:
    """Of neighbours that must share a bar, the highest, so that no outlier is lost."""
    bar = pl.int_range(pl.len()) // _per_bar(table)
    return (
        table.group_by(bar=bar, maintain_order=True)
        .agg(pl.all().get(pl.col(column).arg_max()))
        .drop("bar")
    )


def _per_bar(table: pl.DataFrame) -> int:
    return -(-len(table) // MOST_BARS)


def _thinned(table: pl.DataFrame, noun: str) -> str:
    count = _per_bar(table)
    return f"; a bar is the highest of {counted(count, noun)}" if count > 1 else ""


def memory_areas(trace: TraceData) -> list[Area]:
    """Of the pools with the highest peaks."""
    pools = memory(trace).filter(pl.col("peak_bytes") > 0)
    if pools.is_empty():
        return []
    pools = with_places(pools).sort("peak_bytes", descending=True, maintain_order=True)
    areas = []
    for pool in pools.head(_MOST_POOLS).to_dicts():
        own = memory_over_time(trace).filter(pl.col(key).eq_missing(pool[key]) for key in _POOL)
        times, used = own["time_ns"].to_numpy(), own["used_bytes"].to_numpy()
        if span := int(times[-1] - times[0]):
            edges = pixel_edges(times[0], times[-1] + 1, _AREA_COLUMNS)
            heights = peaks(times, used.astype(float), edges) / pool["peak_bytes"]
            caption = "In use: " + ", ".join(filter(None, [pool["place"], pool["memory"]]))
            ends = "first change", f"{duration(span)} later"
            areas.append(Area(caption, outline(heights), size(pool["peak_bytes"]), ends))
    return areas


def outline(heights: Array) -> str:
    """An SVG path around columns of these heights, from 0 to 1, in a box of 1000 by 100."""
    tops = 100 - np.rint(np.nan_to_num(heights).clip(0, 1) * 100).astype(int)
    changes = np.flatnonzero(np.diff(tops, prepend=100))
    corners = (f"H{1000 * column / len(tops):.5g}V{tops[column]}" for column in changes.tolist())
    return f"M0 100{''.join(corners)}H1000V100z"
