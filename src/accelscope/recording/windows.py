"""Gives the trace of a run that was recorded in part its windows."""

import time
from collections.abc import Iterable, Sequence
from itertools import zip_longest

import polars as pl

from accelscope.recording.processes import RecordedProcess
from accelscope.spool.root import Header, Spool
from accelscope.trace.data import TraceData
from accelscope.trace.metadata import Window
from accelscope.wording.units import counted, duration

Stretch = tuple[int, int]

NEVER_OPENED = "No window opened before the program ended, so nothing was recorded."
_NO_SUCH_STEPS = " Steps come from PyTorch's optimizers, or from accelscope.step()."
_START = pl.col("start_ns")
_END = _START + pl.col("duration_ns")


def with_windows(trace: TraceData, spool: Spool, processes: Sequence[RecordedProcess]) -> TraceData:
    header, metadata = spool.read_header(), trace.metadata
    kept = _last_part(trace, header) if header.last_ns else None
    if not header.has_windows and not kept:
        return trace
    # A spool that was left may be read after a restart, when the probes' clock means nothing.
    now = max(time.time_ns(), kept[1] if kept else 0)
    timed = [kept] if kept else []
    if header.has_windows:
        timed = _paired(map(int, spool.window_log.read_bytes().split()), now)
    by_place: dict[tuple[str | None, int | None], list[Stretch]] = {}
    for process in processes:
        own = by_place.setdefault((process.host, process.rank), list(timed))
        own += _paired(sorted(process.facts["window"]), now)
    since = kept[0] if kept else 0
    metadata.windows = [
        Window(max(start, since), end, *place)
        for place, stretches in (by_place or {(None, None): timed}).items()
        for start, end in stretches
        if end > since
    ]
    metadata.note(_in_words(metadata.windows, header, is_cut=bool(kept)))
    metadata.windows = metadata.windows or [Window(now, now)]
    if not kept:
        return trace
    recent = trace.source.filter((since <= _END).fill_null(True))
    return TraceData(recent, metadata, trace.keep_alive)


def _last_part(trace: TraceData, header: Header) -> Stretch | None:
    """It ends with the last event, so a program that hangs keeps what led up to that."""
    extent = trace.scan().select(first=_START.min(), last=pl.coalesce(_END, _START).max())
    first, last = extent.collect(engine="streaming").row(0)
    if first is None or (last - header.last_ns <= first and not header.whole_since):
        return None
    since = max(last - header.last_ns, header.whole_since)
    return since, max(since, last) + 1


def _paired(times: Iterable[int], now: int) -> list[Stretch]:
    edges = iter(times)
    return [(start, end or max(start, now)) for start, end in zip_longest(edges, edges)]


def _in_words(windows: Sequence[Window], header: Header, *, is_cut: bool) -> str:
    if not windows:
        return NEVER_OPENED + (_NO_SUCH_STEPS if header.end_step else "")
    if is_cut:
        return f"Only the last {duration(header.last_ns)} of the run were kept."
    count = sum(window.rank == windows[0].rank for window in windows)
    return f"The run was recorded in {counted(count, 'window')}. Time outside is not counted."
