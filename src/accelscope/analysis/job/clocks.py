"""Each rank's clock against a reference rank's, from the collectives that are matched."""

import polars as pl

from accelscope.analysis.caching import once_per_trace
from accelscope.analysis.job.clock_lines import fitted_clocks
from accelscope.analysis.job.digest import Job
from accelscope.analysis.job.unnamed import matched


@once_per_trace
def clocks(job: Job) -> pl.DataFrame:
    """At `since_ns`, a rank's clock is `offset_ns` ahead of the reference's, and then drifts."""
    return fitted_clocks(matched(job).rows, job.ranks)
