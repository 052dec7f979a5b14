"""Copies of pageable memory go through a staging buffer, at a fraction of the link's rate."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from accelscope.analysis.selectors import (
    IS_PAGEABLE_COPY,
    of_kind,
)
from accelscope.backends.meanings.peaks import peaks_of
from accelscope.findings.focus import Stake, focus
from accelscope.findings.protocol import Finding
from accelscope.trace.data import TraceData
from accelscope.trace.kinds import Kind, Memory
from accelscope.wording.units import bandwidth, counted, duration, size

name = "pageable-copy"

# For a device that is not in the table of peaks: a PCIe 4 link.
_USUAL_LINK_GB_PER_S = 25
_ANY_COPY_NS = 5_000


def find(trace: TraceData) -> Iterator[Finding]:
    run = focus(trace)
    sites = run.line.sites
    if run.line.flags(of_kind(Kind.MEMCPY)).any():
        known = pl.col("source_memory", "destination_memory").is_in(
            [Memory.PAGEABLE, Memory.PINNED]
        )
        unsaid = pl.col("source_memory", "destination_memory").ne_missing(Memory.DEVICE.value)
        if run.line.flags(of_kind(Kind.MEMCPY) & pl.any_horizontal(unsaid)).any():
            run.require(pl.any_horizontal(known), "copies do not say whether memory is pinned")
    sized = IS_PAGEABLE_COPY & pl.col("bytes").is_not_null()
    # Such a copy holds up the host too, so it counts whoever sets the pace.
    copies = run.busy(sized, only_pacing=False)
    sizes = sites["bytes"].fill_null(0).to_numpy()[run.work.site[copies.rows]]
    link = peaks_of(run.device.name).host_link or _USUAL_LINK_GB_PER_S
    durations = run.work.durations(copies.rows)
    saved = np.minimum(copies.parts_ns, durations - (sizes / link).astype(np.int64) - _ANY_COPY_NS)
    slow = saved > 0
    stake = Stake(copies.rows[slow], saved[slow], copies.spans[slow])
    if run.matters(stake):
        count, moved, took = len(stake.rows), int(sizes[slow].sum()), int(durations[slow].sum())
        evidence = (
            f"{counted(count, 'copy', 'copies')} of about {size(moved / count)} of pageable memory "
            f"took {duration(took)}, at {bandwidth(moved / took * 1e9)}{run.under(stake)}"
        )
        yield run.finding(name, stake, "Pinning these copies", evidence)
