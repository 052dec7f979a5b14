"""The records of torch.distributed as events."""

import json
from collections import Counter

import numpy as np
import polars as pl

from accelscope.backends.kit.decoding import Process, known, view, without_empty_columns
from accelscope.backends.kit.records import CALL, CommonRecords
from accelscope.backends.torch_distributed.backend import BACKEND
from accelscope.backends.torch_distributed.completions import completed
from accelscope.spool.files import Rows
from accelscope.spool.layout import record
from accelscope.trace.kinds import Kind, Operation
from accelscope.trace.schema import COLUMNS, KIND

OPERATION = np.dtype(
    [
        ("call", CALL),
        *((name, "u8") for name in ("send", "receive", "bytes", "description", "sequence", "work")),
        ("peer", "i8"),
    ]
)
END = record(time="i8", work="u8", exception="u8")
COMMON = CommonRecords(BACKEND.functions, BACKEND.result_name)

# The backend of ours that records each of PyTorch's. Under it, PyTorch's row only describes.
RECORDED_BY = {"nccl": "nccl", "mpi": "mpi", "hccl": "ascend"}


def decode(stream: str, rows: Rows, process: Process) -> pl.DataFrame:
    if stream == "end":
        ends = view(rows, END)
        columns = {"start_ns": ends["time"], "work": ends["work"], "failed": ends["exception"] != 0}
        ended = pl.DataFrame({name: column.copy() for name, column in columns.items()})
        return ended.with_columns(kind=pl.lit(None, KIND))
    records = view(rows, OPERATION)
    events = pl.concat(
        [COMMON.calls(rows, process), _described(records["description"], process)], how="horizontal"
    )
    is_message = pl.col("collective").is_in([Operation.SEND.value, Operation.RECV.value])
    events = events.with_columns(
        kind=pl.when("only_describes").then(pl.lit(Kind.OPERATOR.value, KIND)).otherwise("kind"),
        role=pl.when(~pl.col("only_describes")).then("role"),
        sequence=pl.when(~is_message).then(pl.Series(records["sequence"].copy())),
        send_address=known(records["send"], records["send"]),
        receive_address=known(records["receive"], records["receive"]),
        work=known(records["work"], records["work"]),
        source=known(records["peer"], records["peer"] >= 0),
        flags=pl.Series(records["call"]["flags"].copy()),
    )
    return without_empty_columns(events.drop("only_describes"))


def _described(texts: np.ndarray, process: Process) -> pl.DataFrame:
    distinct, places = np.unique(texts, return_inverse=True)
    forms = [json.loads(process.texts.get(int(text)) or "{}") for text in distinct]
    for form in forms:
        beneath = RECORDED_BY.get(form.pop("carrier", ""))
        form["only_describes"] = bool(beneath and "library" in process.facts[beneath][0])
    used = {"collective"}.union(*forms)
    schema = {name: COLUMNS.get(name, pl.Boolean()) for name in used}
    return pl.DataFrame(forms, schema=schema)[places]


def finish(events: pl.LazyFrame, health: Counter[str]) -> pl.LazyFrame:
    return completed(events, health)
