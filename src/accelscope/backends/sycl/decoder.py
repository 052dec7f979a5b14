"""The subscriber's records as events."""

import re

import numpy as np
import polars as pl

from accelscope.backends.kit.decoding import Process, known, view
from accelscope.backends.kit.records import CALL, CommonRecords
from accelscope.backends.kit.wrappers import Entry
from accelscope.backends.sycl.arguments import described
from accelscope.backends.sycl.results import result_name
from accelscope.backends.sycl.table import FUNCTIONS, OTHER, ROOM
from accelscope.spool.files import Rows
from accelscope.spool.layout import record

RECORD = record(
    call=f"({CALL.itemsize},)u1",
    source_place="u8",
    address="u8",
    # The plugin, the device, a text, and then the arguments.
    given=f"({3 + ROOM // 8},)u8",
)
_COMMON = CommonRecords(FUNCTIONS, result_name)
_UNSUPPORTED_FEATURE, _UNSUPPORTED_ENUMERATION = 44, 54
_TRIED_FIRST = re.compile(r"ur(Program(Build|Compile|Link)|QueueIsGraphCaptureEnabled)Exp")


def decode(stream: str, rows: Rows, process: Process) -> pl.DataFrame:
    records = view(rows, RECORD)
    function = view(rows, CALL)["function"].copy()
    calls = _COMMON.calls(rows, process)
    columns = described(function, records["given"], process.texts)
    if (places := records["source_place"].copy()).any():
        columns["source_place"] = process.texts.column(places)
    if (addresses := records["address"].copy()).any():
        columns["address"] = known(addresses, addresses)
    if (is_other := function == FUNCTIONS.index(OTHER)).any():
        name = process.texts.column(np.where(is_other, records["given"][:, 2], 0))
        columns["name"] = name.fill_null(calls["name"])
    if "error" in calls.columns:
        is_answer = _COMMON.of_function(function, _refusal, pl.Int32()).eq_missing(calls["result"])
        columns["error"] = calls["error"].scatter(is_answer.arg_true(), None)
    return calls.with_columns(**columns)


def _refusal(entry: Entry) -> int | None:
    """The result that is no failure: the runtime was only asking what the adapter can do."""
    if entry.name.endswith("GetInfo"):
        return _UNSUPPORTED_ENUMERATION
    return _UNSUPPORTED_FEATURE if _TRIED_FIRST.fullmatch(entry.name) else None
