"""trace_view.json and msprof's timelines, which are Chrome trace events."""

from collections.abc import Sequence
from functools import partial

import polars as pl

from accelscope.backends.ascend.collectives import with_absent
from accelscope.readers.ascend import paths, rows
from accelscope.readers.ascend.run import Run, joined_near
from accelscope.readers.ascend.timeline import flows, forms
from accelscope.readers.chrome.assembling import assemble
from accelscope.readers.chrome.scanning import scan
from accelscope.readers.protocol import Wanted
from accelscope.readers.source import Source
from accelscope.trace.kinds import WORK, Kind
from accelscope.trace.metadata import Metadata


def read(sources: Sequence[Source], wanted: Wanted) -> Run:
    run = Run(Metadata(producer="Ascend profiler"))
    scans = [scan(source, forms.FIELDS, wanted) for source in sources]
    described = [forms.described(s.forms, run, paths.device_in(sources[0].path)) for s in scans]
    links = flows.links(list(zip(scans, described, strict=True)))
    for scanned, known in zip(scans, described, strict=True):
        assemble(scanned, known, partial(_add, run, links))
        run.metadata.tracks += scanned.metadata.tracks
        run.metadata.health.update(scanned.metadata.health)
    return run


def _add(run: Run, links: pl.DataFrame, kind: Kind, part: pl.DataFrame) -> pl.DataFrame:
    """Hands the rows to the run, which finishes them later, and leaves none to the scan."""
    part = part.with_columns(
        rows.known_id(pl.col(name)) for name in ["sequence", "correlation"] if name in part.columns
    )
    if kind in WORK:
        part = with_absent(part, "correlation", "stream")
        part = joined_near(part, links, flows.KEYS)
        part = part.with_columns(correlation=pl.coalesce("call", "correlation"))
    elif kind == Kind.OPERATOR and "tid" in part.columns:
        part = part.with_columns(external_id=flows.operator_id())
    elif kind == Kind.COUNTER:
        # This says whose reading it is, and is none itself.
        part = part.filter(
            ~pl.col("name").cast(pl.String).str.ends_with(" acc_id").fill_null(False)
        )
    run.add(part.drop("pid", strict=False))
    return part.clear()
