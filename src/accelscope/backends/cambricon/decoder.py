"""The Cambricon probe's records as events."""

import numpy as np
import polars as pl

from accelscope.backends.cambricon import table
from accelscope.backends.kit.activity import distinct, readable
from accelscope.backends.kit.decoding import Process, view
from accelscope.backends.kit.records import CALL, WORK, CommonRecords
from accelscope.spool.files import Rows
from accelscope.spool.layout import record
from accelscope.spool.texts import per_distinct
from accelscope.trace.schema import KIND, LABEL

LAUNCH = record(kernel="u8", dim="(3,)u4", ktype="i4", args="u8", reserved="u8", queue="u8")
_TIMED_LAUNCH = np.dtype([("work", WORK), ("launch", LAUNCH)], align=True)
_COMMON = CommonRecords(table.FUNCTIONS, table.result_name)
_LAUNCH_EVENT, _API_EVENT = map(table.FUNCTIONS.index, (table.LAUNCH_EVENT, table.API_EVENT))


def decode(stream: str, rows: Rows, process: Process) -> pl.DataFrame:
    if stream == "work":
        return _kernels(rows, process)
    if stream == "call":
        return _calls(rows, process)
    return _COMMON.decode(stream, rows, process)


def _kernels(rows: Rows, process: Process) -> pl.DataFrame:
    records = view(rows, _TIMED_LAUNCH)
    launch, work = records["launch"], records["work"]
    ids, places = distinct(work["name"])
    kinds = pl.Series([readable(process.texts.get(id_) or "")[1] for id_ in ids], dtype=KIND)
    type_ = per_distinct(launch["ktype"], lambda it: table.FUNCTION_TYPES.get(it, str(it)))
    stated = {name: launch[name].copy() for name in ("ktype", "kernel", "args")}
    has_queue = pl.Series(work["function"] != _LAUNCH_EVENT)
    return _COMMON.work(rows, process).with_columns(
        *(pl.Series(f"grid_{axis}", launch["dim"][:, at].copy()) for at, axis in enumerate("xyz")),
        kind=kinds.gather(places),
        engine=type_,
        stream=pl.when(has_queue).then("stream"),
        args=pl.DataFrame(stated).to_struct().struct.json_encode(),
    )


def _calls(rows: Rows, process: Process) -> pl.DataFrame:
    """An event is an instant with no result. That of an API has its index in the result's place."""
    calls, records = _COMMON.calls(rows, process), view(rows, CALL)
    is_api = pl.Series(records["function"] == _API_EVENT)
    is_event = is_api | pl.Series(records["function"] == _LAUNCH_EVENT)
    if not is_event.any():
        return calls
    index = pl.Series(records["result"].copy())
    return calls.with_columns(
        pl.when(~is_event).then(pl.selectors.by_name("result", "error", require_all=False)),
        name=pl.when(is_api).then(pl.format("mlu-ops API {}", index).cast(LABEL)).otherwise("name"),
        args=pl.when(is_api).then(pl.struct(index=index).struct.json_encode()),
    )
