"""The events that ONNX Runtime's profiler writes, one on each line, as each run's layers."""

import polars as pl

from accelscope.graphs.protocol import LAYERS, shaped
from accelscope.trace.errors import GraphError
from accelscope.trace.kinds import LayerStatus

PROVIDER_SUFFIX, _NODE_SUFFIX, _NS = "ExecutionProvider", "_kernel_time", 1000
_EVENT = pl.Struct(
    {
        **{"cat": pl.String, "name": pl.String, "ts": pl.Int64, "dur": pl.Int64},
        "args": pl.Struct({"op_name": pl.String, "provider": pl.String}),
    }
)
_IS_NODE = (pl.col("cat") == "Node") & pl.col("name").str.ends_with(_NODE_SUFFIX)
# A run's own event follows those of its nodes.
_ENDS_RUN = (pl.col("cat") == "Session") & (pl.col("name") == "model_run")


class Profile:
    """`nodes` are those of the model's file."""

    def __init__(self, text: str, nodes: pl.DataFrame) -> None:
        lines = pl.Series("line", text.split("\n")).str.strip_suffix(",")
        lines = lines.filter(lines.str.starts_with("{"))
        events = lines.str.json_decode(_EVENT).struct.unnest().unnest("args").with_columns(lines)
        self._events = events.filter(_IS_NODE | _ENDS_RUN).with_columns(
            run=_ENDS_RUN.cum_sum() - _ENDS_RUN,
            began=pl.when(_ENDS_RUN).then("ts").backward_fill(),
        )
        self._whole_runs = self._events.select(_ENDS_RUN.sum()).item()
        ran = self._events.filter(_IS_NODE).select(
            "run",
            name=pl.col("name").str.strip_suffix(_NODE_SUFFIX),
            layer_type="op_name",
            status=pl.lit(LayerStatus.EXECUTED.value),
            engine=pl.col("provider").str.strip_suffix(PROVIDER_SUFFIX),
            start_ns=(pl.col("ts") - pl.col("began")) * _NS,
            duration_ns=pl.col("dur") * _NS,
        )
        self._runs, self._ran = ran["run"].to_numpy(), shaped(ran, LAYERS)
        gone = nodes.join(ran, on="name", how="anti", maintain_order="left")
        gone = gone.with_columns(status=pl.lit(LayerStatus.OPTIMIZED_OUT.value), duration_ns=0)
        self._gone = shaped(gone, LAYERS)

    def layers(self, run: int) -> pl.DataFrame:
        self._check(run)
        first, end = self._runs.searchsorted([run, run + 1])
        return self._ran.slice(first, end - first).vstack(self._gone)

    def raw(self, run: int) -> bytes:
        self._check(run)
        return ("[" + ",\n".join(self._events.filter(run=run)["line"]) + "]").encode()

    def _check(self, run: int) -> None:
        if run >= self._whole_runs:
            raise GraphError("ONNX Runtime dropped this run's events: it keeps only a million.")
