"""Every analysis by name. Each is a method of `Trace`, and a table in `query`."""

from collections.abc import Callable

import polars as pl

from accelscope.analysis import (
    attribution,
    critical_path,
    device_markers,
    device_time,
    efficiency,
    idle,
    lines,
    markers,
    memory,
    phases,
    queues,
    ranks,
    small_kernels,
    steps,
    totals,
    tree,
)
from accelscope.trace.data import TraceData

TABLES: dict[str, Callable[[TraceData], pl.DataFrame]] = {
    "device_time": device_time.device_time,
    "overlap": device_time.overlap,
    "kernels": totals.kernels,
    "kernel_types": totals.kernel_types,
    "tasks": totals.tasks,
    "layers": totals.layers,
    "calls": totals.calls,
    "host_operators": totals.host_operators,
    "copies": totals.copies,
    "markers": markers.markers,
    "marker_ranges": markers.marker_ranges,
    "device_markers": device_markers.device_markers,
    "memory": memory.memory,
    "memory_over_time": memory.memory_over_time,
    "memory_at_peak": memory.memory_at_peak,
    **ranks.TABLES,
    "steps": steps.steps,
    "step_summary": steps.step_summary,
    "idle": idle.idle,
    "gaps": idle.gaps,
    "phases": phases.phases,
    "lines": lines.lines,
    "attribution": attribution.attribution,
    "operators": attribution.operators,
    "tree": tree.tree,
    "queues": queues.queues,
    "launches": queues.launches,
    "critical_path": critical_path.critical_path,
    "efficiency": efficiency.efficiency,
    "small_grids": small_kernels.small_grids,
    "fusible_runs": small_kernels.fusible_runs,
}
