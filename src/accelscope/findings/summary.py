"""All that a report on several ranks says, whether their events are at hand or not."""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from accelscope.analysis.job.digest import Job, job_of
from accelscope.analysis.pace import pace
from accelscope.analysis.timeline import timeline
from accelscope.findings.ranking import Verdict, verdict
from accelscope.findings.tables import TABLES
from accelscope.trace.data import TraceData
from accelscope.trace.metadata import Metadata


@dataclass
class Summary:
    job: Job
    metadata: Metadata
    table: Callable[[str], pl.DataFrame]
    verdict: Verdict
    # The rank whose device sets the pace, which the rules other than `straggler` judge.
    judged_rank: int | None
    # Where the events are not at hand: whatever was asked to be made of `chosen_rank`'s.
    closer_look: object = None

    @property
    def chosen_rank(self) -> int:
        """The one to look at first."""
        return self.table("ranks")["rank"][0] if self.judged_rank is None else self.judged_rank


def summary_of(trace: TraceData) -> Summary:
    leader = pace(trace)
    rank = timeline(trace).devices[leader.device].rank if leader else None
    return Summary(
        job_of(trace), trace.metadata, lambda name: TABLES[name](trace), verdict(trace), rank
    )
