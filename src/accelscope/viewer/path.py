"""The critical path of a step, as stretches of time on each track."""

import numpy as np
import polars as pl

from accelscope.analysis.arrays import at, rows_by
from accelscope.analysis.critical_path import critical_path_of, step_graph
from accelscope.analysis.loops import backtracking
from accelscope.analysis.pace import pace
from accelscope.analysis.timeline import timeline
from accelscope.drawing.density import Intervals
from accelscope.drawing.tracks import track_numbers
from accelscope.trace.data import TraceData
from accelscope.trace.errors import AccelscopeError
from accelscope.viewer.scene import Json, Scene, label


class CriticalPath:
    def __init__(self, scene: Scene, number: int | None) -> None:
        if (found := step_graph(scene.trace, number)) is None:
            raise AccelscopeError("The trace has no device work, and so no critical path.")
        step, graph = found
        line = timeline(scene.trace)
        spent_on, index, begin, finish = backtracking.backtrack(graph)[::-1].T
        on_host = spent_on == backtracking.HOST
        # A pause before a piece of work is shown on that work's stream.
        work = at(line.work.site, at(graph.rows, np.where(on_host, -1, index)))
        site = np.where(on_host, at(line.host.site, np.where(on_host, index, -1)), work)
        track_of = track_numbers(_as_calls(line.sites), scene.placed.keys).to_numpy()
        self.stretches = {
            track: Intervals.union(begin[rows].copy(), finish[rows].copy())
            for track, rows in rows_by(track_of, site)
        }
        causes = critical_path_of(scene.trace, number).drop("step").to_dicts()
        self.about: Json = {
            "step": step,
            "begin": graph.begin - scene.origin,
            "finish": graph.finish - scene.origin,
            "tracks": [track for track in self.stretches if track >= 0],
            "causes": [
                cause | {"largest": cause["largest"] and label(cause["largest"], True)}
                for cause in causes
            ],
        }


def step_during(trace: TraceData, begin: int, finish: int) -> int | None:
    """The step in the middle of this view, unless the view is too wide to single one out."""
    if (leader := pace(trace)) is None:
        return None
    start, length = pl.col("start_ns"), pl.col("duration_ns")
    holds = pl.lit((begin + finish) // 2).is_between(start, start + length, closed="left")
    steps = leader.steps.filter(holds, 1.5 * length >= finish - begin)["step"]
    return int(steps[0]) if len(steps) else None


def _as_calls(sites: pl.DataFrame) -> pl.DataFrame:
    """A thread's part of the path goes on its own track, not that of its Python frames."""
    return sites.with_columns(pl.col("kind").replace("python", "api"))
