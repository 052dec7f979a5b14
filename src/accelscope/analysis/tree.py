"""Device time as a tree of the markers, modules, frames and operators it was launched under."""

import numpy as np
import polars as pl

from accelscope.analysis.arrays import Array, at, sum_by
from accelscope.analysis.attribution import IS_MODULE, IS_USER_FRAME, NO_LAUNCH
from accelscope.analysis.caching import once_per_trace
from accelscope.analysis.loops.interning import paths
from accelscope.analysis.loops.nesting import add_up, depth_first, mark_ancestors
from accelscope.analysis.places import alike
from accelscope.analysis.selectors import IS_MARKER, IS_OPERATOR, has_role
from accelscope.analysis.timeline import timeline
from accelscope.trace.data import TraceData
from accelscope.trace.kinds import Role

OUTSIDE = "(outside any operator or marker)"

# Steps would repeat the tree once each, and the frames of libraries would bury it.
_SHOWN = (
    IS_MARKER | IS_OPERATOR | IS_MODULE | IS_USER_FRAME | has_role(Role.GRAPH_LAUNCH)
) & ~has_role(Role.STEP)


@once_per_trace
def tree(trace: TraceData) -> pl.DataFrame:
    """A row a node, depth first and largest first. The roots' totals add up to all device work."""
    line = timeline(trace)
    wanted = np.zeros(len(line.host) + 1, bool)
    wanted[line.author] = True
    mark_ancestors(line.parent, wanted)
    labels = line.numbers(pl.when(_SHOWN).then(alike("kind", "name")))
    node_of, keys = paths(line.parent, line.host.site, labels, wanted)
    # Two further roots take the work that has no place in the tree.
    node = at(node_of, line.author)
    node[node < 0] = len(keys)
    node[line.author < 0] = len(keys) + 1
    parent = np.append((keys >> 32) - 1, [-1, -1]).astype(np.int32)
    own, launched = sum_by(node, line.work.durations(), len(parent)), sum_by(node, 1, len(parent))
    total = own.copy()
    add_up(parent, total)
    add_up(parent, launched)
    names = line.describe(keys & 0xFFFFFFFF, "name", "kind")
    names = names.vstack(pl.DataFrame({"name": [OUTSIDE, NO_LAUNCH], "kind": None}, names.schema))
    return laid_out(names, parent, launched, own, total)


def laid_out(
    names: pl.DataFrame, parent: Array, launched: Array, own: Array, total: Array
) -> pl.DataFrame:
    position, depth = depth_first(parent, np.lexsort((-total, launched == 0, parent)))
    return (
        names.with_columns(
            node=position, parent=at(position, parent), depth=depth, launched=launched
        )
        .with_columns(pl.col("parent").replace(-1, None), self_ns=own, total_ns=total)
        .filter(pl.col("launched") > 0)
        .select("node", "parent", "depth", "name", "kind", "launched", "self_ns", "total_ns")
        .sort("node")
    )
