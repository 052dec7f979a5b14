"""The nodes of an ONNX file, read without its weights."""

import mmap
from pathlib import Path

import polars as pl

from accelscope.readers.xplane.messages import DamagedError, Messages

# The numbers of the fields: a model's graph, a graph's nodes, and a node's name and type.
_GRAPH, _NODE, _NAME, _TYPE = 7, 1, 3, 4


def nodes_of(path: Path) -> pl.DataFrame:
    """`name` and `layer_type`, with nameless nodes named as ONNX Runtime's profile names them."""
    with path.open("rb") as file:
        content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
    try:
        graphs, _ = Messages.top_level(content, _GRAPH)  # type: ignore[arg-type]
        fields = graphs.children(_NODE).fields(_TYPE)
    except DamagedError:
        # It is in ONNX Runtime's own format, which has been optimised already.
        return pl.DataFrame(schema={"name": pl.String, "layer_type": pl.String})
    nodes = pl.DataFrame({"name": fields.texts(_NAME), "layer_type": fields.texts(_TYPE)})
    numbered = pl.format("{}_{}", "layer_type", pl.int_range(pl.len()))
    # Constants become weights before the nodes are numbered.
    return nodes.filter(pl.col("layer_type") != "Constant").with_columns(
        name=pl.when(pl.col("name") == "").then(numbered).otherwise("name")
    )
