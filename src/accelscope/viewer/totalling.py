"""What happened in a span of time. An event that crosses its edge counts for the part inside."""

import numpy as np
import polars as pl

from accelscope.analysis.arrays import sum_by
from accelscope.analysis.selectors import IS_HOST, IS_WORK
from accelscope.analysis.windows import window_edges
from accelscope.drawing.colours import CATEGORIES
from accelscope.drawing.density import Intervals
from accelscope.viewer.outline import Outline
from accelscope.viewer.scene import TIERS, Json, Scene, label

_ROWS = 50
_DEVICES = 16


def span_totals(scene: Scene, outline: Outline, begin: int, finish: int) -> Json:
    events, sites = scene.events, scene.placed.sites
    inside = (events.start < finish) & ((events.end > begin) | (events.start >= begin))
    lengths = np.minimum(events.end[inside], finish) - np.maximum(events.start[inside], begin)
    site = events.site[inside]
    totals = sites.with_columns(
        count=sum_by(site, 1, len(sites)),
        total_ns=sum_by(site, lengths, len(sites)) * ~scene.unfinished,
    ).filter(pl.col("count") > 0)
    return {
        "events": len(site),
        "devices": _splits(scene, outline, begin, finish),
        "device": _by_name(totals.filter(IS_WORK), is_work=True),
        "host": _by_name(totals.filter(IS_HOST), is_work=False),
    }


def _by_name(sites: pl.DataFrame, is_work: bool) -> Json:
    table = (
        sites.group_by(pl.col("name").cast(pl.String), "category")
        .agg(pl.col("count", "total_ns").sum())
        .sort("total_ns", "name", descending=[True, False])
    )
    rows = [
        row | {"name": label(row["name"], is_work), "category": CATEGORIES[row["category"]]}
        for row in table.head(_ROWS).to_dicts()
    ]
    return {"rows": rows, "more": len(table) - len(rows)}


def _splits(scene: Scene, outline: Outline, begin: int, finish: int) -> list[Json]:
    """The first devices' time, split as in a report."""
    splits = []
    for (_, rank, device), group in outline.groups.items():
        if device is None or group.children[0].shape != "busy":
            continue
        parts, before = dict.fromkeys(TIERS, 0), 0
        edges, tiers = np.array([begin, finish]), scene.busy(group.tracks)
        for tier, busy in tiers.items():
            covered = int(busy.covered(edges)[0])
            parts[tier], before = covered - before, covered
        recorded = finish - begin
        if len(windows := window_edges(scene.trace, rank)):
            # Work that was launched in a window may run on after it.
            starts = np.concatenate([windows[::2], *(busy.start for busy in tiers.values())])
            ends = np.concatenate([windows[1::2], *(busy.end for busy in tiers.values())])
            recorded = int(Intervals.union(starts, ends).covered(edges)[0])
        parts |= {"idle": recorded - before, "unrecorded": finish - begin - recorded}
        section = scene.placed.tracks[group.tracks[0]].section
        title = f"{section} · {group.title}" if section else group.title
        splits.append({"title": title, "parts": parts})
        if len(splits) == _DEVICES:
            break
    return splits
