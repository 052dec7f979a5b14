"""What is kept of each rank. All that is said of ranks together comes from this."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import polars as pl

from accelscope.analysis.caching import once_per_trace
from accelscope.analysis.device_time import device_time
from accelscope.analysis.job.activity import activities
from accelscope.analysis.job.members import ranks_implied
from accelscope.analysis.job.operations import stated_operations
from accelscope.analysis.timeline import timeline
from accelscope.trace.data import TraceData
from accelscope.trace.schema import COLUMNS, as_text, conform

_STATED = [
    *("rank", "host", "device", "name", "collective", "group", "group_ranks", "group_size"),
    *("group_rank", "sequence", "root", "peer_rank", "tag", "bytes", "send_bytes", "send_sizes"),
]
_COLUMNS = {name: COLUMNS[name] for name in _STATED} | {"on_device": pl.Boolean()}
_COLUMNS |= dict.fromkeys(["start_ns", "blocked_ns", "end_ns"], pl.Int64())


@dataclass(eq=False)
class Job:
    ranks: list[int]
    # How many ranks it had, where that is stated.
    world_size: int | None
    # Each rank's in order of issue. In a trace with no ranks, all are rank 0's.
    operations: pl.DataFrame
    # The longest that any device was in use.
    device_span_ns: int
    # A trace that is at hand works them out only once there is a straggler to explain.
    activities: pl.DataFrame | Callable[[], pl.DataFrame]

    def activity_table(self) -> pl.DataFrame:
        return self.activities() if callable(self.activities) else self.activities

    def portable(self) -> "Job":
        """For another process, whose codes for text are not ours."""
        filled = [column for column in self.operations if column.count()]
        operations = as_text(pl.DataFrame(filled).lazy()).collect()
        return Job(
            self.ranks, self.world_size, operations, self.device_span_ns, self.activity_table()
        )

    @classmethod
    def combined(cls, parts: Sequence["Job"], world_size: int | None) -> Self:
        stated = (part.operations for part in parts if len(part.operations))
        operations = pl.concat([pl.DataFrame(schema={"rank": pl.Int64}), *stated], how="diagonal")
        return cls(
            sorted(rank for part in parts for rank in part.ranks),
            max(filter(None, [world_size, *(part.world_size for part in parts)]), default=None),
            conform(operations.lazy(), _COLUMNS).collect().rechunk(),
            max(part.device_span_ns for part in parts),
            pl.concat(part.activity_table() for part in parts),
        )


def ranks_of(trace: TraceData) -> list[int]:
    return timeline(trace).sites["rank"].drop_nulls().unique().sort().to_list()


def communicates(trace: TraceData) -> bool:
    kinds = timeline(trace).sites["kind"]
    return "collective" in trace.source.collect_schema() or bool((kinds == "collective").any())


@once_per_trace
def job_of(trace: TraceData) -> Job:
    ranks = ranks_of(trace)
    stated = stated_operations(trace) if communicates(trace) else pl.DataFrame(schema=_COLUMNS)
    if "error" in stated.columns:
        stated = stated.filter(pl.col("error").is_null())
    if "status" in stated.columns:
        stated = stated.filter(pl.col("status").ne_missing("cancelled"))
    stated = stated.drop_nulls("rank") if ranks else stated.with_columns(rank=0)
    operations = conform(stated.lazy(), _COLUMNS).collect()
    span_ns = max(device_time(trace)["span_ns"], default=0)
    # The timeline, and not the trace, which would then never be forgotten.
    line = timeline(trace)
    world_size = max(trace.metadata.world_size or 0, ranks_implied(operations)) or None
    return Job(ranks, world_size, operations, span_ns, lambda: activities(line, operations))
