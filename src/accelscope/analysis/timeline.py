"""A trace as ordered arrays: host spans nested in each other, and device work linked to them."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import polars as pl

from accelscope.analysis.arrays import LATEST, Array, at, sum_by
from accelscope.analysis.caching import once_per_trace
from accelscope.analysis.gathering import gather
from accelscope.analysis.loops import nesting
from accelscope.analysis.places import alike, device_columns, with_devices, with_threads
from accelscope.analysis.selectors import (
    IS_CALL,
    IS_FRAME,
    IS_HOST,
    IS_MARKER,
    IS_OPERATOR,
    has_role,
)
from accelscope.analysis.spans import ordered
from accelscope.trace.data import TraceData
from accelscope.trace.kinds import Role
from accelscope.trace.schema import as_text

# For under one site in so many, picking them first is quicker than working out columns for all.
_FEW = 8


class Timeline:
    """`host` is grouped by family of threads, and `work` by device. An index of -1 means none."""

    def __init__(self, trace: TraceData, with_ids: bool = False) -> None:
        gathered = gather(trace, sequences=with_ids)
        self.sites, self.devices = with_devices(with_threads(gathered.sites), trace.devices)
        self.side = gathered.side
        self._evaluated: dict[bytes, Array] = {}
        host, work = gathered.host, gathered.work
        self._close_open_ranges(host, work)
        self.host = ordered(host, self.numbers("family"), len(self.sites), self._depth())
        self.work = ordered(work, self.numbers("device_row"), len(self.devices))
        self._correlation = work["correlation"] if with_ids else None
        # For each piece of work, the call that launched it, and the span that asked for it.
        self.launch = self._link(host, work, "correlation", IS_CALL, alike("process", "backend"))
        self.origin = self._origins(host, work)
        self._graph_node = work.get("graph_node") if len(self.side["captures"]) else None
        self.sequence = host.get("sequence")
        # Sync records name calls by correlation.
        self.side["syncs"] = self._link_syncs(host)

    def numbers(self, column: str | pl.Expr) -> Array:
        """An integer for each site, or -1."""
        values = pl.col(column) if isinstance(column, str) else column
        return self._for_each_site(values.cast(pl.Int32).fill_null(-1))

    def flags(self, condition: pl.Expr) -> Array:
        """For each site, whether it meets the condition."""
        return self._for_each_site(condition.fill_null(False))

    def _for_each_site(self, values: pl.Expr) -> Array:
        key = values.meta.serialize()
        if key not in self._evaluated:
            self._evaluated[key] = self.sites.select(values).to_series().to_numpy()
        return self._evaluated[key]

    def describe(self, site: Array | pl.Series, *columns: str | pl.Expr) -> pl.DataFrame:
        """These columns of each given site, as plain values; null for -1. They go row by row."""
        sites, index = self.sites, pl.Series(site)
        is_none = index < 0
        if _FEW * len(index) < len(sites):
            sites, index = sites[index.clip(0)], pl.int_range(len(index), eager=True)
        table = sites.select(*columns).select(pl.all().gather(index.set(is_none, None)))
        return as_text(table.lazy()).collect()

    def busy_devices(self) -> Iterator[tuple[int, slice]]:
        """Each device that did timed work, and its rows of `work`."""
        for device in range(len(self.devices)):
            rows = self.work.rows(device)
            if rows.stop > rows.start:
                yield device, rows

    def with_device_columns(self, table: pl.DataFrame, name: bool = False) -> pl.DataFrame:
        """The table with the device's host, rank and number in place of `device_row`."""
        columns = device_columns(self.devices).select(pl.all().gather(table["device_row"]))
        return (columns if name else columns.drop("name")).hstack(table.drop("device_row"))

    def enclosing(self, span: Array, condition: pl.Expr) -> Array:
        """For each given span, the innermost that meets the condition, be it the span itself."""
        flags = self.flags(condition)
        if not flags.any():
            return np.full(len(span), -1, np.int32)
        return at(nesting.nearest(self.parent, self.host.site, flags), span)

    def outermost_operator(self, span: Array) -> Array:
        """For each given operator, the one that the program called. Other spans stay."""
        return nesting.climb(span, self.parent, self.host.site, self.flags(IS_OPERATOR))

    def open_at(self, family: Array, time: Array) -> Array:
        """The innermost span that is open at each time, in each given family of threads."""
        host = self.host
        return nesting.open_at(family, time, host.start, host.end, self.parent, host.bounds)

    def issued(self, rows: slice | Array = slice(None)) -> Array:
        """When the host asked for each piece of work, or failing that, when it started."""
        origin = self.origin[rows]
        times = at(self.host.start, origin)
        np.copyto(times, self.work.start[rows], where=origin < 0)
        return times

    def correlations(self, rows: slice | Array) -> pl.Series:
        assert self._correlation is not None
        return pl.Series(self._correlation[rows]).replace(nesting.NO_KEY, None)

    def names(self, span: Array) -> pl.Series:
        return self.describe(at(self.host.site, span), "name")["name"]

    @cached_property
    def parent(self) -> Array:
        host, threads, families = self.host, self.numbers("thread"), self.numbers("family")
        return nesting.nest(host.start, host.end, host.site, threads, families, self.flags(IS_CALL))

    @cached_property
    def author(self) -> Array:
        """`origin`; but for replayed work, the span that captured it, if in a range of its own."""
        if self._graph_node is None:
            return self.origin
        captures = self.side["captures"]
        nodes = self.describe(captures["site"], "process", "family")
        span = self.open_at(
            nodes["family"].to_numpy(writable=True), captures["start_ns"].to_numpy(writable=True)
        )
        nodes = nodes.select("process", node=captures["graph_node"], span=span)
        work = {"process": self.numbers("process")[self.work.site], "node": self._graph_node}
        nodes = nodes.unique(list(work))
        joined = pl.DataFrame(work).join(nodes, list(work), "left", maintain_order="left")
        span = joined["span"].fill_null(-1).to_numpy()
        is_range = (IS_MARKER | IS_OPERATOR | has_role(Role.MODULE)) & ~has_role(Role.STEP)
        ended = at(self.host.end, self.enclosing(span, is_range), LATEST)
        return np.where(ended <= self.issued(), span, self.origin)

    @cached_property
    def totals(self) -> pl.DataFrame:
        """The sites, each with the `total_ns` of its events."""
        host, work = (
            sum_by(spans.site, spans.durations(), len(self.sites))
            for spans in (self.host, self.work)
        )
        finished = ~pl.col("unfinished")
        return self.sites.with_columns(total_ns=pl.lit(pl.Series(host + work)) * finished)

    def _depth(self) -> Array:
        """Of spans with the same times, the one with the lower number encloses the other."""
        return self.numbers(IS_FRAME * 1 + IS_OPERATOR * 2 + IS_CALL * 3)

    def _close_open_ranges(self, host: dict[str, Array], work: dict[str, Array]) -> None:
        """A range that never ended encloses all that follows it."""
        is_open = self.flags(pl.col("unfinished") & IS_HOST & ~IS_CALL)
        if is_open.any() and len(host["end"]):
            last = work["end"].max(initial=host["end"].max())
            host["end"][is_open[host["site"]]] = last + 1

    def _scopes(self, launchers: pl.Expr, scope: pl.Expr) -> Array:
        return self.numbers(pl.when(launchers | ~IS_HOST).then(scope))

    def _link(
        self, host: dict[str, Array], work: dict[str, Array], key: str, by: pl.Expr, scope: pl.Expr
    ) -> Array:
        scopes = self._scopes(by, scope)
        return nesting.link(host[key], self.host.site, scopes, work.pop(key), self.work.site)

    def _origins(self, host: dict[str, Array], work: dict[str, Array]) -> Array:
        """The launch; but the operator that work names, if the launch is missing or on a worker."""
        if "external_id" not in host:
            return self.launch
        families = pl.col("family").filter(IS_CALL | IS_OPERATOR).n_unique().over("process")
        if not self.flags(families > 1).any() and (self.launch >= 0).all():
            return self.launch
        named = self._link(host, work, "external_id", IS_OPERATOR | IS_MARKER, pl.col("process"))
        family = self.numbers("family")
        apart = at(family, at(self.host.site, named)) != at(family, at(self.host.site, self.launch))
        return np.where((named >= 0) & apart, named, self.launch)

    def _link_syncs(self, host: dict[str, Array]) -> pl.DataFrame:
        syncs = self.side["syncs"]
        calls = np.empty(0, np.int32)
        if len(syncs):
            keys = pl.concat([syncs["correlation"], syncs["awaited_correlation"]])
            calls = nesting.link(
                host["correlation"],
                self.host.site,
                self._scopes(IS_CALL, alike("process", "backend")),
                keys.fill_null(nesting.NO_KEY).to_numpy(),
                np.tile(syncs["site"].to_numpy(), 2),
            )
        return syncs.with_columns(call=calls[: len(syncs)], awaited_call=calls[len(syncs) :])


@once_per_trace
def timeline(trace: TraceData) -> Timeline:
    return Timeline(trace)


@once_per_trace
def timeline_with_ids(trace: TraceData) -> Timeline:
    """For tables with a row for each piece of work. A report does not need, or pay for, the ids."""
    return Timeline(trace, with_ids=True)
