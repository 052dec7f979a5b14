"""The top of the page: findings, and how the time of the device that they judge splits."""

from dataclasses import asdict

import numpy as np
import polars as pl

from accelscope.analysis.critical_path import step_graph
from accelscope.analysis.device_time import device_time
from accelscope.analysis.job.clocks import clocks
from accelscope.analysis.job.digest import job_of, ranks_of
from accelscope.analysis.pace import pace
from accelscope.findings.protocol import Finding
from accelscope.findings.ranking import verdict
from accelscope.trace.data import TraceData
from accelscope.viewer.relations import Relations
from accelscope.viewer.scene import Json, Scene


def summary(scene: Scene, relations: Relations) -> Json:
    judged = verdict(scene.trace)
    return {
        "findings": [
            asdict(finding) | _evidence(scene, relations, finding) for finding in judged.findings
        ],
        "notChecked": list(judged.silent.items()),
        "split": _split(scene, relations),
        "clocksDisagree": _clocks_disagree(scene.trace),
    }


def _clocks_disagree(trace: TraceData) -> bool:
    if len(ranks_of(trace)) < 2:
        return False
    is_apart = (pl.col("offset_ns").abs() > pl.col("uncertainty_ns")) | (pl.col("drift_ppm") != 0)
    return not clocks(job_of(trace)).filter(is_apart).is_empty()


def _evidence(scene: Scene, relations: Relations, finding: Finding) -> Json:
    """Its example, and the work that ends it. A finding that has none gets a typical step."""
    begin, finish = finding.example_start_ns, finding.example_end_ns
    if begin is None or finish is None:
        found = step_graph(scene.trace, None)
        begin, finish = scene.placed.first_ns, scene.placed.last_ns
        begin, finish = (found[1].begin, found[1].finish) if found else (begin, finish)
        return {"span": [begin - scene.origin, finish - scene.origin], "spot": None}
    spot = _ending_at(relations, finish)
    return {"span": [begin - scene.origin, finish - scene.origin], "spot": spot}


def _ending_at(relations: Relations, time: int) -> Json | None:
    """Work before a call. Of ranks that leave together, the one that came last."""
    for spans in (relations.line.work, relations.line.host):
        if len(rows := np.flatnonzero(spans.end == time)):
            shortest = int(rows[spans.durations(rows).argmin()])
            return next(iter(relations.spots(spans, [shortest])), None)
    return None


def _split(scene: Scene, relations: Relations) -> Json | None:
    if (leader := pace(scene.trace)) is None:
        return None
    busy = [device for device, _ in relations.line.busy_devices()]
    row = device_time(scene.trace).row(busy.index(leader.device), named=True)
    words = [f"Rank {row['rank']}"] if row["rank"] is not None and len(busy) > 1 else []
    words += [f"Device {row['device']}"] if row["device"] is not None else []
    return {
        "title": " · ".join(filter(None, [*words, row["name"]])),
        "parts": {
            "compute": row["compute_ns"],
            "communication": row["exposed_communication_ns"],
            "copy": row["exposed_copy_ns"],
            "idle": row["idle_ns"],
        },
    }
