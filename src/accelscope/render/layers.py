"""What `accelscope layers` prints."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from accelscope.analysis import layers
from accelscope.render.output import records, stacked
from accelscope.render.parts import SHARE, listing
from accelscope.render.text import INDENT, Column, label, paragraph
from accelscope.trace.data import TraceData
from accelscope.trace.kinds import LayerStatus
from accelscope.wording.units import counted, duration, percent

_MEAN = Column("a run", "mean_ns", duration)
_SHARE = Column("share", "share", percent)
_NAME_WIDTH = 34


def _ending(name: str | None, width: int = _NAME_WIDTH) -> str:
    """Layers are named by their path in the model, whose end tells most."""
    return "" if name is None else name if len(name) <= width else f"…{name[1 - width :]}"


class LayerReport:
    """`settings` has the model, engine, version, device_name, warm_up and inputs."""

    def __init__(self, trace: TraceData, settings: Mapping[str, Any], top: int) -> None:
        self._settings, self._notes, self._top = settings, trace.metadata.notes, top
        runs, time = layers.run_times(trace), pl.col("duration_ns")
        figures = runs.select(
            mean_ns=time.mean(),
            median_ns=time.median(),
            min_ns=time.min(),
            max_ns=time.max(),
            spread_ns=time.std(),
            in_layers_ns=pl.col("in_layers").mean(),
        )
        self._runs = len(runs)
        self._inference = figures.select(pl.all().round().cast(pl.Int64))
        left_out = layers.layers_left_out(trace)
        self._tables = {
            "layers": layers.layer_spread(trace),
            "types": layers.layer_totals(trace, "layer_type"),
            "engines": layers.engine_totals(trace),
            "optimized_out": left_out.filter(status=LayerStatus.OPTIMIZED_OUT.value),
            "not_run": left_out.filter(status=LayerStatus.NOT_RUN.value),
            "stalls": layers.stalls(trace),
        }

    def to_dict(self) -> dict[str, Any]:
        return {
            **self._settings,
            "runs": self._runs,
            "inference": self._inference.row(0, named=True),
            **{name: records(table) for name, table in self._tables.items()},
            "notes": self._notes,
        }

    def to_frame(self) -> pl.DataFrame:
        return stacked(self._tables | {"inference": self._inference})

    def to_text(self) -> str:
        tables, top = self._tables, self._top
        totals = [_MEAN, *SHARE, Column("count", "count")]
        stalls = [Column("stalled", "stall_cycles"), Column("active", "active_cycles"), _SHARE]
        blocks = [
            self._opening(),
            self._slowest(),
            listing("By type", [*totals, label("type", "layer_type")], tables["types"], top),
            listing("By engine", [*totals, label("engine", "engine")], tables["engines"], top),
            self._left_out(),
            listing(
                "Stalls, in cycles a run", [*stalls, label("task", "name")], tables["stalls"], top
            ),
            [line for note in self._notes for line in paragraph(note, "")],
        ]
        return "\n\n".join("\n".join(block) for block in blocks if block)

    def _opening(self) -> list[str]:
        settings, run = self._settings, self._inference.row(0, named=True)
        engine = f"{settings['engine']} {settings['version'].partition('-')[0]}"
        shapes = (
            f"{it['name']} {'x'.join(map(str, it['shape'])) or 'scalar'}"
            for it in settings["inputs"]
        )
        time = {key.removesuffix("_ns"): duration(value) for key, value in run.items()}
        sentences = [
            f"A run takes {time['median']} at the median, from {time['min']} to {time['max']}.",
            f"Layers account for {time['in_layers']} of the mean, {time['mean']}.",
            f"Measured {counted(self._runs, 'run')}, after {settings['warm_up']} to warm up.",
            f"Inputs: {', '.join(shapes) or 'none'}",
        ]
        lines = paragraph(
            f"{settings['model']} on {settings['device_name']}, with {engine}", "", INDENT
        )
        return lines + [line for text in sentences for line in paragraph(text, rest=INDENT * 2)]

    def _slowest(self) -> list[str]:
        figures = [Column(word, f"{word}_ns", duration) for word in ("median", "min", "max")]
        columns = [_SHARE, *figures, label("type", "layer_type", lambda it: _ending(it, 14))]
        name = label("name", "name", lambda it: _ending(it, 27))
        return listing("Slowest layers", [*columns, name], self._tables["layers"], self._top)

    def _left_out(self) -> list[str]:
        gone, idle = self._tables["optimized_out"], self._tables["not_run"]
        lines = []
        if len(gone):
            lines = paragraph(f"Fused, folded or replaced: {_by_type(gone)}", "", INDENT)
            columns = [label("layer", "name", _ending), label("fused into", "fused_into", _ending)]
            lines += listing("", columns, gone.drop_nulls("fused_into"), self._top // 2 or 1)[1:]
        return lines + (paragraph(f"Not run: {_by_type(idle)}", "", INDENT) if len(idle) else [])


def _by_type(table: pl.DataFrame, most: int = 8) -> str:
    counts = (
        table["layer_type"].value_counts().sort("count", "layer_type", descending=[True, False])
    )
    parts = [f"{count:,} {name}" for name, count in counts.head(most).iter_rows()]
    return f"{counted(len(table), 'layer')} ({', '.join(parts)}{', …' * (len(counts) > most)})"
