"""How a user wants a trace read: which part of it, and which further kernels communicate."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Self

import polars as pl

from accelscope.analysis.steps import step_windows
from accelscope.readers.cuts import Cut, Numbers, Stretch
from accelscope.readers.cutting import apply_cut, chosen_among, cut_note
from accelscope.trace.data import TraceData
from accelscope.trace.errors import AccelscopeError
from accelscope.trace.kinds import Kind
from accelscope.trace.metadata import Metadata
from accelscope.trace.schema import KIND
from accelscope.wording.units import spelled

COMMUNICATION_SETTING = "ACCELSCOPE_COMMUNICATION"


@dataclass(frozen=True)
class View:
    cut: Cut = field(default_factory=Cut)
    communication: tuple[str, ...] = ()

    @classmethod
    def parse(
        cls,
        time: Stretch | None,
        step: Numbers | None,
        rank: Numbers | None,
        communication: str | Iterable[str] | None,
    ) -> Self:
        given = [communication] if isinstance(communication, str) else communication or []
        patterns = tuple(filter(None, [*given, os.environ.get(COMMUNICATION_SETTING)]))
        for pattern in patterns:
            try:
                pl.Series([""]).str.contains(pattern)
            except pl.exceptions.PolarsError as error:
                cause = str(error).strip().rpartition("error: ")[2].partition("\n")[0]
                raise AccelscopeError(f"{pattern!r} is no regular expression: {cause}.") from error
        return cls(Cut.parse(time, step, rank), patterns)

    def of(self, whole: TraceData) -> TraceData:
        return apply_cut(self._reclassified(whole), self.cut, step_windows)

    def of_part(self, part: TraceData) -> TraceData | None:
        """Of some of a job's ranks, which need not hold all that was asked for."""
        if self.cut.ranks is None:
            return self.of(part)
        held = part.scan().select(pl.col("rank").fill_null(0).unique()).collect()["rank"]
        ranks = tuple(asked for asked in self.cut.ranks if any(rank in asked for rank in held))
        return replace(self, cut=replace(self.cut, ranks=ranks)).of(part) if ranks else None

    def noted(self, metadata: Metadata, ranks: list[int]) -> Metadata:
        """The metadata of all the parts, which says how they were cut."""
        if self.cut.ranks is not None:
            kept = chosen_among(ranks or [0], self.cut.ranks, "rank")
            metadata.devices = [each for each in metadata.devices if (each.rank or 0) in kept]
            metadata.note(cut_note("rank", spelled(kept)))
        if self.cut.steps is not None:
            ends = (dict.fromkeys([asked[0], asked[-1]]) for asked in self.cut.steps)
            metadata.note(cut_note("step", ",".join("-".join(map(str, each)) for each in ends)))
        return metadata

    def _reclassified(self, trace: TraceData) -> TraceData:
        if not self.communication:
            return trace
        name = pl.col("name").cast(pl.String)
        matches = pl.any_horizontal(name.str.contains(pattern) for pattern in self.communication)
        names = trace.of_kind(Kind.KERNEL).select(name.unique()).filter(matches).collect()["name"]
        if names.is_empty():
            return trace
        kind = pl.col("kind").cast(KIND)
        chosen = (kind == Kind.KERNEL.value) & pl.col("name").is_in(names.to_list())
        kind = pl.when(chosen).then(pl.lit(Kind.COLLECTIVE.value, KIND)).otherwise(kind)
        return TraceData(trace.source.with_columns(kind=kind), trace.metadata, trace)
