"""The tree of device time, cut to the nodes that are wide enough to see."""

import polars as pl

from accelscope.analysis.tree import tree
from accelscope.drawing.colours import CATEGORIES, CATEGORY
from accelscope.trace.data import TraceData
from accelscope.trace.schema import ROLE
from accelscope.viewer.scene import Json, label

_LEAST_SHARE = 0.002
_MOST_NODES = 3000
_NODE, _DEPTH, _TOTAL = pl.col("node"), pl.col("depth"), pl.col("total_ns")


def flame(trace: TraceData, focus: int) -> Json:
    """The focus with all that is above and below it. `offset` is from the left of the focus."""
    table = tree(trace).with_columns(role=pl.lit(None, ROLE))
    whole = width = int(table.filter(_DEPTH == 0)["total_ns"].sum())
    # A lone box for work outside any operator would say nothing.
    table = table.clear() if table["kind"].is_null().all() else table
    above = table.clear()
    if len(chosen := table.filter(focus == _NODE)):
        depth, width = chosen["depth"][0], chosen["total_ns"][0]
        above = (
            table.filter(focus > _NODE, depth > _DEPTH).unique("depth", keep="last").sort("node")
        )
        below = table.filter(focus <= _NODE)
        table = below.filter((depth >= _DEPTH).cum_sum() == 1)
    # Children are largest first, so leaving out the small ones moves no other.
    shown = table.filter(_LEAST_SHARE * width <= _TOTAL, _TOTAL > 0)
    shown = shown.sort("total_ns", "node", descending=[True, False]).head(_MOST_NODES).sort("node")
    nodes, used = [], dict[int | None, int]()
    for node in pl.concat([above, shown]).with_columns(category=CATEGORY).drop("role").to_dicts():
        offset = used.get(node["parent"], 0)
        used[node["parent"]], used[node["node"]] = offset + node["total_ns"], offset
        words = {"name": label(node["name"], False), "category": CATEGORIES[node["category"]]}
        nodes.append(node | words | {"offset": offset})
    return {"nodes": nodes, "width": width, "whole": whole}
