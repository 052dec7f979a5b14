"""The trace as users hold it: its events, and each analysis as a method."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import polars as pl

from accelscope.render.export import export, is_export
from accelscope.render.report import DEFAULT_ROWS, Report
from accelscope.trace import file
from accelscope.trace.data import TraceData
from accelscope.trace.errors import AccelscopeError, TraceError
from accelscope.trace.metadata import Metadata
from accelscope.trace.schema import COLUMNS, conform

if TYPE_CHECKING:
    from accelscope.render.check import Check
    from accelscope.render.diff import Diff


class Trace(TraceData):
    @classmethod
    def of(cls, data: TraceData) -> Self:
        return cls(data.source, data.metadata, data.keep_alive, data.keeps_order)

    @classmethod
    def from_events(cls, events: pl.DataFrame, metadata: Metadata | None = None) -> Self:
        """A trace of a frame that has any of the schema's columns; the others are null."""
        if unknown := [name for name in events.columns if name not in COLUMNS]:
            raise TraceError(f"A trace has no column {unknown[0]!r}. Put it in `args`, as JSON.")
        columns = {name: COLUMNS[name] for name in ["kind", *events.columns]}
        try:
            return cls(conform(events.lazy(), columns).collect().lazy(), metadata or Metadata())
        except pl.exceptions.PolarsError as error:
            raise TraceError(f"The events do not fit a trace's columns: {error}") from error

    def save(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """As Parquet; or for other viewers, if the name ends in .pftrace, .json or .json.gz."""
        write = export if is_export(Path(path)) else file.write
        write(self, Path(path), force=force)

    def report(self, top: int | None = None) -> Report:
        """Findings and tables, with at most `top` rows of each in the text."""
        return Report(self, top)

    def diff(self, after: TraceData, top: int = DEFAULT_ROWS) -> "Diff":
        """How much slower or faster a step is in `after` than here, and why."""
        from accelscope.render.diff import Diff

        if not isinstance(after, TraceData):
            raise TypeError(f"diff takes a trace, not {type(after).__name__}. Open it with load().")
        return Diff(self, after, top)

    def check(self, top: int = 5) -> "Check":
        """Hangs, mismatches and bad buffers, with at most `top` of them in the text."""
        from accelscope.checks.digest import digest
        from accelscope.checks.verdict import judge
        from accelscope.render.check import Check

        return Check(judge([digest(self)]), self.metadata, top)

    def _repr_html_(self) -> str:
        return self.report()._repr_html_()

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self.report()))

    def table(self, name: str) -> pl.DataFrame:
        """The result of the analysis with this name, which is also that of its method."""
        from accelscope.findings.tables import TABLES  # loads NumPy

        if name not in TABLES:
            raise AccelscopeError(f"There is no table {name!r}. Choose from {', '.join(TABLES)}.")
        return TABLES[name](self).clone()

    def device_time(self) -> pl.DataFrame:
        """Each device's span, split into compute, exposed traffic and idle time."""
        return self.table("device_time")

    def overlap(self) -> pl.DataFrame:
        """The share of communication, and of copies, that compute hides."""
        return self.table("overlap")

    def kernels(self) -> pl.DataFrame:
        """Device time by name of kernel or collective."""
        return self.table("kernels")

    def tasks(self) -> pl.DataFrame:
        """Device time by name of NPU task."""
        return self.table("tasks")

    def layers(self) -> pl.DataFrame:
        """Time by layer of a model."""
        return self.table("layers")

    def calls(self) -> pl.DataFrame:
        """Host time and failures by runtime call."""
        return self.table("calls")

    def host_operators(self) -> pl.DataFrame:
        """Host time by operator."""
        return self.table("host_operators")

    def copies(self) -> pl.DataFrame:
        """Copies and fills, with their bandwidth."""
        return self.table("copies")

    def markers(self) -> pl.DataFrame:
        """Host and device time by marker."""
        return self.table("markers")

    def device_markers(self) -> pl.DataFrame:
        """Time by name of the spans that were timed on a device."""
        return self.table("device_markers")

    def marker_ranges(self) -> pl.DataFrame:
        """Every marker range, with its extent on the device."""
        return self.table("marker_ranges")

    def memory(self) -> pl.DataFrame:
        """Each pool's peak, and what was never freed."""
        return self.table("memory")

    def memory_over_time(self) -> pl.DataFrame:
        """The bytes in use after each allocation and release."""
        return self.table("memory_over_time")

    def memory_at_peak(self) -> pl.DataFrame:
        """What was live at each pool's peak."""
        return self.table("memory_at_peak")

    def ranks(self) -> pl.DataFrame:
        """How long each rank kept the others waiting."""
        return self.table("ranks")

    def rank_waits(self) -> pl.DataFrame:
        """Each rank's waiting and transfer time, and the delay that it caused or passed on."""
        return self.table("rank_waits")

    def collectives(self) -> pl.DataFrame:
        """Each collective and message, matched across ranks and split into transfer and waiting."""
        return self.table("collectives")

    def arrivals(self) -> pl.DataFrame:
        """Each rank's part in each collective and message, on one clock."""
        return self.table("arrivals")

    def bandwidths(self) -> pl.DataFrame:
        """Algorithm and bus bandwidth by operation, size and group."""
        return self.table("bandwidths")

    def traffic(self) -> pl.DataFrame:
        """The bytes from each rank to each other."""
        return self.table("traffic")

    def clocks(self) -> pl.DataFrame:
        """Each rank's clock against a reference rank's: offset, drift and uncertainty."""
        return self.table("clocks")

    def aligned(self) -> Self:
        """This trace with all ranks' events on one clock."""
        from accelscope.analysis.ranks import aligned

        return self.of(aligned(self))

    def kernel_types(self) -> pl.DataFrame:
        """Device time by type of layer and engine."""
        return self.table("kernel_types")

    def findings(self) -> pl.DataFrame:
        """What to change, largest time at stake first."""
        return self.table("findings")

    def steps(self) -> pl.DataFrame:
        """Each step's time and phase, and what was different in the slow ones."""
        return self.table("steps")

    def step_summary(self) -> pl.DataFrame:
        """How long a step takes once warm-up is over."""
        return self.table("step_summary")

    def idle(self) -> pl.DataFrame:
        """Each device's idle time by cause."""
        return self.table("idle")

    def gaps(self) -> pl.DataFrame:
        """Every gap in a device's work, with its cause."""
        return self.table("gaps")

    def phases(self) -> pl.DataFrame:
        """The host's time in each phase of PyTorch's steps."""
        return self.table("phases")

    def lines(self) -> pl.DataFrame:
        """Idle time, blocking calls and launches by line of the user's Python."""
        return self.table("lines")

    def attribution(self) -> pl.DataFrame:
        """The launch, operator, module, marker and frame of every piece of device work."""
        return self.table("attribution")

    def operators(self) -> pl.DataFrame:
        """Device time by operator and input shapes."""
        return self.table("operators")

    def tree(self) -> pl.DataFrame:
        """Self and total device time, as a tree of what it was launched under."""
        return self.table("tree")

    def queues(self) -> pl.DataFrame:
        """Launch latency and queue depth by stream."""
        return self.table("queues")

    def launches(self) -> pl.DataFrame:
        """The latency and queue depth of every launch."""
        return self.table("launches")

    def efficiency(self) -> pl.DataFrame:
        """FLOP/s and bytes/s of operators, against the device's peak."""
        return self.table("efficiency")

    def small_grids(self) -> pl.DataFrame:
        """Kernels with too few blocks to fill their device."""
        return self.table("small_grids")

    def fusible_runs(self) -> pl.DataFrame:
        """Repeated runs of short kernels."""
        return self.table("fusible_runs")

    def critical_path(self, step: int | None = None) -> pl.DataFrame:
        """What decided the time of this step, or of a typical one, summed by cause."""
        from accelscope.analysis.critical_path import critical_path_of

        return critical_path_of(self, step)
